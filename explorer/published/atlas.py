"""The metacognitive profile atlas (Cacioli 2026): 33 models' stated confidence on 1,500 MMLU questions."""

import re
from dataclasses import replace
from pathlib import Path

from ..importers.columns import ColumnRoles
from ..importers.flat import flat_study
from ..study.study import META, Dataset, Study
from ..tables.files import EVERY_COLUMN, read_table
from ..tables.folder import read_parts
from ..tables.table import FILE_COLUMN
from . import upstream

NAME = "atlas"
TITLE = "Atlas: 33 models' stated confidence"
FILES = tuple(upstream.ATLAS.files)
ROLES = ColumnRoles(
    correct="is_correct",
    probabilities="confidence",
    answer="answer",
    truth="correct_answer",
    by="model",
    slice="domain",
    question="item_id",
    cluster="item_id",
)
# The pinned files are version 1. The README of the repository's version 2 (November 2026) reports this fault.
DEFAULTED_MODEL = "openai/gpt-oss-120b"
DEFAULTED_NOTE = (
    "These are the atlas's version 1 files. Its author has since found that 980 of the 1,500 confidences of "
    f"{DEFAULTED_MODEL} are the parser's default of 50, which the model never stated. Its figures here describe that "
    "fault, and not the model."
)
SPELLINGS = {"gpt": "GPT", "oss": "OSS", "glm": "GLM", "deepseek": "DeepSeek"}
NOTES = [
    "Each model answered up to 1,500 multiple-choice questions from MMLU, and stated its confidence from 0 to 100. "
    "That is shown here from 0 to 1. The questions are cut short in the source.",
    DEFAULTED_NOTE,
    "Some models answered only part of the questions. One raw file is a copy of another, and is counted once.",
]


def _title(model: str) -> str:
    """Return a name such as "Claude Opus 4.6" for an id such as "anthropic/claude-opus-4-6@default"."""
    name = re.sub(r".*/|@.*|-\d{4}(-\d\d-\d\d)?$", "", model)
    words = re.sub(r"(?<=-\d)-(?=\d$)", ".", name).split("-")
    return " ".join(SPELLINGS.get(word, word.title()) for word in words)


def build(cache: Path) -> Study:
    """One dataset for each model, with a slice for each of six domains."""
    paths = [upstream.verified_path(cache, name) for name in FILES]
    study = flat_study(read_parts(paths, NAME, EVERY_COLUMN, read_table), ROLES, TITLE)
    # Two of these repeat the prompt and the truth.
    unused = {META + name for name in (FILE_COLUMN, "question", "correct_answer")}
    order = study.table["dataset"].argsort(kind="stable")
    table = {name: values[order] for name, values in study.table.items() if name not in unused}
    table["id"] = table["dataset"] + "/" + table[META + "item_id"]
    credit = (
        f"Answers and confidences by Cacioli (2026), at commit {upstream.ATLAS.commit[:12]} of {upstream.ATLAS.name}. "
        "CC BY 4.0. The questions are from MMLU (Hendrycks et al. 2021)."
    )
    datasets = {
        model: Dataset(cohort=model, model=model, title=_title(model)) for model in dict.fromkeys(table["dataset"])
    }
    datasets[DEFAULTED_MODEL] = replace(datasets[DEFAULTED_MODEL], note=DEFAULTED_NOTE, score_caveat=DEFAULTED_NOTE)
    about = replace(study.about, name=NAME, credit=credit, url=upstream.ATLAS.url, notes=NOTES, datasets=datasets)
    return Study(replace(about, published_scores=list(ROLES.probabilities)), table)
