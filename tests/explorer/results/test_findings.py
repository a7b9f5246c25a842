"""One finding everywhere: on real data, on the command line, in Python and in the report."""

import hashlib
import html
import re

import numpy as np
import pandas as pd
import pytest

import jspace_explorer as jx
from tests.support import probes
from tests.support.synthetic import write_csv

QWEN = "qwen_study/commonsenseqa_per_example_metrics.csv"
QWEN_FLAGS = "--wrong is_wrong --score workspace_noise_score --answer predicted_letter --truth correct_letter"
QWEN_FLAGS += " --no-cross-validated"
POPQA = "cross_model/uncertainty_popqa_{}.jsonl"
FLAGS = ("--wrong", "wrong", "--score", "score", "--answer", "answer", "--truth", "truth")


@pytest.fixture
def table(tmp_path):
    columns = probes.simulate(np.random.default_rng(0), 400, probes.Setting("task+control", 4, 1.5, 3), 1)
    frame = pd.DataFrame(columns.pop("controls") | columns)
    frame["<i>sure"], frame["copy"] = -frame["control"], frame["score"].round(3)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.mark.parametrize(
    ("name", "flags", "plain", "adjusted", "finding", "explained_by"),
    [
        (POPQA.format("qwen3.6-27b"), "--score mean_entropy --slice prop", 0.6405, 0.36, "shortcut", "slice"),
        (POPQA.format("qwen3.6-27b"), "--score mean_entropy", 0.6405, 0.36, "shortcut", "slice"),
        (POPQA.format("gemma-4-12b-it"), "--score mean_entropy --slice prop", 0.8470, 0.78, "survives", None),
        (
            "cross_model/uncertainty_trivia_gemma-4-12b-it.jsonl",
            "--score mean_entropy --control bl_first_token_logprob",
            *(0.7893, 0.66, "survives", None),
        ),
        (QWEN, QWEN_FLAGS, 0.5937, 0.55, "survives", None),
        (
            QWEN,
            f"{QWEN_FLAGS} --control first_content_token_prob",
            0.5937,
            0.49,
            "shortcut",
            "first_content_token_prob",
        ),
    ],
)
def test_findings_on_public_data(cli, shared, name, flags, plain, adjusted, finding, explained_by):
    [found] = cli("audit", shared / "data" / name, *flags.split(), "--json").results.values()
    assert found["auroc"] == pytest.approx(plain, abs=5e-5)
    assert found["adjusted_auroc"] == pytest.approx(adjusted, abs=0.03)
    assert (found["finding"], found["explained_by"]) == (finding, explained_by)


def test_a_control_that_fixes_the_label_is_named(cli, shared):
    flags = (shared / "data/cross_model/uncertainty_fake_gemma-4-12b-it.jsonl", "--control", "entity_real")
    assert "survives" not in {found["finding"] for found in cli("audit", *flags, "--json").results.values()}
    assert "entity_real all but gives the label" in cli("audit", *flags).out


def test_one_more_control_never_turns_a_failure_into_a_pass(cli):
    flags = ("--scorer", "in_domain", "--control", "bl_first_token_logprob", "--json")
    found = cli("audit", "starter", *flags).results["capital_recall", "in_domain:workspace"]
    assert found["finding"] != "survives" and "length" in [check["name"] for check in found["checks"]]


def test_the_qwen_audit_shows_its_narrow_margin_its_blank_answers_and_a_score_held_against_itself(
    cli, shared, tmp_path
):
    assert cli("audit", shared / "data" / QWEN, *QWEN_FLAGS.split(), "--report", tmp_path / "a.html").code == 0
    text = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert re.search(r"\(0\.50\d+ to", text) and "The answer is blank in 92 rows" in text
    flags = "--wrong is_wrong --confidence first_content_token_prob --control first_content_token_prob"
    assert "is the control itself" in cli("audit", shared / "data" / QWEN, *flags.split()).out


def test_findings_on_the_starter_study(cli):
    results = cli("audit", "starter", "--scorer", "in_domain", "--json").results
    refusal, truth = (results[name, "in_domain:workspace"] for name in ("answerability", "number_check"))
    assert (refusal["finding"], refusal["adjusted_auroc"]) == ("shortcut", pytest.approx(0.47, abs=0.03))
    assert "reads the refusal" in refusal["sentence"] and "length" in [check["name"] for check in refusal["checks"]]
    assert (truth["finding"], truth["adjusted_auroc"], truth["warnings"]) == ("cannot_tell", None, [])
    assert "always gives one answer" in truth["sentence"]


@pytest.mark.parametrize("name", ["blank_truths.csv", "r_na_truths.csv"])
def test_blank_truths_do_not_clear_an_answer_reader(cli, shared, name):
    flags = ("--wrong", "is_wrong", "--score", "risk", "--answer", "answer", "--truth", "truth", "--json")
    found = cli("audit", shared / "cases" / name, *flags).results["all", "risk"]
    assert found["auroc"] > 0.95 and (found["adjusted_auroc"], found["finding"]) == (None, "cannot_tell")


def test_the_command_line_and_python_agree(cli, table):
    more = ("--slice", "slice", "--cluster", "cluster", "--control", "control", "--json")
    found, frame = cli("audit", table, *FLAGS, *more).results["all", "score"], pd.read_csv(table)
    names = ("wrong", "score", "answer", "truth", "slice", "cluster")
    result = jx.audit(*(frame[name] for name in names), controls=frame[["control"]])
    assert (found["finding"], found["sentence"], len(result.checks)) == ("survives", result.sentence, 6)
    assert found["checks"] == [pytest.approx(row) for row in result.to_frame().to_dict("records")]
    assert found["adjusted_auroc"] == min((c["ci_low"], c["auroc"]) for c in found["checks"] if c["decides"])[1]
    assert {"Must be passed", "Sets the adjusted AUROC"} < {trace.name for trace in result.plot().data}
    assert "<svg" in result._repr_html_()


def test_another_column_is_a_lead_and_has_no_say_in_the_finding(cli, table):
    found = cli("audit", table, *FLAGS, "--json").results["all", "score"]
    assert found["finding"] == "survives" and [lead["name"] for lead in found["leads"]] == ["copy"]
    assert "Leads, not findings: copy" in cli("audit", table, *FLAGS).out


def test_a_control_that_is_missing_or_has_a_bad_cell_is_refused(cli, table, tmp_path):
    assert "no column 'lenght'" in cli("audit", table, *FLAGS, "--control", "lenght").refusal
    path = write_csv(
        tmp_path / "a.csv", ["bad", "risk", "n"], [(i % 2, i, "oops" if i == 50 else i) for i in range(99)]
    )
    assert "'oops' in row 52" in cli("audit", path, "--wrong", "bad", "--score", "risk", "--control", "n").refusal


def test_the_report_stands_alone_and_says_what_was_used(cli, table, tmp_path):
    out, flags = tmp_path / "report.html", (*FLAGS, "--confidence", "<i>sure", "--control", "control")
    results = cli("audit", table, *flags, "--report", out, "--json").results
    text = out.read_text(encoding="utf-8")
    assert all(html.escape(record["sentence"]) in text for record in results.values()) and text.count("<svg") == 5
    for fact in (hashlib.sha256(table.read_bytes()).hexdigest(), jx.__version__, "0 left out", "van Elteren"):
        assert fact in text
    assert "&lt;i&gt;sure" in text and not re.search(r"<i>|<script|src=|href=", text)
    assert cli("audit", table, *flags, "--report", out).code == 0
    before = table.read_bytes()
    assert "not a report of ours" in cli("audit", table, *flags, "--report", table).refusal
    assert table.read_bytes() == before


def test_compare_gives_paired_differences_in_each_score_s_own_direction(cli, table):
    flags, frame = ("--wrong", "wrong", "--score", "score", "--confidence", "<i>sure"), pd.read_csv(table)
    [found] = cli("compare", table, *flags, "--baseline", "<i>sure", "--cluster", "cluster", "--json").results.values()
    gains = jx.compare(frame["wrong"], {"score": frame["score"], "control": frame["control"]}, frame["cluster"])
    each = [jx.auroc(frame["wrong"], frame[name]).auroc for name in ("score", "control")]
    assert found["difference"] == pytest.approx(each[0] - each[1]) == gains[0].difference
    assert (found["baseline"], found["ci_low"]) == ("<i>sure", pytest.approx(gains[0].ci_low))
    assert len(gains.to_frame()) == len(gains.plot().data) == 1 and "control" in gains._repr_html_()
    assert "so that its direction is known" in cli("compare", table, *flags, "--baseline", "control").refusal
    with pytest.raises(ValueError, match="two or more"):
        jx.compare([0, 1], {"one": [0, 1]})


def test_a_threshold_gives_the_operating_point_that_is_reported_with_it(cli, table):
    flags, frame = ("--wrong", "wrong", "--score", "score", "--confidence", "<i>sure"), pd.read_csv(table)
    for (_, name), found in cli("report", table, *flags, "--budget", 0.1, "--json").results.items():
        routing, alarms = found["operating_points"]
        assert routing["share_flagged"] == 0.1 and 0 < alarms["false_alarm_rate"] < 0.05
        for point in (routing, alarms):
            rule = {">=": np.greater_equal, "<=": np.less_equal, ">": np.greater, "<": np.less}[point["flag_if"]]
            flagged = rule(pd.read_csv(table, converters={name: float})[name], point["threshold"])
            assert flagged[frame["wrong"]].mean() == pytest.approx(point["errors_caught"])
            assert flagged[~frame["wrong"]].mean() == pytest.approx(point["false_alarm_rate"])


def test_a_name_cannot_turn_the_report_s_own_words_round_or_break_its_encoding(cli, shared, tmp_path):
    name, out = "risk\u202e", tmp_path / "report.html"
    path = write_csv(tmp_path / "a.csv", ["bad", name], [(i % 2, i) for i in range(40)])
    assert cli("audit", path, "--wrong", "bad", "--score", name, "--report", out).code == 0
    assert "risk\ufffd" in (text := out.read_text(encoding="utf-8")) and "\u202e" not in text
    flags = ("--wrong", "wrong", "--score", "s", "--by", "g", "--report", out)
    assert cli("audit", shared / "cases/lone_surrogate.jsonl", *flags).code == 0 and "\ufffd" in out.read_text("utf-8")
