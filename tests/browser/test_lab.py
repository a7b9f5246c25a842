"""The lab, on a phone."""

from playwright.sync_api import expect

from jspace_explorer.explorer.pages.lab.diagnosis import SOLUTION

TRUE, FALSE = ([f"{truth} claim, said {said}" for said in ("yes", "no")] for truth in ("True", "False"))


def pick(page, group, names):
    for name in names:
        page.get_by_role("group", name=group).get_by_role("button", name=name).click()


def meets_the_goal(visitor, button):
    visitor.page.get_by_role("button", name=button).click()
    # On the site Python may still be starting, which takes a busy machine a minute.
    expect(visitor.page.locator(".j-goal")).to_contain_text("Goal met", timeout=300_000)
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_student_does_all_five_exercises_and_hands_in_the_address(visit, url):
    visitor = visit(url, width=360).open("lesson", step="8").click("Try it yourself in the lab")
    page = visitor.page
    page.locator(".j-grip").hover()
    page.mouse.down()
    page.mouse.move(0, page.get_by_role("slider").bounding_box()["y"] + 20, steps=12)
    page.mouse.up()
    visitor.sees("16 / 25 = 0.64", ".j-goal")

    visitor.click("Next →")
    pick(page, "Train on", TRUE)
    pick(page, "Test on", TRUE)
    meets_the_goal(visitor, "Train and test")
    expect(page.locator(".j-value")).to_have_text(["1.00", "1.00"])
    expect(page.locator(".j-lab-result circle")).to_have_count(77)

    visitor.click("Next →")
    pick(page, "Test on", FALSE[:1])
    visitor.click("Test it", "button").sees("Pick at least one cell", ".j-warning")
    pick(page, "Test on", FALSE[1:])
    expect(page.locator(".j-lab-result")).to_be_empty()
    meets_the_goal(visitor, "Test it")
    expect(page.locator(".j-value").first).to_have_text("0.00")

    visitor.click("Next →")
    for group in ("Train on", "Test on"):
        pick(page, group, TRUE + FALSE)
    page.get_by_label("The probe sees").select_option("logprob")
    meets_the_goal(visitor, "Train and test")
    visitor.sees("cannot tell")

    visitor.click("Next →")
    pick(page, "Hold fixed", ["The answer", "The wording"])
    expect(page.locator("td", has_text="chance")).to_have_count(3)
    for letter, name in SOLUTION.items():
        page.get_by_label(f"Score {letter}").select_option(name)
    assert "onstructed" not in visitor.view.inner_text()
    meets_the_goal(visitor, "Commit to my guess")

    page.reload()
    expect(page.locator(".j-lab nav a")).to_have_text(["✓"] * 5)
    visitor.click("Exercise 4", exact=False)
    expect(page.locator(".j-value").first).to_have_text("0.66", timeout=300_000)


def test_the_first_exercise_works_from_disk_and_the_second_says_why_it_cannot(visit, site_folder):
    visitor = visit((site_folder / "index.html").as_uri()).open("lab", flagged="9")
    visitor.page.get_by_role("slider").press("ArrowLeft")
    visitor.sees("Goal met")
    visitor.open("lab", step="2", train="ty-tn", test="ty-tn").sees("python -m http.server", ".j-warning")


def test_python_loads_during_the_lesson_s_last_steps_and_no_sooner(visit, site_url):
    visitor = visit(site_url).open("lesson", step="6")
    assert not visitor.page.workers
    visitor.click("Step 7", exact=False).sees("For the lab: ", ".j-lab-loader")
