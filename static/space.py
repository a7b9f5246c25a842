"""Write a folder that one `hf upload` turns into a Hugging Face Space."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path
from string import Template

from ..explorer.pages.common.request import PageRequest
from ..explorer.published import campaign_files, named_studies, upstream
from ..explorer.store.cache import ROOT
from .folder import replacing_folder
from .views import every_view

MARKER = "jspace-space.json"
PACKAGES, FILES = ("explorer", "live", "static"), ("app.py", "jspace_explorer.py", "LICENSE")
# 4-bit weights let a small dedicated GPU run Gemma.
GPU_REQUIREMENTS = "bitsandbytes>=0.48\n"


def _prepared_cache(request: PageRequest) -> set[Path]:
    """Compute every view, and return the cache files that took. Fits of the user's own files are not among them."""
    cache = request.catalog.cache
    for _ in every_view(request):
        pass
    files = {upstream.local_path(cache, name) for name in upstream.HASHES}
    files |= {
        campaign_files.folder(cache) / name for name in ("manifest.json", *campaign_files.Manifest.read(cache).hashes)
    }
    for name in request.studies:
        files |= {named_studies.table_path(cache, name), *request.open(name).results.used}
    return {path for path in files if path.is_file()}


def write_space(request: PageRequest, out: Path) -> None:
    with replacing_folder(out, MARKER) as folder:
        for package in PACKAGES:
            shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
        for name in FILES:
            shutil.copyfile(ROOT / name, folder / name)
        # A Space installs Gradio itself, at the front matter's version; a second pin could only conflict.
        requirements = re.sub(r"(?m)^gradio==", "gradio>=", (ROOT / "requirements.txt").read_text())
        (folder / "requirements.txt").write_text(requirements + GPU_REQUIREMENTS)
        credits = "\n".join(f"- {request.open(name).study.about.credit}" for name in request.studies)
        card = Template(Path(__file__).with_name("space_card.md").read_text(encoding="utf-8"))
        (folder / "README.md").write_text(card.substitute(gradio=version("gradio"), credits=credits), encoding="utf-8")
        for path in _prepared_cache(request):
            target = folder / "data_cache" / path.relative_to(request.catalog.cache)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
