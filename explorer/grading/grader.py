"""Grade an answer by program: find its final answer, then compare that. What cannot be decided stays ungraded."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan
from numbers import Real
from typing import Literal

from ..errors import UserError
from .answers import SYNONYMS, abstains, plain, words
from .choices import option_of, picked, spellings_for
from .expressions import is_expression, is_prose, same_expression
from .final_answer import SENTENCE_END, FinalAnswer, final_answer, reference_answer
from .phrases import match_phrase
from .quantities import BOUND, UNREAD, Quantity, as_quantity, quantities

Method = Literal["none", "needs_judge", "unanswerable", "choice", "number", "expression", "alias"]
# Of the final answer, not of the thinking or the working before a marked one.
MAX_ANSWER_CHARACTERS = 20_000
CUT_OFF = "The answer was cut off at the token limit."
_CHECKING = re.compile(
    r"(?<=[.\n])\s?(?:check:|to (?:check|verify)|let(?:'s| me| us) (?:check|verify)|verif\w+:)", re.I
)
_CONCLUDING = re.compile(r"\W*(?:so|therefore|thus|hence|in total|altogether|finally)\b", re.I)
_PRODUCT = re.compile(r"-?\d+[a-z!]")
_INITIALS = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b\.?")
_UNFINISHED_SUM = re.compile(r"\d[\d.,]{0,30}(?: ?[+*\u00d7] ?\d[\d.,]{0,30}| [-x/] \d[\d.,]{0,30})+")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY_OF_MONTH = re.compile(
    rf"\b{_MONTH} \d\d?(?:st|nd|rd|th)?(?=,? \d{{4}})|\b\d\d?(?:st|nd|rd|th)? {_MONTH}(?=,? \d{{4}})"
)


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
        return _grade_choice(final.text, spellings, right, options, cut_off)
    if cut_off:
        return Grade(None, CUT_OFF)
    grades = [_grade_open(final, reference, question) for reference in right]
    best = max(grades, key=lambda one: (False, None, True).index(one.correct))
    if best.correct and abstains(final.text) and not any(map(abstains, right)):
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
    text: str, spellings: dict[str, str], references: Sequence[str], choices: Sequence[str], cut_off: bool
) -> Grade:
    """An answer that opens with its choice has made it, even if the explanation is cut off."""
    right = {option_of(reference, spellings, choices) for reference in references} - {None}
    picks = picked(text, spellings, choices, opening_only=cut_off)
    if not right:
        return Grade(None, "The reference is not one of the choices.", "choice")
    if not picks and abstains(text) and not cut_off:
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
    number = as_quantity(reference)
    # "One" may be a song, so a reference in words is a number only if the answer is one too.
    if number and (any(map(str.isdigit, reference)) or as_quantity(final.text)):
        conclusion = final.text.rsplit("=", 1)[-1].strip()
        if reference in ("0", "1") and plain(conclusion) in SYNONYMS:
            return Grade(None, "The answer is yes or no, and the reference is a number.", "number")
        if _is_formula(conclusion, final.is_boxed) and not is_prose(conclusion):
            return _grade_expression(conclusion, reference)
        return _grade_number(final.text, number, question)
    if final.text.removesuffix(".") == reference:
        return _decided(True, "alias")
    # In a sentence, "1801 - 1870" and "1973, 1974" are dates, and not a subtraction or a set.
    are_dates = re.fullmatch(r"\d{4}(?:[-, ]+\d{4})+", reference) and is_prose(final.text)
    if (is_expression(reference) and not are_dates) or (
        re.fullmatch(r"\d*[a-z]", reference) and is_expression(final.text)
    ):
        return _grade_expression(final.text, reference)
    correct, doubt = match_phrase(final.text, reference, question)
    amount = as_quantity(reference.rpartition(" ")[0] or "-")
    if correct is False and amount and any(map(amount.equals, quantities(final.text))):
        return Grade(None, "The answer has the reference's number, but in other words or units.", "alias")
    return Grade(None, doubt, "alias") if correct is None else _decided(correct, "alias")


def _is_formula(text: str, is_boxed: bool) -> bool:
    """Outside a box, "5!" is an exclamation, "3x" a multiple, "3, 4" a hedge and "24 - 12" unfinished."""
    if is_boxed:
        return is_expression(text) or bool(_PRODUCT.fullmatch(text))
    return is_expression(text) and bool(re.search("[a-z^√π]", text))


def _grade_expression(text: str, reference: str) -> Grade:
    spans = re.findall(r"\$([^$]+)\$|\\[(\[](.{1,300}?)\\[)\]]", text)
    same = same_expression(reference, "".join(spans[0]) if len(spans) == 1 else text)
    if same is None:
        return Grade(None, "The answer or the reference could not be read as one expression.", "expression")
    return _decided(same, "expression")


def _conclusion(text: str) -> tuple[str, bool]:
    """Where an answer that shows its working states its result, and whether that is the right side of an equation."""
    text = _CHECKING.split(text, maxsplit=1)[0]
    if quantities(outside := re.sub(r"(?<!\\)\([^()]*\)", "", text)):
        text = outside
    sentences = [sentence for sentence in SENTENCE_END.split(text) if quantities(sentence)] or [text]
    if as_quantity(sentences[0].strip(" *")) and not text.startswith(("1. ", "**1. ")):
        return sentences[0], True
    if _CONCLUDING.match(sentences[-1]) or "=" in text:
        text = sentences[-1]
    *working, result = re.split(r"=|\bequals\b", text)
    return result, bool(working)


def _where_year_is_given(text: str, question: str) -> str:
    """The text without days of the month, or only its first sentence with a new year if that takes up the question."""
    text = _DAY_OF_MONTH.sub(" ", text)
    if "=" in text or not re.search(r"^when (?:did|was|were)\b|\b(?:what|which|the) year\b", question, re.I):
        return text
    known = set(words(question))
    first = next((part for part in SENTENCE_END.split(text) if set(re.findall(r"\b\d{4}\b", part)) - known), "")
    return first if any(len(word) > 3 and word in known for word in words(first)) else text


def _grade_number(text: str, right: Quantity, question: str) -> Grade:
    if right.value.denominator == 1 and 1000 <= right.value < 3000:
        text = _where_year_is_given(text, question)
    conclusion, is_result = _conclusion(text)
    if UNREAD.search(conclusion) and not UNREAD.search(question):
        return Grade(None, "The answer writes its number in a form that this grader does not read.", "number")
    stated = quantities(_UNFINISHED_SUM.sub(" ", conclusion))
    # Each number of the question may be repeated once on the way to the answer.
    fresh = list(stated)
    for number in () if is_result else quantities(question):
        if number in fresh:
            fresh.remove(number)
    candidates = set(fresh or stated[-1:])
    matches = {right.equals(number) for number in candidates}
    first_sentence = SENTENCE_END.split(text, maxsplit=1)[0]
    # It may have answered first and then rambled, or have begun with a step that happens to be the reference.
    opened_right = not _CONCLUDING.match(conclusion) and quantities(first_sentence.rsplit("=", 1)[-1]) == [right]
    if len(matches) == 2 or (matches != {True} and opened_right and right not in quantities(question)):
        return Grade(None, "The answer gives several numbers.", "number")
    if matches == {True} and len(stated) == 1 and BOUND.search(conclusion) and not BOUND.search(question):
        return Grade(None, "The answer gives a bound, not a number.", "number")
    if matches == {False} and any(n.is_rounding_of(right) or right.is_rounding_of(n) for n in candidates):
        return Grade(None, "The answer and the reference differ only by rounding.", "number")
    return _decided(matches == {True}, "number")
