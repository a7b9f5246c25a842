"""Which of a question's choices a final answer picks."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

from .answers import DOUBTS, NEGATIONS, OPPOSITES, OTHER, SYNONYMS, asserted_option, is_stated, plain, words
from .expressions import is_expression, is_prose, same_expression, stated_formula
from .final_answer import SENTENCE_END
from .quantities import as_quantity, quantities

_LETTERED = re.compile(r"(?<!\w)([A-Z])[.):]\s")
# After an option that opens a reply, these show that it is the choice and not the subject of a sentence.
_SET_APART = re.compile(r"[ *_]*(?:[.,;:!)\n(\u2013\u2014]|- |$|(?:because|since|as|is (?:the )?(?:correct|right))\b)")
_SEVERAL = re.compile(r"\W*[A-Z](?: ?[,/&] ?[A-Z])+(?: (?:and|or) [A-Z])?\W*(?:$|\n)")
_LISTED = re.compile(r"\W*[A-Z]\)?(?:(?:,? and | ?[,&\u3001] ?)\(?[A-Z]\)?)+\W*")
# Chinese has no spaces around a letter, so only a Latin letter or a digit beside it makes it part of a word.
_IN_WORD = "0-9A-Za-z_\u00c0-\u024f"
_BARE_LETTER = re.compile(rf"(?<![{_IN_WORD}'.-])(?!I |A (?!or |and |is )[a-z])([A-Z])(?![{_IN_WORD}'-]|\.\w)")
# A first sentence that ends in its pick, as "The metal is (B)" does, and the words that would leave that open.
_ENDS_IN_PICK = re.compile(r"\b(?:is|be|choose|pick|select|with) (?:option |choice )?\**\(([A-Z])\)[^,;()]{0,40}$")
_RECONSIDERS = re.compile(r"\b(?:but|however|instead|correct|right|better|best|tempting|wait|actually)\b", re.I)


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


def listed_options(text: str, spellings: dict[str, str]) -> set[str]:
    """The options of a text that is only a list of their letters, such as "(B), (D)". "B or D" is no such list."""
    letters = {letter.lower() for letter in re.findall("[A-Z]", text)} if _LISTED.fullmatch(text) else set()
    return letters if letters <= set(spellings.values()) else set()


def _equal_choices(formula: str, choices: Sequence[str]) -> set[str]:
    """The letter of the one choice that has the formula's value."""
    lettered = zip(ascii_lowercase, choices, strict=False)
    equal = {letter for letter, choice in lettered if choice == formula or same_expression(choice, formula)}
    return equal if len(equal) == 1 else set()


def _announced(text: str) -> set[str]:
    """The option that the first sentence ends with, if the rest only goes through the others."""
    first, *rest = SENTENCE_END.split(text)
    pick = _ENDS_IN_PICK.search(first)
    if not pick or not DOUBTS.isdisjoint(words(first)) or len(_BARE_LETTER.findall(first)) > 1:
        return set()
    return set() if _RECONSIDERS.search(text) or any(map(_ENDS_IN_PICK.search, rest)) else {pick[1].lower()}


def picked(text: str, spellings: dict[str, str], choices: Sequence[str], *, opening_only: bool) -> set[str]:
    """One option; two if its letter and its words disagree; none if the text hedges or only discusses them."""
    formula = stated_formula(text)
    names_letter = _BARE_LETTER.search(text) or re.fullmatch(r"\W*\([a-z]\)\W*", text)
    if choices and is_expression(formula) and not is_prose(formula) and not names_letter:
        return _equal_choices(formula, choices)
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
        if opening_only:
            return set()
        return named if len(named) == 1 else _announced(text) & letters
    labelled = re.match(r"\W*[A-Za-z][.):][ *]+([^\n]*)", text)
    sentence = re.split(r"[.;!?](?:\s|$)|\n", labelled[1] if labelled else text, maxsplit=1)[0]
    if labelled:
        is_list = {letter.lower() for letter in _LETTERED.findall(text)} & set(spellings.values()) - {opening}
        # The choices' own texts may be letters, as the names of vitamins are.
        if sentence in choices and not is_list:
            return {
                opening,
                *(letter for letter, choice in zip(ascii_lowercase, choices, strict=False) if choice == sentence),
            }
        if is_list or not sentence or plain(sentence) in spellings:
            return set() if is_list else {opening, spellings.get(plain(sentence), opening)}
    elif opening in SYNONYMS or _is_set_apart(text, [form for form in spellings if spellings[form] == opening]):
        return {opening}
    rivals = letters | {option for form, option in spellings.items() if len(form) > 2 and is_stated(text, form.split())}
    return set() if rivals - {opening} or NEGATIONS.intersection(words(sentence)) else {opening}


def _is_set_apart(text: str, forms: Sequence[str]) -> bool:
    ends = (re.match(rf"(?:\W*\w+){{{len(form.split())}}}", text) for form in forms)
    return any(end and plain(end[0]) in forms and _SET_APART.match(text, end.end()) for end in ends)
