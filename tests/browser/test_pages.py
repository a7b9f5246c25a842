"""What holds in the app and on the site alike."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from jspace_explorer.explorer.readouts.schema import recorded
from tests.support import ROOT


def test_from_dataset_to_slice_to_trace_and_back_by_deep_link(visit, url):
    visitor = visit(url).open("datasets", study="starter")
    page = visitor.page
    page.get_by_label("Dataset or slice").select_option("capital_check/true_claim")
    visitor.sees("with AUROC 1.00")
    page.get_by_role("slider").fill("49")
    visitor.sees("That flags 50% of the answers")
    page.locator(".j-finding a").click()
    visitor.sees("the right answer never changes", ".j-finding")
    page.get_by_text("Could the answer alone give the label?").click()
    count = page.locator(".j-table", has_text="Answer by truth").get_by_role("link").first
    n = count.inner_text()
    count.click()
    visitor.sees(f"{n} traces match")

    page.get_by_label("Search").fill("suriname capital")
    expect(page.locator(".j-total")).not_to_have_text(f"{n} traces match")
    top = page.locator(".j-traces tbody tr").first
    name, prompt = top.get_attribute("data-id"), top.locator(".j-clamp").first.inner_text()
    score = top.locator("td").last.inner_text()
    top.click()
    assert "capital of Suriname" in prompt
    for _ in range(2):
        visitor.sees(name, ".j-card")
        visitor.sees(prompt, ".j-card")
        visitor.sees(f"Score{score} (", ".j-card")
        visitor.sees("What drove the score", ".j-card")
        page.reload()


@pytest.mark.parametrize(
    "query",
    [
        {"tab": "datasets", "study": "starter", "scorer": "rivals", "group": "arithmetic"},
        {"tab": "confounds", "study": "starter", "group": "element_recall"},
        {"tab": "gates", "study": "starter", "section": "transfer"},
        {"tab": "lesson", "step": "7"},
    ],
)
def test_the_site_shows_the_app_s_numbers(visit, app_url, site_url, query):
    figures = ".j-view :is(.j-finding, .j-stats, table, .j-lesson p:not(.j-lab-loader))"
    app, site = (visit(url).open(**query).page.locator(figures).all_text_contents() for url in (app_url, site_url))
    assert app == site and "0." in "".join(app)


def test_a_chart_on_a_later_page_fills_a_phone(visit, url):
    visitor = visit(url, width=390).open().click("Datasets")
    visitor.page.locator(".j-plot").first.scroll_into_view_if_needed()
    box = visitor.page.locator(".j-plot .main-svg").first.bounding_box()
    assert box["width"] > 350 and box["height"] > 150


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_page_fits_and_has_no_serious_accessibility_violation(visit, url, width, scheme):
    visitor, serious = visit(url, width=width, scheme=scheme), []
    # These go last, because on the site the last two start Python, which slows whatever follows.
    steps = [{"tab": "lesson", "step": step} for step in (1, 3, 4, 7)] + [{"tab": "lab"}]
    pages = [{"tab": tab, "study": "starter"} for tab in ("home", "datasets", "confounds", "gates", "live", "upload")]
    for query in [*pages, {"tab": "traces", "study": "starter", "trace": "arithmetic-1", "split": "dataset"}, *steps]:
        page = visitor.go(**query).page
        if "trace" in query:
            visitor.sees("arithmetic-1", ".j-card")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, query
        found = Axe().run(page, context=".j-root").response["violations"]
        serious += [(query, v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
    assert serious == []


def test_a_recorded_readout_pins_under_both_lenses_and_reopens_from_a_file(visit, url):
    visitor = visit(url).open("live", example="two-hop")
    page, readout = visitor.page, recorded()["two-hop"]
    visitor.click("Display", "button")
    page.get_by_label("Pin a word").fill("French")
    page.get_by_label("Pin a word").press("Enter")
    ranks = readout["pins"][str(readout["pinned_ids"]["French"])]["ranks"]
    for kind in ("logit", "jacobian"):
        page.locator("select[name=lens]").select_option(kind)
        expected = [f"{rank:,}" for rank in reversed(ranks[kind][readout["n_prompt"] - 1])]
        expect(page.locator(".j-compact td:last-child")).to_have_text(expected)
    page.locator(".j-grid").press("ArrowUp")
    visitor.sees(f"layer {readout['band'][1] + 1}", ".j-detail h3")

    saved = visitor.download("Save this readout")
    assert json.loads(saved.read_text())["lenses"] == readout["lenses"]
    visitor.open("live", example="invented").page.get_by_label("Open a saved readout").set_input_files(saved)
    visitor.sees(readout["prompt"]["text"], ".j-asked-text")
    page.get_by_label("Open a saved readout").set_input_files(ROOT / "tests/stored/readout-v1.json")
    expect(page.locator(".j-cell")).to_have_count(4 * 6)
    page.get_by_label("Open a saved readout").set_input_files(ROOT / "pyproject.toml")
    visitor.sees("is not a saved readout")


def test_a_grid_of_512_tokens_by_48_layers_draws_only_what_is_in_view(visit, site_url, tmp_path):
    readout = recorded()["two-hop"]

    def stretched(grid):
        return [[grid[p % len(grid)][layer % 30] for layer in range(48)] for p in range(512)]

    lens = {key: stretched(grid) for key, grid in readout["lenses"]["jacobian"].items()}
    large = {"tokens": [f"<t{p}>" for p in range(512)], "layers": list(range(48)), "lenses": {"jacobian": lens}}
    pins = {token: pin | {"ranks": {}} for token, pin in readout["pins"].items()}
    (tmp_path / "large.json").write_text(json.dumps(readout | large | {"pins": pins}))
    visitor = visit(site_url).open("live")
    visitor.page.get_by_label("Open a saved readout").set_input_files(tmp_path / "large.json")
    visitor.sees("<t", ".j-detail h3")
    visitor.page.locator(".j-grid").press("End")
    visitor.sees("<t511>", ".j-detail h3")
    assert 48 < visitor.page.locator(".j-cell").count() < 20 * 48
