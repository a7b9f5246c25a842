"""A study's slices, answers, truths and columns, in the form that the audit holds fixed."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..audit import shortcuts as names
from ..audit.exact import is_code
from ..audit.shortcuts import (
    ANSWER,
    MIN_CLASS_ROWS,
    REFUSED,
    SLICE,
    TRUTH,
    Classes,
    Control,
    Shortcuts,
)
from ..errors import UserError
from ..grading.answers import ABSTAIN, NUMERAL, OTHER, abstains, asserted_option, plain
from ..grading.final_answer import final_answer
from ..stats.arrays import Flags, Rows, counts_beside, crossed, factorize
from ..store.memo import memoized
from ..tables.table import Column, find_column, is_missing
from .classes import said_in
from .controls import classes_of, names_an_id, read_control
from .open_answers import sizes, with_open_answer_controls
from .strata import answer_lengths, nameable_columns, source_columns
from .study import META, Study

LENGTH = "length"
CHECK_NAMES: tuple[str, ...] = (SLICE, names.REFUSAL, ANSWER, TRUTH, names.BALANCED, names.TOGETHER)
CHECK_NAMES += (names.WORDS, names.ANSWER_SIZE, names.WORDING, names.TRUTH_SIZE)
# In traces of PopQA, a question's relation is its kind.
RELATION = "prop"
# With no truths to say what the options are, an answer that opens with one of these is taken to choose it.
USUAL_OPTIONS = {option: option for option in ("yes", "no", "true", "false", *"abcde")}
# An answer that is right this often when the truth is t is another way of writing t.
ALIAS_SHARE = 0.9
# Past this many characters, an answer may have reasoning before it.
SHORT_ANSWER = 40


def _texts(study: Study, column: str) -> list[str]:
    return ["" if is_missing(cell) else str(cell).removesuffix(".0") for cell in study.table[column].tolist()]


def _has_relations(study: Study) -> bool:
    """In a flat table, a column plays only the part that the user gave it."""
    return META + RELATION in study.table and study.has("ws_mean_entropy")


@memoized
def slices_of(study: Study) -> Classes:
    """Return each row's slice. No slice spans two datasets, and those that share a template count as one."""
    parts: list[Any] = [study.table["template"]]
    if len(study.datasets) > 1:
        parts.insert(0, study.table["dataset"])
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
    truths = np.array([REFUSED if text == ABSTAIN or abstains(text) else text for text in distinct], object)[codes]
    named = set(truths) - {""}
    is_number = np.array([bool(NUMERAL.fullmatch(text)) for text in distinct], bool)[codes]

    def class_of(answer: str, option: str, abstained: bool, has_truth: bool, wants_number: bool) -> str:
        if option not in ("", OTHER, "abstained", "answered") and not abstained:
            return REFUSED if option not in named and abstains(option) else option
        if answer in named:
            return answer
        if (words := plain(final_answer(answer).text if len(answer) > SHORT_ANSWER else answer)) in named:
            return words
        if abstained or option == "abstained" or abstains(answer):
            return REFUSED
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


def _with_aliases(answers: Rows, truths: Rows, is_right: Flags, labels: list[str]) -> Rows:
    """Where answers are spelled unlike the truths, such as "Nope" for "no", the labels say which is which."""
    said, is_known = Classes(answers, labels), ~Classes(truths, labels).is_blank
    is_right = is_right & is_known & ~np.isin(answers, truths) & ~said.is_refusal & ~said.is_blank
    n_agreeing = counts_beside(is_right, crossed(answers, truths))
    is_alias = (n_agreeing >= MIN_CLASS_ROWS) & (n_agreeing >= ALIAS_SHARE * counts_beside(is_right, answers))
    meanings = np.arange(len(labels))
    meanings[answers[is_alias]] = truths[is_alias]
    return meanings[answers]


def _column_named(study: Study, name: str) -> str:
    columns = nameable_columns(study)
    return columns[find_column(columns, name)]


def length_name(study: Study) -> str:
    """Return the name of the control that is the answer's length, or an empty string if the study has no answers."""
    if not (study.has("bl_answer_len") or study.about.has_answers):
        return ""
    return f"answer {LENGTH}" if META + LENGTH in study.table else LENGTH


@memoized
def control_named(study: Study, name: str) -> Control:
    """Return a column as numbers or as classes. Raises `UserError` if it is missing, empty or unreadable."""
    if name == length_name(study):
        return answer_lengths(study)[0]
    if name == LENGTH and META + LENGTH not in study.table:
        raise UserError("There is no answer length to hold fixed. Name the answer column.")
    column = _column_named(study, name)
    if names_an_id(name):
        control: Control = classes_of(_texts(study, column))
    elif study.table[column].dtype != object:
        control = study.numbers(column)
    else:
        control = read_control(Column(name, _texts(study, column), _row_numbers(study)))
    if len(study) and (not control.n_distinct if isinstance(control, Classes) else np.isnan(control).all()):
        raise UserError(f"Column {name!r} is empty, so it cannot be held fixed. Fill it in, or leave it out.")
    return control


@memoized
def _row_numbers(study: Study) -> list[Any]:
    return [text.removeprefix("row ") for text in study.table["id"]]


def default_controls(study: Study) -> tuple[str, ...]:
    """Return the controls that are always held fixed: the answer's length, and those that the user named."""
    return tuple(dict.fromkeys(filter(None, [length_name(study), *study.about.controls])))


def possible_controls(study: Study) -> list[str]:
    """Return every column that could be held fixed, but for those that are the slice, the answer or the truth."""
    built_in = [name for name in ("bl_first_token_logprob", "p_true") if study.has(name)]
    found = dict.fromkeys([length_name(study), *built_in, "grader", *source_columns(study)])
    taken = {"", *_column_names(study).values(), RELATION if _has_relations(study) else ""}
    return [name for name in found if name not in taken]


def _column_names(study: Study) -> dict[str, str]:
    """Return the source's own names for the slice, the answer and the truth."""
    about = study.about
    found = {role: name for role, name in about.columns.items() if role in (SLICE, ANSWER, TRUTH)}
    return {SLICE: about.slice_column} | found if about.slice_column else found


def _control_on(study: Study, name: str, rows: Rows) -> Control:
    """Return a control on these graded rows. Numbers that behave as ids become classes."""
    control = control_named(study, name)[rows]
    if isinstance(control, Classes) or name == length_name(study) or not is_code(control, study.wrong[rows] == 1):
        return control
    return classes_of(["" if value != value else f"{value:.0f}" for value in control.tolist()])


@memoized
def _default_shortcuts(study: Study, rows: Rows) -> Shortcuts:
    """Return the slice, the answer and the truth of these graded rows, with the controls that are measured on those."""
    answers, truths = (classes[rows] for classes in answers_and_truths(study))
    column_names = _column_names(study)
    if _has_relations(study) and study.present(META + RELATION)[rows].all():
        column_names.setdefault(SLICE, "the kind of question")
    controls = {name: _control_on(study, name, rows) for name in filter(None, [length_name(study)])}
    measured_on = dict.fromkeys(controls, ANSWER)
    if (truth_sizes := sizes(truths)) is not None and np.isnan(truth_sizes).mean() < 0.5:
        controls[names.TRUTH_SIZE], measured_on[names.TRUTH_SIZE] = truth_sizes, TRUTH
    found = Shortcuts(
        study.wrong[rows] == 1, slices_of(study)[rows], answers, truths, controls, measured_on, column_names
    )
    return with_open_answer_controls(found, study, rows)


@memoized
def shortcuts_of(study: Study, rows: Rows, more_controls: tuple[str, ...]) -> Shortcuts:
    """Return the shortcuts of these graded rows, with the default controls and any more that are named."""
    default = _default_shortcuts(study, rows)
    named = {
        name + names.RENAMED if name in CHECK_NAMES else name: _control_on(study, name, rows)
        for name in (*study.about.controls, *more_controls)
    }
    return replace(default, controls={**default.controls, **named})
