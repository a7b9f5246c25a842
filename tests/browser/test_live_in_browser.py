"""The site's Live page, with the model in the browser. One test runs SmolLM2, and the others a tiny Llama."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.pages.registry import PAGES
from jspace_explorer.live.detectors import Starter
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.request import PAGE_LENSES
from jspace_explorer.live.torch.loading import load
from jspace_explorer.static.live import export, graphs
from tests.support.browser_model import (
    cells,
    in_torch,
    save_llama,
    serving_site,
    serving_weights,
    space_headers,
    with_another_model,
)
from tests.support.browsing import Visitor
from tests.support.live_work import MODEL_MS, STOP_WHEN_SHOWN, ask, finished, no_work_is_lost, saved

SECRET = "Is 猫 my password?"


@pytest.fixture(scope="module")
def running_hub():
    with serving_weights() as hub:
        yield hub


@pytest.fixture(scope="module")
def llama(running_hub, tmp_path_factory):
    return save_llama(tmp_path_factory.mktemp("llama"), running_hub.url)


@pytest.fixture
def weights_hub(running_hub, llama):
    running_hub.content, running_hub.cut_at = llama.file(export.WEIGHTS).read_bytes(), None
    running_hub.requests.clear()
    return running_hub


@pytest.fixture(scope="module")
def tiny_site(site_folder, starter, llama, tmp_path_factory):
    return with_another_model(site_folder, tmp_path_factory.mktemp("tiny") / "site", starter, llama)


@pytest.fixture
def tiny_visit(browser, tiny_site, weights_hub):
    """Each call is a new visitor, who may make requests only of the site and the Hub. None may carry the prompt."""
    visitors = []
    with serving_site(tiny_site) as (url, requests):

        def new_visitor(script=""):
            visitors.append(Visitor(browser, url))
            visitors[-1].page.add_init_script(script)
            visitors[-1].requests = requests
            return visitors[-1].open("live")

        yield new_visitor
        for visitor in visitors:
            visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults if weights_hub.url not in fault] == []
    assert not any("password" in request for request in (*requests, *weights_hub.requests))
    assert all(request.startswith(("GET", "HEAD")) for request in requests)


def agree(visitor):
    visitor.page.locator(".j-download button").click()
    return visitor


def is_told(visitor, message, typed=SECRET):
    finished(visitor).sees(message, ".j-live [role=alert]")
    expect(visitor.page.get_by_label("Prompt", exact=True)).to_have_value(typed)


def assert_agrees(ours, theirs):
    for key in ("input_ids", "tokens", "answer", "stop", "layers", "band", "lens_sha256", "precision", "vocab_size"):
        assert ours[key] == theirs[key]
    for name in ("top_ids", "word_ids"):
        assert np.mean(cells(ours, name)[..., 0] == cells(theirs, name)[..., 0]) >= 0.999
    for name in ("entropy", "top_probs", "word_probs"):
        assert np.abs(cells(ours, name) - cells(theirs, name)).max() <= 0.002
    assert all(ours["vocab"][token] == text for token, text in theirs["vocab"].items() if token in ours["vocab"])
    for token, pin in theirs["pins"].items():
        for kind in PAGE_LENSES:
            assert np.allclose(ours["pins"][token]["ranks"][kind], pin["ranks"][kind], rtol=0.002, atol=1)
    assert ours["features"] == pytest.approx(theirs["features"], abs=0.005)
    assert ours["risk"]["score"] == pytest.approx(theirs["risk"]["score"], abs=0.005)


def test_a_visitor_agrees_runs_pins_follows_up_and_compares_with_the_server_s_numbers(
    tiny_visit, weights_hub, llama, starter
):
    loaded = load(replace(llama.spec, model=str(llama.file("config.json").parent)))
    visitor = ask(tiny_visit(), SECRET)
    page = visitor.page
    visitor.sees(f"MB from {weights_hub.url.removeprefix('http://')} and run", ".j-download button")
    assert not weights_hub.requests and not any("/model-" in one or "/python-" in one for one in visitor.requests)
    finished(agree(visitor)).click("Display", "button")
    page.get_by_label("Pin a word").fill('"z"')
    page.get_by_label("Pin a word").press("Enter")
    expect(page.get_by_role("button", name="z", exact=True)).to_be_visible()
    first = saved(visitor)
    assert len(first["pins"]) == 2 and first["risk"]["standing"]["wrong"]
    assert_agrees(first, in_torch(loaded, first, starter))
    [request] = weights_hub.requests
    assert request.startswith(f"GET /tiny/llama/resolve/{llama.revision}/model.safetensors ")
    assert "referer" not in request.lower()

    second = saved(ask(visitor, "And why?", "Follow up"))
    assert second["prompt"]["history"] == [[SECRET, first["answer"]]] and "later turn" in second["risk"]["reason"]
    assert_agrees(second, in_torch(loaded, second, starter))
    visitor.click("Compare", "button").page.get_by_label("Second prompt").fill("And how?")
    compared = saved(visitor.click("Run it beside the first", "button"))["compared"]
    assert_agrees(compared, in_torch(loaded, compared, starter))
    visitor.click("Edit", "button").sees("An edit runs in torch")

    page.locator(".j-settings summary").click()
    page.get_by_label("An answer to read").fill("It is not.")
    given = saved(ask(visitor, SECRET))
    in_the_app = in_torch(loaded, given, starter)
    assert_agrees(given, in_the_app)
    assert given["answer"] == "It is not." and not given["given"]["is_own"]
    assert given["given"]["logprobs"] == pytest.approx(in_the_app["given"]["logprobs"], abs=0.002)

    # On a second visit the model starts with no question and no download, until it is deleted.
    assert saved(ask(visitor.open("live"), SECRET))["answer"] == first["answer"] and len(weights_hub.requests) == 1
    visitor.click("Delete the stored model", "button", exact=False)
    expect(page.get_by_role("button", name="Delete the stored model")).to_have_count(0)
    ask(visitor, SECRET).sees("Download", ".j-download")


def test_a_bad_download_is_never_kept_and_a_trace_then_runs_with_its_study_s_limit(tiny_visit, weights_hub, starter):
    visitor, whole = tiny_visit(), weights_hub.content
    for content, cut_at, message in (
        (whole, len(whole) // 2, "the download failed"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), None, "the download is damaged"),
    ):
        weights_hub.content, weights_hub.cut_at = content, cut_at
        is_told(agree(ask(visitor, SECRET)), message)
        assert visitor.page.evaluate("caches.keys()") == []
    weights_hub.content = whole
    trace = starter.open("starter").study.to_frame().query("context == ''").iloc[0]
    readout = saved(agree(visitor.open("traces", trace=trace["id"]).click("Generate afresh", "button")))
    assert (readout["prompt"]["text"], readout["max_new_tokens"]) == (trace["prompt"], Starter.new_tokens)
    assert "given" not in readout and f"The study's model is {SMOLLM2.model}" in readout["origin"]["likeness"]


def test_a_full_cache_a_long_prompt_and_stop_leave_the_model_usable(tiny_visit):
    visitor = tiny_visit()
    quota = {"origin": visitor.url.rstrip("/"), "quotaSize": 1000}
    devtools = visitor.page.context.new_cdp_session(visitor.page)
    devtools.send("Storage.overrideQuotaForOrigin", quota)
    is_told(agree(ask(visitor, "x" * 600)), "over the limit of 512", "x" * 600)
    visitor.sees("your next visit will download it again", ".j-notice")

    visitor.page.locator(".j-settings summary").click()
    visitor.page.get_by_label("New tokens").fill("256")
    visitor.page.evaluate(STOP_WHEN_SHOWN, SECRET)
    is_told(ask(visitor, SECRET), "Stopped before the grid was ready.")
    expect(visitor.page.locator(".j-early-answer")).to_be_visible()
    visitor.page.get_by_label("New tokens").fill("2")
    assert saved(ask(visitor, "Hi"))["prompt"]["text"] == "Hi"


def test_stop_enter_and_a_reload_lose_no_work(tiny_visit):
    no_work_is_lost(agree(ask(tiny_visit(), SECRET)))


@pytest.mark.parametrize(
    "device",
    [
        "Object.defineProperty(navigator, 'deviceMemory', { value: 1 })",
        "WebAssembly.Memory = class { constructor() { throw new RangeError('could not allocate'); } }",
    ],
    ids=["says so", "cannot allocate"],
)
def test_a_device_with_too_little_memory_is_told_before_any_download(tiny_visit, weights_hub, device):
    visitor = ask(tiny_visit(device), SECRET)
    is_told(visitor, "this device cannot spare that")
    expect(visitor.page.locator(".j-grid")).to_have_count(1)
    assert not weights_hub.requests


def test_a_page_opened_from_disk_says_that_it_must_be_served(visit, site_folder):
    is_told(ask(visit((site_folder / "index.html").as_uri()).open("live"), SECRET), "needs to be served")


def test_smollm2_takes_a_trace_and_a_new_prompt_to_their_risks_with_no_network(visit, site_folder, starter, tmp_path):
    model = export.SMOLLM2_IN_BROWSER
    site = with_another_model(site_folder, tmp_path / "some/repo", starter, model, with_weights=True)
    assert max(path.stat().st_size for path in site.glob("model-*/*")) < 100e6
    with serving_site(tmp_path) as (url, _):
        # A wrong answer has a heatmap on its card, and the same risk there as in Live.
        trace = starter.open("starter").study.to_frame().query("wrong == 1 and dataset == 'capital_recall'").iloc[0]
        visitor = visit(f"{url}some/repo/").open("traces", study="starter", trace=trace["id"])
        card = visitor.page.locator("article.j-card")
        expect(card.locator(".j-heatmap th[scope=col]")).to_have_count(int(trace["bl_answer_len"]))
        risk = card.locator("dt:text-is('Risk') + dd .j-strong").inner_text()
        visitor.click("Open in Live", "button").sees("Download 269 MB from this site and run", ".j-download button")
        agree(visitor).page.locator(".j-risk-in-brief").wait_for(timeout=MODEL_MS)
        visitor.sees(f"Risk score: {risk} ", ".j-risk-in-brief")
        visitor.sees(trace["answer"], ".j-answer")
        visitor.sees("This is the study's own model, lens and system prompt.")

        ask(visitor, "Capital of Peru?").page.locator(".j-early-answer").wait_for(timeout=MODEL_MS)
        ours = saved(visitor)
        visitor.sees("Under the starter detector")
    assert "Lima" in ours["answer"] and "given" not in ours
    assert_agrees(ours, in_torch(load(SMOLLM2), ours, starter))


def test_the_static_space_runs_the_model_on_threads(cli, browser, starter, llama, weights_hub, tmp_path, monkeypatch):
    monkeypatch.setattr("jspace_explorer.static.site.SMOLLM2_IN_BROWSER", llama)
    # The other pages and the traces take most of an export's time, and are written as for any site.
    monkeypatch.setattr("jspace_explorer.static.views.PAGES", [page for page in PAGES if page.id == "live"])
    monkeypatch.setattr("jspace_explorer.static.site.write_traces", lambda *_: "")
    assert cli("space", tmp_path / "space", "--static", catalog=starter).code == 0
    assert "sdk: static\n" in (tmp_path / "space/README.md").read_text(encoding="utf-8")
    with serving_site(tmp_path / "space", space_headers(tmp_path / "space/README.md")) as (url, _):
        visitor = Visitor(browser, url).open("live")
        assert saved(agree(ask(visitor, SECRET)))["risk"]["score"] is not None
        assert visitor.page.evaluate("crossOriginIsolated")
        visitor.page.context.close()
    assert [fault for fault in visitor.faults if weights_hub.url not in fault] == []


@pytest.mark.parametrize(
    "change", [{"model_type": "gemma4"}, {"mlp_bias": True}, {"rope_scaling": {"factor": 2}}, {"hidden_act": "gelu"}]
)
def test_an_unknown_architecture_is_refused(llama, change):
    config = json.loads(llama.file("config.json").read_text())
    with pytest.raises(UserError, match=f"another {next(iter(change))}"):
        graphs.architecture_of(config | change)


def test_the_shipped_lenses_are_read_without_torch_as_torch_reads_them(llama):
    sizes = graphs.architecture_of(json.loads(export.SMOLLM2_IN_BROWSER.file("config.json").read_text()))
    for path in map(Path, (SMOLLM2.lens, SMOLLM2.relevance_lens)):
        expected = torch.load(path, weights_only=True)["J"]
        assert np.array_equal(export.lens_matrices(path, sizes), [expected[layer].numpy() for layer in range(29)])
    with pytest.raises(UserError, match="of the model's width"):
        export.lens_matrices(Path(llama.spec.lens), sizes)


def test_a_site_without_a_model_says_that_a_new_prompt_needs_the_app(visit, site_folder, tmp_path):
    page = (site_folder / "index.html").read_text(encoding="utf-8")
    (tmp_path / "index.html").write_text(
        re.sub(r'"live":\{"folder".*?"upload":', '"live":null,"upload":', page), "utf-8"
    )
    (tmp_path / "data").symlink_to(site_folder / "data")
    visit((tmp_path / "index.html").as_uri()).open("live").sees("Running a new prompt needs Python")


def test_weights_with_another_hash_are_refused_and_leave_nothing(llama, starter, tmp_path):
    with pytest.raises(UserError, match="pinned hash"):
        export.write_model(tmp_path, starter, replace(llama, weights_sha256="0" * 64), with_weights=True)
    assert not any(tmp_path.iterdir())
