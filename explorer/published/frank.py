"""FRANK (Pagnoni et al. 2021): 15 factuality metrics on news summaries, against people's judgements."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..importers.columns import ColumnRoles
from ..importers.user_files import open_file
from ..study.study import META, Study
from . import upstream

NAME = "frank"
TITLE = "FRANK: factuality metrics on summaries"
FILES = ("baseline_factuality_metrics_outputs.json", "human_annotations.json")
# The four that were built to judge factuality come first. In each, higher means more factual.
METRICS = (
    *("QAGS", "FactCC", "FEQA", "Dep Entail", "Rouge 1", "Rouge 2", "Rouge L", "Bleu", "Meteor"),
    *("BertScore P", "BertScore R", "BertScore F1", "BertScore P Art", "BertScore R Art", "BertScore F1 Art"),
)
# The source's other columns that are kept, with their names here. The rest are parts of the label.
KEPT = {"hash": "article", "model_name": "model_name", "dataset": "corpus", "split": "split"}
NOTES = [
    "A summary counts as wrong if people found a factual error in any of its sentences. The texts are not included.",
    "Nine systems wrote the summaries, and some err far more often than others, so the system is held fixed. "
    "FRANK's authors noted this confound.",
]


def build(cache: Path) -> Study:
    """One dataset of 2,246 summaries, with a slice for each summarising system and a cluster for each article."""
    scores, labels = (upstream.verified_path(cache, name) for name in FILES)
    roles = ColumnRoles(
        wrong="Factuality<1",
        confidences=METRICS,
        slice="model_name",
        cluster="hash",
        join=str(labels),
        on=("hash", "model_name"),
    )
    study = open_file(scores, roles)
    table = {name: values for name, values in study.table.items() if not name.startswith(META)}
    table |= {META + name: study.table[META + name] for name in METRICS}
    table |= {META + name: study.table[META + source] for source, name in KEPT.items()}
    table["id"] = table[META + "article"] + "/" + table[META + "model_name"]
    table["grader"] = np.full(len(study), "FRANK's annotators", object)
    credit = (
        "Scores and labels from FRANK, by Artidoro Pagnoni, Vidhisha Balachandran and Yulia Tsvetkov (2021), "
        f"at commit {upstream.FRANK.commit[:12]} of {upstream.FRANK.name}. MIT licence."
    )
    about = replace(study.about, name=NAME, title=TITLE, credit=credit, url=upstream.FRANK.url, notes=NOTES, sha256="")
    columns = about.columns | {"slice": "the summarising system"}
    return Study(replace(about, columns=columns, published_scores=list(METRICS)), table)
