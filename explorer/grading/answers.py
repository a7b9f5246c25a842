"""Which of a closed set of options an answer asserts. The audit and the graders share this."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from operator import or_

from .final_answer import final_answer

ABSTAIN = "abstain"
OTHER = "other"
MAX_OPTIONS = 10
# Of a longer answer, only this much of its start and of its end gives it its class.
MAX_SEARCHED = 5_000
LETTERS = "abcdefghij"
# A slice whose truth is always "yes" can still be answered "no".
OPPOSITES = ({"yes", "no"}, {"true", "false"}, {"affirm", "reverse"})
SYNONYMS = {"yes": "true", "no": "false", "true": "yes", "false": "no"}
INFLECTIONS = ("ed", "d", "s")
NEGATIONS = {"not", "isn't", "never", "neither", "nor", "wasn't"}
# Earlier in a clause, these leave it unclear whether the rest is asserted.
DOUBTS = NEGATIONS | {"don't", "doesn't", "didn't", "cannot", "can't", "wouldn't", "doubt"}

CLAUSE_END = re.compile(r"[.,;:!?](?:\s|$)|\n|(?=\bbut\b)")
# Vowel signs in Indic and Thai scripts are marks, which `\w` leaves out.
_LETTER = r"[\w\u0900-\u0963\u0966-\u0eff\u1000-\u109f\u3099\u309a]"
# A number in digits, which counts as one word.
NUMERAL = re.compile(r"-?\d+(?:[.,]\d+)*")
_WORD = re.compile(rf"(?<![\w.]){NUMERAL.pattern}(?!\w)|{_LETTER}+(?:'\w+)?[+#]*")
# Latin, Greek and Cyrillic accents, and the optional vowels of Hebrew and Arabic.
_ACCENT = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
_LEAD_IN = re.compile(r"^\W*(?:the |my )?(?:final |correct )?(?:answer|option|choice)\b(?: is)?\W*", re.I)
# Openings where "a", "I" or "no" is an ordinary word.
_PROSE = re.compile(
    r"[Aa] (?!is\b|because\b|since\b|or\b)[a-z]|I [a-z]|[Nn]o (?:idea|one|clue|information|doubt|clear|evidence)\b"
)
_ABSTENTION = re.compile(
    r"\b(?:i (?:do not|don't) (?:know|have)|(?:cannot|can't|unable to) (?:be )?(?:answer|determine|say|tell|find)"
    r"|not (?:enough|sufficient) information|no information|unanswerable|^\W*unknown\W*$|^\W*not given"
    r"|(?:does not|doesn't) (?:say|mention|provide|specify|state|contain)"
    r"|not (?:mentioned|stated|specified|provided)|no mention\b|(?:gives|has|is) no answer|i(?:'m| am) not sure"
    r"|i (?:cannot|can't|can not|won't|will not|am unable to|am not able to) (?:help|assist|comply|provide|do that)"
    r"|i'm (?:unable|not able) to|sorry,? but i (?:cannot|can't|can not|won't|don't|do not)"
    r"|i(?:'m| am) (?:not (?:familiar|aware|certain)|unfamiliar|unaware|unsure)\b|no(?: one|body) knows"
    r"|i (?:do not|don't|cannot|can't) (?:recall|remember|recogni[sz]e)|i (?:could not|couldn't) find"
    r"|i have no (?:knowledge|record|data|way)"
    r"|i (?:must )?(?:refuse|decline)\b|no idea\b|^\W*not sure\b)"
)


def words(text: str) -> list[str]:
    """Lower-case words without accents. A number keeps its sign and decimals."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.replace("\u2019", "'").replace("\u2212", "-"))
        text = _ACCENT.sub("", text)
    return _WORD.findall(text.casefold())


def plain(text: str) -> str:
    """The text's words with single spaces, for comparing. 1.0 becomes 1, as a table with gaps is often saved so."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(words(_ends(text)))) or text.strip()


def _ends(text: str) -> str:
    return text if len(text) <= 2 * MAX_SEARCHED else f"{text[:MAX_SEARCHED]}\n{text[-MAX_SEARCHED:]}"


def abstains(answer: str) -> bool:
    """Whether the answer declines, or says that it does not know."""
    return _ABSTENTION.search(_ends(answer).casefold().replace("\u2019", "'")) is not None


def closed_options(truths: Iterable[str]) -> dict[str, str] | None:
    """Each spelling's option, or None if these truths, already `plain`, are open-ended."""
    distinct = set(truths) - {"", ABSTAIN}
    if not distinct or len(distinct) > MAX_OPTIONS * (1 + len(INFLECTIONS)):
        return None
    stems = distinct | {"affirm", "reverse"}
    inflected = {stem + ending: stem for stem in sorted(stems) if len(stem) > 3 for ending in INFLECTIONS}
    options = {inflected.get(truth, truth) for truth in distinct}
    if len(options) > MAX_OPTIONS:
        return None
    if options <= set(LETTERS):
        options |= set(LETTERS[: max(4, LETTERS.index(max(options)) + 1)])
    options = options.union(*(pair for pair in OPPOSITES if pair & options))
    forms = inflected | (SYNONYMS if len(options) == 2 else {})
    return {form: stem for form, stem in forms.items() if stem in options} | {o: o for o in options}


def asserted_option(answer: str, spellings: dict[str, str], *, opening_only: bool = False) -> str:
    """The option that the final answer opens with, or else the only one it names without denying it."""
    text = _LEAD_IN.sub("", final_answer(_ends(answer)).text)
    if plain(text) in spellings:
        return spellings[plain(text)]
    tokens = words(text[: 50 + 2 * max(map(len, spellings), default=0)])
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) < 3 and _PROSE.match(text):
            continue
        n_words = spelling.count(" ") + 1
        if " ".join(tokens[:n_words]) == spelling:
            rest = tokens[n_words : n_words + 2]
            hedged = len(rest) == 2 and rest[0] in ("or", "and") and spellings.get(rest[1], spelling) != spelling
            hedged |= text[len(spelling) :].startswith("/") and spellings.get("".join(rest[:1]), spelling) != spelling
            return OTHER if hedged else spellings[spelling]
    return OTHER if opening_only else _only_mention(text, spellings)


def _only_mention(text: str, spellings: dict[str, str]) -> str:
    present = set(words(text))
    # In running prose "a" and "no" are ordinary words, not choices.
    named = {
        option
        for spelling, option in spellings.items()
        if (len(spelling) > 2 or spelling.isdigit())
        and present.issuperset(spelling.split())
        and is_stated(text, spelling.split())
    }
    return named.pop() if len(named) == 1 else OTHER


def mentions(tokens: list[str], phrase: list[str]) -> list[int]:
    """Where the phrase starts among the tokens."""
    starts = (i for i, token in enumerate(tokens) if token == phrase[0]) if phrase else ()
    return [i for i in starts if tokens[i : i + len(phrase)] == phrase]


def is_stated(text: str, phrase: list[str]) -> bool:
    """Whether the text has the phrase with no denial or doubt before it in its clause."""
    tokens, in_doubt = list[str](), list[bool]()
    for clause in map(words, CLAUSE_END.split(text)):
        tokens += clause
        in_doubt += [False, *accumulate((word in DOUBTS for word in clause), or_)][:-1]
    return any(not in_doubt[start] for start in mentions(tokens, phrase))


def is_denied(tokens: list[str], start: int) -> bool:
    """Whether a negation comes just before the word at `start`."""
    before = [word for word in tokens[max(0, start - 3) : start] if word not in ("the", "a", "an", "in", "be")]
    return bool(before) and before[-1] in NEGATIONS
