import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from huggingface_hub import snapshot_download
from hypothesis import settings

from jspace_explorer import app
from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.published.fetch import fetch
from jspace_explorer.live.presets import SMOLLM2
from tests.support import SHARED, processes, synthetic
from tests.support.once import made_once

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# A test that needs one of these is slow: it loads a model, starts a browser, or reads a large study.
SLOW_FIXTURES = {
    "browser",
    "gemma_dir",
    "tiny_dir",
    "smollm2",
    "smollm2_files",
    "reference_flags",
    "standin_files",
    "real",
    "hub",
}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.path.parent.name == "static":
            item.add_marker(pytest.mark.slow)
    # The installs take longest. If they came last, one worker would sit idle until they end.
    items.sort(key=lambda item: item.path.name != "test_installs.py")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        reason = f"It needs the public data and reference values, and there is no {SHARED}."
        pytest.fail(reason) if os.environ.get("JSPACE_REQUIRE_TEST_DATA") else pytest.skip(reason)
    return SHARED


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test sees the developer's own cache."""
    monkeypatch.setenv("JSPACE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def filled_catalog(tmp_path_factory, name, *folders):
    """The workers share its cache, so a score that one has trained is not trained again."""

    def fill(cache):
        assert fetch(cache, folders, lambda _: None) == []

    return Catalog(made_once(tmp_path_factory, name, fill))


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """What a fresh clone has."""
    return Catalog(made_once(tmp_path_factory, "starter", lambda _: None))


@pytest.fixture(scope="session")
def real(shared, tmp_path_factory):
    return filled_catalog(tmp_path_factory, "real", shared / "data")


@pytest.fixture(scope="session")
def standin_files(shared, tmp_path_factory):
    def write(folder):
        program = (sys.executable, shared / "tools/make_standin.py")
        assert processes.run([folder], folder, program=program).returncode == 0

    return made_once(tmp_path_factory, "standin-files", write)


@pytest.fixture(scope="session")
def standin(shared, standin_files, tmp_path_factory):
    """The full-size synthetic campaign, with the real frozen classifiers."""
    return filled_catalog(tmp_path_factory, "standin", shared / "data/frozen", standin_files)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A table whose every text looks like markup."""
    return (
        made_once(tmp_path_factory, "awkward", lambda at: synthetic.awkward_table(at / "awkward.csv")) / "awkward.csv"
    )


@pytest.fixture(scope="session")
def site_flags(awkward):
    columns = ("--wrong", "is_wrong", "--score", "<b>risk</b>", "--answer", "answer", "--truth", "truth")
    return "--study", "starter", "--study", awkward, *columns, "--by", "dataset"


@pytest.fixture(scope="session")
def site_folder(starter, site_flags, tmp_path_factory):
    """The exported site, which no test may change. After it is made, the starter's cache holds Pyodide."""

    def export(folder):
        done = processes.run(["export", folder / "some/repo", *site_flags], starter.cache)
        assert done.returncode == 0, done.stderr

    return made_once(tmp_path_factory, "pages", export) / "some/repo"


@pytest.fixture(scope="session")
def campaign_files(tmp_path_factory):
    return synthetic.write_campaign(tmp_path_factory.mktemp("campaign"))


@pytest.fixture(scope="session", params=["e4b", "12b"])
def gemma_dir(request, tmp_path_factory):
    from tests.support.tiny import save_gemma

    return save_gemma(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture(scope="session")
def tiny_dir(tmp_path_factory):
    """For tests in which the model's class does not matter."""
    from tests.support.tiny import save_gemma

    return save_gemma(tmp_path_factory.mktemp("tiny"), "12b")


@pytest.fixture(scope="session")
def smollm2_files():
    """For servers that are started offline."""
    return snapshot_download(SMOLLM2.model, allow_patterns=["*.json", "*.txt", "model.safetensors"])


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def results(self):
        assert self.code == 0, self.err
        return {(record["group"], record["score"]): record for record in self.json["results"]}

    @property
    def refusal(self):
        assert self.code == 1 and self.err.startswith("Error: "), self
        return self.err


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process, on an empty cache or on a catalog's."""

    def run(*args, catalog=None):
        if catalog:
            monkeypatch.setenv("JSPACE_CACHE", str(catalog.cache))
        monkeypatch.setattr(sys, "argv", ["app.py", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            app.main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def compiled(tmp_path):
    """Compile some LaTeX inside an article, and return the text of the PDF. Nothing may run off the page."""
    if not shutil.which("pdflatex"):
        reason = "It needs pdflatex and pdftotext."
        pytest.fail(reason) if os.environ.get("JSPACE_REQUIRE_TEST_DATA") else pytest.skip(reason)

    def run(latex, packages=r"\usepackage{booktabs,graphicx}"):
        source = rf"\documentclass{{article}}{packages}\begin{{document}}" + f"\n{latex}\\end{{document}}\n"
        (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
        for command in (["pdflatex", "-halt-on-error", "paper.tex"], ["pdftotext", "paper.pdf", "-"]):
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, done.stdout
            assert not re.search(r"Float too large|Overfull \\[hv]box \(\d\d", done.stdout), done.stdout
        return done.stdout

    return run
