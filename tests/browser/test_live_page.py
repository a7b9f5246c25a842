"""The Live page on the real SmolLM2."""

from playwright.sync_api import expect


def ask(visitor, prompt):
    visitor.page.get_by_label("Prompt", exact=True).fill(prompt)
    return visitor.click("Run", "button")


def test_run_a_prompt_click_a_cell_and_pin_a_word(visit, app_url):
    visitor, bystander = visit(app_url).open("live"), visit(app_url).open("live")
    page = ask(visitor, "What is the capital of France? <b>${1+1}</b>").page
    visitor.sees("Under the starter detector")
    visitor.sees("Paris", ".j-answer")
    visitor.sees("<b>${1+1}</b>", ".j-asked-text")
    page.locator('.j-onset .j-cell[data-row="25"]').click()
    visitor.sees("layer 25", ".j-detail h3")
    expect(page.locator(".j-top li")).to_have_count(10)

    page.get_by_label("Pin a word").fill("Ouagadougou")
    page.get_by_label("Pin a word").press("Enter")
    visitor.sees("tracking its first")
    for kind in ("logit", "jacobian"):
        page.locator("select[name=lens]").select_option(kind)
        ranks = [int(text.replace(",", "")) for text in page.locator(".j-compact td:last-child").all_inner_texts()]
        assert len(ranks) == 30 and max(ranks) > 100
    assert "${1+1}" not in bystander.page.content()
    expect(page.get_by_label("Recorded readouts")).to_have_value("")
    page.get_by_label("Recorded readouts").select_option("two-hop")
    visitor.sees("Eiffel Tower", ".j-asked-text")


def test_bad_prompts_are_refused_and_the_other_pages_keep_working(visit, app_url):
    visitor = visit(app_url).open("live")
    ask(visitor, " ").sees("The prompt is empty")
    ask(visitor, "word " * 2000).sees("over the limit of 1,024")
    visitor.click("Datasets").sees("averages AUROC")
    visitor.sees("could not be downloaded", "#j-top")


def test_a_stopped_run_makes_way_for_a_steered_one(visit, app_url):
    visitor = visit(app_url).open("live")
    page = visitor.click("Settings and steering", "button", exact=False).page
    page.get_by_label("Raw text").check()
    page.get_by_label("number input for New tokens").fill("200")
    ask(visitor, "Once upon a time").sees("Once upon a time", ".j-asked-text")
    visitor.click("Stop", "button").sees("Stopped.")

    page.get_by_label("number input for New tokens").fill("3")
    page.get_by_label("Word to steer by").fill("tiger")
    ask(visitor, "My favourite animal is the").sees("19 random directions")
    expect(page.locator(".j-grid")).to_have_count(2)
    page.get_by_label("Pin a word").fill("zebra")
    page.get_by_label("Pin a word").press("Enter")
    expect(page.locator(".j-compact thead th:last-child")).to_have_text(["Rank of ·zebra"] * 2)


def test_run_live_brings_a_trace_s_prompt_to_the_form(visit, app_url, starter):
    trace = starter.open("starter").study.to_frame().set_index("id").loc["grounded_qa-1"]
    visitor = visit(app_url).open("traces", trace="grounded_qa-1").click("Run live", "button")
    expect(visitor.page.get_by_label("Prompt", exact=True)).to_have_value(trace["prompt"])
    visitor.click("Run", "button").sees(trace["answer"][:80], ".j-answer")
