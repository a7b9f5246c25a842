"""The installed `jspace-explorer` command.

The wheel nests the project under `jspace_explorer`, so that names as common as `static` and `live`
stay out of site-packages. This puts that folder on the path for this process alone.
"""

import sys
from importlib import import_module
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import_module("app").main()
