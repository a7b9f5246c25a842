"""The browser's modules and styles, for the app, the site and one-file pages to share."""

import json
import re
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1]
STYLES = (HERE / "style.css", HERE / "lab/style.css", HERE / "traces/style.css", HERE / "live/style.css")
# Prettier writes every import so.
IMPORT = re.compile(r'^((?:import|export|\}) .*?)"(\.[^"]+\.js)";$', re.MULTILINE)
# Left as they are in a data: URL, which then compresses as well as its source. `<` and `#` must be escaped.
URL_SAFE = " !$&'()*+,/:;=>@[]^`{|}"


def module_name(path: Path) -> str:
    return path.resolve().relative_to(PACKAGE.resolve()).as_posix()


def modules(entry: Path) -> dict[str, str]:
    """The source of a module and of all that it imports, by path within the package."""
    found: dict[str, str] = {}
    pending = [entry]
    for path in pending:
        if (name := module_name(path)) not in found:
            found[name] = path.read_text(encoding="utf-8")
            pending += [path.parent / match[2] for match in IMPORT.finditer(found[name])]
    return found


def inline_script(entry: Path, config_json: str) -> str:
    """HTML that calls the entry's `mount(config)`. The modules are inside it: a page on disk may not fetch them."""

    def url(name: str, source: str) -> str:
        # A data: URL has no folder for a relative import to start from.
        named = IMPORT.sub(lambda match: f'{match[1]}"{module_name((PACKAGE / name).parent / match[2])}";', source)
        return "data:text/javascript;charset=utf-8," + quote(f"{named}//# sourceURL={name}", URL_SAFE)

    imports = {name: url(name, source) for name, source in modules(entry).items()}
    config = config_json.replace("<", "\\u003c")
    return (
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>\n'
        f'<script type="application/json" id="j-config">{config}</script>\n'
        f'<script type="module">import {{ mount }} from "{module_name(entry)}";\n'
        'mount(JSON.parse(document.getElementById("j-config").textContent));</script>'
    )


def stylesheet(*own: Path) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in (*STYLES, *own))


def plotly_js() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))
