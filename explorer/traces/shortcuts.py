"""A study's slices, answers, truths and columns, in the form that the audit holds fixed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..grading.answers import ABSTAIN, NUMERAL, OTHER, abstains, asserted_option, plain
from ..grading.final_answer import final_answer
from ..stats.arrays import Rows, factorize
from ..stats.checks import LEFT_OUT, counts_beside, crossed
from ..stats.classes import MIN_CLASS_ROWS, REFUSAL, Classes
from ..stats.shortcuts import Control
from ..store.memo import memoized
from ..tables.parsing import MISSING, NUMBER, parse_numbers
from ..tables.table import Column, find_column, is_missing
from .classes import said_in
from .features import FEATURES, SCALARS
from .strata import SYNONYMS, answer_lengths, source_columns
from .study import META, Study

LENGTH = "length"
# In traces of PopQA, a question's relation is its kind.
RELATION = "prop"
# With no truths to say what the options are, an answer that opens with one of these is taken to choose it.
USUAL_OPTIONS = {option: option for option in ("yes", "no", "true", "false", *"abcde")}
# An answer that is right this often when the truth is t is another way of writing t.
ALIAS_SHARE = 0.9
# Past this many characters, an answer may have reasoning before it.
SHORT_ANSWER = 40


def classes_of(texts: Sequence[str] | NDArray[Any]) -> Classes:
    """An empty text has no class."""
    codes, labels = factorize(texts)
    return Classes(np.where(codes == labels.index(""), LEFT_OUT, codes) if "" in labels else codes, labels)


def _texts(study: Study, column: str) -> list[str]:
    return ["" if is_missing(cell) else str(cell).removesuffix(".0") for cell in study.table[column].tolist()]


def _has_relations(study: Study) -> bool:
    """In a flat table, a column plays only the part that the user gave it."""
    return META + RELATION in study.table and study.has("ws_mean_entropy")


@memoized
def slices_of(study: Study) -> Classes:
    """Rows of different datasets are never in one slice. Slices that share a template count as one."""
    parts: list[Any] = [study.table["dataset"]] * (len(study.datasets) > 1) + [study.table["template"]]
    if study.about.slice_column:
        parts.append(_texts(study, _column_named(study, study.about.slice_column)))
    elif _has_relations(study):
        parts.append(_texts(study, META + RELATION))
    codes, keys = factorize(zip(*parts, strict=True))
    return Classes(codes, ["/".join(filter(None, key)) or "(blank)" for key in keys])


@memoized
def answers_and_truths(study: Study) -> tuple[Classes, Classes]:
    """A closed answer's class is the option that it asserts, and an open one's is its words. Refusals are one class."""
    table = study.table
    codes, distinct = factorize(table["truth"])
    truths = np.array([REFUSAL if text == ABSTAIN or abstains(text) else text for text in distinct], object)[codes]
    named = set(truths) - {""}
    is_number = np.array([bool(NUMERAL.fullmatch(text)) for text in distinct], bool)[codes]

    def class_of(answer: str, option: str, abstained: bool, has_truth: bool, wants_number: bool) -> str:
        if option not in ("", OTHER, "abstained", "answered") and not abstained:
            return REFUSAL if option not in named and abstains(option) else option
        if answer in named:
            return answer
        if (words := plain(final_answer(answer).text if len(answer) > SHORT_ANSWER else answer)) in named:
            return words
        if abstained or option == "abstained" or abstains(answer):
            return REFUSAL
        # "52 + 21 = 73" is the answer 73.
        if wants_number and (numbers := [word for word in words.split() if NUMERAL.fullmatch(word)]):
            return numbers[-1]
        chosen = OTHER if has_truth else asserted_option(answer, USUAL_OPTIONS, opening_only=True)
        return words if chosen == OTHER else chosen

    given = (said_in(table), table["answer_class"], table["abstained"] == 1, truths != "", is_number)
    codes, kinds = factorize(zip(*(column.tolist() for column in given), strict=True))
    answers = np.array([class_of(*kind) if study.about.has_answers else "" for kind in kinds], object)[codes]
    both = classes_of(np.concatenate([answers, truths]))
    said, truth = np.split(both.codes, 2)
    return Classes(_with_aliases(said, truth, study.wrong == 0, both.labels), both.labels), Classes(truth, both.labels)


def _with_aliases(answers: Rows, truths: Rows, is_right: NDArray[np.bool_], labels: list[str]) -> Rows:
    """Where answers are spelled unlike the truths, such as "Nope" for "no", the labels say which is which."""
    is_right = is_right & (truths != LEFT_OUT) & ~np.isin(answers, truths) & ~Classes(answers, labels).are(REFUSAL)
    n_agreeing = counts_beside(is_right, crossed(answers, truths))
    is_alias = (n_agreeing >= MIN_CLASS_ROWS) & (n_agreeing >= ALIAS_SHARE * counts_beside(is_right, answers))
    meanings = np.r_[np.arange(len(labels)), LEFT_OUT]
    meanings[answers[is_alias]] = truths[is_alias]
    return np.asarray(meanings[answers])


def _named_columns(study: Study) -> dict[str, str]:
    """The table's columns by the names that a user would give. The source's own outrank the built-in ones."""
    names = {name: name for name in (*FEATURES, "p_true", "grader", "dataset", "slice") if study.has(name)}
    names |= {name: f"ws_{name}" for name in SCALARS if f"ws_{name}" in names}
    return names | {name: META + name for name in source_columns(study)}


def _column_named(study: Study, name: str) -> str:
    columns = _named_columns(study)
    return columns[find_column(columns, name if name in columns else SYNONYMS.get(name, name))]


@memoized
def control_named(study: Study, name: str) -> Control:
    """A column as numbers if it has them, and else as classes."""
    if name == LENGTH and META + LENGTH not in study.table:
        if not (lengths := answer_lengths(study)[0]).any():
            raise UserError("There is no answer length to hold fixed. Name the answer column.")
        return lengths
    column = _column_named(study, name)
    if study.table[column].dtype != object:
        return study.numbers(column)
    classes = classes_of(_texts(study, column))
    sample = [label for label in classes.labels[:200] if label.casefold() not in MISSING]
    numbers = Column(name, study.table[column].tolist(), [text.removeprefix("row ") for text in study.table["id"]])
    # One bad cell among many numbers is a mistake. Read as classes, they would hold nothing fixed.
    if sum(bool(NUMBER.fullmatch(label)) for label in sample) > max(10, 0.9 * len(sample)):
        return parse_numbers(numbers)
    with suppress(UserError):
        return parse_numbers(numbers) if any(label[:1].isdigit() or label[:1] in "-+." for label in sample) else classes
    return classes


def default_controls(study: Study) -> tuple[str, ...]:
    """Naming one more control never drops another, which could turn a failure into a pass."""
    return tuple(dict.fromkeys([*[LENGTH] * study.has("bl_answer_len"), *study.about.controls]))


def possible_controls(study: Study) -> list[str]:
    """Every column that could be held fixed, but for those that already are the slice, the answer or the truth."""
    names = [LENGTH] * (study.has("bl_answer_len") or study.about.has_answers)
    names += [name for name in ("bl_first_token_logprob", "p_true") if study.has(name)] + ["grader"]
    about = study.about
    taken = {
        about.slice_column,
        *(name for role, name in about.columns.items() if role in ("answer", "truth", "slice")),
    }
    taken |= {RELATION} if _has_relations(study) else set()
    return [name for name in dict.fromkeys(names + source_columns(study)) if name not in taken]
