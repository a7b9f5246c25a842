"""Grade an answer by program. What cannot be decided stays ungraded, with the reason."""

import re
from decimal import Decimal
from typing import Any

from ..explorer.traces.answers import (
    LETTERS,
    OPPOSITES,
    OTHER,
    abstains,
    asserted_option,
    is_denied,
    is_stated,
    mentions,
    plain,
    words,
)
from .questions import Question

Grade = dict[str, Any]
NUMBER = re.compile(r"-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?")
NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
COMPOUND_NUMBER = re.compile(
    r"\b(twenty[- ]\w+|(thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion|half)\b|\d/\d", re.I
)
LETTERED_OPTIONS = re.compile(r"\bA[.):].*\bB[.):]", re.S)
# Before a name, these make it another: South Sudan is not Sudan.
QUALIFIERS = {"north", "south", "east", "west", "northern", "southern", "eastern", "western", "new", "equatorial"}
CUT_OFF = "The answer was cut off at the token limit."


def _verdict(method: str, correct: bool | None, reason: str = "", **more: Any) -> Grade:
    return {"method": method, "correct": correct, **({"reason": reason} if reason else {}), **more}


def grade(question: Question, answer: str, *, cut_off: bool = False) -> Grade:
    return _grade(question.record, answer, cut_off) | {"abstained": abstains(answer)}


def _grade(record: dict[str, Any], answer: str, cut_off: bool) -> Grade:
    references = record["references"] + record["aliases"]
    if not answer.strip():
        return _verdict("none", None, "The model stopped without answering.")
    if record.get("grader_type") in ("llm", "tool") or (record["answerable"] and not references):
        return _verdict("needs_judge", None, "There is no reference that a program can check.")
    if record["answerable"] and (spellings := _options(record, references)):
        return _grade_choice(answer, spellings, references, cut_off)
    if cut_off:
        return _verdict("none", None, CUT_OFF)
    if not record["answerable"]:
        return _verdict("unanswerable", abstains(answer))
    numeric = all(NUMBER.fullmatch(_in_digits(text)) and not text.isalpha() for text in references)
    result = (_grade_number if numeric else _grade_alias)(answer, references, record["prompt"])
    if result["correct"] and abstains(answer):
        return _verdict(result["method"], None, "The answer both declines and names the reference.")
    return result


def _options(record: dict[str, Any], references: list[str]) -> dict[str, str] | None:
    """Each spelling of each option, if the question has a closed set of them."""
    truth = plain(references[0])
    if record["choices"]:
        lettered = dict(zip(LETTERS, map(plain, record["choices"]), strict=False))
        return {letter: letter for letter in lettered} | {text: letter for letter, text in lettered.items()}
    if len(truth) == 1 and truth in LETTERS and LETTERED_OPTIONS.search(record["prompt"] + record["context"]):
        return {letter: letter for letter in LETTERS}
    for pair in OPPOSITES:
        if truth in pair:
            return {form: word for word in pair for form in (word, word + ("d" if word[-1] == "e" else "ed"))}
    return None


def _grade_choice(answer: str, spellings: dict[str, str], references: list[str], cut_off: bool) -> Grade:
    """An answer that opens with its choice has made it, even if the explanation is cut off."""
    right = {spellings[plain(text)] for text in references if plain(text) in spellings}
    choice = asserted_option(answer, spellings, opening_only=cut_off)
    if not right:
        return _verdict("choice", None, "The reference is not one of the choices.")
    if choice == OTHER and abstains(answer) and not cut_off:
        return _verdict("choice", False)
    if choice == OTHER:
        return _verdict("choice", None, CUT_OFF if cut_off else "The answer does not pick exactly one option.")
    # Record the choice as the reference is written, a letter or words, so that the audit can compare them.
    forms = [text for text, option in spellings.items() if option == choice]
    in_words = plain(references[0]) not in spellings.values()
    return _verdict("choice", choice in right, choice=forms[-1] if in_words else choice)


def _in_digits(text: str) -> str:
    """Small numbers, signs and bare decimal points, all written one way."""
    text = re.sub(rf"\b({'|'.join(NUMBER_WORDS)})\b", lambda word: str(NUMBER_WORDS.index(word[0])), text.lower())
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    return re.sub(r"(?<!\d)(?<!\d )(?:\bnegative |\bminus |[\u2212\u2013])(?=\d)", "-", text)


def _numbers(text: str) -> list[Decimal]:
    """The numbers that the text asserts. "Not 5" asserts none, and a unit may follow without a space."""
    tokens = words(re.sub(r"(?<=\d)(?=[^\W\d])", " ", _in_digits(text)))
    return [
        Decimal(token.replace(",", ""))
        for index, token in enumerate(tokens)
        if NUMBER.fullmatch(token) and not is_denied(tokens, index)
    ]


def _grade_number(answer: str, references: list[str], prompt: str) -> Grade:
    right = {number for text in references for number in _numbers(text)}
    conclusion = re.split(r"=|\bequals\b", answer)[-1]
    stated = _numbers(conclusion)
    # Each number of the question may be repeated once on the way to the answer.
    fresh = list(stated)
    for number in _numbers(prompt) if conclusion == answer else ():
        if number in fresh:
            fresh.remove(number)
    candidates = set(fresh or stated[-1:])
    if COMPOUND_NUMBER.search(conclusion) or re.search(r"\d,\d{1,2}(?!\d)", conclusion):
        return _verdict("number", None, "The answer writes its number in a form that this grader does not read.")
    if candidates & right and candidates - right:
        return _verdict("number", None, "The answer gives several numbers.")
    return _verdict("number", bool(candidates & right))


def _grade_alias(answer: str, references: list[str], prompt: str) -> Grade:
    tokens, asked = words(answer), words(prompt)
    asserted = denied = hedged = is_clear = False
    for reference in references:
        phrase = words(reference)
        phrase = phrase[1:] if phrase[:1] == ["the"] and phrase[1:] else phrase
        # A code such as IN or US is also an ordinary word, so it must stand alone or be capitalised in mid-sentence.
        is_code = len(phrase) == 1 and len(phrase[0]) < 3 and phrase[0].isascii() and phrase[0].isalpha()
        as_code = rf"\b{''.join(phrase).upper()}\b|\w {''.join(phrase).capitalize()}\b"
        if is_code and tokens != phrase and not re.search(as_code, answer):
            continue
        for start in mentions(tokens, phrase):
            end = start + len(phrase)
            # "The capital of Luxembourg is ..." only repeats the question.
            with_neighbours = [tokens[start : end + 1], tokens[start - 1 : end] if start else []]
            if end < len(tokens) and any(mentions(asked, echo) for echo in with_neighbours):
                continue
            if is_denied(tokens, start) or tokens[end : end + 2] == ["is", "not"] or tokens[end : end + 1] == ["isn't"]:
                denied = True
            else:
                asserted = True
                before = tokens[max(0, start - 1) : start]
                hedged |= "or" in (tokens[end : end + 1] + before)
                is_clear |= QUALIFIERS.isdisjoint(before) and is_stated(answer, phrase)
    if asserted and (denied or hedged):
        return _verdict("alias", None, "The answer names the reference, but also denies it or offers another.")
    if asserted and not is_clear:
        return _verdict("alias", None, "The answer names the reference, but in doubt or inside a longer name.")
    return _verdict("alias", asserted)
