import base64
import gzip
import json
import re
import shutil
import zlib

import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.static import runtime, site
from jspace_explorer.static.folder import replacing_folder
from tests.support import processes


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def exported(starter, tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "site"
    assert processes.run(["export", out], starter.cache).returncode == 0
    return out


def test_a_killed_or_failed_export_leaves_the_site_whole_and_the_next_gives_the_same_bytes(cli, starter, exported):
    (exported / "CNAME").write_text("example.org")
    before, building = contents(exported), exported.with_name(".site.jspace-new")
    processes.kill_when(lambda: any(building.glob("data/*")), processes.start(["export", exported], starter.cache))
    assert contents(exported) == before
    assert (
        "could not be read or written" in processes.run(["export", exported], starter.cache, max_file_bytes=9999).stderr
    )
    assert contents(exported) == before
    assert cli("export", exported, catalog=starter).code == 0
    assert contents(exported) == before and not building.exists()


def test_a_kill_between_the_two_renames_is_undone(tmp_path):
    with replacing_folder(tmp_path / "site", site.MARKER) as folder:
        (folder / "index.html").write_text("first")
    (tmp_path / "site").rename(tmp_path / ".site.jspace-old")
    with pytest.raises(ZeroDivisionError), replacing_folder(tmp_path / "site", site.MARKER):
        _ = 1 / 0
    assert (tmp_path / "site/index.html").read_text() == "first"


@pytest.mark.parametrize("command", ["export", "space"])
def test_a_folder_that_we_did_not_write_is_never_overwritten(cli, tmp_path, command):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/index.html").write_text("mine")
    assert "was not written by this command" in cli(command, tmp_path / "mine").refusal
    assert contents(tmp_path / "mine") == {"index.html": b"mine"}


def test_the_site_holds_the_pinned_runtime_and_a_download_with_another_hash_is_refused(
    exported, starter, tmp_path, monkeypatch
):
    [folder] = exported.glob("python-*")
    assert {"pyodide.asm.wasm", "worker.js", *runtime.WHEELS} < {path.name for path in folder.iterdir()}
    shutil.copytree(starter.cache / "runtime", tmp_path / "runtime")
    monkeypatch.setitem(runtime.HASHES, runtime.WHEELS[-1], "0" * 64)
    with pytest.raises(UserError, match="pinned hash"):
        runtime.fetch_packages(tmp_path)


def test_without_npm_the_rest_of_the_site_is_written(exported, cli, starter, tmp_path, monkeypatch):
    shutil.copytree(starter.cache, tmp_path / "cache", ignore=shutil.ignore_patterns("runtime"), dirs_exist_ok=True)
    monkeypatch.setenv("PATH", "")
    done = cli("export", tmp_path / "site")
    assert done.code == 0 and "npm, which is not installed" in done.err
    assert contents(tmp_path / "site/data") == contents(exported / "data") and not any(tmp_path.glob("site/python-*"))


def test_the_first_screen_is_under_300_kb_and_the_site_carries_credits_and_previews(exported):
    def data(key):
        return (exported / f"data/{key}.js").read_text(encoding="utf-8")

    def unpacked(script):
        content = json.loads(script[script.index(",") + 1 : -3])
        return zlib.decompress(base64.b64decode(content)).decode() if isinstance(content, str) else script

    page = (exported / "index.html").read_text(encoding="utf-8")
    index = data(json.loads(re.search(r'id="j-config">(.*)</script>', page)[1])["views"]["lesson"])
    first_step = data(re.search(r'\},"(\w{16})"\]', index)[1])
    assert "A perfect error detector?" in unpacked(first_step)
    assert sum(len(gzip.compress(text.encode())) for text in (page, index, first_step)) < 300_000
    assert 'property="og:image"' in page and (exported / "preview.png").is_file()
    assert "model-written and graded by program" in (exported / "CREDITS.txt").read_text()
