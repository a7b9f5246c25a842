import threading

import numpy as np
import pytest
from plotly import graph_objects

import jspace_explorer as jx
from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.pages.answering import Requests
from jspace_explorer.explorer.pages.common.request import PageRequest
from jspace_explorer.explorer.pages.datasets.breakdowns import trap_counts
from jspace_explorer.explorer.pages.gates.transfer_probes import learning_curve, transfer_matrix
from jspace_explorer.explorer.pages.lesson.claims import scored_claims
from jspace_explorer.explorer.pages.registry import PAGES
from jspace_explorer.explorer.scores import fits
from tests.support.synthetic import write_csv
from tests.support.views import ask, blocks_of, render, text_of

STUDY_PAGES = ("datasets", "confounds", "traces")


@pytest.mark.parametrize("page", [page.id for page in PAGES])
def test_a_fresh_clone_has_something_on_every_page(starter, page):
    view = render(starter, page)
    assert view["blocks"] and not blocks_of(view, "waiting")
    for figure in blocks_of(view, "figure"):
        assert graph_objects.Figure(figure["data"], figure["layout"]).data


@pytest.mark.parametrize("page", STUDY_PAGES)
def test_the_pages_work_on_the_real_cross_model_traces(real, page):
    view = render(real, page)
    assert view["state"]["study"] == "cross-model"
    assert blocks_of(view, "traces") if page == "traces" else blocks_of(view, "text")[0]["style"] == "finding"


def test_unreliable_labels_stay_out_of_the_average_and_the_leaderboard(real):
    view = render(real, "datasets")
    assert "of 18 datasets" in text_of(view)
    boards = [table for table in blocks_of(view, "table") if table["title"].startswith("Leaderboard")]
    assert {row["group"].split("/")[0] for table in boards for row in table["csv"]}.isdisjoint({"fake", "tools"})
    assert len(boards) == 3


@pytest.mark.parametrize(("example", "words"), [("gemma-trivia", "answer onset"), ("gemma-emotion", "one prompt per")])
def test_recorded_gemma_readouts_are_shown_once_fetched(real, starter, example, words):
    assert words in text_of(render(real, "live", example=example))
    assert "python app.py fetch" in text_of(render(starter, "live", example=example))


def test_a_card_s_pushes_come_from_the_probe_that_scored_it(starter):
    evaluation = starter.open("starter")
    fitted = evaluation.fits_of(evaluation.default_score)[0]
    fit, folds, scores = fitted.fit, fitted.folds, fitted.scores
    offsets = np.log(scores / (1 - scores)) - fitted.contributions(fit.rows).sum(axis=1)
    assert all(np.ptp(offsets[folds == fold]) < 1e-6 for fold in range(5))
    card = ask(starter, "card", trace=evaluation.study.table["id"][fit.rows[0]], score=evaluation.default_score.id)
    assert (card["score"], len(card["drivers"]), len(card["profile"])) == (scores[0], 6, 15)
    assert card["reference"] and card["grader"] and card["typical"].keys() == {"right", "wrong"}


@pytest.mark.parametrize("study", ["/etc/passwd", "../app.py", "upload", "campaign"])
def test_a_visitor_can_open_only_the_studies_on_offer(starter, study):
    view = ask(starter, "view", page="traces", study=study)
    assert view["state"].get("study") in (None, "starter")
    assert view["blocks"][0]["style"] == "warning"


@pytest.mark.parametrize(
    "rows",
    [
        [(1, 0.2), (1, 0.4)],
        [(0, ""), (1, "")],
        [("", 0.2), ("", 0.4)],
        [(0, 0.5), (1, 0.5)],
        [(0, 1 - 1e-16), (1, 1)],
        [(0, "-inf"), (1, 9)],
    ],
)
@pytest.mark.parametrize("page", [page for page in PAGES if page.id in STUDY_PAGES], ids=STUDY_PAGES)
def test_a_degenerate_table_still_gets_every_page(starter, tmp_path, rows, page):
    path = write_csv(tmp_path / "a.csv", ["bad", "risk"], rows)
    evaluation = starter.open_source(str(path), ColumnRoles("bad", scores=["risk"]))
    view = page.render(PageRequest(starter, {}, {"file": evaluation}))
    assert "error" not in view and len(view["blocks"]) > 1


def test_an_empty_score_a_group_named_all_and_the_label_column_do_not_get_in_the_way(starter, tmp_path):
    rows = [(i % 2, "", i / 40, ("all", "some")[i < 10]) for i in range(40)]
    path = write_csv(tmp_path / "a.csv", ["bad", "empty", "sure", "set"], rows)
    own = {"file": starter.open_source(str(path), ColumnRoles("bad", "", ["empty"], ["sure"], by="set"))}
    datasets, confounds, traces = (
        text_of(page.render(PageRequest(starter, {}, own))) for page in PAGES if page.id in STUDY_PAGES
    )
    assert "sure on all has the highest AUROC" in datasets and "no signal" in confounds and '"score": "sure"' in traces


@pytest.mark.slow
def test_slow_work_shows_progress_and_what_needs_no_training_and_blocks_nobody(cache, monkeypatch):
    monkeypatch.setattr("jspace_explorer.explorer.catalog.STARTER_SCORES", None)
    release, train = threading.Event(), fits.Fit.run
    monkeypatch.setattr(fits.Fit, "run", lambda *args: release.wait() and train(*args))
    catalog = Catalog(cache, patience=0.05)
    try:
        while "Scoring" not in text_of(view := render(catalog, "datasets")):
            assert blocks_of(view, "waiting")
        for page in ("datasets", "confounds"):
            early = render(catalog, page)
            assert blocks_of(early, "waiting") and blocks_of(early, "figure") and "Meanwhile" in text_of(early)
        # The training is still held up, so this page must finish without it.
        assert any(not blocks_of(render(catalog, "datasets", scorer="single"), "waiting") for _ in range(2000))
    finally:
        release.set()
    while blocks_of(view := render(catalog, "datasets"), "waiting"):
        pass
    assert blocks_of(view, "figure")


def test_a_remembered_view_gives_way_when_a_fetch_brings_a_study(cli, cache, campaign_files):
    requests, request = (
        Requests(Catalog(cache), PAGES),
        {"action": "view", "params": {"page": "datasets", "scorer": "single"}},
    )
    assert requests.answer(request) is requests.answer(request)
    assert '"study":"starter"' in requests.answer(request)
    cli("fetch", "--from", campaign_files)
    assert '"study":"campaign"' in requests.answer(request)


def test_the_starter_study_is_large_varied_and_has_its_rivals(starter):
    evaluation = starter.open("starter")
    counts = evaluation.study.to_frame().groupby("dataset")["wrong"].agg(["sum", "count"])
    assert len(evaluation.study) >= 2500 and len(counts) >= 7
    assert (counts["sum"] >= 30).all() and (counts["count"] - counts["sum"] >= 30).all()
    rivals = {"rival:logit_lens", "rival:hidden", "p_true", "control:shuffled", "bl_answer_len"}
    assert rivals <= {score.id for score in evaluation.scorers["rivals"].detectors}
    n, n_wrong, n_trapped = trap_counts(evaluation, evaluation.study.group("trap_choice"))
    assert 0 < n_trapped < n_wrong < n


def test_the_lesson_s_probe_goes_from_1_through_chance_to_0(starter):
    data = scored_claims(starter.open("starter"))
    true, half, false = (data.mixture(share) for share in (1, 0.5, 0))
    assert true.probe.value > 0.99 and false.probe.value < 0.01
    assert half.probe.low < 0.5 < half.probe.high
    assert (true.answer_only.value, false.answer_only.value) == (1, 1) and half.answer_only.value < 0.6
    assert not true.within.defined and not false.within.defined and half.within.defined


def test_the_lesson_s_sentences_and_badges_agree_with_their_charts(starter):
    def story_and_rows(blocks):
        [figure] = [block for block in blocks if block["type"] == "figure"]
        story, _, badge = blocks[0]["text"]
        figures = figure["data"][0]["text"]
        return story, badge["text"], dict(zip(figure["layout"]["yaxis"]["ticktext"], figures, strict=True))

    [reveal] = blocks_of(render(starter, "lesson", step="5"), "reveal")
    truth, refusal, wording = (story_and_rows(option["blocks"]) for option in reveal["options"])
    assert "answer is fixed" in truth[0] and truth[1] == "cannot tell: fixed answer"
    assert f"falls to {refusal[2]['+ Refused or not']}" in refusal[0] and refusal[1] == "shortcut: refusal"
    [row] = (
        row
        for row in jx.evaluate("starter", scorer="in_domain")
        if row["group"] == "arithmetic" and row["score"] == "in_domain:workspace"
    )
    assert f"scores {row['wording_auroc']:.2f}" in wording[0] and row["adjusted_ci_low"] < 0.5
    assert f"{wording[2]['All together']} could be chance" in wording[0]
    story, badge, rows = story_and_rows(blocks_of(render(starter, "lesson", step="7"), "steps")[0]["blocks"])
    assert f"all together leave {rows['All together']}" in story and badge == "survives"
    [chart, _] = blocks_of(render(starter, "lesson", step="6"), "figure")
    assert not any("_" in name for name in chart["layout"]["yaxis"]["ticktext"])


def test_a_headline_is_not_green_where_its_table_is_not_and_its_baseline_is_the_strongest(starter):
    def headline(**query):
        return text_of(blocks_of(render(starter, "datasets", scorer="in_domain", **query), "text")[0])

    lucky, clear = (headline(group=name, score="in_domain:logprob") for name in ("arithmetic", "capital_recall"))
    assert "survives only if tested alone" in lucky and '"good"' not in lucky and '"good"' in clear
    assert "knowing only whether it refused" in headline(group="answerability")


def test_the_lesson_computes_the_campaign_s_figures_only_when_it_has_them(cli, cache, starter, campaign_files):
    assert "Figures as published" in text_of(render(starter, "lesson", step="6"))
    cli("fetch", "--from", campaign_files)
    text = text_of(render(Catalog(cache), "lesson", step="6"))
    assert "Computed here" in text and "as published" not in text


def test_a_planted_signal_transfers_and_more_labels_help(cli, cache, campaign_files, starter):
    cli("fetch", "--from", campaign_files)
    result = transfer_matrix(Catalog(cache).open("campaign"), "workspace")
    assert [group.name for group in result.groups[:2]] == ["stage1/trivia_qa", "stage1/popqa"]
    assert result.cells[0][1].low > 0.5 and result.cells[1][0].low > 0.5
    evaluation = starter.open("starter")
    curve = learning_curve(evaluation, evaluation.study.group("arithmetic"), "combined")
    assert curve[200].low > curve[10].high
