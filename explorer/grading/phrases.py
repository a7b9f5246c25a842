"""Whether a final answer names a reference that is in words."""

import re
import unicodedata
from functools import lru_cache

from .answers import CLAUSE_END, DOUBTS, NEGATIONS, is_denied, mentions, words
from .final_answer import SENTENCE_END
from .match import Match, best_of
from .quantities import with_digits

# Before a name, these make it another: South Sudan is not Sudan.
QUALIFIERS = {"north", "south", "east", "west", "northern", "southern", "eastern", "western", "new", "equatorial"}
# A reference is the same with or without these.
FILLERS = {"the", "a", "an", "and", "of", "in", "on", "at", "to", "by", "s", "from", "is", "are", "it", "he", "she"}
FILLERS |= {"sir", "dame", "professor", "dr", "mr"}
PERSON = {"who", "whose", "whom"}
# Chinese, Japanese and Thai have no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_UNSPACED_DOUBT = re.compile("不是|并非|並非|或|还是|還是|ではな|ではありません|じゃな|または|아니|아닙|또는|ไม่|หรือ")
# Ideographs that would lengthen a name, so not those for "is", "in" and "of".
_IDEOGRAPH = "(?![是为為在的叫于於])[\u3400-\u9fff]"
_INITIALS = re.compile(r"\b(?:[A-Z]\. ?)+[A-Z]\b\.?")
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:(?:(?<=ss)|(?<=[xh]))es|(?<![s'])s)$")
# The "or" of "sodium chloride, or table salt" and of "Ghent (or Gent)" gives another name, and not another answer.
_GLOSS = re.compile(r"^([^,]*(?:\(|, (?=or [a-z])))or (?!maybe|perhaps|possibly|probably|else|even|rather|it\b|\d)")
# What others believe, set against the answer, as in "although many people think it is Sydney".
_CONCESSION = re.compile(
    r"\b(?:although|though|while|but) (?!I\b)[^.,;]{0,40}\b(?:think|thought|believe|assume|guess)[^.,;]*", re.I
)
# Spellings of one word.
_VARIANTS = {"jnr": "jr", "junior": "jr", "snr": "sr", "saint": "st", "mount": "mt", "grey": "gray"}
_BRITISH = re.compile(r"(?<=[a-z]{3})our$|(?<=[a-z]{2}[tb])re$|(?<=[a-z]{3})is(?=(?:e|ed|ing|ation)$)")
_AMERICAN = {"our": "or", "re": "er", "is": "iz"}
# A question that takes any one of the things that its reference lists.
_ASKS_FOR_ONE = re.compile(r"\b(?:either|any|one of|name one|give one)\b", re.I)
# A reference's words may come in any order, with this many others among them.
MAX_WORDS_BETWEEN = 2


IN_DOUBT = Match(None, "The answer names the reference, but in doubt or inside a longer name.")
REARRANGED = Match(None, "The answer has the reference's words, but in another order or with more between.")
ONE_OF_SEVERAL = Match(None, "The answer names the reference, but also denies it or offers another.")


def match_phrase(text: str, reference: str, question: str) -> Match:
    """Compare by words, whatever their case, accents and plural endings."""
    if _UNSPACED.search(reference):
        return _match_unspaced(text, reference)
    # A remark, as in "Mercury (planet)" or "Curie, who won twice", need not be repeated.
    reference = re.sub(r"(?<=\S)(?: \([^()]*\)|, (?:who|which|as) .*)", "", reference)
    if "either" not in text:
        text = "".join(_GLOSS.sub(r"\1", sentence) for sentence in re.split(r"(?<=[.!?]\s)", text))
    alternatives = re.split(" or ", reference, flags=re.I) if _ASKS_FOR_ONE.search(question) else []

    def match(said: str) -> Match:
        return best_of(_match_words(said, one, question) for one in dict.fromkeys([reference, *alternatives]))

    found = match(text)
    if found.correct and _CONCESSION.search(text) and not match(_CONCESSION.sub("", text)).correct:
        return IN_DOUBT
    return found


def _match_words(text: str, reference: str, question: str) -> Match:
    tokens, asked, phrase = _terms(text), _terms(question), _terms(reference)
    if phrase[1:] and (phrase[0] == "the" or reference.startswith(("a ", "an "))):
        phrase = phrase[1:]
    if not phrase or (tokens != phrase and _is_passing_word(phrase, text)):
        return Match(False)
    if rival := _other_option(phrase, asked):
        return _match_option(text, phrase, rival, asked)
    spans = [(at, at + len(phrase)) for at in mentions(tokens, phrase) if not _echoes(tokens, at, len(phrase), asked)]
    if spans:
        is_hyphenated = re.search(rf"(?i:{re.escape(reference)})-[A-Z]", text)
        return IN_DOUBT if is_hyphenated else _judge(text, reference, spans, asked)
    if mentions(tokens, phrase):
        return Match(False)
    if span := _respaced(tokens, phrase):
        return _judge(text, reference, [span], asked)
    if span := _scattered(tokens, phrase, asked, _is_list(reference)):
        return _judge(text, reference, [span], asked) if _is_rewording(text, reference, span) else REARRANGED
    # Asked for a person, a surname alone will do.
    is_surname = tokens == phrase[-1:] and len(tokens[0]) > 4 and not _is_list(reference)
    return Match(is_surname and not PERSON.isdisjoint(asked[:1]))


def _is_list(reference: str) -> bool:
    return reference.count(",") > 1 or "and" in _terms(reference)


def _is_rewording(text: str, reference: str, span: tuple[int, int]) -> bool:
    """Whether the reference's words in this span still name the same thing.

    They may not where a number or another name stands among or beside them, as in "John Quincy Adams" for
    "John Adams", or where they have swapped places around "to" or a colon.
    """
    if _is_list(reference):
        return True
    tokens, phrase = _terms(text), _terms(reference)
    names = set(_terms(" ".join(re.findall(r"(?<=[\w,] )(?:[A-Z][a-z]+|\d+)\b", text))))
    strangers = set(tokens[max(0, span[0] - 1) : span[1] + 1]) - set(phrase) - FILLERS
    order = [phrase.index(word) for word in tokens[span[0] : span[1]] if word in phrase]
    is_reversed = order != sorted(order) and re.search(r" to |:", reference)
    return strangers.isdisjoint(names) and DOUBTS.isdisjoint(tokens[span[0] : span[1]]) and not is_reversed


@lru_cache(maxsize=16)
def _terms(text: str) -> list[str]:
    """Its words, levelled: J.K. is JK, & is and, ten is 10, and a possessive or a plural is the word itself."""
    text = _INITIALS.sub(lambda initials: re.sub("[. ]", "", initials[0]), text).replace(" & ", " and ")
    text = re.sub("['\u2019]s\\b", " s", text)
    return list(map(_levelled, words(with_digits(text.lower()))))


def _levelled(word: str) -> str:
    word = _BRITISH.sub(lambda ending: _AMERICAN[ending[0]], _PLURAL.sub("", _VARIANTS.get(word, word)))
    # Both "berry" and "berries" become "berrie".
    return re.sub("(?<=[a-z]{4})y$", "ie", word)


def _is_passing_word(phrase: list[str], text: str) -> bool:
    """A code such as IN or US is also an ordinary word, so it must be quoted or capitalised in mid-sentence."""
    if len(phrase) > 1 or not re.fullmatch("[a-z]{1,2}", code := phrase[0]):
        return False
    return not re.search(rf"\b{code.upper()}\b|\w {code.capitalize()}\b|[\"\u201c'*](?i:{code})\.?[\"\u201d'*]", text)


def _echoes(tokens: list[str], start: int, length: int, asked: list[str]) -> bool:
    """Whether a mention only repeats the question, as in "The capital of Luxembourg is"."""
    with_neighbour = [tokens[start : start + length + 1], tokens[start - 1 : start + length] if start else []]
    return start + length < len(tokens) and any(mentions(asked, echo) for echo in with_neighbour)


def _respaced(tokens: list[str], phrase: list[str]) -> tuple[int, int] | None:
    """The start and end of the first words that are the reference but for spaces, as "blue bottle" is "bluebottle"."""
    joined = "".join(phrase)
    # Short words run together by chance, and digits would make another number.
    if len(joined) < 6 or not joined.isalpha():
        return None
    for start in (index for index, token in enumerate(tokens) if joined.startswith(token)):
        for end in range(start + 1, start + len(phrase) + 3):
            if "".join(tokens[start:end]) == joined:
                return start, end
    return None


def _scattered(tokens: list[str], phrase: list[str], asked: list[str], is_list: bool) -> tuple[int, int] | None:
    """The start and end of the first stretch that has the reference's own words, in any order.

    Words that the question already has need not be repeated. A list's items may lie anywhere.
    """
    # The last word is never a filler: it is the point of "vitamin A".
    needed = ({*phrase[:-1]} - FILLERS - set(asked)) | ({phrase[-1]} - (set(asked) - FILLERS))
    if not needed or not needed <= set(tokens):
        return None
    reach = len(tokens) if is_list else len(phrase) + MAX_WORDS_BETWEEN
    for start in (index for index, token in enumerate(tokens) if token in needed):
        stretch = tokens[start : start + reach]
        if needed <= set(stretch):
            return start, start + 1 + max(map(stretch.index, needed))
    return None


def _judge(text: str, reference: str, spans: list[tuple[int, int]], asked: list[str]) -> Match:
    """Whether the mentions at these spans of the text's words assert the reference."""
    tokens = _terms(text)
    denied = [
        is_denied(tokens, start) or tokens[end : end + 2] == ["is", "not"] or tokens[end : end + 1] == ["isn't"]
        for start, end in spans
    ]
    if any(denied):
        return Match(False) if all(denied) and NEGATIONS.isdisjoint(asked) else ONE_OF_SEVERAL
    alone = [(a, b) for a, b in spans if "or" not in (*tokens[max(0, a - 1) : a], *tokens[b : b + 1])]
    start, end = (alone or spans)[0]
    if not alone or _is_bare_list(text, end - start):
        return ONE_OF_SEVERAL
    is_qualified = start and tokens[start - 1] in QUALIFIERS - set(_terms(reference))
    # A word of doubt that the question has too is only repeated from it.
    if is_qualified or (set(_words_before(text, start)) & DOUBTS) - set(asked) or _is_other_name(text, reference):
        return IN_DOUBT
    return Match(True)


def _words_before(text: str, position: int) -> list[str]:
    """The words that come before the one at this position, in its clause."""
    for clause in map(_terms, CLAUSE_END.split(text)):
        if position < len(clause):
            return clause[:position]
        position -= len(clause)
    return []


def _is_other_name(text: str, reference: str) -> bool:
    """Whether a name matches only as a plural would, as William does Williams. Common nouns are in lower case."""
    if not reference.istitle() or len(phrase := words(reference)) != 1 or phrase[0] in words(text):
        return False
    return not re.search(rf"\b{re.escape(phrase[0][:-1])}", text) and len(_terms(text)) == 1


def _is_bare_list(text: str, n_matched: int) -> bool:
    """Whether the text is three or more short items, of which the reference is only one."""
    items = [words(item) for item in text.split(",")]
    return len(items) > 2 and all(len(item) <= 2 for item in items) and n_matched <= max(map(len, items))


def _other_option(phrase: list[str], asked: list[str]) -> str:
    """If the question offers the reference "or" something else, the nearest word of that other option."""
    content = [word for word in asked if word not in FILLERS]
    for start in mentions(content, phrase):
        end = start + len(phrase)
        if content[end : end + 1] == ["or"] and content[end + 1 :]:
            return content[end + 1]
        if start > 1 and content[start - 1] == "or":
            return content[start - 2]
    return ""


def _match_option(text: str, phrase: list[str], rival: str, asked: list[str]) -> Match:
    """The first sentence that names either option decides. "A is longer than B" picks A, if "longer" was asked."""
    for tokens in map(_terms, SENTENCE_END.split(text)):
        ours, theirs = ([at for at in mentions(tokens, one) if not is_denied(tokens, at)] for one in (phrase, [rival]))
        if ours and theirs:
            compares = any(tokens[at - 1] in asked for at in mentions(tokens, ["than"]))
            return Match(ours[0] < theirs[0]) if compares and NEGATIONS.isdisjoint(tokens) else ONE_OF_SEVERAL
        if ours or theirs:
            return IN_DOUBT if ours and not DOUBTS.isdisjoint(tokens) and rival not in tokens else Match(bool(ours))
    return Match(False)


def _match_unspaced(text: str, reference: str) -> Match:
    text, reference = (unicodedata.normalize("NFKC", part).casefold() for part in (text, reference))
    if reference not in text:
        return Match(False)
    stands_alone = re.search(f"(?<!{_IDEOGRAPH}){re.escape(reference)}(?!{_IDEOGRAPH})", text)
    return Match(True) if stands_alone and not _UNSPACED_DOUBT.search(text.replace(reference, " ")) else IN_DOUBT
