import base64
import gzip
import json
import re
import shutil
import zlib

import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.pages.common.blocks import to_json
from jspace_explorer.static import runtime, site
from jspace_explorer.static.folder import replacing_folder
from jspace_explorer.static.live import export
from tests.support import processes


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def without_runtime(folder):
    """What an export with no Python for the browser must share, byte for byte, with one that has it."""
    files = {name: content for name, content in contents(folder).items() if not name.startswith(("python-", "model-"))}
    del files[site.MARKER]
    files["index.html"] = re.sub(rb'"runtime":.*?"upload":', b"", files["index.html"])
    for credit in (runtime.CREDIT, export.MODEL_CREDIT):
        files["CREDITS.txt"] = files["CREDITS.txt"].replace(f"{credit}\n\n".encode(), b"")
    return files


def test_a_killed_or_failed_export_leaves_the_site_whole_and_one_without_npm_gives_the_rest_again(
    cli, starter, site_folder, site_flags, tmp_path, monkeypatch
):
    out, building = shutil.copytree(site_folder, tmp_path / "site"), tmp_path / ".site.jspace-new"
    (out / "CNAME").write_text("example.org")
    before, command = contents(out), ["export", out, *site_flags]
    processes.kill_when(lambda: any(building.glob("data/*")), processes.start(command, starter.cache))
    assert contents(out) == before
    assert "could not be read or written" in processes.run(command, starter.cache, max_file_bytes=9999).stderr
    assert contents(out) == before

    expected = without_runtime(out)
    monkeypatch.setenv("PATH", "")
    done = cli(*command)
    assert done.code == 0 and "npm, which is not installed" in done.err
    assert without_runtime(out) == expected and not any(out.glob("python-*")) and not building.exists()


def test_the_runtime_and_the_model_have_the_same_bytes_in_every_export(site_folder, starter, tmp_path):
    model = export.write_model(tmp_path, starter, export.SMOLLM2_IN_BROWSER, with_weights=False)
    for written in (runtime.write_runtime(tmp_path, starter.cache), model):
        assert contents(tmp_path / written["folder"]) == contents(site_folder / written["folder"])
        assert to_json(written) in (site_folder / "index.html").read_text(encoding="utf-8")
    assert model["weights"]["urls"] == [
        "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/"
        "12fd25f77366fa6b3b4b768ec3050bf629380bac/model.safetensors"
    ]


def test_with_model_is_refused_if_the_model_cannot_be_had(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "The model cannot be put in the site" in cli("export", tmp_path / "site", "--with-model").refusal
    assert not (tmp_path / "site").exists()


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
    site_folder, starter, tmp_path, monkeypatch
):
    [folder] = site_folder.glob("python-*")
    assert {"pyodide.asm.wasm", "worker.js", *runtime.WHEELS} < {path.name for path in folder.iterdir()}
    shutil.copytree(starter.cache / "runtime", tmp_path / "runtime")
    monkeypatch.setitem(runtime.HASHES, runtime.WHEELS[-1], "0" * 64)
    with pytest.raises(UserError, match="pinned hash"):
        runtime.fetch_packages(tmp_path)


def test_the_first_screen_is_under_300_kb_and_the_site_carries_credits_and_previews(site_folder):
    def data(key):
        return (site_folder / f"data/{key}.js").read_text(encoding="utf-8")

    def unpacked(script):
        content = json.loads(script[script.index(",") + 1 : -3])
        return zlib.decompress(base64.b64decode(content)).decode() if isinstance(content, str) else script

    page = (site_folder / "index.html").read_text(encoding="utf-8")
    index = data(json.loads(re.search(r'id="j-config">(.*)</script>', page)[1])["views"]["lesson"])
    first_step = data(re.search(r'\},"(\w{16})"\]', index)[1])
    assert "A perfect error detector?" in unpacked(first_step)
    assert sum(len(gzip.compress(text.encode())) for text in (page, index, first_step)) < 300_000
    assert 'property="og:image"' in page and (site_folder / "preview.png").is_file()
    assert "model-written and graded by program" in (site_folder / "CREDITS.txt").read_text()
