"""A visitor's own file, in the app and on the site, and users' text staying text."""

import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from jspace_explorer.explorer.errors import for_a_page
from tests.support import ROOT
from tests.support.synthetic import AWKWARD, write_csv

CASES = ROOT / "tests/fixtures/tables"


def open_study(visitor):
    visitor.page.get_by_role("button", name="Open as a study").click()
    visitor.page.wait_for_url("**tab=datasets**")
    return visitor.settle()


def check_text_stays_text(visitor):
    page = visitor.page
    visitor.sees("<b>risk</b> survives for none of the 2 datasets")
    expect(visitor.forest.locator(".ytick")).to_have_text(["<bos>", "a<b<c"])
    page.locator(".j-linked-rows .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("<bos>: Plain")
    expect(page.locator(".j-plot").first.locator(".legendtext")).to_have_text(["<b>risk</b> 0.45"])
    figure = ElementTree.parse(visitor.download("Download as SVG: ROC curve")).getroot()
    assert {"<b>risk</b> 0.45", "ROC curve: a<b<c, n = 30"} <= set(figure.itertext())
    visitor.click("Confounds").sees("Truth: </script>")
    visitor.click("Traces").page.get_by_label("Dataset or slice").select_option("(all)")
    visitor.sees("60 traces match")
    for prompt in (f"Q{number} {text}" for number, text in enumerate(AWKWARD, start=54)):
        page.get_by_role("searchbox").fill(prompt)
        expect(page.locator(".j-traces tbody th")).to_contain_text([prompt])
        visitor.sees("1 trace matches")
        page.locator(".j-traces tbody tr").click()
        visitor.sees(prompt, ".j-card")
    rows = visitor.click("Remove the filter search", "button", exact=False).download_csv("Download these traces")
    assert {row["answer"] for row in rows} == {*AWKWARD[:-1], "'=1+1"}


def test_text_stays_text_on_the_site(visit, site_url):
    check_text_stays_text(visit(site_url).open("datasets", study="file-1"))


def test_an_upload_asks_what_the_label_means_and_is_seen_by_its_visitor_alone(visit, url, host_visitor, awkward):
    visitor = host_visitor.upload(awkward)
    visitor.sees("awkward.csv has 60 rows", "#j-upload")
    expect(visitor.page.get_by_label("Label column")).to_have_value("is_wrong")
    visitor.click("Open as a study", "button").sees("say whether true means", "#j-upload")
    visitor.page.get_by_label("a wrong answer").check()
    check_text_stays_text(open_study(visitor))

    other = visit(url).open("datasets", study="upload")
    other.sees(" tab ")
    expect(other.go("datasets").view.locator("option[value=upload]")).to_have_count(0)


def test_the_form_keeps_its_file_and_choices_on_reload_and_names_a_bad_label(visit, app_url, tmp_path):
    visitor = visit(app_url)
    visitor.upload(write_csv(tmp_path / "bad.csv", ["is_wrong", "score"], [(0, 1), (1, 2)] * 300 + [("<i>${1+1}", 3)]))
    visitor.sees("'is_wrong' has '<i>${1+1}' in row 602", "#j-upload")
    visitor.page.get_by_label("a right answer").check()
    visitor.page.get_by_label("Task or kind of question").select_option("score")
    visitor.page.reload()
    expect(visitor.page.get_by_label("a right answer")).to_be_checked()
    expect(visitor.page.get_by_role("button", name="Remove score")).to_be_visible()


def test_the_example_reaches_a_finding_in_one_click(host_visitor):
    visitor = host_visitor.go("upload").click("Try an example", "button").file_is_read()
    visitor.page.wait_for_url("**tab=datasets&study=upload**")
    visitor.settle().sees("shortcut")
    visitor.click("Confounds").sees("AUROC 0.84 comes from a shortcut", ".j-view .j-finding")


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, abs=1e-9, rel=0) if isinstance(value, float) else value


def audit_in_the_browser(visitor, path, **parts):
    """The results that the page offers as JSON, or its refusal."""
    page, form = visitor.click("Your file").page, visitor.page.locator("#j-upload")
    form.locator(".j-drop input").set_input_files(path)
    visitor.file_is_read()
    expect(form.locator("p.j-strong, .j-warning").first).to_contain_text(path.name)
    if form.locator(".j-warning").count():
        return form.locator(".j-warning").inner_text()
    while (chips := form.get_by_role("button", name="Remove ")).count():
        chips.first.click()
    while (ticked := form.locator(".j-score :checked[type=checkbox]")).count():
        ticked.first.click()
    for part, name in (dict.fromkeys(("answer", "truth", "by", "cluster"), "") | parts).items():
        if part in ("scores", "confidences"):
            form.get_by_role("checkbox", name=name, exact=True).check()
            form.get_by_label(f"Direction of {name}", exact=True).select_option(part)
        else:
            form.locator(f"select[name={part}]").select_option(name)
    page.get_by_label("a wrong answer").check()
    open_study(visitor).click("Confounds").sees("AUROC", ".j-view .j-finding")
    assert path.name in visitor.download("Download this score's report").read_text(encoding="utf-8")
    return json.loads(visitor.click("Your file").download("Download the results as JSON").read_bytes())


def test_the_site_gives_the_command_line_s_json_and_sends_the_file_nowhere(visit, site_url, shared, cli):
    visitor, requests = visit(site_url), []
    visitor.page.context.on("request", requests.append)
    visitor.open("upload")
    assert not any("python-" in request.url for request in requests)
    qwen = {"scores": "workspace_noise_score", "confidences": "first_content_token_prob"}
    qwen |= {"answer": "predicted_letter", "truth": "correct_letter", "controls": "first_content_token_prob"}
    usual = {"scores": "risk", "answer": "answer", "truth": "truth"}
    special = {
        "r_na_clusters.csv": {"cluster": "qid"},
        "utf8_group.csv": {"by": "group"},
        "clean.csv": {"slice": "group"},
    }
    cases = {path: usual | special.get(path.name, {}) for path in sorted(CASES.iterdir())}
    for path, parts in {shared / "data/qwen_study/commonsenseqa_per_example_metrics.csv": qwen, **cases}.items():
        flags = [text for part, name in parts.items() for text in (f"--{part.removesuffix('s')}", name)]
        native = cli("audit", path, "--wrong", "is_wrong", *flags, "--json")
        expected = (
            for_a_page(native.refusal.removeprefix("Error: ").strip()) if native.code else approximately(native.json)
        )
        assert audit_in_the_browser(visitor, path, label="is_wrong", **parts) == expected, path.name

    # Each request is for one of the site's own files, by its name alone.
    assert any(request.url.endswith(".wasm") for request in requests)
    later = [request for request in requests[1:] if not request.url.startswith(("blob:", "data:"))]
    assert {(r.method, r.post_data, r.url.startswith(site_url), "?" in r.url) for r in later} == {
        ("GET", None, True, False)
    }


def test_no_request_and_no_header_carries_anything_of_an_upload(visit, site_url, tmp_path):
    rows = [(i % 2, i % 7, f"secret{i % 3}", f"secret-{i}") for i in range(90)]
    visitor, sent = visit(site_url), []
    visitor.page.context.on("request", lambda request: sent.append(f"{request.url} {request.headers}"))
    visitor.upload(write_csv(tmp_path / "secret.csv", ["is_wrong", "secret_score", "secret_set", "secret_id"], rows))
    page = visitor.page
    page.get_by_label("a wrong answer").check()
    page.get_by_label("Group results by").select_option("secret_set")
    open_study(visitor).page.get_by_label("Dataset or slice").select_option("secret1")
    visitor.sees("On secret1")
    visitor.click("Confounds").click("Traces").page.get_by_label("Search").fill("secret-43")
    visitor.sees("1 trace matches")
    assert "secret1" in page.url.partition("#")[2] and "secret" not in page.url.partition("#")[0]
    page.reload()
    visitor.sees("has to be chosen again")
    visitor.click("Lesson").sees("A perfect error detector?")
    assert len(sent) > 10 and [text for text in sent if "secret" in text] == []


def test_a_log_and_a_capture_open_on_the_site_with_no_choices(site_visitor):
    visitor = site_visitor.upload(ROOT / "tests/fixtures/logs/recall.json.gz")
    open_study(visitor).click("Confounds").sees("AUROC 0.71", ".j-view .j-finding")
    visitor.click("Your file").page.locator(".j-drop input").set_input_files(ROOT / "tests/stored/capture-v1.jsonl")
    visitor.sees("capture-v1.jsonl has", "#j-upload")
    open_study(visitor).sees("Trained probes are left out")


def test_the_site_names_the_command_for_what_it_cannot_take(visit, site_url, site_folder, tmp_path):
    visitor = visit(site_url)
    (tmp_path / "a.parquet").write_bytes(b"PAR1")
    visitor.upload(tmp_path / "a.parquet")
    visitor.sees("python app.py audit", "#j-upload .j-warning")
    visit((site_folder / "index.html").as_uri()).open("upload").sees("needs to be served", "#j-upload")


def test_frank_s_two_raw_files_open_with_a_join_a_rule_and_every_metric(visit, app_url, shared):
    visitor = visit(app_url).upload(shared / "data/frank/baseline_factuality_metrics_outputs.json")
    page, form = visitor.page, visitor.page.locator("#j-upload")
    form.locator(".j-second-file input").set_input_files(shared / "data/frank/human_annotations.json")
    for key in ("hash", "model_name"):
        expect(form.get_by_role("checkbox", name=key)).to_be_checked()
    page.get_by_label("Or a rule").fill("Factuality<1")
    page.get_by_label("a wrong answer").check()
    page.get_by_role("button", name="Tick all").first.click()
    page.get_by_label("Direction of all ticked scores").first.select_option("confidences")
    page.get_by_label("Direction of QAGS").select_option("scores")
    page.get_by_label("Task or kind of question").select_option("model_name")
    page.get_by_label("Group results by").select_option("")
    page.get_by_role("button", name="Open as a study").click()
    visitor.sees("QAGS rank", "#j-upload .j-warning")
    page.get_by_role("button", name="round").click()
    page.wait_for_url("**tab=datasets**")
    results = json.loads(visitor.settle().click("Your file").download("Download the results as JSON").read_bytes())
    found = {one["score"]: one for one in results["results"] if one["group"] == "all"}
    assert len(found) == 15 and [round(found["QAGS"][key], 3) for key in ("auroc", "adjusted_auroc")] == [0.758, 0.532]

    page.get_by_label("Or a rule").fill("Factuality<0.5")
    expect(page.get_by_role("button", name="Download the results as JSON")).to_have_count(0)
    page.get_by_label("Or a rule").fill("Factuality<1")
    expect(page.get_by_role("button", name="Download the results as JSON")).to_have_count(1)


def test_another_file_leaves_the_study_open_and_a_readout_is_sent_to_live(host_visitor):
    visitor = host_visitor.upload(CASES / "clean.csv")
    visitor.page.get_by_label("a wrong answer").check()
    open_study(visitor).click("Your file")
    for path, message in {
        ROOT / "tests/stored/readout-v1.json": "on the Live page",
        CASES / "utf8_group.csv": "clean.csv stays open",
    }.items():
        visitor.page.locator(".j-drop input").set_input_files(path)
        visitor.sees(message, "#j-upload")
    expect(visitor.page.get_by_role("button", name="Download the results as JSON")).to_have_count(0)
    visitor.click("Datasets").sees("clean.csv")


def test_a_link_to_an_upload_that_is_gone_has_ways_out(visit, url):
    visitor = visit(url).open("confounds", study="upload")
    visitor.click("Traces").sees("traces match")
    visitor.go("datasets", study="upload").click("Back to this page's default").sees("AUROC")
    visitor.go("traces", study="upload").click("Choose your file").sees("Drop a file", "#j-upload")


def test_a_failed_download_of_python_is_reported_and_can_be_tried_again(visit, site_url):
    visitor = visit(site_url).open("upload")
    replies = [{"status": 503}, {"content_type": "application/wasm", "body": b"\0asm\1\0"}]
    visitor.page.context.route("**/*.wasm", lambda route: route.fulfill(**replies.pop(0)), times=2)
    for n_left in (1, 0):
        visitor.upload(CASES / "clean.csv").sees("Python could not start", "#j-upload")
        assert len(replies) == n_left
    visitor.faults.clear()
    visitor.upload(CASES / "clean.csv").sees("clean.csv has 60 rows", "#j-upload")
