"""Traces as linked views: every figure follows the filters, and the reader's choices and place are kept."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import jspace_explorer as jx
from jspace_explorer.explorer.stats.intervals import Ranking
from tests.support.views import blocks_of, find, render

IN_THE_SCRIPT = """async (cases) => {
  const { curveOf, intervalOf, pairsByClass } = await import("explorer/web/traces/statistics.js");
  return cases.map(({ risks, outcomes, clusters, widening }) => {
    const rows = { risks: Float64Array.from(risks), outcomes, clusters, nClusters: risks.length };
    const chosen = Int32Array.from(outcomes.keys()).filter((i) => outcomes[i] < 2 && risks[i] !== null);
    const curve = curveOf(rows, chosen);
    const { halfWins } = pairsByClass(rows, chosen, clusters.map((code) => code % 2), 2);
    return [curve.auroc, ...intervalOf(rows, chosen, curve, widening), halfWins[0]];
  });
}"""


@pytest.fixture(scope="module")
def frame(starter):
    return starter.open("starter").study.to_frame()


def shows_auroc_of(visitor, rows):
    found = jx.auroc(rows["wrong"], rows["ws_mean_entropy"], rows["split_group"], cross_validated=False)
    bounds = "no interval" if np.isnan(found.ci_low) else f"{found.ci_low:.2f} to {found.ci_high:.2f}"
    visitor.sees(f"AUROC {found.auroc:.2f} ({bounds}) on {found.n:,} ", ".j-finding")


def test_the_script_s_auroc_and_interval_are_python_s(visit, site_url):
    rng, cases, expected = np.random.default_rng(0), [], []
    for _ in range(120):
        n, widening = int(rng.choice([1, 6, 40, 300, 900])), rng.choice([1, 2**0.5])
        wrong = rng.random(n) < rng.choice([0, 0.1, 0.5, 0.5])
        risks = (rng.normal(size=n) + rng.choice([0, 1, 20]) * wrong).round(rng.choice([-2, 0, 6]))
        order, clusters = np.argsort(-risks), np.arange(n) // rng.choice([1, 1, 3, 100])
        wrong, risks, is_blank = wrong[order], risks[order], rng.random((2, n)) < 0.1
        kept, clusters = ~is_blank.any(axis=0), rng.permutation(clusters)
        found = Ranking(wrong[kept], risks[kept], clusters[kept], widening).interval()
        wrongs, rights = (risks[kept & (clusters % 2 == 0) & (wrong == outcome)] for outcome in (True, False))
        expected.append([found.value, found.low, found.high, (1 + np.sign(wrongs[:, None] - rights)).sum()])
        columns = np.where(is_blank[0], None, risks), np.where(is_blank[1], 2, wrong), clusters
        cases.append(dict(zip(("risks", "outcomes", "clusters"), (one.tolist() for one in columns), strict=True)))
        cases[-1]["widening"] = float(widening)
    assert 10 < np.isnan(expected).any(axis=1).sum() < 90
    found = visit(site_url).open().page.evaluate(IN_THE_SCRIPT, cases)
    np.testing.assert_allclose(np.array(found, float), expected, atol=1e-6)


def test_the_figures_follow_a_facet_and_the_search_and_ask_no_server(visit, url, frame):
    visitor, requests = visit(url).open("traces", study="starter"), []
    page = visitor.page
    shows_auroc_of(visitor, frame)
    page.get_by_label("Search").fill('france,  "CAPITAL of"')
    shows_auroc_of(
        visitor,
        frame[frame["prompt"].str.contains("capital of") & (frame["prompt"] + frame["answer"]).str.contains("France")],
    )
    visitor.click("Remove the filter search", "button", exact=False)
    page.on("request", requests.append)
    page.get_by_role("group", name="dataset").get_by_role("button", name="arithmetic").press("Enter")
    shows_auroc_of(visitor, rows := frame[frame["dataset"] == "arithmetic"])
    visitor.sees(f"{len(rows)} traces match")
    assert requests == []
    page.get_by_label("Outcome").select_option("wrong")
    visitor.sees("The pictures ignore filters on the outcome")
    page.reload()
    shows_auroc_of(visitor, rows)
    saved = visitor.download_csv("Download these traces")
    assert [row["id"] for row in saved] == rows[rows["wrong"] == 1].sort_values(
        "ws_mean_entropy", ascending=False, kind="stable"
    )["id"].tolist()


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        (
            {"group": "capital_check", "answer": "no", "truth": "yes"},
            "answer_class == 'no' and slice == 'true_claim' and dataset == 'capital_check'",
        ),
        ({"score": "bl_first_token_logprob", "min": "-0.5", "below": "-0.1"}, "-0.5 <= bl_first_token_logprob < -0.1"),
        ({"group": "arithmetic", "column": "prop", "value": "addition", "sort": "order"}, "prop == 'addition'"),
        ({"outcome": "ungraded"}, "wrong != wrong"),
        ({"q": "grounded_qa-1"}, "id == 'grounded_qa-1'"),
    ],
)
def test_the_download_is_exactly_the_selection(site_visitor, frame, query, rule):
    rows = site_visitor.go("traces", study="starter", **query).download_csv("Download these traces")
    assert sorted(row["id"] for row in rows) == sorted(frame.query(rule)["id"]) != []


def test_every_count_on_confounds_and_datasets_opens_that_many_traces(visit, site_url, starter):
    visitor, views = visit(site_url), [render(starter, "confounds", group="capital_check"), render(starter, "datasets")]
    links = [
        (span["text"], span["link"]) for span in find(views, lambda node: node.get("link", {}).get("page") == "traces")
    ]
    [control] = blocks_of(render(starter, "datasets", scorer="single", score="bl_first_token_logprob"), "threshold")
    for aim in control["aims"]:
        step = next(step for step in aim["steps"][4:] if step["cut"] is not None)
        links.append((str(step["n_caught"]), control["traces"] | {"outcome": "wrong", aim["sides"][0]: step["cut"]}))
    for text, link in links[:-3:5] + links[-3:]:
        visitor.go("traces", **{name: value for name, value in link.items() if name != "page"})
        expect(visitor.page.locator(".j-total")).to_contain_text(f"{text.split()[0]} trace")


def test_a_threshold_is_dragged_and_its_counts_open_their_traces(visit, site_url):
    visitor = visit(site_url).open("traces", study="starter", group="arithmetic", score="bl_first_token_logprob")
    page, counts, seen = visitor.page, visitor.page.locator(".j-confusion"), set()
    for picture in page.locator(".j-grip").first, page.locator(".j-grip").last:
        box = picture.bounding_box()
        page.mouse.move(box["x"] + 8, box["y"] + 8)
        seen.add(counts.inner_text())
        page.mouse.down()
        page.mouse.move(box["x"] + 60, box["y"] - 30, steps=3)
        page.mouse.up()
    seen.add(counts.inner_text())
    page.reload()
    expect(counts).to_be_visible()
    assert counts.inner_text() in seen
    page.get_by_role("slider").press("Home")
    assert len(seen | {counts.inner_text()}) == 4
    for button in counts.get_by_role("button").all():
        button.click()
        expect(page.locator(".j-total")).to_contain_text(f"{button.inner_text()} trace")

    visitor.click("Remove all filters", "button")
    box = page.locator(".j-drawing").first.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 260, box["y"] + 50, steps=3)
    page.mouse.up()
    expect(page.locator(".j-filter-chip")).to_contain_text(["score at or above", "score below"])


def test_a_tap_moves_the_threshold_and_a_facet_on_a_phone(browser, site_url):
    page = browser.new_context(has_touch=True, is_mobile=True, viewport={"width": 320, "height": 640}).new_page()
    page.goto(f"{site_url}?tab=traces&study=starter")
    page.locator(".j-drawing").first.tap(position={"x": 90, "y": 60})
    page.wait_for_url("**cut=**")
    page.get_by_text("Filter by").tap()
    page.locator(".j-class", has_text="arithmetic").tap()
    expect(page.locator(".j-filter-chip")).to_have_text(["dataset: arithmetic \u00d7"])
    for menu in page.locator(".j-controls select:visible").all():
        assert menu.evaluate("(menu) => menu.clientWidth >= 6.5 * Math.min(38, menu.selectedOptions[0].text.length)")
    page.context.close()


def test_a_split_gives_the_auroc_within_classes_and_one_click_audits_the_selection(host_visitor, frame, starter):
    visitor = host_visitor.go("traces", study="starter", group="answerability", score="in_domain:workspace")
    visitor.page.get_by_label("Split by").select_option("answer")
    visitor.sees("Among answers alike in \u201canswer\u201d it is", ".j-finding")
    assert "survives" not in visitor.view.inner_text() and visitor.page.locator(".j-class-curve").count() > 0
    [row] = (
        row
        for row in jx.evaluate("starter", scorer="in_domain")
        if (row["group"], row["score"]) == ("answerability", "in_domain:workspace")
    )
    visitor.click("Audit this selection", "button").sees(row["sentence"], ".j-audit")
    visitor.page.locator(".j-class").first.click()
    expect(visitor.page.locator(".j-audit")).to_be_empty()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"q": "no such words"}, "No trace matches these filters"),
        ({"group": "capital_check", "answer": "no", "truth": "yes"}, "answers are wrong, and a curve needs both"),
        ({"score": "bl_answer_len", "by.length": "2 tokens"}, "have the same score"),
        ({"by.gone": "x"}, "have no column \u201cgone\u201d"),
    ],
)
def test_a_selection_with_no_curve_says_why_and_has_a_way_back(site_visitor, query, words):
    visitor = site_visitor.go("traces", study="starter", **query)
    visitor.sees(words)
    visitor.page.locator(".j-filter-chip").first.click()
    visitor.sees("AUROC 0.", ".j-finding")


def test_confidently_wrong_keeps_the_search_shows_the_confidence_and_outlives_a_change_of_dataset(
    visit, site_url, frame
):
    visitor = visit(site_url).open("traces", study="starter", group="arithmetic", q="what", trace="arithmetic-1")
    visitor.click("Confidently wrong", "button").sees("more confident half")
    visitor.page.get_by_label("Dataset or slice").select_option("capital_recall")
    rows = frame[frame["dataset"] == "capital_recall"]
    rows = rows[(rows["wrong"] == 1) & (rows["bl_first_token_logprob"] >= rows["bl_first_token_logprob"].median())]
    visitor.sees(f"{rows['prompt'].str.contains('What').sum()} traces match")
    visitor.page.locator(".j-traces tbody tr").first.click()
    visitor.sees("(First-token logprob; lower is riskier", "article.j-card")
    assert "survives" not in visitor.page.locator("article.j-card").inner_text()


def test_a_slow_card_and_a_failed_download_say_so(visit, site_url):
    visitor, held = visit(site_url), []
    # With the background load stopped, only the first page's text is at hand.
    visitor.page.route("**/data/*.js", lambda route: held.append(route) if is_holding() else route.continue_())
    is_holding = visitor.page.locator(".j-total").count
    page = visitor.open("traces", study="starter").page
    page.locator(".j-traces tbody tr").first.click()
    visitor.sees("Opening the trace")
    page.get_by_role("button", name="Download these traces").click()
    visitor.sees("Preparing the download")
    for route in held:
        route.abort()
    visitor.sees("The download failed")
    # The console may report an aborted request later still.
    page.close()
    visitor.faults[:] = [fault for fault in visitor.faults if "ERR_FAILED" not in fault]


def test_next_starts_at_the_top_of_the_list_and_back_returns_to_the_reader_s_place(visit, url):
    visitor = visit(url, width=390).open("traces", study="starter", group="arithmetic")
    page = visitor.click("Next", "button").page
    visitor.sees("Page 2 of")
    expect(page.locator(".j-traces tbody tr").first).to_be_in_viewport()
    page.evaluate("scrollTo(0, 900)")
    page.get_by_role("link", name="Lesson").dispatch_event("click")
    visitor.sees("A perfect error detector?")
    page.go_back()
    visitor.sees("Page 2 of")
    assert page.evaluate("scrollY") == pytest.approx(900, abs=2)


def test_a_shared_card_opens_at_its_question_on_a_phone(visit, app_url):
    visitor = visit(app_url)
    visitor.page.set_viewport_size({"width": 320, "height": 568})
    card = visitor.open("traces", study="starter", trace="arithmetic-1").page.locator("article.j-card")
    expect(card.locator("dd").first).to_be_in_viewport(ratio=1)
    assert 0 <= card.bounding_box()["y"] < 100


def test_the_score_the_filters_the_control_and_the_budget_follow_from_page_to_page(visit, url):
    chosen = {"study": "starter", "group": "arithmetic", "score": "ws_mean_entropy", "budget": "35"}
    visitor = visit(url).open("traces", **chosen, control="bl_first_token_logprob", **{"by.prop": "addition"})
    visitor.click("Datasets").sees("On arithmetic, Mean entropy")
    visitor.sees("Share of answers to flag: 35%")
    visitor.click("Confounds").sees("Same first-token logprob")
    visitor.click("Lesson").click("Traces").sees("prop (kind of question): addition")
    visitor.sees("That flags 35% of the answers")


def test_the_front_page_has_three_doors_and_needs_under_a_megabyte(visit, site_url, frame):
    visitor, sizes = visit(site_url), []
    visitor.page.on("response", lambda response: sizes.append(int(response.headers.get("content-length", 0))))
    visitor.open().sees(f"Explore {len(frame) + 60:,} traces")
    assert sum(sizes) < 1_000_000 and "J-space" in visitor.view.inner_text()
    for place, words in enumerate(("traces match", "Recorded", "A perfect error")):
        visitor.page.locator(".j-door").nth(place).click()
        visitor.sees(words)
        visitor.click("J-space Explorer")


@pytest.mark.parametrize("tab", ["datasets", "confounds", "traces"])
def test_the_curve_is_on_a_laptop_s_first_screen(visit, site_url, tab):
    visitor = visit(site_url)
    visitor.page.set_viewport_size({"width": 1280, "height": 800})
    expect(visitor.open(tab, study="starter").page.locator(".j-plot, .j-drawing").first).to_be_in_viewport(ratio=0.99)


def test_a_wide_table_keeps_its_names_narrow_and_says_that_it_scrolls(visit, site_url):
    for width, n_hints in ((1280, 0), (320, 2)):
        visitor = visit(site_url, width=width).open("gates", section="transfer", study="starter")
        visitor.page.get_by_text("The matrix as a table").click()
        expect(visitor.page.locator(":is(.j-figure, .j-fold) .j-scroll-hint:visible")).to_have_count(n_hints)
    assert visitor.page.locator(".j-fold tbody th").first.bounding_box()["width"] < 130


def test_a_phone_s_list_has_room_for_the_answers_and_breaks_no_heading(visit, site_url):
    page = visit(site_url, width=320).open("traces", study="starter").page
    headings = page.locator(".j-traces thead th:visible")
    expect(headings).to_have_count(4)
    _, answer, outcome, score = (cell.bounding_box() for cell in headings.all())
    assert answer["width"] > 120 and outcome["height"] == score["height"] < 30


def test_a_card_s_heatmap_has_the_stored_grid_and_fits_a_phone(visit, url, frame):
    trace = frame.query("wrong == 1").iloc[60]
    grid, visitor = json.loads(trace["grid"]), visit(url, width=360).open("traces", study="starter", trace=trace["id"])
    table = visitor.page.locator(".j-heatmap")
    expect(table.locator("thead th[scope=col]")).to_have_text([token.replace(" ", "·") for token in grid["tokens"]])
    expect(table.locator("tbody tr").first.locator("td")).to_have_text([words[-1].strip() for words in grid["words"]])
    assert table.locator("tbody th").all_inner_texts() == [str(layer) for layer in range(21, 6, -1)]
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 360
