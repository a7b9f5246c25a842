"""The browser's scripts and styles, joined for the app and the site to share."""

from importlib.resources import files
from pathlib import Path

ASSETS = Path(__file__).parent
SCRIPTS = ("dom", "shell", "charts", "blocks", "card", "traces", "lesson", "grid", "readout", "stage")


def script(*own: Path) -> str:
    """The widgets, then the caller's own scripts, in one scope. Modules would not load from a file:// page."""
    sources = [path.read_text(encoding="utf-8") for path in (*(ASSETS / f"{name}.js" for name in SCRIPTS), *own)]
    return "\n".join(['(() => {\n"use strict";\nconst widgets = {};', *sources, "})();\n"])


def stylesheet(*own: Path) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in (ASSETS / "style.css", *own))


def plotly_js() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))
