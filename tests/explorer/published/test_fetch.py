"""Filling the cache, from folders and from a loopback mock of the Hub."""

import shutil

import pytest

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.published import campaign, named_studies, upstream
from jspace_explorer.explorer.results.warnings import dataset_facts
from jspace_explorer.explorer.store import cache as cache_module
from tests.support import processes
from tests.support.hub import Hub
from tests.support.synthetic import read_jsonl, write_jsonl

PLANTED = (
    f"{campaign.LEGAL}/case_existence",
    f"{campaign.LEGAL}/fake_case_existence",
    f"{campaign.SQUAD}/unanswerable",
)
TRIVIA = "uncertainty_trivia_gemma-4-12b-it.jsonl"


@pytest.fixture
def hub(tmp_path):
    server = Hub(tmp_path / "hf")
    yield server
    server.close()


def files_in(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def warnings_by_group(cache):
    evaluation = Catalog(cache).open("campaign")
    study = evaluation.study
    return {
        name: list(dataset_facts(study, evaluation.scored_rows(own)).warnings) for name, own in study.groups.items()
    }


def test_the_standin_loads_from_the_hub_with_raw_traces_under_any_name(hub, cache, shared, standin_files):
    hub.upstream, hub.campaign = files_in(shared / "data"), files_in(standin_files)
    hub.campaign["traces/part one.txt"] = hub.campaign.pop("stage1_judged.jsonl")
    hub.campaign["b.ndjson"] = hub.campaign.pop("stage2_judged.jsonl")
    hub.campaign |= {"README.md": b"# card", "verdicts.jsonl": b'{"example_id": "x", "verdict": "correct"}\n'}
    done = processes.run(["fetch"], cache, hub.env)
    assert done.returncode == 0, done.stderr
    assert "campaign: 24,540 traces" in done.stdout and "cross-model: 8,716 traces" in done.stdout
    assert "frank: 2,246 traces" in done.stdout and "atlas: 47,151 traces" in done.stdout
    assert (named_studies.open_study(cache, "campaign").table["answer"] != "").all()
    found = warnings_by_group(cache)
    assert {name for name in found if "fixed_truth" in found[name]} == set(PLANTED)
    assert {name for name in found if "contains_fixed_truth" in found[name]} == {campaign.LEGAL, campaign.SQUAD}

    hub.requests.clear()
    assert processes.run(["fetch"], cache, hub.env).returncode == 0
    assert hub.requests == []


def test_without_raw_traces_the_warnings_come_from_the_datasets_design(hub, cache, standin_files):
    hub.campaign = files_in(standin_files, "*features*")
    assert "campaign: 24,540 traces" in processes.run(["fetch"], cache, hub.env).stdout
    found = warnings_by_group(cache)
    assert found[campaign.LEGAL] == found[campaign.SQUAD] == ["contains_fixed_truth"]
    assert found["stage1/squad_v2"] == []
    assert campaign.NO_TEXT in named_studies.open_study(cache, "campaign").about.notes


def test_one_source_that_fails_is_a_warning(hub, cache, campaign_files):
    hub.campaign = files_in(campaign_files)
    done = processes.run(["fetch"], cache, hub.env)
    assert done.returncode == 0 and "Could not download" in done.stderr and "frank: not in the cache" in done.stdout


def test_no_network_names_the_way_out(hub, cache):
    hub.close()
    done = processes.run(["fetch"], cache, hub.env)
    assert done.returncode == 1
    assert done.stderr.count("fetch --from DIR") == 4
    assert named_studies.available(cache) == ["starter"]


@pytest.mark.parametrize(("truncated", "message"), [(True, "Could not download"), (False, "SHA-256")])
def test_a_cut_or_altered_download_is_not_kept(hub, cache, monkeypatch, truncated, message):
    monkeypatch.setenv("JSPACE_UPSTREAM", hub.env["JSPACE_UPSTREAM"])
    hub.upstream, hub.truncated = {TRIVIA: b"{}\n" * 100}, {TRIVIA} if truncated else set()
    with pytest.raises(UserError, match=message):
        upstream.download(cache, TRIVIA)
    assert files_in(cache) == {}


def test_a_campaign_table_cut_in_mid_record_is_never_used(hub, cache, campaign_files):
    whole = files_in(campaign_files)
    hub.campaign = whole | {"stage2_features.jsonl": whole["stage2_features.jsonl"][:-50]}
    assert "cut short" in processes.run(["fetch"], cache, hub.env).stderr
    assert "campaign" not in named_studies.available(cache)
    hub.campaign = whole
    assert "campaign: 225 traces" in processes.run(["fetch"], cache, hub.env).stdout


@pytest.mark.parametrize("n_requests", [2, 4])
def test_a_killed_fetch_is_finished_by_two_at_once(hub, cache, campaign_files, n_requests):
    hub.campaign = files_in(campaign_files)
    processes.kill_when(lambda: len(hub.requests) > n_requests, processes.start(["fetch"], cache, hub.env))
    for process in [processes.start(["fetch"], cache, hub.env) for _ in range(2)]:
        assert "campaign: 225 traces" in process.communicate()[0]
    assert (named_studies.open_study(cache, "campaign").table["answer"] != "").all()


def test_a_full_disk_gives_a_message_and_the_next_run_recovers(cli, cache, campaign_files):
    done = processes.run(["fetch", "--from", campaign_files], cache, max_file_bytes=20_000)
    assert done.returncode == 1 and "could not be read or written" in done.stderr
    assert named_studies.available(cache) == ["starter"]
    assert "campaign: 225 traces" in cli("fetch", "--from", campaign_files).out


def test_a_folder_with_nothing_of_ours_is_refused(cli, tmp_path):
    assert "None of the study's files" in cli("fetch", "--from", tmp_path).refusal
    assert "Run the fetch command" in cli("report", "campaign").refusal


def test_the_judged_record_gives_the_text_and_the_feature_table_the_label(cli, cache, campaign_files, tmp_path):
    folder = shutil.copytree(campaign_files, tmp_path / "files")
    first = read_jsonl(folder / "stage1_judged.jsonl")[0]
    opposite = {"method": "alias", "correct": not first["deterministic_grade"]["correct"]}
    judged = {"answer": "judged text", "judge_grades": [{"verdict": "correct"}], "deterministic_grade": opposite}
    write_jsonl(folder / "z.jsonl", [first | judged])
    cli("fetch", "--from", folder)
    row = named_studies.open_study(cache, "campaign").to_frame().iloc[0]
    assert (row["answer"], row["grader"], row["wrong"]) == ("judged text", "judge", opposite["correct"])


def test_damaged_derived_files_and_a_new_format_are_rebuilt_from_the_downloads(cli, cache, campaign_files, monkeypatch):
    command = ("report", "campaign", "--scorer", "in_domain", "--json")
    cli("fetch", "--from", campaign_files)
    before = cli(*command).results
    for path in cache_module.derived_dir(cache).rglob("*.*"):
        path.write_bytes(path.read_bytes()[:100])
    assert cli(*command).results == before
    monkeypatch.setattr(cache_module, "FORMAT_VERSION", 999)
    assert cli(*command).results == before
    assert any((cache / "derived-v999").glob("campaign-*.parquet"))


def test_a_damaged_download_is_named_and_fetched_again(cli, cache, campaign_files):
    cli("fetch", "--from", campaign_files)
    shutil.rmtree(cache_module.derived_dir(cache))
    (cache / "downloads/campaign/stage1_features.jsonl").write_text("{}\n")
    assert "stage1_features.jsonl is damaged" in cli("report", "campaign").refusal
    assert "campaign: 225 traces" in cli("fetch", "--from", campaign_files).out
