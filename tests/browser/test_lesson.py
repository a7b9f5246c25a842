"""The Lesson, alone and in front of a room."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

PLACES = """() => document.querySelector('.j-plot').data
  ?.flatMap((trace) => trace.x.map((x, i) => `${x} ${trace.y[i]}`)).sort()"""


def play_the_lesson(visitor):
    page = visitor.open("lesson").page
    visitor.sees("1.00", ".j-big")
    visitor.click("False claims", "button").sees("0.00", ".j-big")
    visitor.click("Next →")
    before = page.wait_for_function(PLACES).json_value()
    visitor.click("What the model said", "button").sees("answer-readout confound")
    assert page.wait_for_function(PLACES).json_value() == before

    page.keyboard.press("ArrowRight")
    expect(page.locator(".j-strip li").last).to_contain_text("No")
    visitor.click("Passes it", "button").sees("Not so. The probe flags it")
    visitor.click("Step 4", exact=False).sees("whichever answer is more often wrong")
    expect(page.locator(".j-value")).to_have_text(["1.00", "1.00", "no pairs"])
    page.get_by_role("slider").press("Home")
    page.reload()
    expect(page.locator(".j-value")).to_have_text(["0.00", "1.00", "no pairs"])
    visitor.click("Step 3", exact=False).sees("Not so. The probe flags it")
    page.reload()
    visitor.sees("Not so. The probe flags it")

    for step, text in ((5, "cannot tell: fixed answer"), (6, "as published"), (7, "survives"), (8, "QAGS falls")):
        visitor.click(f"Step {step}", exact=False).sees(text)
    visitor.click("Audit your own file").sees("Audit your own file", "h1")


def test_the_lesson_plays_through(visit, app_url):
    play_the_lesson(visit(app_url))


def test_the_lesson_plays_straight_from_disk(visit, site_folder):
    play_the_lesson(visit((site_folder / "index.html").as_uri()))


@pytest.mark.parametrize("size", [(390, 664), (320, 568)])
def test_a_phone_s_first_screen_has_the_perfect_score_and_what_breaks_it(visit, site_url, size):
    visitor = visit(site_url)
    visitor.page.set_viewport_size({"width": size[0], "height": size[1]})
    page = visitor.open("lesson").page
    for part in (page.locator(".j-big"), page.get_by_role("button", name="False claims")):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_clicker_goes_through_every_reveal_and_each_fits_a_projector(visit, url):
    visitor = visit(url)
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    page, seen = visitor.open("lesson").click("Present", "button").page, []
    while page.url not in seen:
        seen.append(page.url)
        page.wait_for_function("[...document.querySelectorAll('.j-plot')].every((plot) => plot.data)")
        assert page.evaluate("document.querySelector('.j-lesson').getBoundingClientRect().bottom") <= 721, page.url
        assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('.j-lesson p')).fontSize)") >= 24
        page.keyboard.press("PageDown")
        visitor.settle()
    assert len(seen) == 2 + 2 + 4 + 3 + 3 + 2 + 1 + 1
    expect(page.get_by_role("button", name="Present")).to_be_focused()

    page.goto(seen[3])
    visitor.sees("answer-readout confound")
    page.keyboard.press("PageUp")
    visitor.sees("what is the probe sorting by")
    visitor.click("Switch between light and dark", "button")
    expect(page.locator("body")).to_contain_class("dark")
    page.keyboard.press("Escape")
    expect(page.locator("h1")).to_be_visible()


def test_next_leads_through_every_reveal_and_back_undoes_each_press(visit, site_url):
    visitor, seen = visit(site_url).open("lesson"), []
    while visitor.page.get_by_role("link", name="Next →").count():
        seen.append(visitor.page.locator(".j-lesson :is(h2, .j-big, .j-value, .j-prose, .j-quiz)").all_inner_texts())
        visitor.click("Next →")
    assert "0.00" in "".join(seen[1]) and len(seen) >= 15
    for earlier in reversed(seen):
        visitor.click("← Back")
        expect(visitor.page.locator(".j-lesson :is(h2, .j-big, .j-value, .j-prose, .j-quiz)")).to_have_text(
            earlier, use_inner_text=True
        )
    expect(visitor.page.get_by_role("link", name="← Back")).to_have_count(0)


def test_space_goes_on_and_stays_in_present(visit, site_url):
    visitor = visit(site_url).open("lesson").click("Present", "button")
    visitor.page.keyboard.press("Space")
    visitor.sees("0.00", ".j-big")
    visitor.page.keyboard.press("Space")
    visitor.sees("What does it really detect?")
    assert "present=1" in visitor.page.url


def test_the_first_plot_is_tall_enough_at_320_px_and_its_ticks_are_apart(visit, site_url):
    page = visit(site_url, width=320).open("lesson").page
    assert page.locator(".j-plot .nsewdrag").bounding_box()["height"] >= 110
    boxes = [tick.bounding_box() for tick in page.locator(".j-plot .xtick text").all()]
    assert len(boxes) > 2 and all(a["x"] + a["width"] + 4 < b["x"] for a, b in pairwise(boxes))


def test_a_step_that_does_not_exist_says_so(visit, url):
    visitor = visit(url).open("lesson", step="9")
    visitor.sees("here is no", ".j-view .j-warning")
    assert "Python" not in visitor.view.inner_text()
