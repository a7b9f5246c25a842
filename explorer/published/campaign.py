"""The 24,540-trace campaign: two feature tables, joined with raw traces where there are any."""

from collections import defaultdict
from collections.abc import Iterable
from math import isclose
from pathlib import Path

from ..errors import UserError
from ..grading.answers import ABSTAIN
from ..importers.campaign_protocol import CUT, CUT_COLUMN, HALUBENCH, HALUBENCH_NOTE
from ..importers.layouts import feature_row, trace_text
from ..store.records import Record, stream_records
from ..study.study import META, About, Dataset, Study
from ..tables.table import columns_of
from .campaign_files import FEATURE_TABLES, REPO, REVISION

NAME = "campaign"
TITLE = "Gemma-4-12B campaign"
MODEL = "gemma-4-12b-it"
N_TRACES = 24_540
LEGAL, SQUAD = "stage2/legal_hallucinations", "stage2/squad_v2"
FIXED_LEGAL_TRUTHS = {"case_existence": "yes", "fake_case_existence": "no"}
NO_TEXT = (
    "The raw traces are not in the cache, so there are no prompts, answers or slices. "
    "Warnings rest on each dataset's known design. Run the fetch command to get the rest."
)


def build(folder: Path, raw_files: list[str], *, from_hub: bool) -> Study:
    """The campaign's study, from the feature tables in `folder` and the text in any `raw_files` there."""
    rows: list[Record] = []
    for stage, name in FEATURE_TABLES.items():
        for record in stream_records(folder / name):
            try:
                row = feature_row(record)
            except (KeyError, TypeError, ValueError) as error:
                raise UserError(f"{name} is not a feature table ({error!r}). Run fetch again.") from error
            rows.append(row | {"dataset": f"{stage}/{row['dataset']}", META + "stage": stage})
    # Where several files hold one trace, the judged one is read first and so wins a tie.
    n_joined = _join(rows, [folder / name for name in sorted(raw_files, key=lambda n: ("judged" not in n, n))])
    for row in rows:
        if "answer" in row and row["dataset"] == SQUAD:
            row["slice"] = "unanswerable" if row["truth"] == ABSTAIN else "answerable"
        elif "answer" in row and row["dataset"] == LEGAL:
            row["slice"] = row.get(META + "task")
            row["truth"] = row["truth"] or FIXED_LEGAL_TRUTHS.get(row["slice"], "")
    table = columns_of(rows)

    notes = ["Labels come from string matching or an LLM judge, and some are wrong."]
    if n_joined < len(rows):
        notes.append(f"{len(rows) - n_joined:,} traces have no raw record, and so no text." if n_joined else NO_TEXT)
    if n_cut := table.get(META + CUT_COLUMN, []).count(CUT):
        notes.append(
            f"{n_cut:,} prompts were probably cut before their question. Hold {CUT_COLUMN} fixed to see if it matters."
        )
    if len(rows) != N_TRACES:
        notes.append(f"These files hold {len(rows):,} traces; the published campaign has {N_TRACES:,}.")
    origin = f"at revision {REVISION[:12]}" if from_hub else "(copied from a local folder; revision not verified)"
    about = About(
        NAME,
        TITLE,
        credit=f"Traces and labels by solarkyle, from {REPO} {origin}. CC BY-SA 4.0, with per-row licences: "
        "HaluBench's rows are CC BY-NC 2.0.",
        url=f"https://huggingface.co/datasets/{REPO}",
        notes=notes,
        datasets={name: _describe(name) for name in dict.fromkeys(table["dataset"])},
        has_answers=n_joined > 0,
    )
    return Study.build(about, table, declared_slices=True)


def _describe(dataset: str) -> Dataset:
    stage, source = dataset.split("/", 1)
    return Dataset(
        stage, MODEL, has_fixed_truth=dataset in (LEGAL, SQUAD), note=HALUBENCH_NOTE if source == HALUBENCH else ""
    )


def _join(rows: list[Record], paths: Iterable[Path]) -> int:
    """Add text to the rows in place, and return how many got some. Labels and features stay the table's."""
    positions = defaultdict(list)
    for position, row in enumerate(rows):
        positions[row["id"]].append(position)
    best: dict[int, tuple[tuple[bool, bool], Record]] = {}
    for path in paths:
        for record in stream_records(path):
            graded = (record.get("deterministic_grade") or {}).get("correct") is not None
            rank = bool(record.get("judge_grades")), graded
            for position in positions.get(record.get("example_id"), ()):
                if _same_run(record, rows[position]) and (position not in best or rank > best[position][0]):
                    best[position] = rank, trace_text(record)
    for position, (_, text) in best.items():
        rows[position] |= text
    return len(best)


def _same_run(record: Record, row: Record) -> bool:
    """A pilot or a rerun may reuse an id for another answer. The logprobs tell them apart."""
    ours, theirs = row.get("bl_mean_logprob"), (record.get("logprob_features") or {}).get("bl_mean_logprob")
    return ours is None or theirs is None or isclose(ours, theirs, abs_tol=1e-3)
