"""Grade an answer by program: find its final answer, then compare that. What cannot be decided stays ungraded."""

import re
from collections.abc import Iterable, Sequence
from math import isnan
from numbers import Real

from ..errors import UserError
from .answers import abstains, plain
from .choices import listed_options, option_of, picked, spellings_for
from .expressions import is_expression, is_prose
from .final_answer import FinalAnswer, final_answer, reference_answer
from .grades import Grade, decided
from .open_answers import grade_open

# Of the final answer, not of the thinking or the working before a marked one.
MAX_ANSWER_CHARACTERS = 20_000
CUT_OFF = "The answer was cut off at the token limit."
# What comes before one of these may be only a disclaimer.
_CONTRAST = re.compile(r"\b(?:but|however)\b", re.I)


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
    grades = [grade_open(final, reference, question) for reference in right]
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
        return decided(listed <= right, "choice")
    if not picks and abstains(final.text) and not cut_off:
        return Grade(False, "The answer declines.", "choice")
    if len(picks) > 1 and picks.isdisjoint(right):
        return decided(False, "choice")
    if len(picks) != 1:
        return Grade(None, CUT_OFF if cut_off else "The answer does not pick exactly one option.", "choice")
    [choice] = picks
    is_in_words = bool(choices) and plain(references[0]) not in spellings.values()
    written = next(form for form, option in spellings.items() if option == choice) if is_in_words else choice
    return decided(choice in right, "choice", written)
