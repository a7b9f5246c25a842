"""The commands that need no model: fetch, report, audit and reproduce."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..catalog import Catalog
from ..errors import UserError
from ..experiments.audit import ANSWER
from ..importers import campaign, named_studies
from ..importers.flat import Columns
from ..pages import blocks as b
from ..pages.gates import REGISTERED, reproduction
from ..pages.results import results
from ..stats.intervals import Interval
from ..store import fetch as downloads
from ..store.cache import cache_dir
from . import terminal

Source = Annotated[str, typer.Argument(help="A study (campaign, cross-model, starter) or a file.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Wrong = Annotated[str, typer.Option(metavar="COL", help="The label column, if true means a wrong answer.")]
Correct = Annotated[str, typer.Option(metavar="COL", help="The label column, if true means a right answer.")]
Scores = Annotated[
    list[str] | None, typer.Option("--score", metavar="COL", help="Higher is likelier wrong. Repeatable.")
]
Confidences = Annotated[
    list[str] | None, typer.Option("--confidence", metavar="COL", help="Higher is likelier right. Repeatable.")
]
AnswerColumn = Annotated[str, typer.Option("--answer", metavar="COL", help="The model's answer.")]
Truth = Annotated[str, typer.Option(metavar="COL", help="The right answer.")]
By = Annotated[str, typer.Option(metavar="COL", help="One result per value of this column.")]
Cluster = Annotated[str, typer.Option(metavar="COL", help="Rows equal in this column are resampled together.")]
Scorers = Annotated[list[str] | None, typer.Option("--scorer", help="Only these, such as frozen, lodo or in_domain.")]


def open_catalog() -> Catalog:
    return Catalog(cache_dir(), report=terminal.progress)


def fetch(
    folders: Annotated[list[Path] | None, typer.Option("--from", metavar="DIR", help="Copy from here instead.")] = None,
) -> None:
    """Fill the cache from the network, or from whichever of the files lie under DIR."""
    cache = cache_dir()
    problems = downloads.fetch(cache, folders or [], terminal.progress)
    for name in named_studies.available(cache):
        terminal.progress(f"Reading the {name} study")
        try:
            terminal.say(f"{name}: {len(named_studies.open_study(cache, name)):,} traces")
        except UserError as error:
            problems.append(str(error))
    for name in (name for name in named_studies.TITLES if name not in named_studies.available(cache)):
        terminal.say(f"{name}: not in the cache")
    if problems:
        raise UserError("\n".join(problems))


def _results(source: str, mapping: Columns, scorers: list[str] | None, within: str | None) -> list[b.Block]:
    # A flat table is divided as it is read. A study has datasets of its own, and is divided afterwards.
    mapping, by = (mapping, "") if mapping.names_label else (replace(mapping, by=""), mapping.by)
    return results(open_catalog().open_source(source, mapping), by, scorers or (), within)


def _cells(record: b.Block) -> list[str]:
    auroc = Interval(record["auroc"], record["ci_low"], record["ci_high"])
    counts = [f"{record[key]:,}" for key in ("n", "n_wrong", "n_left_out")]
    return [record["group"], record["score"], *counts, b.with_bounds(auroc) + " inverted" * record["inverted"]]


HEADER = ["group", "score", "n", "wrong", "left out", "AUROC (95% interval)"]


def _print_notes(records: list[b.Block], *keys: str) -> None:
    for group, text in dict.fromkeys((r["group"], r[key]) for r in records for key in keys if r[key]):
        terminal.say(f"{group}: {text}")


def report(
    source: Source,
    by: By = "",
    wrong: Wrong = "",
    correct: Correct = "",
    score: Scores = None,
    confidence: Confidences = None,
    answer: AnswerColumn = "",
    truth: Truth = "",
    cluster: Cluster = "",
    scorer: Scorers = None,
    as_json: Json = False,
) -> None:
    """AUROC per group and score. The positive class is a wrong answer."""
    mapping = Columns(wrong, correct, score or [], confidence or [], answer, truth, by, cluster)
    records = _results(source, mapping, scorer, None)
    if as_json:
        print(b.to_json({"results": records}))
        return
    terminal.print_table([*HEADER, "scored", "audit"], ([*_cells(r), r["scored"], r["verdict"]] for r in records))
    _print_notes(records, "note")


def audit(
    source: Source,
    answer: AnswerColumn = "",
    truth: Truth = "",
    by: By = "",
    within: Annotated[
        str, typer.Option(metavar="COL", help="Compare only pairs that share this. COL:bins cuts fifths.")
    ] = ANSWER,
    wrong: Wrong = "",
    correct: Correct = "",
    score: Scores = None,
    confidence: Confidences = None,
    cluster: Cluster = "",
    scorer: Scorers = None,
    as_json: Json = False,
) -> None:
    """The confound audit: how much of each AUROC the answer, or another column, explains."""
    mapping = Columns(wrong, correct, score or [], confidence or [], answer, truth, by, cluster)
    records = _results(source, mapping, scorer, within)
    if as_json:
        print(b.to_json({"results": records}))
        return

    def figures(r: b.Block) -> list[str]:
        inside = b.with_bounds(Interval(r["within_auroc"], r["within_ci_low"], r["within_ci_high"]))
        return [b.number(r["truth_share"]), b.number(r["answer_only_auroc"]), inside, b.number(r["within_pair_share"])]

    header = [*HEADER, "scored", "verdict", "truth share", "answer only", f"within {within}", "pair share"]
    rows = ([*_cells(r), r["scored"], r["verdict"], *figures(r)] for r in records)
    terminal.print_table(header, rows)
    _print_notes(records, "explanation", "note")


def reproduce(as_json: Json = False) -> None:
    """The preregistered gates beside their published figures. Exits 1 unless Gate D matches."""
    result = reproduction(open_catalog().open(campaign.NAME))
    if as_json:
        print(b.to_json(result))
    else:
        rows = []
        for registered in REGISTERED:
            gate, (verdict, mean, _) = result["gates"][registered.letter], registered.published()
            ours = Interval(gate.get("mean_increment", gate.get("mean_delta_pp")), gate["ci_low"], gate["ci_high"])
            cells = [
                b.with_bounds(ours, registered.spec),
                gate["verdict"],
                b.number(mean.value, registered.spec),
                verdict,
            ]
            rows.append([registered.letter, registered.unit, *cells])
        terminal.print_table(["gate", "figure", "recomputed (95% interval)", "verdict", "published", "verdict"], rows)
        for letter, gate in result["gates"].items():
            for name, why in gate["left_out"].items():
                terminal.say(f"Gate {letter} leaves out {name}: {why}.")
        terminal.say("Gates A and B were published with 499 rows that are not public, so they can only come close.")
        matches = (
            "matches the published figures within 0.002"
            if result["matches_published"]
            else "does not match: these are not the published figures"
        )
        terminal.say(f"Gate D {matches}.")
    if not result["matches_published"]:
        raise typer.Exit(1)
