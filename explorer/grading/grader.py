"""Grade an answer by program: find its final answer, then compare that. What cannot be decided stays ungraded."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan
from numbers import Real
from typing import Literal

from ..errors import UserError
from .answers import SYNONYMS, abstains, is_denied, is_stated, mentions, plain, words
from .choices import option_of, picked, spellings_for
from .final_answer import SENTENCE_END, FinalAnswer, final_answer, reference_answer
from .quantities import BOUND, UNREAD, Quantity, as_quantity, is_expression, quantities, same_expression

Method = Literal["none", "needs_judge", "unanswerable", "choice", "number", "expression", "alias"]
# Of the final answer, not of the thinking or the working before a marked one.
MAX_ANSWER_CHARACTERS = 20_000
CUT_OFF = "The answer was cut off at the token limit."
# Before a name, these make it another: South Sudan is not Sudan.
QUALIFIERS = {"north", "south", "east", "west", "northern", "southern", "eastern", "western", "new", "equatorial"}
_CHECKING = re.compile(
    r"(?<=[.\n])\s?(?:check:|to (?:check|verify)|let(?:'s| me| us) (?:check|verify)|verif\w+:)", re.I
)
_CONCLUDING = re.compile(r"\W*(?:so|therefore|thus|hence|in total|altogether|finally)\b", re.I)
_PRODUCT = re.compile(r"-?\d+[a-z!]")
_INITIALS = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b\.?")
_UNFINISHED_SUM = re.compile(r"\d[\d.,]{0,30}(?: ?[+*\u00d7] ?\d[\d.,]{0,30}| [-x/] \d[\d.,]{0,30})+")
# Chinese, Japanese and Thai have no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_UNSPACED_DOUBT = re.compile("不是|并非|並非|或|还是|還是|ではな|ではありません|じゃな|または|아니|아닙|또는|ไม่|หรือ")
# Ideographs that would lengthen a name, so not those for "is", "in" and "of".
_IDEOGRAPH = "(?![是为為在的叫于於])[\u3400-\u9fff]"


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
        same = same_expression(reference, conclusion) if _is_formula(conclusion, final.is_boxed) else None
        return _grade_number(final.text, number, question) if same is None else _decided(same, "expression")
    if final.text.removesuffix(".") == reference:
        return _decided(True, "alias")
    if is_expression(reference) or (re.fullmatch(r"\d*[a-z]", reference) and is_expression(final.text)):
        return _grade_expression(final.text, reference)
    result = _grade_unspaced(final.text, reference) if _UNSPACED.search(reference) else None
    result = result or _grade_words(final.text, reference, question)
    amount = as_quantity(reference.rpartition(" ")[0] or "-") or number
    if result.correct is False and amount and any(map(amount.equals, quantities(final.text))):
        return Grade(None, "The answer has the reference's number, but in other words or units.", "alias")
    return result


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


def _grade_number(text: str, right: Quantity, question: str) -> Grade:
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


def _grade_unspaced(text: str, reference: str) -> Grade:
    text, reference = (unicodedata.normalize("NFKC", part).casefold() for part in (text, reference))
    if reference not in text:
        return _decided(False, "alias")
    stands_alone = re.search(f"(?<!{_IDEOGRAPH}){re.escape(reference)}(?!{_IDEOGRAPH})", text)
    if not stands_alone or _UNSPACED_DOUBT.search(text.replace(reference, " ")):
        return Grade(None, "The answer names the reference, but in doubt or inside a longer name.", "alias")
    return _decided(True, "alias")


def _levelled(text: str) -> str:
    """J.K. is JK, & is and, and a possessive is the name itself."""
    text = _INITIALS.sub(lambda initials: re.sub("[. ]", "", initials[0]), text)
    return re.sub("['\u2019]s\\b", " s", text).replace(" & ", " and ")


def _grade_words(text: str, reference: str, question: str) -> Grade:
    text, reference, question = map(_levelled, (text, reference, question))
    tokens, asked, phrase = words(text), words(question), words(reference)
    phrase = phrase[1:] if (phrase[:1] == ["the"] or reference.startswith(("a ", "an "))) and phrase[1:] else phrase
    # A code such as IN or US is also an ordinary word, so it must stand alone or be capitalised in mid-sentence.
    if len(phrase) == 1 and len(phrase[0]) < 3 and phrase[0].isascii() and phrase[0].isalpha() and tokens != phrase:
        code = phrase[0]
        if not re.search(rf"\b{code.upper()}\b|\w {code.capitalize()}\b", text):
            return _decided(False, "alias")
    asserted = denied = hedged = stands_alone = False
    for start in mentions(tokens, phrase):
        end = start + len(phrase)
        before = tokens[max(0, start - 1) : start]
        # "The capital of Luxembourg is ..." only repeats the question.
        echoes = [tokens[start : end + 1], before + phrase if before else []]
        if end < len(tokens) and any(mentions(asked, echo) for echo in echoes):
            continue
        if is_denied(tokens, start) or tokens[end : end + 2] == ["is", "not"] or tokens[end : end + 1] == ["isn't"]:
            denied = True
        else:
            asserted = True
            hedged |= "or" in (tokens[end : end + 1] + before)
            stands_alone |= QUALIFIERS.isdisjoint(before)
    if asserted and (denied or hedged):
        return Grade(None, "The answer names the reference, but also denies it or offers another.", "alias")
    if not mentions(tokens, phrase) and len(phrase) > 1 and _are_close(phrase, tokens):
        return Grade(None, "The answer has the reference's words, but in another order or with more between.", "alias")
    stands_alone &= not re.search(rf"(?i:{re.escape(reference)})-[A-Z]", text)
    if asserted and not (stands_alone and is_stated(text, phrase)):
        return Grade(None, "The answer names the reference, but in doubt or inside a longer name.", "alias")
    return _decided(asserted, "alias")


def _are_close(phrase: list[str], tokens: list[str]) -> bool:
    starts = (i for i, token in enumerate(tokens) if token in phrase)
    return any(set(phrase) <= set(tokens[i : i + len(phrase) + 1]) for i in starts)
