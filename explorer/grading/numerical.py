"""Whether a final answer states a reference that is a number."""

import re

from .answers import words
from .final_answer import SENTENCE_END
from .match import Match
from .quantities import BOUND, Quantity, as_quantity, has_unread_number, quantities
from .units import ends_in_two_units, is_in_other_unit, split_units

UNREAD = "The answer writes its number in a form that this grader does not read."
OTHER_UNITS = Match(None, "The answer is in other units than the reference.")
_CHECKING = re.compile(
    r"(?<=[.\n])\s?(?:check:|to (?:check|verify)|let(?:'s| me| us) (?:check|verify)|verif\w+:)", re.I
)
_CONCLUDING = re.compile(r"\W*(?:so|therefore|thus|hence|in total|altogether|finally)\b", re.I)
_UNFINISHED_SUM = re.compile(r"\d[\d.,]{0,30}(?: ?[+*\u00d7] ?\d[\d.,]{0,30}| [-x/] \d[\d.,]{0,30})+")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY_OF_MONTH = re.compile(
    rf"\b{_MONTH} \d\d?(?:st|nd|rd|th)?(?=,? \d{{4}})|\b\d\d?(?:st|nd|rd|th)? {_MONTH}(?=,? \d{{4}})"
)
# In an answer this short, one of these words is likely to be its number.
MAX_TERSE_WORDS = 6
_NUMBER_IN_OTHER_WORDS = re.compile(
    r"(?i:\b(?:none|nothing|nil|once|twice|thrice|double|triple|pair|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th)\b)"
    r"|\b[IVXLC]{2,}\b|[零一二两三四五六七八九十百千]"
)
_DATED = re.compile(r"\b(?:in|from|to|since|until|between|and) (?:1[5-9]|20)\d\d\b(?![.,]\d)", re.I)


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


def match_number(text: str, right: Quantity, reference: str, question: str) -> Match:
    """Compare the number that the text concludes with. `right` is the value of `reference`, which names no unit."""
    # With several numbers, a unit may belong to a step of the working.
    if is_in_other_unit(text, reference, question) and len(quantities(text)) == 1:
        return OTHER_UNITS
    match = _match_bare_number(split_units(text)[0], right, question)
    if match.correct is False and ends_in_two_units(text):
        return OTHER_UNITS
    return match


def match_measure(text: str, right: Quantity, units: set[str], question: str) -> Match:
    """The same, where the reference is a number with these units."""
    bare, stated_units = split_units(text)
    if stated_units and units.isdisjoint(stated_units):
        return OTHER_UNITS
    return _match_bare_number(bare, right, question)


def _match_bare_number(text: str, right: Quantity, question: str) -> Match:
    if right.value.denominator == 1 and 1000 <= right.value < 3000:
        text = _where_year_is_given(text, question)
    elif quantities(undated := _DATED.sub(" ", text)) and "=" not in text:
        text = undated
    conclusion, is_result = _conclusion(text)
    if has_unread_number(conclusion) and not has_unread_number(question):
        return Match(None, UNREAD)
    stated = quantities(_UNFINISHED_SUM.sub(" ", conclusion))
    # Each number of the question may be repeated once on the way to the answer.
    fresh = list(stated)
    for number in () if is_result else quantities(question):
        if number in fresh:
            fresh.remove(number)
    if not stated and len(conclusion.split()) <= MAX_TERSE_WORDS and _NUMBER_IN_OTHER_WORDS.search(conclusion):
        return Match(None, UNREAD)
    candidates = set(fresh or stated[-1:])
    matches = {right.equals(number) for number in candidates}
    first_sentence = SENTENCE_END.split(text, maxsplit=1)[0]
    # It may have answered first and then rambled, or have begun with a step that happens to be the reference.
    opened_right = not _CONCLUDING.match(conclusion) and quantities(first_sentence.rsplit("=", 1)[-1]) == [right]
    if len(matches) == 2 or (matches != {True} and opened_right and right not in quantities(question)):
        return Match(None, "The answer gives several numbers.")
    if matches == {True} and len(stated) == 1 and BOUND.search(conclusion) and not BOUND.search(question):
        return Match(None, "The answer gives a bound, not a number.")
    is_small_percentage = not right.is_percent and Quantity(right.value, True) in candidates and 0 < right.value < 1
    if is_small_percentage and not re.search("%|per ?cent", question):
        return Match(None, "The answer is a percentage, and the reference may be a share.")
    if matches == {False} and any(n.is_rounding_of(right) or right.is_rounding_of(n) for n in candidates):
        return Match(None, "The answer and the reference differ only by rounding.")
    return Match(matches == {True})
