"""The Live page on the real SmolLM2."""

import json

from playwright.sync_api import expect

from jspace_explorer.explorer.readouts.schema import recorded
from tests.support import ROOT

EIFFEL = recorded()["swap"]["prompt"]["text"]
# The first run also loads the model, which takes minutes on a busy machine.
MODEL_MS = 400_000


def ask(visitor, prompt, button="Run"):
    visitor.page.get_by_label("Prompt", exact=True).fill(prompt)
    return visitor.click(button, "button")


def finished(visitor):
    expect(visitor.page.get_by_role("button", name="Stop")).to_be_disabled(timeout=MODEL_MS)
    expect(visitor.page.locator(".j-live .j-waiting")).to_have_count(0)
    return visitor


def choose(visitor, n_new, form="chat"):
    page = visitor.page
    page.get_by_text("Settings:").click()
    page.locator("select[name=format]").select_option(form)
    page.get_by_label("New tokens").fill(str(n_new))
    return visitor


def pin(page, word):
    page.get_by_label("Pin a word").fill(word)
    page.get_by_label("Pin a word").press("Enter")


def edit(visitor, kind, word=None):
    visitor.page.locator("select[name=edit]").select_option(kind)
    if word:
        visitor.page.get_by_label("Word", exact=True).fill(word)
    return finished(visitor.click("Run the edit", "button"))


def open_file(visitor, path):
    visitor.page.get_by_label("Open a saved readout").set_input_files(path)
    return visitor


def test_the_page_opens_on_the_swap_with_its_text_and_grid_on_the_first_screen(visit, url):
    visitor = visit(url)
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    page = visitor.open("live").page
    expect(page.locator(".j-answer")).to_contain_text(["French", "Spanish"])
    visitor.sees("the effect stands out (p = 0.05)", ".j-verdict")
    visitor.sees("entropy after each token, not a validated risk", ".j-legend")
    expect(page.locator('.j-onset .j-cell[data-row="26"]').first).to_be_in_viewport(ratio=1)

    tower = page.locator(".j-word", has_text="Tower").first
    tower.hover()
    entropies = recorded()["swap"]["lenses"]["jacobian"]["entropy"][3][7:22]
    visitor.sees(f"After “·Tower”, {sum(entropies) / 15:.1f} nats", ".j-band-words")
    tower.click()
    expect(page.locator('[data-position="3"] .j-selected')).to_have_count(2)
    expect(page.locator(".j-ranks").first.locator("path")).to_have_count(4)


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
    for kind in ("logit", "jacobian"):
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
    visitor.sees("Settings: chat, system prompt")
    page.get_by_label("Readout", exact=True).select_option("own")
    is_kept()


def test_bad_prompts_are_refused_and_the_other_pages_keep_working(visit, app_url):
    visitor = visit(app_url).open("live")
    ask(visitor, " ").sees("The prompt is empty")
    finished(ask(visitor, "word " * 2000)).sees("over the limit of 1,024")
    visitor.sees("Eiffel Tower", ".j-asked-text")
    visitor.click("Datasets").sees("averages AUROC")
    visitor.sees("could not be downloaded", "#j-top")


def test_a_stopped_run_makes_way_for_a_steered_one(visit, app_url):
    visitor = choose(visit(app_url).open("live"), 256, "raw text")
    page = ask(visitor, "Once upon a time").page
    expect(page.locator(".j-asked-text").first).to_contain_text("Once upon a time", timeout=MODEL_MS)
    page.get_by_label("New tokens").fill("2")
    page.get_by_label("Prompt", exact=True).fill("My favourite animal is the")
    # In one turn of the page's event loop, so that on any machine the first run ends after the second has begun.
    said = page.evaluate("""() => {
        const press = (name) => [...document.querySelectorAll(".j-ask button")].find(b => b.innerText == name).click();
        press("Stop");
        const said = document.querySelector(".j-live [role=alert]").innerText;
        press("Run");
        return said;
    }""")
    assert said == "Stopped."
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
    run = recorded()["two-hop"]
    france, tops = run["pinned_ids"]["France"], run["lenses"]["jacobian"]["top_ids"][:12]
    position, row = next((p, r) for p, column in enumerate(tops) for r, ids in enumerate(column) if france in ids[:5])
    page.locator(".j-word").nth(position).click()
    page.locator(f'[data-position="{position}"] [data-row="{row}"]').click()
    page.locator(".j-top button", has_text="·France").click()
    page.get_by_label("Swap it for").fill("Spain")
    edit(visitor, "swap").sees("turned “·French” (85%) into “·Spanish” (85%)", ".j-verdict")
    edit(visitor, "ablate").sees("(85%, now 43%)", ".j-verdict")

    page.locator("select[name=lens]").select_option("logit")
    reader = open_file(visit(site_url).open("live"), visitor.download("Save this readout"))
    reader.sees(page.locator(".j-verdict p").inner_text(), ".j-verdict")
    reader.sees(page.locator(".j-detail h3").first.inner_text(), ".j-detail h3")
    reader.sees("No score. The detectors were trained on")
    expect(reader.page.locator("select[name=lens]")).to_have_value("logit")


def test_compare_a_true_and_a_false_claim(visit, app_url):
    claims = recorded()["claims"]
    visitor = finished(ask(choose(visit(app_url).open("live"), 2), claims["prompt"]["text"]))
    page = finished(ask(visitor, claims["compared"]["prompt"]["text"], "Compare")).page
    expect(page.locator(".j-answer")).to_contain_text(["Yes", "No"])
    expect(page.locator('.j-onset [data-row="29"] span')).to_have_text(["Yes", "No"])
    expect(page.locator(".j-ranks path")).to_have_count(4)
    expect(page.locator(".j-risk")).to_contain_text(["Under the starter detector"] * 2)


def test_a_follow_up_keeps_the_earlier_turn_and_gets_no_score(visit, app_url):
    visitor = finished(ask(choose(visit(app_url).open("live"), 10), "What is the capital of France?"))
    finished(ask(visitor, "And of Italy?", "Follow up")).sees("Rome", ".j-answer")
    assert all(text in visitor.page.locator(".j-asked-text").text_content() for text in ("France?", "Paris", "Italy?"))
    visitor.sees("a later turn of a conversation", ".j-risk")


def test_run_live_repeats_a_trace_beside_its_reference_and_its_card_s_score(visit, app_url, starter):
    traces = starter.open("starter").study.to_frame().query("context != '' and system != ''")
    trace = traces.loc[(traces["context"].str.len() + 8 * traces["bl_answer_len"]).idxmin()]
    visitor = visit(app_url).open("traces", trace=trace["id"]).click("Run live", "button")
    expect(visitor.page.get_by_label("Prompt", exact=True)).to_have_value(trace["prompt"])
    finished(visitor).sees(trace["answer"], ".j-answer")
    visitor.sees(f"Reference: {trace['reference']}")
    visitor.sees("That is another detector's score", ".j-risk")
    visitor.sees(f"a context, system prompt “{trace['system']}”", ".j-settings")


def test_a_version_1_readout_opens_whole_and_saves_as_version_2(visit, site_url):
    path = ROOT / "tests/stored/readout-v1-steered.json"
    old, visitor = json.loads(path.read_text()), open_file(visit(site_url).open("live"), path)
    visitor.sees(f"(p = {old['steering']['p_value']:.2f})", ".j-verdict")
    expect(visitor.page.locator(".j-grid")).to_have_count(2)
    new = json.loads(visitor.download("Save this readout").read_text())
    steering, steered = old.pop("steering"), old.pop("steered")
    for before, after in ((old, new), (steered, new["edited"])):
        assert before | {"version": 2, "prompt": before["prompt"] | {"history": []}} == {
            key: after[key] for key in before
        }
    result = new["intervention"]
    assert steering == {key: (result["asked"] | result | {"steered": result["edited"]})[key] for key in steering}


def test_a_version_2_readout_opens_with_its_verdict_and_view_and_a_damaged_one_is_refused(visit, site_url, tmp_path):
    path = ROOT / "tests/stored/readout-v2.json"
    saved, visitor = json.loads(path.read_text()), open_file(visit(site_url).open("live"), path)
    visitor.sees(saved["intervention"]["verdict"], ".j-verdict")
    visitor.sees(f"layer {saved['view']['row']}", ".j-detail h3")
    assert json.loads(visitor.download("Save this readout").read_text()) == saved
    for index, damage in enumerate([{"tokens": ["a"]}, {"intervention": {}}, {"band": None}]):
        (tmp_path / f"{index}.json").write_text(json.dumps(saved | damage))
        open_file(visitor, tmp_path / f"{index}.json").sees(f"{index}.json is damaged")
        visitor.sees(saved["intervention"]["verdict"], ".j-verdict")
