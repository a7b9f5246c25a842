"""Which of a question's choices a final answer picks."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

from .answers import NEGATIONS, OPPOSITES, OTHER, SYNONYMS, asserted_option, is_stated, plain, words
from .quantities import as_quantity, quantities

_LETTERED = re.compile(r"(?<!\w)([A-Z])[.):]\s")
# After an option that opens a reply, these show that it is the choice and not the subject of a sentence.
_SET_APART = re.compile(r"[ *_]*(?:[.,;:!)\n(\u2013\u2014]|- |$|(?:because|since|as|is (?:the )?(?:correct|right))\b)")
_SEVERAL = re.compile(r"\W*[A-Z](?: ?[,/&] ?[A-Z])+(?: (?:and|or) [A-Z])?\W*(?:$|\n)")
_BARE_LETTER = re.compile(r"(?<![\w'.-])(?!I |A (?!or |and |is )[a-z])([A-Z])(?![\w'-]|\.\w)")


def spellings_for(reference: str, question: str, choices: Sequence[str]) -> dict[str, str] | None:
    """Each spelling of each option, if the question has a closed set of them."""
    truth = plain(reference)
    if choices:
        names = [*ascii_lowercase, *(f"choice {n + 1}" for n in range(26, len(choices)))][: len(choices)]
        texts = [plain(choice) for choice in choices]
        # Choices that differ only in their signs, as x<2 and x>2 do, can be told apart by letter alone.
        counts = Counter(texts)
        in_words = {text: name for text, name in zip(texts, names, strict=True) if counts[text] == 1}
        return in_words | {name: name for name in names}
    listed = {letter.lower() for letter in _LETTERED.findall(question)}
    if {"a", "b", truth} <= listed:
        return {letter: letter for letter in sorted(listed)}
    for pair in OPPOSITES:
        if truth in pair:
            forms = {word + ending: word for word in pair for ending in ("", "d" if word[-1] == "e" else "ed")}
            return forms | {form: word for form, word in SYNONYMS.items() if word in pair}
    return None


def option_of(text: str, spellings: dict[str, str], choices: Sequence[str]) -> str | None:
    """The option that is the whole text."""
    if text in choices and plain(text) not in spellings and choices.count(text) == 1:
        return ascii_lowercase[choices.index(text) :][:1] or None
    return spellings.get(plain(text))


def picked(text: str, spellings: dict[str, str], choices: Sequence[str], *, opening_only: bool) -> set[str]:
    """One option; two if its letter and its words disagree; none if the text hedges or only discusses them."""
    if whole := option_of(text, spellings, choices):
        return {whole}
    # A bare number picks the one choice that has it, as 100 picks "100 degrees".
    with_number = [choice for choice in choices if quantities(choice) == [as_quantity(text)]]
    if len(with_number) == 1 and (only := option_of(with_number[0], spellings, choices)):
        return {only}
    letters = {letter.lower() for letter in _BARE_LETTER.findall(text)} & set(spellings.values())
    if len(letters) > 1 and _SEVERAL.match(text):
        return set()
    opening = asserted_option(text, spellings, opening_only=True)
    if opening == OTHER:
        named = {asserted_option(text, spellings)} - {OTHER} | {x for x in letters if is_stated(text, [x])}
        return named if len(named) == 1 and not opening_only else set()
    labelled = re.match(r"\W*[A-Za-z][.):][ *]+([^\n]*)", text)
    sentence = re.split(r"[.;!?](?:\s|$)|\n", labelled[1] if labelled else text, maxsplit=1)[0]
    if labelled:
        is_list = {letter.lower() for letter in _LETTERED.findall(text)} & set(spellings.values()) - {opening}
        if is_list or not sentence or plain(sentence) in spellings:
            return set() if is_list else {opening, spellings.get(plain(sentence), opening)}
    elif opening in SYNONYMS or _is_set_apart(text, [form for form in spellings if spellings[form] == opening]):
        return {opening}
    rivals = letters | {option for form, option in spellings.items() if len(form) > 2 and is_stated(text, form.split())}
    return set() if rivals - {opening} or NEGATIONS.intersection(words(sentence)) else {opening}


def _is_set_apart(text: str, forms: Sequence[str]) -> bool:
    ends = (re.match(rf"(?:\W*\w+){{{len(form.split())}}}", text) for form in forms)
    return any(end and plain(end[0]) in forms and _SET_APART.match(text, end.end()) for end in ends)
