"""The Traces page keeps what the reader chose, and where they were."""

import pytest
from playwright.sync_api import expect

from tests.support.views import ask


@pytest.mark.parametrize("preset", ["Confidently wrong", "Flagged errors"])
def test_a_preset_outlives_a_change_of_dataset(visit, site_url, preset):
    fresh, changed = (
        visit(site_url).open("traces", study="starter", group=group).click(preset, "button")
        for group in ("capital_recall", "arithmetic")
    )
    changed.page.get_by_label("Dataset or slice").select_option("capital_recall")
    expect(changed.page.locator(".j-traces tbody th").first).to_contain_text("capital_recall")
    expect(changed.page.get_by_role("button", name=preset)).to_have_attribute("aria-pressed", "true")
    expect(changed.page.locator(".j-total")).to_have_text(fresh.page.locator(".j-total").inner_text())


def test_search_matches_words_in_any_order(visit, url, starter):
    total = ask(starter, "search", q="capital of France")["total"]
    assert total > 1
    visit(url).open("traces", study="starter", q="france  CAPITAL of").sees(f"{total} traces match")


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


def test_an_added_control_comes_along_and_gives_the_same_finding(visit, url):
    chosen = {
        "study": "starter",
        "group": "arithmetic",
        "score": "ws_mean_entropy",
        "control": "bl_first_token_logprob",
    }
    visitor = visit(url).open("traces", **chosen)
    visitor.sees("Also held fixed: First-token logprob", ".j-finding")
    badge = visitor.page.locator(".j-finding a").first
    sentence = badge.get_attribute("title")
    badge.click()
    visitor.sees(sentence)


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
