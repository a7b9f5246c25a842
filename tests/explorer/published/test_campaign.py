"""What the campaign's traces do not store, or must not show."""

import json
import shutil

import pytest

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.importers.campaign_protocol import SYSTEM_PROMPTS
from tests.support.synthetic import read_jsonl, write_jsonl
from tests.support.views import ask, render, text_of


@pytest.fixture
def campaign(cli, cache, campaign_files, tmp_path):
    """Its first dataset becomes HaluBench, with ten long contexts and one doubtful verdict."""
    folder = shutil.copytree(campaign_files, tmp_path / "files")
    for name in ("stage1_features.jsonl", "stage1_judged.jsonl"):
        rows = read_jsonl(folder / name)
        for index, row in enumerate(rows[:45]):
            row |= {"source_dataset": "halubench", "context": "word " * (2000 if index < 10 else 20)}
            row["judge_grades"] = [{"verdict": "incorrect", "confidence": 0.55 if index == 44 else 0.9}]
        write_jsonl(folder / name, rows)
    cli("fetch", "--from", folder)
    return Catalog(cache)


def test_the_system_prompts_are_upstream_s(shared):
    assert json.loads((shared / "reference/campaign_prompts.json").read_text())["system"] == SYSTEM_PROMPTS


def test_a_card_has_the_system_prompt_the_licence_and_what_a_doubtful_verdict_means(campaign):
    cut, doubtful, other = (ask(campaign, "card", trace=name) for name in ("trivia_qa-0", "trivia_qa-44", "popqa-0"))
    assert (cut["system"], other["system"]) == (SYSTEM_PROMPTS["halubench"], SYSTEM_PROMPTS["popqa"])
    assert "probably cut" in cut["grade_note"] and "probably cut" not in doubtful["grade_note"]
    assert "takes no label" in doubtful["grade_note"] and "takes no label" not in cut["grade_note"]
    assert "CC BY-NC 2.0" in cut["caveat"] and "reference" not in cut and other["reference"] == "thing popqa-0"


def test_halubench_s_references_are_no_truths_and_cut_prompts_can_be_held_fixed(cli, campaign):
    flags = ("--scorer", "single", "--control", "prompt_cut", "--json")
    found = cli("audit", "campaign", *flags).results["stage1/halubench", "ws_mean_entropy"]
    names = [check["name"] for check in found["checks"]]
    assert found["truth_share"] is None and "truth" not in names
    assert "prompt_cut" in names
    assert "10 prompts were probably cut" in text_of(render(campaign, "traces"))
