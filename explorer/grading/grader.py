"""Grade an answer by program: find its final answer, then compare that. What cannot be decided stays ungraded."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan
from numbers import Real
from typing import Literal

from ..errors import UserError
from .answers import SYNONYMS, abstains, plain
from .choices import listed_options, option_of, picked, spellings_for
from .expressions import is_expression, is_prose, same_expression, stated_formula
from .final_answer import FinalAnswer, final_answer, reference_answer
from .match import Match
from .numerical import match_number
from .phrases import match_phrase
from .quantities import Quantity, as_quantity, quantities
from .units import as_measure

Method = Literal["none", "needs_judge", "unanswerable", "choice", "number", "expression", "alias"]
# Of the final answer, not of the thinking or the working before a marked one.
MAX_ANSWER_CHARACTERS = 20_000
CUT_OFF = "The answer was cut off at the token limit."
# As in 3x, 2ab and 5!, but not in 3rd.
_PRODUCT = re.compile(r"-?\d+(?!(?:st|nd|rd|th)$)(?:[a-z]{1,3}|!)")
# What comes before one of these may be only a disclaimer.
_CONTRAST = re.compile(r"\b(?:but|however)\b", re.I)
_BETWEEN_PARTS = re.compile(r"(?:,? and |[,;])(?![^()[\]{}]*[)\]}])")


@dataclass(frozen=True)
class Grade:
    """Whether an answer is right. `correct` is None if a program cannot tell, and `reason` says why."""

    correct: bool | None
    reason: str
    method: Method = "none"
    # The option picked, written as the reference is: a letter, or words.
    choice: str = ""


def grade(
    answer: str,
    references: str | float | Iterable[str | float],
    question: str = "",
    choices: Iterable[str] | None = None,
    *,
    cut_off: bool = False,
) -> Grade:
    r"""Grade a model's answer against one reference, or several of which any is right.

    A reference is text, a number, LaTeX, a worked solution that ends `#### 42` or in `\boxed{}`, or, with `choices`,
    a choice's letter or text. Give the `question` so that repeating it does not count as answering it, and `cut_off`
    if the answer hit the token limit. These are string rules: a paraphrase of the reference is graded wrong.

    >>> grade("<think>9 x 8 = 81? No.</think> The answer is seventy-two.", "72").correct
    True
    >>> grade("A is too close to the Sun. The answer is B.", "Mercury", choices=["Mercury", "Venus"]).correct
    False
    >>> undecided = grade("7 or 8", 7)
    >>> undecided.correct, undecided.reason
    (None, 'The answer gives several numbers.')
    """
    if not isinstance(answer, str) or not isinstance(question, str):
        raise UserError("The answer and the question must each be one string. Grade a list one answer at a time.")
    if isinstance(choices, str):
        raise UserError("The choices must be a list of their texts, not one string.")
    right = [reference_answer(text) for text in _texts(references, "references") if text]
    options = [] if choices is None else _texts(choices, "choices")
    final = final_answer(answer)
    if not final.text:
        was_cut = cut_off and not final.is_closed and answer.strip()
        return Grade(None, CUT_OFF if was_cut else "The model stopped without answering.")
    result = _grade_final(final, right, question, options, cut_off)
    if final.afterthought and result.correct is not None:
        revised = _grade_final(final_answer(final.afterthought), right, question, options, cut_off)
        if revised.correct != result.correct:
            return Grade(None, "The answer has second thoughts, and does not settle them.", result.method)
    return result


def _grade_final(final: FinalAnswer, right: list[str], question: str, options: list[str], cut_off: bool) -> Grade:
    cut_off = cut_off and not final.is_closed
    if not right:
        return Grade(None, "There is no reference that a program can check.", "needs_judge")
    if len(final.text) > MAX_ANSWER_CHARACTERS:
        return Grade(None, f"The answer is over {MAX_ANSWER_CHARACTERS:,} characters and marks no final answer.")
    if spellings := spellings_for(right[0], question, options):
        return _grade_choice(final, spellings, right, options, cut_off)
    if cut_off:
        return Grade(None, CUT_OFF)
    # Among aliases such as "Red" and "rgb(255, 0, 0)", an answer in words is held against those in words.
    in_words = [reference for reference in right if not is_expression(reference)]
    if in_words and is_prose(final.text) and not is_expression(final.text):
        right = in_words
    grades = [_grade_open(final, reference, question) for reference in right]
    best = max(grades, key=lambda one: (False, None, True).index(one.correct))
    if best.correct and abstains(_CONTRAST.split(final.text)[-1]) and not any(map(abstains, right)):
        return Grade(None, "The answer both declines and names the reference.", best.method)
    return best


def _texts(values: object, name: str) -> list[str]:
    values = values.tolist() if hasattr(values, "tolist") else values
    items = list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes | dict) else [values]
    if not all(isinstance(item, str) or (isinstance(item, Real) and not isnan(item)) for item in items):
        raise UserError(f"The {name} must be text or numbers, and none may be missing.")
    return [str(item).strip() for item in items]


def _decided(correct: bool, method: Method, choice: str = "") -> Grade:
    return Grade(correct, f"The final answer {'matches a' if correct else 'matches no'} reference.", method, choice)


def _grade_choice(
    final: FinalAnswer, spellings: dict[str, str], references: Sequence[str], choices: Sequence[str], cut_off: bool
) -> Grade:
    """An answer that opens with its choice has made it, even if the explanation is cut off."""
    right = {option_of(reference, spellings, choices) for reference in references} - {None}
    picks = picked(final.text, spellings, choices, opening_only=cut_off)
    if not right:
        return Grade(None, "The reference is not one of the choices.", "choice")
    # Unless it is marked as the answer, a list of letters may be only the options that are still in question.
    if final.is_marked and not cut_off and len(listed := listed_options(final.text, spellings)) > 1:
        return _decided(listed <= right, "choice")
    if not picks and abstains(final.text) and not cut_off:
        return Grade(False, "The answer declines.", "choice")
    if len(picks) > 1 and picks.isdisjoint(right):
        return _decided(False, "choice")
    if len(picks) != 1:
        return Grade(None, CUT_OFF if cut_off else "The answer does not pick exactly one option.", "choice")
    [choice] = picks
    is_in_words = bool(choices) and plain(references[0]) not in spellings.values()
    written = next(form for form, option in spellings.items() if option == choice) if is_in_words else choice
    return _decided(choice in right, "choice", written)


def _grade_open(final: FinalAnswer, reference: str, question: str) -> Grade:
    """Compare with one reference. The answer is wrong only if no other reading of the reply would be right."""
    parts = _BETWEEN_PARTS.split(reference)
    if 1 < len(parts) <= len(final.boxes) and not as_quantity(reference) and not _BETWEEN_PARTS.search(final.boxes[-1]):
        return _compare(", ".join(final.boxes[-len(parts) :]), ", ".join(parts), question, is_boxed=True)
    found = _compare(final.text, reference, question, final.is_boxed)
    if found.correct is not False:
        return found
    if any(_compare(box, reference, question, is_boxed=True).correct for box in final.boxes[:-1]):
        return Grade(None, "The answer has several boxes, and only an earlier one matches.", found.method)
    if any(_compare(other, reference, question, is_boxed=False).correct for other in final.passed_over):
        return Grade(None, 'It is unclear whether "the answer is" gives the answer or remarks on it.', found.method)
    return found


def _compare(text: str, reference: str, question: str, is_boxed: bool) -> Grade:
    """Compare as a number, as an expression or as words, whichever the reference is."""
    number = as_quantity(reference)
    # "One" may be a song, so a reference in words is a number only if the answer is one too.
    if number and (any(map(str.isdigit, reference)) or as_quantity(text)):
        return _compare_with_number(text, reference, number, question, is_boxed)
    if text.removesuffix(".") == reference:
        return _decided(True, "alias")
    if (measure := as_measure(reference)) and not _formula_in(text, is_boxed):
        return _from_match(match_number(text, *measure, question), "number")
    # In a sentence, "1801 - 1870" and "1973, 1974" are dates, and not a subtraction or a set.
    are_dates = re.fullmatch(r"\d{4}(?:[-, ]+\d{4})+", reference) and is_prose(text)
    is_term = re.fullmatch(r"\d*[a-z]", reference) and is_expression(text)
    if (is_expression(reference) and not are_dates) or is_term:
        return _compare_expressions(stated_formula(text), reference)
    match = match_phrase(text, reference, question)
    if match.correct is False and _has_the_amount(text, reference.rpartition(" ")[0]):
        return Grade(None, "The answer has the reference's number, but in other words or units.", "alias")
    if match.correct is False and is_boxed and is_expression(text) and re.search(r"\d", reference):
        return Grade(None, "The answer is a formula, and the reference could not be read as one.", "alias")
    return _from_match(match, "alias")


def _has_the_amount(text: str, amount: str) -> bool:
    """Whether the text has the number that is the reference without its last word, as in "12 ships" or "9:30 PM"."""
    if number := as_quantity(amount):
        return any(map(number.equals, quantities(text)))
    return amount[:1].isdigit() and plain(text) == plain(amount)


def _compare_with_number(text: str, reference: str, number: Quantity, question: str, is_boxed: bool) -> Grade:
    if reference in ("0", "1") and plain(text.rsplit("=", 1)[-1]) in SYNONYMS:
        return Grade(None, "The answer is yes or no, and the reference is a number.", "number")
    if formula := _formula_in(text, is_boxed):
        return _compare_expressions(formula, reference)
    return _from_match(match_number(text, number, set(), question), "number")


def _formula_in(text: str, is_boxed: bool) -> str:
    """The formula that a text concludes with, or an empty string if it has only words and plain numbers."""
    result = stated_formula(text).rsplit("=", 1)[-1].strip()
    if not result or is_prose(result) or as_measure(result):
        return ""
    # Outside a box, "5!" is an exclamation, "3x" a multiple, "3, 4" a hedge and "24 - 12" unfinished.
    if is_boxed:
        return result if is_expression(result) or _PRODUCT.fullmatch(result) else ""
    is_last = not quantities(text.rpartition(result)[2])
    return result if is_last and is_expression(result) and re.search("[a-z^√π]", result) else ""


def _compare_expressions(formula: str, reference: str) -> Grade:
    doubt = "The answer and the reference could not be compared as expressions."
    return _from_match(Match(same_expression(reference, formula), doubt), "expression")


def _from_match(match: Match, method: Method) -> Grade:
    return Grade(None, match.doubt, method) if match.correct is None else _decided(match.correct, method)
