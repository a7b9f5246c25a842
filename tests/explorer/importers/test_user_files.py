"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.importers.flat import flat_study
from jspace_explorer.explorer.importers.proposal import propose
from jspace_explorer.explorer.importers.user_files import file_study, open_file, reading_for
from jspace_explorer.explorer.tables import files as tables
from jspace_explorer.explorer.tables.reading import MB, Limits
from jspace_explorer.explorer.tables.table import Table
from tests.support import ROOT
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl

CLEAN = "answer,is_wrong,risk\ncafé,0,0.1\nNone,1,0.5\nNA,0,0.5\nnull,1,0.9\n"
FLAGS = ("--wrong", "is_wrong", "--score", "risk", "--json")
CASES = ROOT / "tests/fixtures/tables"
RISK = ColumnRoles("is_wrong", scores=["risk"])
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


def saved(writer, **options):
    buffer = io.BytesIO()
    getattr(FRAME, writer)(buffer, **options)
    return buffer.getvalue()


def read_source(path, mapping, limits):
    return tables.read_table(path, reading_for(mapping, limits))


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
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.jsonl.gz": gzip.compress(saved("to_json", orient="records", lines=True)),
    **{f"{orient}.json": saved("to_json", orient=orient) for orient in ("columns", "index", "split", "table")},
    "lists.json": json.dumps(FRAME.to_dict("list")).encode(),
    "list.json": saved("to_json", orient="records", indent=1),
}
REFUSED = {
    "third.csv": (CLEAN.replace("NA,0", "NA,maybe"), "'is_wrong' has 'maybe' in row 4"),
    "word.csv": (CLEAN.replace("0.9", "high"), "'risk' has 'high' in row 5"),
    "thousands.csv": (CLEAN.replace(",", ";").replace("0.", "1,00"), "decimals or thousands"),
    "dots.csv": ("is_wrong;risk\n0;12\n0;950\n1;1.200\n1;2.450\n", "'1.200' in row 4, where the dot may mark"),
    "gap.csv": (CLEAN.replace("0.9", "1 2"), "'risk' has '1 2' in row 5"),
    "fake.csv.gz": (CLEAN, "not gzipped"),
    "fake.eval": (CLEAN, "not an Inspect log"),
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
    study = flat_study(tables.read_table(path), ColumnRoles("is_wrong", scores=["risk"], answer="answer"), name)
    assert study.table["answer"].tolist() == ["café", "None", "NA", "null"]


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(cli, tmp_path, name):
    (path := tmp_path / name).write_text(REFUSED[name][0], encoding="utf-8")
    assert REFUSED[name][1] in cli("report", path, *FLAGS).refusal


@pytest.mark.parametrize(
    "name", ["clean.csv", "packed.csv.gz", "lines.jsonl", "list.json", "table.parquet", "sheet.xlsx"]
)
@pytest.mark.parametrize(("limits", "message"), [(Limits(rows=3), "3 rows"), (Limits(memory=99), "MB")])
def test_a_file_over_a_limit_is_refused(tmp_path, name, limits, message):
    (path := tmp_path / name).write_bytes(SAME[name])
    with pytest.raises(UserError, match=f"over the limit of .*{message}"):
        read_source(path, RISK, limits)


def test_a_packed_file_is_judged_by_its_unpacked_size(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0" * 2 * MB))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b"0" * 2 * MB)
    for name in ("a.csv.gz", "a.xlsx"):
        with pytest.raises(UserError, match="1 MB, unpacked"):
            read_source(tmp_path / name, RISK, Limits(n_bytes=MB))


def test_only_columns_that_are_named_or_cheap_are_read_and_a_repeated_passage_is_held_once(tmp_path):
    n = 2000
    columns = {"is_wrong": [0, 1] * (n // 2), "risk": range(n), "embedding": [[0.5] * 64] * n}
    columns |= {"passage": ["word " * 2000] * n, "essay": [f"{i} " * 200 for i in range(n)]}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    table = read_source(path, RISK, Limits(spare_memory=MB))
    assert set(table.unread) == {"essay", "embedding"}
    study = file_study(table, RISK, "a")
    assert len(set(map(id, study.table["meta.passage"]))) == 1 and "not read" in study.about.notes[0]
    assert "essay" in read_source(path, ColumnRoles("is_wrong", answer="Essay"), Limits(spare_memory=MB)).columns


CLEAN_CASES = ("clean.csv", "utf8_minus.csv", "pandas_default.json", "wrapped.json", "r_table.tsv", "unquoted.tsv")


@pytest.mark.parametrize("name", [*CLEAN_CASES, "side_note.csv"])
def test_files_from_pandas_r_and_spreadsheets_give_the_clean_result(cli, name):
    found = cli("report", CASES / name, *FLAGS).results["all", "risk"]
    assert (found["n"], found["n_wrong"], round(found["auroc"], 4)) == (60, 24, 0.8252)


def test_text_is_read_as_utf8_if_it_can_be_and_otherwise_as_the_user_says(cli, tmp_path):
    assert ("≥5", "risk") in cli("report", CASES / "utf8_group.csv", "--by", "group", *FLAGS).results
    for encoding, word in (("windows-1251", "Москва"), ("shift_jis", "東京、")):
        (path := tmp_path / "a.csv").write_bytes(CLEAN.replace("café", word).encode(encoding))
        assert "--encoding" in cli("report", path, *FLAGS).err
        assert (word, "risk") in cli("report", path, "--by", "answer", "--encoding", encoding, *FLAGS).results
    assert "not text in UTF8" in cli("report", path, "--encoding", "UTF8", *FLAGS).refusal
    assert "no encoding 'klingon'" in cli("report", path, "--encoding", "klingon", *FLAGS).refusal


def test_a_folder_of_parquet_parts_is_one_table(cli, tmp_path):
    (tmp_path / "parts").mkdir()
    FRAME[:1].to_parquet(tmp_path / "parts/part-0.parquet", index=False)
    FRAME[1:].to_parquet(tmp_path / "parts/part-1.parquet", index=False)
    assert cli("report", tmp_path / "parts", *FLAGS).results["all", "risk"]["auroc"] == 0.875


def test_a_workbook_s_read_me_is_skipped_and_formulas_with_no_values_are_named(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    for row in (["Made by", "a script"], ["Rows", 4]):
        book.active.append(row)
    sheet = book.create_sheet("Data")
    for row in [[*FRAME.columns, "double"], *([*cells, "=C2*2"] for cells in FRAME.to_numpy().tolist())]:
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert cli("report", path, *FLAGS).results["all", "risk"]["auroc"] == 0.875
    assert "no saved values" in cli("report", path, "--wrong", "is_wrong", "--score", "double").refusal


def test_a_file_with_no_header_is_told_so(cli):
    assert "has no header" in cli("report", CASES / "no_header.csv", *FLAGS).refusal


def test_r_s_bare_na_is_missing_and_where_that_is_not_known_the_reading_is_stated(tmp_path):
    def opened(path, **roles):
        return open_file(path, ColumnRoles("is_wrong", scores=["risk"], **roles))

    blank, written = (opened(CASES / name, truth="truth") for name in ("blank_truths.csv", "r_na_truths.csv"))
    assert written.table["truth"].tolist() == blank.table["truth"].tolist()
    assert "NA was read as a missing value" in written.about.notes[0]
    assert "NA" not in opened(CASES / "r_na_clusters.csv", cluster="qid").table["split_group"]
    (path := tmp_path / "a.csv").write_text('"is_wrong","risk","said"\n0,1,NA\n1,2,"NA"\n1,3,"x\n,NA,"\n')
    assert opened(path, answer="said").table["answer"].tolist() == ["", "NA", "x\n,NA,"]
    path.write_text(CLEAN, encoding="utf-8")
    assert "NA was read as text" in opened(path, truth="answer").about.notes[0]


def test_a_quotation_mark_in_unquoted_tab_separated_text_swallows_no_row(tmp_path):
    (path := tmp_path / "a.tsv").write_text('answer\tis_wrong\trisk\n"a\t0\t1\nb\t1\t2\n12"\t1\t3\n')
    assert tables.read_table(path)["answer"].cells == ['"a', "b", '12"']


def test_rows_that_repeat_get_a_note_that_points_to_cluster(cli, tmp_path):
    header, *rows = (CASES / "clean.csv").read_text().splitlines(keepends=True)
    (path := tmp_path / "twice.csv").write_text("".join([header, *rows, *rows]))
    assert "--cluster" in cli("report", path, *FLAGS).err
    assert cli("report", CASES / "clean.csv", *FLAGS).err == cli("report", path, "--cluster", "risk", *FLAGS).err == ""


def test_a_huge_answer_is_classed_by_its_start_and_end(tmp_path):
    rows = [(0, 1, "Well " + "hmm " * 300_000 + "the answer is yes.", "yes"), (1, 2, "No", "yes")]
    path = write_csv(tmp_path / "a.csv", ["is_wrong", "risk", "said", "gold"], rows)
    study = open_file(path, ColumnRoles("is_wrong", scores=["risk"], answer="said", truth="gold"))
    assert study.table["answer_class"].tolist() == ["yes", "no"]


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
    found = propose(Table(FRAME.to_dict("list"), range(4)))
    assert found == {"label": ["is_wrong"], "scores": ["risk"], "answer": ["answer"]}
    assert propose(tables.read_table(CASES / "one_bad_label.csv"))["label"] == ["is_wrong"]
