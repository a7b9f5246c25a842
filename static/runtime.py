"""Python for the browser: Pyodide, the wheels that the core needs, and the core itself."""

import hashlib
import io
import shutil
import sys
import zipfile
from pathlib import Path
from typing import TypedDict

from ..explorer.store.cache import ROOT
from .packages import NpmPackage, download, fetch_npm, is_intact, unpack_npm

HERE = Path(__file__).parent
PLATFORM = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")
HASHES = {
    "numpy-2.6.0rc1-cp314-cp314-pyemscripten_2026_0_wasm32.whl": (
        "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8"
    ),
    "beautifulsoup4-4.15.0-py3-none-any.whl": "d6f88de62e1d4e38ecb1077eb9724cd0eff29d2a08ca16a401e9b9e93f117cf9",
    "cachetools-8.0.5-py3-none-any.whl": "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6",
    "soupsieve-4.1.6-py3-none-any.whl": "85558f511c7d71e6695637939f3ff5997d54100abeca44df0d02903fe9368808",
    "typing_extensions-4.16.0-py3-none-any.whl": "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
}
WHEELS = list(HASHES)
PYODIDE_SCRIPTS = ("pyodide.mjs", "pyodide.asm.mjs")
PYODIDE_DATA = ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
PYODIDE = NpmPackage(
    "pyodide@314.0.8",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    {name: name for name in (*PYODIDE_SCRIPTS, *PYODIDE_DATA)},
)
# The two workers, and the modules that they import.
SCRIPTS = ("worker.js", "interpreter.js", "live/worker.js", "live/engine.js", "live/tokenizer.js", "live/weights.js")
# What those workers run, beyond the `explorer` package.
WORKER_MODULES = ("static/__init__.py", "static/worker.py", "static/live/*.py", "live/__init__.py", "live/run/*.py")
CREDIT = (
    "Python runs in your browser through Pyodide (MPL 2.0, https://pyodide.org), which holds CPython (PSF licence). "
    "Each wheel beside it carries its own licence."
)


class Runtime(TypedDict):
    folder: str
    # To unpack into site-packages.
    archives: list[str]
    # Of all that the worker fetches, for its progress.
    n_bytes: int


def fetch_packages(cache: Path) -> Path:
    """The folder that holds Pyodide and the wheels, verified."""
    store = fetch_npm(PYODIDE, cache).parent
    if missing := {name: pinned for name, pinned in HASHES.items() if not is_intact(store / name, pinned)}:
        options = ("--no-deps", "--only-binary=:all:", "--retries=1", *PLATFORM)
        pins = ["==".join(name.split("-")[:2]) for name in missing]
        download([sys.executable, "-m", "pip", "download", *options, *pins], missing, store)
    return store


def _core() -> bytes:
    """The package without its hosts and its studies. The same source gives the same bytes."""
    sources = [
        path
        for path in (ROOT / "explorer").rglob("*")
        if path.suffix in (".py", ".js", ".css", ".html", ".json", ".sha256")
    ]
    sources += [path for pattern in WORKER_MODULES for path in ROOT.glob(pattern)]
    files = {path.relative_to(ROOT).as_posix(): path for path in sources}
    files["__init__.py"] = Path(str(sys.modules[__name__.partition(".")[0]].__file__))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in sorted(name for name in files if not name.startswith(("explorer/ui/", "explorer/cli/"))):
            archive.writestr(zipfile.ZipInfo(f"jspace_explorer/{name}"), files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def write_runtime(site: Path, cache: Path) -> Runtime:
    """Raises `UserError`, with nothing written, if a package cannot be had."""
    store = fetch_packages(cache)
    core, scripts = _core(), {name: (HERE / name).read_bytes() for name in SCRIPTS}
    # Named by their content, so that a browser's cache never mixes two releases.
    folder = site / f"python-{hashlib.sha256(repr((PYODIDE, HASHES, scripts)).encode()).hexdigest()[:12]}"
    core_name = f"core-{hashlib.sha256(core).hexdigest()[:12]}.zip"
    (folder / "live").mkdir(parents=True)
    (folder / core_name).write_bytes(core)
    for name, script in scripts.items():
        (folder / name).write_bytes(script)
    unpack_npm(PYODIDE, cache, folder)
    for name in WHEELS:
        shutil.copyfile(store / name, folder / name)
    archives = [*WHEELS, core_name]
    n_bytes = sum((folder / name).stat().st_size for name in (*PYODIDE_DATA, *archives))
    return {"folder": folder.name, "archives": archives, "n_bytes": n_bytes}
