"""The table of results: its figures on public data, and its files."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jspace_explorer as jx
from jspace_explorer.explorer.stats.significance import holm
from tests.support.views import blocks_of, render, text_of

TRIVIA = "trivia/gemma-4-12b-it"
AWKWARD = ["=1+1", "50% & $x_1$ #{}", "[a]\\input{b}~^", "<b>caf\u00e9</b> \u732b \u2265"]


@pytest.fixture
def public(real, monkeypatch):
    monkeypatch.setenv("JSPACE_CACHE", str(real.cache))


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    task = rng.integers(3, size=600)
    wrong = rng.random(600) < 0.15 + 0.3 * task
    scores = {"sound": wrong + rng.normal(size=600), "reader": task + 0.5 * rng.normal(size=600)}
    return pd.DataFrame({"bad": wrong, "task": task, "model": rng.choice(["a", "b"], 600)} | scores)


def by_score(table):
    return table.to_frame().set_index("score")


def test_frank_s_findings_and_its_adjusted_comparison(shared):
    files = sorted((shared / "data/frank").glob("*.json"))
    metrics = ["QAGS", "FEQA", "FactCC", "BertScore P", "Dep Entail"]
    roles = {"wrong": "Factuality<1", "confidences": metrics, "slice": "model_name", "baseline": "FactCC"}
    roles |= {"cluster": "hash", "cross_validated": False}
    with pytest.warns(UserWarning, match="Joined"):
        rows = by_score(jx.evaluate(files[0], join=files[1], on=["hash", "model_name"], **roles))
    assert rows["auroc"][:4].tolist() == pytest.approx([0.758, 0.732, 0.770, 0.52], abs=0.005)
    assert rows["adjusted_auroc"][:4].tolist() == pytest.approx([0.532, 0.498, 0.636, 0.609], abs=0.001)
    assert rows["finding"][:4].tolist() == ["shortcut", "shortcut", "survives", "cannot_tell"]
    gain = rows.loc["Dep Entail"]
    assert (gain["difference"], gain["adjusted_difference"]) == pytest.approx((-0.165, 0.012), abs=0.001)
    assert gain["p_holm"] >= gain["p"] > 0.05 and gain["beyond_baseline_ci_low"] > 0.5
    assert np.isnan(rows.loc["FactCC", "difference"])


def test_compare_holds_the_slice_fixed(cli, real):
    found = cli("compare", "frank", "--baseline", "FactCC", "--json", catalog=real).results["all", "Dep Entail"]
    assert (found["difference"], found["adjusted_difference"]) == pytest.approx((-0.165, 0.012), abs=0.001)
    df = real.open("frank").study.to_frame()
    scores = {name: -df[name] for name in ("Dep Entail", "FactCC")}
    [gain] = jx.compare(df["wrong"], scores, df["article"], slice=df["model_name"], cross_validated=False)
    assert (gain.adjusted_difference, gain.p) == pytest.approx((found["adjusted_difference"], found["p"]))


def test_the_atlas_has_a_row_for_each_model_with_calibration_and_difficulty(public):
    table = jx.evaluate("atlas")
    rows = table.to_frame().set_index("group")
    assert len(rows) == 33 and len(table.to_html().encode()) < 2_000_000 and "of 33 models" in table.sentence
    assert rows[["difficulty_auroc", "auroc"]].mean().tolist() == pytest.approx([0.921, 0.689], abs=0.001)
    gemma = rows.loc["google/gemma-3-27b"]
    assert gemma[["auroc", "prr", "brier", "ece"]].tolist() == pytest.approx([0.5688, 0.1691, 0.1948, 0.1695], abs=5e-5)
    assert gemma["difficulty_auroc"] == pytest.approx(0.897, abs=0.001)
    assert rows["same_question_auroc"].tolist() == pytest.approx([0.536] * 33, abs=0.002)
    assert 0 < gemma["ece_if_calibrated"] < 0.03
    assert "parser's default" in rows.loc["openai/gpt-oss-120b", "note"]


def test_a_second_grader_gets_rows_of_its_own_only_when_asked(public, cli, real):
    table = jx.evaluate("cross-model", wrong=["original", "regraded"], scorer="single")
    rows = table.to_frame().set_index(["group", "score", "label"]).sort_index()
    entropy, logprob = (rows.loc[TRIVIA, score] for score in ("ws_mean_entropy", "bl_first_token_logprob"))
    assert entropy["n_wrong"].tolist() == [244, 222] and len(rows.xs("regraded", level="label")) == 9
    assert [*entropy["auroc"], *logprob["auroc"]] == pytest.approx([0.7893, 0.8295, 0.7882, 0.8114], abs=5e-5)
    assert entropy.loc["original", ["prr", "prr_50", "aurc"]].tolist() == pytest.approx(
        [0.5810, 0.5816, 0.2892], abs=5e-5
    )
    assert "With the label regraded in place of original" in str(table)
    records = cli("report", "cross-model", "--scorer", "single", "--json", catalog=real).json["results"]
    assert {record["label"] for record in records} == {"original"}


def test_python_the_command_line_and_the_page_give_one_table(cli, real, public, tmp_path):
    table, out = jx.evaluate("frank"), tmp_path / "t.json"
    printed = cli("audit", "frank", "--save", out, "--no-slices", "--json", catalog=real).json["results"]
    page = render(real, "datasets", study="frank", download=".json")["blocks"][0]["content"]
    assert out.read_text(encoding="utf-8") == page == table.to_json() and len(printed) == 15
    assert all(row.items() <= record.items() for row, record in zip(json.loads(page)["results"], printed, strict=True))


def test_slices_are_in_the_json_and_elsewhere_only_on_request(cli, frame, tmp_path, starter):
    frame.to_csv(path := tmp_path / "a.csv")
    command = ("audit", path, "--wrong", "bad", "--score", "sound", "--by", "model", "--slice", "task")
    assert len(cli(*command, "--json").results) == 8 and len(cli(*command, "--json", "--no-slices").results) == 2
    assert "a/1" not in cli(*command).out and "a/1" in cli(*command, "--slices").out
    assert "not a report of ours" in cli(*command, "--save", path).refusal
    assert "must end in .tex" in cli(*command, "--save", tmp_path / "a.pdf").refusal
    for suffix in (".tex", ".csv", ".json", ".svg", ".html"):
        assert [cli(*command, "--save", tmp_path / f"t{suffix}").code for _ in range(2)] == [0, 0]


def test_with_nothing_to_hold_fixed_the_file_s_own_columns_are_suggested(frame):
    table = jx.evaluate(frame, wrong="bad", scores=["reader", "sound"], baseline="reader")
    assert "Try task as the slice" in table.sentence and np.isnan(table.rows[1]["adjusted_difference"])
    assert 0 < table.rows[1]["p"] < 1


def test_a_loaded_study_keeps_the_roles_that_it_was_loaded_with(frame, tmp_path):
    frame.to_csv(path := tmp_path / "scores.csv", index=False)
    roles = {"wrong": "bad", "scores": "reader", "slice": "model", "controls": "task", "cross_validated": False}
    study = jx.load_study(path, **roles)
    [row] = jx.evaluate(study)
    assert (row["finding"], row["explained_by"]) == ("shortcut", "task")
    assert jx.evaluate(study).to_json() == jx.evaluate(path, **roles).to_json()
    # A score that is added later may have been trained, whatever was said of the first.
    added = by_score(jx.evaluate(study, scores="sound")).loc["sound"]
    assert added["ci_low"] == jx.auroc(frame["bad"], frame["sound"], cross_validated=True).ci_low


def test_two_graders_say_whether_a_finding_or_the_order_changes(frame):
    frame["other"] = np.random.default_rng(1).random(600) < 0.15 + 0.3 * frame["task"]
    table = jx.evaluate(frame, wrong=["bad", "other"], scores=["sound", "reader"], slice="task")
    assert [row["label"] for row in table] == ["bad", "bad", "other", "other"]
    assert "1 of 2 findings change (sound from survives to" in str(table)


def test_difficulty_is_the_error_rate_of_the_other_answers_to_a_question():
    rng = np.random.default_rng(0)
    hardness = np.repeat(rng.beta(0.7, 0.7, 300), 4)
    df = pd.DataFrame({"q": np.arange(1200) // 4, "bad": rng.random(1200) < hardness, "risk": hardness})
    [row] = jx.evaluate(df, wrong="bad", scores="risk", question="q", cluster="q")
    others = (df.groupby("q")["bad"].transform("sum") - df["bad"]) / 3
    assert row["difficulty_auroc"] == pytest.approx(jx.auroc(df["bad"], others).auroc)
    assert row["same_question_auroc"] == 0.5 < row["ci_low"]
    assert "difficulty_auroc" not in jx.evaluate(df, wrong="bad", scores="risk", cluster="q").rows[0]


@pytest.mark.parametrize("held", ["slice", "controls"])
def test_an_adjusted_difference_of_equally_good_scores_is_significant_one_time_in_twenty(held):
    rng, n_significant = np.random.default_rng(0), 0
    for _ in range(150):
        x = rng.normal(size=200)
        wrong = x + rng.logistic(size=200) > 0.5
        scores = {name: wrong + x + rng.normal(size=200) for name in "ab"}
        shortcut = {"slice": x > 0} if held == "slice" else {"controls": {"x": x}}
        n_significant += jx.compare(wrong, scores, **shortcut, cross_validated=False)[0].p < 0.05
    assert 1 <= n_significant <= stats.binom.ppf(0.99, 150, 0.05)


def test_holm_s_correction():
    assert holm([0.01, 0.04, np.nan, 0.03, 0.5]) == pytest.approx([0.04, 0.09, np.nan, 0.09, 0.5], nan_ok=True)


def test_series_are_aligned_by_index_or_refused(frame):
    shuffled, shifted = frame["sound"].sample(frac=1, random_state=0), frame["sound"].set_axis(frame.index + 1)
    calls = (
        lambda wrong, score: jx.auroc(wrong, score).auroc,
        lambda wrong, score: jx.audit(wrong, score, slice=frame["task"]).adjusted_auroc,
        lambda wrong, score: jx.compare(wrong, {"a": score, "b": frame["reader"]})[0].difference,
        lambda wrong, score: jx.threshold(wrong, score, max_false_alarm=0.1).threshold,
        lambda wrong, score: jx.route(wrong, score, frame["task"] == 0).gain,
    )
    for call in calls:
        assert call(frame["bad"], shuffled) == call(frame["bad"], frame["sound"]) == call(frame["bad"], shifted.values)
        with pytest.raises(ValueError, match="cannot be matched one to one"):
            call(frame["bad"], shifted)
    with pytest.raises(ValueError, match="wrong has no index"):
        jx.audit(frame["bad"].values, shuffled, slice=frame["task"])


def test_scores_that_cover_different_rows_are_ranked_on_those_that_they_share(shared):
    table = jx.evaluate(shared / "cases/missing_scores.csv", wrong="wrong", scores=["full", "gappy"])
    assert [round(row["shared_auroc"], 3) for row in table] == [0.998, 0.995] and table.rows[0]["n_shared"] == 200
    assert "highest" not in str(table) and "On those 200, full has AUROC 0.998 and gappy has AUROC 0.995" in str(table)


def test_a_lucky_survivor_keeps_its_own_finding_but_is_not_marked_in_a_table():
    rng = np.random.default_rng(0)
    df = pd.DataFrame(rng.normal(size=(400, 60))).add_prefix("s")
    roles = {"scores": list(df), "wrong": "bad", "slice": "task", "cross_validated": False}
    table = jx.evaluate(df.assign(bad=rng.random(400) < 0.4, task=rng.integers(2, size=400)), **roles)
    assert "survives" in table.to_frame()["finding"].tolist() and "0 of 60 scores survive" in table.sentence
    assert "& survives" not in table.to_latex() and "Adjusted: survives" not in table.to_svg()


def test_every_file_shows_each_score_s_direction(frame):
    table = jx.evaluate(frame, wrong="bad", scores="sound", confidences="reader", slice="task")
    assert by_score(table)["riskier_when"].to_dict() == {"sound": "higher", "reader": "lower"}
    assert "& lower &" in table.to_latex() and "except in reader" in "".join(
        ElementTree.fromstring(table.to_svg()).itertext()
    )


def test_what_is_printed_is_what_is_saved(cli, frame, tmp_path):
    frame.to_csv(path := tmp_path / "a.csv")
    flags = ("--wrong", "bad", "--score", "sound", "--control", "reader", "--json")
    [printed] = cli("audit", path, *flags, "--save", tmp_path / "t.json").json["results"]
    [saved], [reported] = (
        json.loads((tmp_path / "t.json").read_text())["results"],
        cli("report", path, *flags).json["results"],
    )
    del reported["operating_points"]
    assert reported.items() <= saved.items() <= printed.items()


@pytest.fixture
def awkward(frame):
    frame = frame.assign(**{name: frame[like] for name, like in zip(AWKWARD, ["sound", "reader"] * 2, strict=True)})
    return jx.evaluate(frame, wrong="bad", scores=AWKWARD, slice="task", baseline=AWKWARD[1])


def test_names_stay_text_in_every_file(awkward, tmp_path):
    for suffix in (".csv", ".svg", ".html"):
        awkward.save(tmp_path / f"t{suffix}")
    assert pd.read_csv(tmp_path / "t.csv")["score"].tolist() == ["'=1+1", *AWKWARD[1:]]
    texts = {text.text for text in ElementTree.parse(tmp_path / "t.svg").iter()}
    assert {*AWKWARD, "Plain", "Adjusted: survives"} <= texts and any("holds task fixed" in str(text) for text in texts)
    assert "<b>" not in (tmp_path / "t.html").read_text(encoding="utf-8") + awkward._repr_html_()
    assert pickle.loads(pickle.dumps(awkward)).to_latex() == awkward.to_latex() and awkward.plot().data


@pytest.mark.slow
@pytest.mark.parametrize("packages", ["", r"\usepackage{booktabs,graphicx}"])
def test_the_latex_compiles(awkward, compiled, packages):
    assert "50% & $x" in compiled(awkward.to_latex(), packages)


def test_a_study_s_frame_can_hold_its_trained_scores():
    study = jx.load_study("starter")
    df = study.to_frame(scores=True).query("dataset == 'arithmetic'")
    [row] = (
        row
        for row in jx.evaluate(study, scorer="in_domain")
        if row["group"] == "arithmetic" and "workspace" in row["score"]
    )
    assert jx.auroc(df["wrong"], df["in_domain:workspace"]).auroc == row["auroc"]
    assert "in_domain:workspace" not in study.to_frame()


@pytest.mark.parametrize("study", ["frank", "atlas"])
@pytest.mark.parametrize("page", ["datasets", "confounds", "traces"])
def test_the_published_detectors_pages_assume_no_lens(real, study, page):
    view = render(real, page, study=study)
    assert blocks_of(view, "traces") if page == "traces" else blocks_of(view, "text")[0]["style"] == "finding"
    assert not any(word in text_of(view).lower() for word in ("lens", "workspace", "logprob", "entropy"))
