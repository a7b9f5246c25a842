"""Imports run one way, and the heavy libraries stay where they belong."""

import ast
import sys

import pytest

from tests.support import ROOT, processes

# A module may import from its own rank and below. `live` and `static` may not import each other.
RANKS = ("explorer.data", "explorer.analysis", "explorer.views", "explorer.ui", "live", "static", "app")
SOURCES = [ROOT / "app.py", *(path for top in ("explorer", "live", "static") for path in (ROOT / top).rglob("*.py"))]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def rank_of(name):
    return next((i for i, layer in enumerate(RANKS) if f"{name}.".startswith(f"{layer}.")), None)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_module_imports_only_what_its_layer_may(path):
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    own = rank_of(module) if rank_of(module) is not None else RANKS.index("explorer.views")
    for name in imports_of(path):
        top = name.partition(".")[0]
        assert (rank_of(name) or 0) <= own, name
        assert not (top == "live" and module.startswith("static")), name
        assert top != "gradio" or ".ui." in module, name
        assert top not in ("torch", "transformers", "accelerate") or module.startswith("live.engine"), name


def test_the_whole_app_is_built_without_importing_torch(cache):
    code = (
        "import sys, app, jspace_explorer.explorer.ui.server, jspace_explorer.live.ui.form\n"
        "print('torch' in sys.modules)"
    )
    assert processes.run(["-c", code], cache, program=[sys.executable], cwd=ROOT).stdout.strip() == "False"
