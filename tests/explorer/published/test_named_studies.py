"""FRANK, the atlas and the second label of the cross-model traces, against their authors' own files."""

import csv
import re

import numpy as np
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.published import named_studies, upstream

DOMAINS = {
    "Applied": "applied_professional",
    "Factual": "factual_recall",
    "Human.": "humanities",
    "Social": "social_moral",
    "Formal": "formal_reasoning",
    "Science": "natural_science",
}


def auroc_of(study, rows, score):
    return jx.auroc(study.wrong[rows], score[rows]).auroc


def test_the_atlas_gives_the_paper_s_198_aurocs(real, shared):
    study = real.open("atlas").study
    models = dict(re.findall(r"^\| (.+?) \| (\S+/\S+) \|", (shared / "data/atlas/README.md").read_text(), re.M))
    with (shared / "data/atlas/atlas_bootstrap_cis.csv").open() as file:
        published = list(csv.DictReader(file))
    assert (len(published), len(study), len(study.datasets), len(set(study.questions))) == (198, 47_151, 33, 1500)
    for cell in published:
        rows = study.group(f"{models[cell['model']]}/{DOMAINS[cell['domain']]}").rows
        found = auroc_of(study, rows, -study.numbers("meta.confidence"))
        assert (len(rows), found) == (int(cell["n"]), pytest.approx(float(cell["auroc"]), abs=5.1e-5)), cell
    assert study.about.probability_columns == ["confidence"] and study.numbers("meta.confidence").max() == 1
    defaulted = study.numbers("meta.confidence")[study.group("openai/gpt-oss-120b").rows]
    assert f"{(defaulted == 0.5).sum()} of the {len(defaulted):,}" in study.info("openai/gpt-oss-120b").note


def test_frank_has_15_confidences_and_a_slice_for_each_system(real):
    evaluation = real.open("frank")
    study, found = evaluation.study, {}
    for name, score in evaluation.scores.items():
        found[name] = round(evaluation.estimate(score, study.datasets[0]).auroc.value, 3)
    assert (len(study), len(found), len(set(study.table["slice"]))) == (2246, 15, 9)
    assert (found["QAGS"], found["FEQA"], found["FactCC"]) == (0.758, 0.732, 0.770)
    assert "Pagnoni" in study.about.credit and "meta.RelE" not in study.table


def test_the_second_label_turns_only_wrong_answers_of_three_datasets(real):
    first = named_studies.open_study(real.cache, "cross-model")
    second, rows = first.with_label("regraded"), first.group("trivia/gemma-4-12b-it").rows
    assert first.label_names == ["original", "regraded"] and "Only their wrong answers" in first.about.notes[-1]
    assert (first.wrong[rows].sum(), second.wrong[rows].sum()) == (244, 222)
    assert round(auroc_of(second, rows, second.numbers("ws_mean_entropy")), 4) == 0.8295
    assert round(auroc_of(second, rows, -second.numbers("bl_first_token_logprob")), 4) == 0.8114
    assert len(second.datasets_in(np.flatnonzero(~np.isnan(second.wrong)))) == 3
    assert not (second.wrong > first.wrong).any()
    assert (first.questions[rows] == first.questions[first.group("trivia/qwen3.6-27b").rows]).all()


def test_a_new_study_comes_from_a_folder_and_does_not_become_the_default(cli, cache, shared):
    assert "frank: 2,246 traces" in cli("fetch", "--from", shared / "data/frank").out
    assert list(Catalog(cache).titles()) == ["starter", "frank"]


def test_each_file_has_one_home_at_a_pinned_commit(monkeypatch):
    monkeypatch.delenv("JSPACE_UPSTREAM", raising=False)
    assert len(upstream.HASHES) == sum(len(repository.files) for repository in upstream.REPOSITORIES)
    assert upstream.ATLAS.url_of("metacognitive_profile_results (1).csv") == (
        "https://raw.githubusercontent.com/synthiumjp/metacognitive-profile-atlas/"
        "ca3118061d1e1811cae2358cbee68056133985b3/data/raw/metacognitive_profile_results%20%281%29.csv"
    )
