"""The Live page on the real SmolLM2."""

import json

import pytest
from playwright.sync_api import expect

from jspace_explorer.explorer.readouts.schema import recorded
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.results import collect, save_readout
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.running import run
from tests.support import ROOT
from tests.support.live_work import MODEL_MS, STOP_WHEN_SHOWN, ask, finished, no_work_is_lost, saved

EIFFEL = recorded()["swap"]["prompt"]["text"]


@pytest.fixture(scope="module")
def smollm2():
    return load(SMOLLM2)


def choose(visitor, n_new, form="chat"):
    page = visitor.page
    page.locator(".j-settings summary").click()
    page.locator("select[name=format]").select_option(form)
    page.get_by_label("New tokens").fill(str(n_new))
    return visitor


def unfold(page, name):
    toggle = page.get_by_role("button", name=name, exact=True)
    if toggle.get_attribute("aria-expanded") == "false":
        toggle.click()
    return page


def pin(page, word):
    unfold(page, "Display").get_by_label("Pin a word").fill(word)
    page.get_by_label("Pin a word").press("Enter")


def edit(visitor, kind, word=None):
    unfold(visitor.page, "Edit").locator("select[name=edit]").select_option(kind)
    if word:
        visitor.page.get_by_label("Word", exact=True).fill(word)
    return finished(visitor.click("Run the edit", "button"))


def compare(visitor, prompt):
    unfold(visitor.page, "Compare").get_by_label("Second prompt").fill(prompt)
    return finished(visitor.click("Run it beside the first", "button"))


def press(page, *names):
    """In one turn of the page's event loop, so that no token can arrive in between. Returns the last alert."""
    script = """(names) => names.map((name) => {
        [...document.querySelectorAll(".j-ask button")].find((button) => button.textContent == name).click();
        return document.querySelector(".j-live [role=alert]")?.innerText;
    }).findLast(Boolean)"""
    return page.evaluate(script, names)


def open_file(visitor, path):
    visitor.page.get_by_label("Open a saved readout").set_input_files(path)
    return visitor


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1280, 720)])
def test_the_first_screen_has_one_question_its_answer_one_grid_and_few_controls(visit, url, width, height):
    visitor, example = visit(url), recorded()["question"]
    visitor.page.set_viewport_size({"width": width, "height": height})
    page = visitor.open("live").page
    expect(page.locator(".j-turn")).to_have_text([f"Question{example['prompt']['text']}", f"Answer{example['answer']}"])
    visitor.sees("Do not rely on it", ".j-risk-in-brief")
    visitor.sees("How to read the grid", ".j-how")
    expect(page.locator("select[name=lens]")).to_have_value("relevance")
    expect(page.locator(".j-grid")).to_have_count(1)
    expect(page.locator('.j-onset .j-cell[data-row="25"]')).to_be_in_viewport(ratio=1)
    expect(page.locator('.j-onset .j-cell[data-row="25"]')).to_have_text("Spanish")
    assert "<|im_start|>" not in visitor.view.inner_text()
    controls = visitor.view.locator(":is(button, select, input, textarea, summary, a, [tabindex]):visible").all()
    assert 3 < sum(control.bounding_box()["y"] < height for control in controls) <= 10

    visitor.click("Chat template", "button").sees("<|im_start|>system↵Answer with", ".j-asked-text")
    page.locator(".j-word").first.click()
    visitor.sees("after “<|im_start|>”", ".j-detail h3")


def test_the_top_row_is_the_real_output_even_when_only_words_are_shown(visit, site_url):
    page, example = visit(site_url).open("live").page, recorded()["question"]
    position = example["tokens"].index(",", example["n_prompt"])
    expect(page.locator(f'[data-position="{position - 1}"] [data-row="29"]')).to_have_text(",")


def test_the_swap_example_has_its_verdict_and_a_word_selects_its_column_in_both_grids(visit, site_url):
    visitor = visit(site_url).open("live", example="swap")
    page = visitor.page
    expect(page.locator(".j-answer")).to_contain_text(["French", "Spanish"])
    visitor.sees("the effect stands out (p = 0.05). Only a fall counts towards p.", ".j-verdict")
    visitor.sees("The shading does not find errors", ".j-legend")
    tower = page.locator(".j-word", has_text="Tower").first
    # The token is at position 3, so the read at position 2 produced it.
    entropies = recorded()["swap"]["lenses"]["relevance"]["entropy"][2][7:22]
    expect(tower).to_have_attribute("title", f"The band's entropy: {sum(entropies) / 15:.1f} nats")
    tower.click()
    expect(page.locator('[data-position="3"] .j-selected')).to_have_count(2)
    expect(page.locator(".j-ranks").first.locator("path")).to_have_count(4)


def test_a_selection_in_the_second_grid_is_saved(visit, site_url):
    visitor = visit(site_url).open("live", example="claims")
    visitor.page.locator('.j-onset [data-row="20"]').nth(1).click()
    reader = open_file(visit(site_url).open("live"), visitor.download("Save this readout"))
    reader.sees("Second prompt, Relevance lens, layer 20", ".j-detail h3")
    expect(reader.page.locator(".j-grid").nth(1)).to_contain_class("j-active")


@pytest.mark.parametrize("question", ["user", "assistant", "a", "猫?"])
def test_a_question_that_is_also_in_the_template_is_not_folded_away(visit, site_url, smollm2, tmp_path, question):
    request = Request(Prompt(question, "Be an assistant.", "A passage.", "Well"), 1, lenses=("logit",))
    save_readout(collect(run(smollm2, request)), tmp_path / "readout.json")
    page = open_file(visit(site_url).open("live"), tmp_path / "readout.json").page
    expect(page.locator(".j-asked-text .j-turn")).to_have_text(
        ["ContextA passage.", f"Question{question}", "StartWell"]
    )


def test_run_a_prompt_pin_a_word_and_keep_the_readout(visit, app_url):
    visitor, bystander = visit(app_url).open("live"), visit(app_url).open("live")
    page = finished(ask(visitor, "What is the capital of France? <b>${1+1}</b>")).page
    visitor.sees("Under the starter detector")
    visitor.sees("Paris", ".j-answer")
    visitor.sees("<b>${1+1}</b>", ".j-asked-text")
    page.locator('.j-onset .j-cell[data-row="25"]').click()
    visitor.sees("layer 25", ".j-detail h3")
    expect(page.locator(".j-top li")).to_have_count(10)

    pin(page, "Ouagadougou")
    visitor.sees("tracking its first")
    for kind in ("logit", "jacobian", "relevance"):
        page.locator("select[name=lens]").select_option(kind)
        ranks = [int(text.replace(",", "")) for text in page.locator(".j-compact td:last-child").all_text_contents()]
        assert len(ranks) == 30 and max(ranks) > 100
    assert "${1+1}" not in bystander.page.content()

    def is_kept():
        visitor.sees("${1+1}", ".j-asked-text")
        visitor.sees("layer 25", ".j-detail h3")

    open_file(visitor, ROOT / "pyproject.toml").sees("is not a saved readout")
    is_kept()
    visitor.click("Datasets").click("Live")
    is_kept()
    page.reload()
    is_kept()
    page.get_by_label("Readout", exact=True).select_option("two-hop")
    visitor.sees("Eiffel Tower", ".j-asked-text")
    expect(page.locator(".j-settings summary")).to_have_text("Settings")
    page.get_by_label("Readout", exact=True).select_option("own")
    is_kept()


def test_bad_prompts_are_refused_and_the_other_pages_keep_working(visit, app_url):
    visitor = visit(app_url).open("live")
    ask(visitor, " ").sees("The prompt is empty")
    finished(ask(visitor, "word " * 2000)).sees("over the limit of 1,024")
    visitor.sees("Madrid", ".j-asked-text")
    visitor.click("Datasets").sees("finds wrong answers with AUROC")
    visitor.sees("could not be downloaded", "#j-top")


def test_a_stopped_run_makes_way_for_a_steered_one(visit, app_url):
    visitor = choose(visit(app_url).open("live"), 256, "raw text")
    page = ask(visitor, "Once upon a time").page
    expect(page.locator(".j-asked-text").first).to_contain_text("Once upon a time", timeout=MODEL_MS)
    page.get_by_label("New tokens").fill("2")
    page.get_by_label("Prompt", exact=True).fill("My favourite animal is the")
    assert press(page, "Stop", "Run") == "Stopped."
    finished(visitor).sees("No score")
    visitor.sees("My favourite animal is the", ".j-asked-text")
    expect(page.locator(".j-live [role=alert]")).to_have_count(0)

    edit(visitor, "steer", "tiger").sees("of “·tiger” as the first token", ".j-verdict")
    pin(page, "zebra")
    visitor.sees("Rank of ·zebra", ".j-compact")
    expect(page.locator(".j-ranks path", has_text="zebra")).to_have_count(2)


def test_swap_and_ablate_from_a_cell_s_top_ten_then_save_and_reopen(visit, app_url, site_url):
    visitor = finished(ask(choose(visit(app_url).open("live"), 1, "raw text"), EIFFEL))
    page = visitor.page
    two_hop = recorded()["two-hop"]
    france, tops = two_hop["pinned_ids"]["France"], two_hop["lenses"]["relevance"]["word_ids"][:12]
    position, row = next((p, r) for p, column in enumerate(tops) for r, ids in enumerate(column) if france in ids[:5])
    page.locator(".j-word").nth(position).click()
    page.locator(f'[data-position="{position}"] [data-row="{row}"]').click()
    page.locator(".j-top button", has_text="·France").click()
    unfold(page, "Edit").get_by_label("Swap it for").fill("Spain")
    edit(visitor, "swap").sees("turned “·French” (85%) into “·Spanish” (85%)", ".j-verdict")
    edit(visitor, "ablate").sees("(85%, now 43%)", ".j-verdict")

    page.locator("select[name=lens]").select_option("logit")
    reader = open_file(visit(site_url).open("live"), visitor.download("Save this readout"))
    reader.sees(page.locator(".j-verdict p").inner_text(), ".j-verdict")
    reader.sees(page.locator(".j-detail h3").first.inner_text(), ".j-detail h3")
    reader.sees("No score. The detectors were trained on")
    expect(reader.page.locator("select[name=lens]")).to_have_value("logit")


def test_compare_two_claims_then_edit_each_and_keep_the_comparison(visit, app_url):
    claims = recorded()["claims"]
    visitor = finished(ask(choose(visit(app_url).open("live"), 1), claims["prompt"]["text"]))
    page = compare(visitor, claims["compared"]["prompt"]["text"]).page
    expect(page.locator(".j-answer")).to_contain_text(["Yes", "No"])
    expect(page.locator('.j-onset [data-row="29"] span')).to_have_text(["Yes", "No"])
    expect(page.locator(".j-ranks path")).to_have_count(4)
    expect(page.locator(".j-risk")).to_contain_text(["Under the starter detector"] * 2)

    page.locator('.j-onset [data-row="20"]').nth(1).click()
    edit(visitor, "ablate", "table").sees("Second prompt: The answer did not change.", ".j-verdict")
    expect(page.locator(".j-asked-text")).to_contain_text(["birds", "cows", "cows"])
    assert "stand" not in page.locator(".j-verdict").inner_text() and "edited" not in saved(visitor)
    page.locator('.j-onset [data-row="20"]').first.click()
    edit(visitor, "ablate", "chair")
    expect(page.locator(".j-asked-text")).to_contain_text(["birds", "birds", "cows", "cows"])
    both = saved(visitor)
    assert [each["intervention"]["words"] for each in (both, both["compared"])] == [[" chair"], [" table"]]


def test_compare_on_the_opening_screen_answers_in_chat_and_says_when_it_would_not(visit, app_url):
    visitor = compare(visit(app_url).open("live"), "What language is spoken in Paris?")
    expect(visitor.page.locator(".j-answer")).to_contain_text(["Spanish", "French"])
    visitor.sees("it runs as a question in chat")
    visitor.page.get_by_label("Readout", exact=True).select_option("two-hop")
    visitor.sees("it runs as raw text")


def test_a_follow_up_keeps_the_earlier_turn_and_the_pins_and_gets_no_score(visit, app_url):
    visitor = finished(ask(choose(visit(app_url).open("live"), 10), "What is the capital of France?"))
    pin(visitor.page, "Berlin")
    visitor.sees("a higher rank for “·Berlin”", ".j-how")
    finished(ask(visitor, "And of Italy?", "Follow up")).sees("Rome", ".j-answer")
    expect(visitor.page.locator(".j-asked-text .j-turn")).to_contain_text(["France?", "Paris", "Italy?"])
    visitor.sees("a later turn of a conversation", ".j-risk")
    visitor.sees("a higher rank for “·Berlin”", ".j-how")
    assert {pin["text"] for pin in saved(visitor)["pins"].values()} == {"The", " Berlin"}


def test_a_run_that_is_stopped_before_its_first_token_leaves_no_other_readout_under_its_question(visit, app_url):
    visitor = visit(app_url).open("live")
    visitor.page.get_by_label("Prompt", exact=True).fill("Who wrote Hamlet?")
    assert press(visitor.page, "Run", "Stop") == "Stopped before the first token."
    expect(visitor.page.locator(".j-grid")).to_have_count(0)
    visitor.page.get_by_label("Readout", exact=True).select_option("question")
    visitor.sees("Madrid", ".j-asked-text")


def test_open_in_live_keeps_a_trace_s_reference_and_grade_through_stop_and_run(visit, app_url, starter):
    traces = starter.open("starter").study.to_frame().query("context != '' and system != ''")
    trace = traces.loc[(traces["context"].str.len() + 8 * traces["bl_answer_len"]).idxmin()]
    visitor = visit(app_url).open("traces", trace=trace["id"])
    page, held = visitor.page, []
    risk = page.locator("article.j-card dt:text-is('Risk') + dd .j-strong").inner_text()
    # The first request to the queue is held back, so that Stop comes before the first token on any machine.
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    visitor.click("Open in Live", "button").click("Stop", "button").sees("Stopped before the first token.")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value(trace["prompt"])
    visitor.sees(f"Reference: {trace['reference']}")
    expect(page.locator(".j-grid")).to_have_count(0)
    held[0].continue_()

    for _ in range(2):
        finished(visitor.click("Run", "button")).sees(trace["answer"], ".j-answer")
        visitor.sees(f"{'wrong' if trace['wrong'] else 'right'} Reference: {trace['reference']}")
        visitor.sees("That is the score that was chosen there", ".j-risk")
        visitor.sees(f"Its card's risk is {risk} under the starter detector. This is the study's own model, lens and")
        visitor.sees(f"Risk score: {risk} ", ".j-risk-in-brief")
        visitor.sees(f"a given answer, 48 new tokens, a context, system prompt “{trace['system']}”", ".j-settings")
    page.locator(".j-settings summary").click()
    page.get_by_label("An answer to read").fill("Nobody knows.")
    finished(visitor.click("Run", "button")).sees("This answer is not graded.")
    expect(page.locator(".j-live .j-chip")).to_have_count(0)

    page.get_by_label("Prompt", exact=True).fill("What is the capital of Peru?")
    expect(page.locator(".j-settings summary")).to_have_text("Settings")
    visitor.click("Put them back", "button").sees("a context", ".j-settings summary")
    visitor.click("Reset", "button")
    assert "Reference:" not in finished(visitor.click("Run", "button")).view.inner_text()


def test_stop_enter_and_a_reload_lose_no_work_and_a_stopped_answer_says_so(visit, app_url):
    visitor = ask(choose(visit(app_url).open("live"), 12), "What is the capital of France?")
    no_work_is_lost(visitor)
    visitor.page.evaluate(STOP_WHEN_SHOWN, "long story")
    ask(visitor, "Tell me a long story.").sees("Stopped.", ".j-live [role=alert]")
    visitor.page.reload()
    visitor.sees("(unfinished)", ".j-text")
    # Gradio's own script logs errors if the reload cuts off the stopped run's stream.
    visitor.faults = [fault for fault in visitor.faults if "/assets/index-" not in fault]


def test_a_ninth_pin_is_refused_and_pins_and_panes_can_be_removed(visit, site_url):
    visitor = visit(site_url).open("live", example="claims")
    page, readout = visitor.page, recorded()["claims"]
    words = [text for id, text in readout["vocab"].items() if text.strip().isalpha() and id not in readout["pins"]]
    for word in words[:9]:
        pin(page, f'"{word}"')
        expect(page.locator(".j-explorer .j-waiting")).to_have_count(0, timeout=MODEL_MS)
    visitor.sees("At most 8 words can be pinned", ".j-explorer [role=alert]")
    visitor.sees("A small number is its rank", ".j-how")
    page.get_by_role("button", name=f"Unpin {words[0].replace(' ', '·')}", exact=True).click()
    visitor.click("Remove: Second prompt", "button")
    expect(page.locator(".j-grid")).to_have_count(1)
    after = saved(visitor)
    assert "compared" not in after and words[0] not in [own["text"] for own in after["pins"].values()]


def test_a_version_1_readout_opens_whole_and_saves_as_version_3(visit, site_url):
    path = ROOT / "tests/stored/readout-v1-steered.json"
    old, visitor = json.loads(path.read_text()), open_file(visit(site_url).open("live"), path)
    visitor.sees(f"(p = {old['steering']['p_value']:.2f})", ".j-verdict")
    expect(visitor.page.locator(".j-grid")).to_have_count(2)
    new = saved(visitor)
    steering, steered = old.pop("steering"), old.pop("steered")
    for before, after in ((old, new), (steered, new["edited"])):
        assert before | {"version": 3, "prompt": before["prompt"] | {"history": []}} == {
            key: after[key] for key in before
        }
    result = new["intervention"]
    assert steering == {key: (result["asked"] | result | {"steered": result["edited"]})[key] for key in steering}


def test_a_version_2_readout_opens_with_its_verdict_and_view_and_a_damaged_one_is_refused(visit, site_url, tmp_path):
    path = ROOT / "tests/stored/readout-v2.json"
    stored, visitor = json.loads(path.read_text()), open_file(visit(site_url).open("live"), path)
    visitor.sees(stored["intervention"]["verdict"], ".j-verdict")
    visitor.sees(f"layer {stored['view']['row']}", ".j-detail h3")
    assert saved(visitor) == stored
    for index, damage in enumerate([{"tokens": ["a"]}, {"intervention": {}}, {"band": None}]):
        (tmp_path / f"{index}.json").write_text(json.dumps(stored | damage))
        open_file(visitor, tmp_path / f"{index}.json").sees(f"{index}.json is damaged")
        visitor.sees(stored["intervention"]["verdict"], ".j-verdict")


def test_a_version_3_readout_shades_its_given_answer_by_each_token_s_own_surprise(visit, site_url):
    path = ROOT / "tests/stored/readout-v3.json"
    stored, visitor = json.loads(path.read_text()), open_file(visit(site_url).open("live"), path)
    visitor.sees("Given", ".j-text")
    unfold(visitor.page, "Display").get_by_label("Shade the text by").select_option("surprise")
    titles = visitor.page.locator(".j-answer .j-word").evaluate_all("words => words.map(word => word.title)")
    assert titles == [f"Surprise: {-logprob:.1f} nats" for logprob in stored["given"]["logprobs"]]
