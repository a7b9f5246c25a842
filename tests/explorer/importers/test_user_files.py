"""Files as people save them give the clean file's result, or a message that names the cause."""

import io
import json

import pandas as pd
import pytest

from jspace_explorer.explorer.importers import tables
from jspace_explorer.explorer.importers.columns import Columns
from jspace_explorer.explorer.importers.flat import flat_study, propose
from jspace_explorer.explorer.traces.table import Table
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl

CLEAN = "answer,is_wrong,risk\ncafé,0,0.1\nNone,1,0.5\nNA,0,0.5\nnull,1,0.9\n"
FLAGS = ("--wrong", "is_wrong", "--score", "risk", "--json")
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


def saved(writer, **options):
    buffer = io.BytesIO()
    getattr(FRAME, writer)(buffer, **options)
    return buffer.getvalue()


def relabelled(right, wrong):
    return CLEAN.replace(",0,", f",{right},").replace(",1,", f",{wrong},").encode()


SAME = {
    "clean.csv": CLEAN.encode(),
    "tabs.tsv": CLEAN.replace(",", "\t").encode(),
    "semicolons.csv": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "title.csv": f"My results,,\n\n{CLEAN}".encode(),
    "blank-rows.csv": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "capitals.CSV": CLEAN.replace("answer,is_wrong,risk", "Answer, IS_WRONG ,Risk").encode(),
    "percent.csv": CLEAN.replace("0.1", "10%").replace("0.9", "90%").encode(),
    "booleans.csv": relabelled("FALSE", "True"),
    "floats.csv": relabelled("0.0", "1.0"),
    "words.csv": relabelled("no", "YES"),
    "indexed.csv": saved("to_csv"),
    "sheet.xlsx": saved("to_excel", index=False, startrow=2),
    "table.parquet": saved("to_parquet"),
    "lines.jsonl": saved("to_json", orient="records", lines=True),
    "list.json": saved("to_json", orient="records", indent=1),
}
REFUSED = {
    "third.csv": (CLEAN.replace("NA,0", "NA,maybe"), "'is_wrong' has 'maybe' in row 4"),
    "word.csv": (CLEAN.replace("0.9", "high"), "'risk' has 'high' in row 5"),
    "thousands.csv": (CLEAN.replace(",", ";").replace("0.", "1,00"), "decimals or thousands"),
    "dots.csv": ("is_wrong;risk\n0;12\n0;950\n1;1.200\n1;2.450\n", "'1.200' in row 4, where the dot may mark"),
    "inches.tsv": ('answer\tis_wrong\trisk\n"a\t0\t1\nb\t1\t2\n12"\t1\t3\n', "row 2, has a quotation mark"),
    "missing.csv": (CLEAN.replace("risk", "risks"), "no column 'risk'. Did you mean risks?"),
    "twice.csv": (CLEAN.replace("answer", "risk"), "'risk' twice"),
    "ragged.csv": (CLEAN.replace("NA,", "N,A,"), "row 4, has 4 cells"),
    "quote.csv": (CLEAN.replace("NA,", '"NA,'), "quotation mark"),
    "empty.csv": ("", "no rows"),
    "cut.jsonl": ('{"is_wrong": 1, "risk": 1}\n{"is_wro', "line 2"),
    "deep.jsonl": ('{"a":' * 5000, "recursion depth"),
    "wide.csv": (",".join(map(str, range(2001))), "2,000 columns"),
    "fake.parquet": (CLEAN, "not Parquet"),
    "fake.xlsx": (CLEAN, "not an xlsx"),
    "table.pkl": (CLEAN, "must end in"),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_clean_result(cli, tmp_path, name):
    (path := tmp_path / name).write_bytes(SAME[name])
    [found] = cli("report", path, *FLAGS).results.values()
    assert (found["auroc"], found["n"], found["n_wrong"]) == (0.875, 4, 2)
    study = flat_study(tables.read_table(path), Columns("is_wrong", scores=["risk"], answer="answer"), name)
    assert study.table["answer"].tolist() == ["café", "None", "NA", "null"]


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(cli, tmp_path, name):
    (path := tmp_path / name).write_text(REFUSED[name][0], encoding="utf-8")
    assert REFUSED[name][1] in cli("report", path, *FLAGS).refusal


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "MB"), ("MAX_ROWS", "3 rows")])
def test_a_file_over_a_limit_is_refused(cli, tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(tables, limit, 3)
    (path := tmp_path / "big.csv").write_bytes(SAME["clean.csv"])
    assert message in cli("report", path, *FLAGS).refusal


def test_the_direction_of_labels_and_scores_is_never_guessed(cli, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(SAME["clean.csv"])
    assert "--wrong COL" in cli("report", path, "--score", "risk").refusal
    for label, score, expected in [("--correct", "--score", 0.125), ("--correct", "--confidence", 0.875)]:
        assert (
            cli("report", path, label, "is_wrong", score, "risk", "--json").results["all", "risk"]["auroc"] == expected
        )


def test_rows_without_a_label_or_a_score_are_counted(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(CLEAN + "x,,0.3\ny,1,NaN\nz,0,\n", encoding="utf-8")
    found = cli("report", path, *FLAGS).results["all", "risk"]
    assert (found["auroc"], found["n"], found["n_left_out"]) == (0.875, 4, 3)


def test_by_gives_one_result_for_each_value(cli, tmp_path):
    rows = [("x", 0, 1), ("x", 1, 2), ("[red]y", 0, 2), ("[red]y", 1, 1)]
    path = write_csv(tmp_path / "a.csv", ["set", "is_wrong", "risk"], rows)
    results = cli("report", path, "--by", "set", *FLAGS).results
    assert {group: found["auroc"] for (group, _), found in results.items()} == {"x": 1, "[red]y": 0}
    assert "[red]y" in cli("report", path, "--by", "set", *FLAGS[:-1]).out


def test_nested_fields_are_columns(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"grade": {"ok": i < 2}, "risk": i} for i in range(4)])
    assert (
        cli("report", path, "--correct", "grade.ok", "--score", "risk", "--json").results["all", "risk"]["auroc"] == 1
    )


def test_a_known_layout_needs_no_flags_and_a_broken_record_names_its_line(cli, campaign_files, tmp_path):
    traces = read_jsonl(campaign_files / "stage2_judged.jsonl")
    results = cli("report", campaign_files / "stage2_judged.jsonl", "--scorer", "single", "--json").results
    assert "legal_hallucinations/case_existence" in {group for group, _ in results}
    traces[2]["deterministic_grade"]["correct"] = "partly"
    assert "line 3" in cli("report", write_jsonl(tmp_path / "broken.jsonl", traces)).refusal


def test_the_proposal_names_columns_but_not_what_the_label_means():
    assert propose(Table(FRAME.to_dict("list"), range(4))) == json.loads(
        '{"label": "is_wrong", "scores": ["risk"], "confidences": [], "answer": "answer", "truth": "", "by": ""}'
    )
