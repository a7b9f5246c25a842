"""With no option set, the audit clears no score that detects nothing, and still clears sound ones."""

import numpy as np
import pandas as pd
import pytest

import jspace_explorer as jx
from tests.support import default_faults
from tests.support.views import blocks_of, render, text_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.slow
@pytest.mark.parametrize("kind", default_faults.GENERATORS)
def test_a_score_that_detects_nothing_is_not_cleared_and_a_sound_one_is(kind):
    assert default_faults.share_cleared(kind, 8, seed=1) <= 0.15
    assert default_faults.share_cleared(kind, 3, seed=1, shift=1) > 0.5


def test_the_wording_does_not_depend_on_the_order_of_the_rows_and_cannot_see_a_copy_s_label(rng):
    answers, hedged = default_faults.TEXTS["hedges"](rng, 300)
    wrong, order = rng.random(300) < 0.2 + 0.5 * hedged, rng.permutation(300)
    first, second = (jx.audit(wrong[rows], hedged[rows], np.array(answers)[rows]) for rows in (np.arange(300), order))
    assert first.wording_auroc == pytest.approx(second.wording_auroc) == pytest.approx(first.auroc, abs=0.06)

    # Two models give each question the same answer. They are the clusters, so a copy is always in another fold.
    names = [default_faults.name(rng) for _ in range(300)]
    df = pd.DataFrame({"q": range(300), "said": names, "bad": wrong, "s": rng.normal(size=300)})
    both = pd.concat([df.assign(model=f"m{n}")[n::3] for n in range(3)] + [df.assign(model="all")])
    [row] = jx.evaluate(both, wrong="bad", scores="s", answer="said", question="q", cluster="model")
    assert row["wording_auroc"] < 0.6


def test_default_controls_do_not_count_towards_the_limit_of_eight(rng):
    answers, _ = default_faults.TEXTS["many words"](rng, 2500)
    wrong, controls = rng.random(2500) < 0.4, dict(zip("abcdefgh", rng.integers(2, size=(8, 2500)), strict=True))
    result = jx.audit(wrong, 2 * wrong + rng.normal(size=2500), answers, controls=controls)
    assert result.finding == "survives" and {"length in words", "wording"} < {check.name for check in result.checks}


def test_a_sound_score_survives_with_the_question_as_a_control(rng):
    question = np.arange(1000) // 5
    hardness, truth = rng.normal(size=200)[question], rng.integers(4, size=200)[question]
    wrong, letters = hardness + rng.logistic(size=1000) > 0.3, np.array(list("ABCD"))
    columns = {"answer": letters[(truth + wrong * rng.integers(1, 4, 1000)) % 4], "truth": letters[truth]}
    columns |= {"cluster": question, "controls": {"question_id": question}}
    findings = [jx.audit(wrong, hardness + rng.normal(size=1000) + s * wrong, **columns).finding for s in (0, 1)]
    assert findings == ["shortcut", "survives"]


@pytest.mark.parametrize(("n_flagged", "n_wrong", "finding"), [(30, 500, "survives"), (1, 50, "no_signal")])
def test_a_rare_flag_is_judged_by_its_own_variance(n_flagged, n_wrong, finding):
    result = jx.audit(np.arange(1000) < n_wrong, np.arange(1000) < n_flagged, slice=[0, 1] * 500)
    assert result.finding == finding and (result.adjusted_ci_low > 0.5) == (finding == "survives")


def test_the_sentence_says_when_the_allowance_for_cross_validation_decides(rng):
    wrong, task = np.arange(400) % 2, np.arange(400) // 200
    score = np.repeat(rng.normal(size=200), 2) + 0.25 * wrong
    assumed, denied = (jx.audit(wrong, score, slice=task, cross_validated=flag) for flag in (True, False))
    assert (assumed.finding, denied.finding) == ("no_signal", "survives")
    assert "cross_validated=False" in assumed.sentence and "cross" not in denied.sentence


def test_the_question_is_the_cluster_wherever_none_is_named(rng, tmp_path):
    df = pd.DataFrame({"question": [f"Q{n}" for n in range(100)], "bad": rng.random(100) < 0.4, "s": rng.random(100)})
    pd.concat([df] * 4).to_csv(path := tmp_path / "a.csv")
    named, asked = (
        jx.evaluate(path, wrong="bad", scores="s", **{role: "question"}) for role in ("cluster", "question")
    )
    with pytest.warns(UserWarning, match="counts as one cluster"):
        unnamed = jx.evaluate(path, wrong="bad", scores="s")
    assert named.rows[0]["ci_low"] == asked.rows[0]["ci_low"] == unnamed.rows[0]["ci_low"]


def test_a_sentence_names_only_what_was_really_held_fixed(real):
    view = render(real, "confounds", group="popqa/qwen3.6-27b", score="ws_mean_entropy", control="pop")
    rows = {row[0][0]["text"]: text_of(row[0]) for row in blocks_of(view, "table")[-1]["rows"]}
    assert "pop not held fixed" in rows["trivia/qwen3.6-27b"] and "not held" not in rows["popqa/gemma-4-12b-it"]
    trivia = render(real, "confounds", group="trivia/gemma-4-12b-it", score="ws_mean_entropy", control="pop")
    notice, finding = blocks_of(trivia, "text")[:2]
    assert "not held fixed" in notice["text"] and "pop" not in text_of(finding)
