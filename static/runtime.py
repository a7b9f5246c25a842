"""Python for the browser: Pyodide, the wheels that the core needs, and the core itself.

The packages come through npm and pip, so that the user's own mirrors apply. Each is pinned by its hash and cached.
"""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from ..explorer.errors import UserError, first_line
from ..explorer.store.cache import ROOT
from ..explorer.store.files import sha256

HERE = Path(__file__).parent
PYODIDE = "pyodide-314.0.8.tgz"
PLATFORM = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")
HASHES = {
    PYODIDE: "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "numpy-2.6.0rc1-cp314-cp314-pyemscripten_2026_0_wasm32.whl": (
        "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8"
    ),
    "beautifulsoup4-4.15.0-py3-none-any.whl": "d6f88de62e1d4e38ecb1077eb9724cd0eff29d2a08ca16a401e9b9e93f117cf9",
    "cachetools-8.0.5-py3-none-any.whl": "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6",
    "soupsieve-4.1.6-py3-none-any.whl": "85558f511c7d71e6695637939f3ff5997d54100abeca44df0d02903fe9368808",
    "typing_extensions-4.16.0-py3-none-any.whl": "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
}
WHEELS = [name for name in HASHES if name != PYODIDE]
PYODIDE_SCRIPTS = ("pyodide.mjs", "pyodide.asm.mjs")
PYODIDE_DATA = ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
CREDIT = (
    "Your own file is audited by Pyodide (MPL 2.0, https://pyodide.org), which holds CPython (PSF licence). "
    "Each wheel beside it carries its own licence."
)
SECONDS_ALLOWED = 300


class Runtime(TypedDict):
    folder: str
    # To unpack into site-packages.
    archives: list[str]
    # Of all that the worker fetches, for its progress.
    n_bytes: int


def _get(command: Sequence[str], names: Sequence[str], store: Path) -> None:
    with TemporaryDirectory(dir=store) as scratch:
        try:
            subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True, timeout=SECONDS_ALLOWED)
        except subprocess.SubprocessError as error:
            said = str(getattr(error, "stderr", "") or "").strip().splitlines()
            cause = next((line for line in said if "error" in line.lower()), first_line(error))
            raise UserError(f"{names[0]} could not be downloaded ({cause[:200]})") from error
        for path in (Path(scratch, name) for name in names):
            if not path.is_file() or sha256(path) != HASHES[path.name]:
                raise UserError(f"the download of {path.name} does not have the pinned hash")
            path.replace(store / path.name)


def fetch_packages(cache: Path) -> Path:
    """The folder that holds them all, verified."""
    (store := cache / "runtime").mkdir(parents=True, exist_ok=True)
    missing = [
        name for name, pinned in HASHES.items() if not (store / name).is_file() or sha256(store / name) != pinned
    ]
    if PYODIDE in missing:
        if not (npm := shutil.which("npm")):
            raise UserError("Pyodide comes through npm, which is not installed")
        package = PYODIDE.removesuffix(".tgz").replace("-", "@")
        _get([npm, "pack", package, "--ignore-scripts", "--fetch-retries=0"], [PYODIDE], store)
    if wheels := [name for name in missing if name in WHEELS]:
        options = ("--no-deps", "--only-binary=:all:", "--retries=1", *PLATFORM)
        pins = ["==".join(name.split("-")[:2]) for name in wheels]
        _get([sys.executable, "-m", "pip", "download", *options, *pins], wheels, store)
    return store


def _core() -> bytes:
    """The package without its hosts and its studies. The same source gives the same bytes."""
    sources = [
        path
        for path in (ROOT / "explorer").rglob("*")
        if path.suffix in (".py", ".js", ".css", ".html", ".json", ".sha256")
    ]
    files = {path.relative_to(ROOT).as_posix(): path for path in [*sources, HERE / "__init__.py", HERE / "worker.py"]}
    files["__init__.py"] = Path(str(sys.modules[__name__.partition(".")[0]].__file__))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in sorted(name for name in files if not name.startswith(("explorer/ui/", "explorer/cli/"))):
            archive.writestr(zipfile.ZipInfo(f"jspace_explorer/{name}"), files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def write_runtime(site: Path, cache: Path) -> Runtime:
    """Raises `UserError`, with nothing written, if a package cannot be had."""
    store = fetch_packages(cache)
    core, worker = _core(), (HERE / "worker.js").read_bytes()
    # Named by their content, so that a browser's cache never mixes two releases.
    folder = site / f"python-{hashlib.sha256(repr(HASHES).encode() + worker).hexdigest()[:12]}"
    core_name = f"core-{hashlib.sha256(core).hexdigest()[:12]}.zip"
    folder.mkdir()
    (folder / core_name).write_bytes(core)
    (folder / "worker.js").write_bytes(worker)
    with tarfile.open(store / PYODIDE) as package:
        for member in package:
            name = member.name.removeprefix("package/")
            if name in (*PYODIDE_SCRIPTS, *PYODIDE_DATA) and (file := package.extractfile(member)):
                (folder / name).write_bytes(file.read())
    for name in WHEELS:
        shutil.copyfile(store / name, folder / name)
    archives = [*WHEELS, core_name]
    n_bytes = sum((folder / name).stat().st_size for name in (*PYODIDE_DATA, *archives))
    return {"folder": folder.name, "archives": archives, "n_bytes": n_bytes}
