"""Given only a model, a lens that is published under its name is found on a loopback Hub."""

import pytest
import torch
import transformers
from huggingface_hub import constants, hf_api

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.lens import published
from jspace_explorer.live.presets import SOLARKYLE_LENSES, ModelSpec
from jspace_explorer.live.torch import loading
from tests.support.hub import Hub
from tests.support.synthetic import read_jsonl, write_csv

NEURONPEDIA, SOLARKYLE = published.NEURONPEDIA, SOLARKYLE_LENSES
LENS = "tiny-it/jlens/Salesforce-wikitext/Tiny-IT_jacobian_lens.pt"


@pytest.fixture
def hub(tiny_dir, tmp_path, monkeypatch):
    """The libraries read the Hub's address once, on import, so it is changed wherever they have kept it."""
    server = Hub(tmp_path / "hf")
    files = {path.name: path.read_bytes() for path in tiny_dir.iterdir()}
    server.lens = files.pop("lens.pt")
    server.models = {"someone/tiny-it": files} | {repo: {"README.md": b"Lenses."} for repo in (NEURONPEDIA, SOLARKYLE)}
    url = server.env["HF_ENDPOINT"]
    for client in (hf_api.api, transformers.utils.hub.hf_api()):
        monkeypatch.setattr(client, "endpoint", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.home))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    yield server
    server.close()


@pytest.fixture
def read(hub, cli, monkeypatch):
    def run(*flags, offline=False):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        return cli("read", "Hi", "--model", "someone/tiny-it", "--max-new-tokens", 1, "--json", *flags)

    return run


def test_it_is_found_and_credited_and_offline_it_comes_from_the_cache_or_is_an_error(hub, read, cli, tiny_flags):
    base_model_s = LENS.replace("-it", "").replace("-IT", "")
    hub.models[NEURONPEDIA] = {base_model_s: b"Not this one.", LENS: hub.lens}
    assert read("--lens", "none").json["lens"] == "logit"
    refused = read(offline=True)
    assert refused.code == 1 and "--lens none" in refused.err

    found = read().json
    assert f"Neuronpedia's lens, {NEURONPEDIA}/{LENS}" in found["notes"][0]
    assert found["entropy"] == cli("read", "Hi", "--max-new-tokens", 1, "--json", *tiny_flags).json["entropy"]
    assert not any(path.endswith(base_model_s) for path in hub.requests)
    assert read(offline=True).json == found


def test_a_model_with_no_published_lens_gets_the_logit_lens_and_from_then_on_offline_too(read):
    assert read().json["lens"] == read(offline=True).json["lens"] == "logit"


def test_a_lens_from_1000_passages_is_found_and_a_failed_download_of_it_is_an_error(hub, read):
    name = LENS.replace(".pt", "_n1000.pt")
    hub.models[NEURONPEDIA], hub.refused = {name: hub.lens}, {name.rpartition("/")[2]}
    refused = read()
    assert refused.code == 1 and "Could not get a lens" in refused.err
    hub.refused = set()
    assert name in read().json["notes"][0]


def test_a_capture_through_the_logit_lens_resumes_so_and_a_new_one_takes_the_published_lens(hub, cli, tmp_path):
    hub.models[SOLARKYLE] = {"tiny-it/lens.pt": hub.lens}
    questions = write_csv(tmp_path / "questions.csv", ["question", "answer"], [("Why?", "So"), ("How?", "Thus")])

    def capture(name, *flags):
        said = cli(
            "capture", questions, tmp_path / name, "--model", "someone/tiny-it", "--max-new-tokens", 1, *flags
        ).err
        return "solarkyle's lens" in said, [trace["capture"]["lens"] for trace in read_jsonl(tmp_path / name)]

    assert capture("old.jsonl", "--first", 1, "--lens", "none") == (False, ["logit"])
    assert capture("old.jsonl") == (False, ["logit"] * 2)
    assert capture("new.jsonl") == (True, ["jacobian"] * 2)


def test_a_folder_s_name_is_not_looked_up(tiny_dir, monkeypatch):
    monkeypatch.setattr(published, "snapshot_download", lambda *_, **__: pytest.fail("It asked the Hub."))
    assert loading.load(ModelSpec(str(tiny_dir))).lens.kind == "logit"


def test_a_published_lens_of_another_shape_is_an_error(tiny_dir, tmp_path, monkeypatch):
    torch.save({"J": {0: torch.eye(3)}}, tmp_path / "lens.pt")
    monkeypatch.setattr(loading, "published_lens", lambda _: (tmp_path / "lens.pt", "Someone's."))
    with pytest.raises(UserError, match=r"fitted for another model.*--lens none"):
        loading.load(ModelSpec(str(tiny_dir)))
