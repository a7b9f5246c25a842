"""Numbers as people write them."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate(_UNITS)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALE = "|".join(_SCALES)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_UNITS[1:10])}))?|{'|'.join(_UNITS)})\b"
_IN_WORDS = re.compile(
    rf"\b(?:{_BELOW_100}|a(?= (?:{_SCALE})\b))(?: (?:{_SCALE})\b(?:(?: and)? {_BELOW_100})?){{0,8}}(?!-(?!year))"
)
_NUMBER = re.compile(
    r"(?:(?<![a-z\d)])(?P<minus>-|(?<!\d )minus |negative )[$£€¥]?|(?<![a-z\d.]))"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<ratio>\d{1,30}/0*[1-9]\d{0,30})(?![./]?\d)"
    r"|(?P<digits>(?:[1-9]\d{0,2}(?:[, ]\d{3}){1,30}(?!\d)|\d{1,400})(?:\.\d{1,400})?|\.\d{1,400})"
    r"(?:(?:e| ?(?:[x*\u00d7]|\\times|\\cdot) ?10\^\{?)(?P<power>[-+]?\d{1,3})(?!\d)\}?)?)"
    rf"(?: (?P<scale>{_SCALE})\b)?(?P<percent> ?%| per ?cent\b)?"
)
_LATEX_FRACTION = re.compile(r"-?\\[dt]?frac ?(?:\{-?(\d+)\}|(\d)) ?(?:\{-?(\d+)\}|(\d))")
_DENIAL = re.compile(r"(?:\bnot|n't|\bnever|\bnor|\bneither) (?:be |equal |the |a )?[$£€¥]?$")
BOUND = re.compile(r"\b(?:(?:more|less|fewer|greater) than|over|under) [$£€¥]?\d", re.I)
_PARTS = "(?:third|quarter|fourth|fifth|tenth)"
# Fractions and signs in words, a comma that may be a decimal one, thousands as k, and multiples of pi or of a root.
_UNREAD = re.compile(
    rf"\b(?:half|halves|{_PARTS}s|(?:one|a)[- ]{_PARTS}|point (?:{'|'.join(_UNITS[:10])}))\b|\d,\d{{1,2}}(?!\d)|\dk\b"
    r"|\d out of \d|below zero|\\(?:pi|sqrt)|[π√]",
    re.I,
)


@dataclass(frozen=True)
class Quantity:
    """An exact number, and whether it was written as a percentage."""

    value: Fraction
    is_percent: bool = False

    def equals(self, other: "Quantity") -> bool:
        """50% is both 50 and 0.5, since a reference may have been stored as either."""
        if self.is_percent == other.is_percent:
            return self.value == other.value
        percent, plain = (self, other) if self.is_percent else (other, self)
        return plain.value in (percent.value, percent.value / 100)

    def is_rounding_of(self, other: "Quantity") -> bool:
        """Whether this is the other number, rounded to two decimals or more."""
        return self.value.denominator > 1 and any(self.value == round(other.value, n) for n in range(2, 17))


def _in_digits(phrase: re.Match[str]) -> str:
    total = part = 0
    for word in re.split("[- ]", phrase[0]):
        if word not in _SCALES:
            part += _WORDS.get(word, word == "a")
        elif _SCALES[word] < 1000:
            part *= _SCALES[word]
        else:
            total, part = total + part * _SCALES[word], 0
    return str(total + part)


def with_digits(text: str) -> str:
    """Lower-case text, with its numbers in words turned into digits."""
    return _IN_WORDS.sub(_in_digits, text)


def _with_slash(fraction: re.Match[str]) -> str:
    """A LaTeX fraction as -3/4, wherever it had its signs."""
    sign = "-" if fraction[0].count("-") % 2 else ""
    return sign + "/".join(digits for digits in fraction.groups() if digits)


def _normalised(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub("(?<=\\d)(?=[²³¹⁴-⁹⁰⁻])", "^", text))
    text = unicodedata.normalize("NFKC", text).lower().translate({0x2212: "-", 0x2013: "-", 0x2044: "/", 0x2019: "'"})
    text = _LATEX_FRACTION.sub(_with_slash, re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text))
    # A sign may stand apart from its number where it opens the text or a formula.
    text = re.sub(r"(^|\$|\\\(|= ?)- ", r"\1-", text)
    return with_digits(re.sub(r"\{(,)\}|\\([%$])|\\[,!]", r"\1\2", text))


def _quantity(found: re.Match[str]) -> Quantity:
    value = Fraction(found["ratio"] or re.sub("[, ]", "", found["digits"])) + int(found["whole"] or 0)
    value *= Fraction(10) ** int(found["power"] or 0) * _SCALES.get(found["scale"], 1)
    return Quantity(-value if found["minus"] else value, bool(found["percent"]))


def quantities(text: str) -> list[Quantity]:
    """The numbers that a text asserts, in order. "Not 5" asserts none."""
    text = _normalised(text)
    found = _NUMBER.finditer(text)
    return [_quantity(one) for one in found if not _DENIAL.search(text[max(0, one.start() - 20) : one.start()])]


def has_unread_number(text: str) -> bool:
    """Whether the text writes a number in a form that `quantities` would misread."""
    rest = _NUMBER.sub("0", _normalised(text))
    has_formula = re.search(r"[\d)}]\^[-\d{(]|\\(?:[dt]?frac|binom|log|ln|sin|cos|tan|infty|pm)", rest)
    return bool(_UNREAD.search(text) or has_formula)


def as_quantity(text: str) -> Quantity | None:
    """The number that is the whole text, a currency sign aside."""
    bare = re.sub(r"\\[()]", "", _normalised(text)).removesuffix(".")
    found = _NUMBER.fullmatch(bare.strip(" $£€¥+").removesuffix("."))
    return _quantity(found) if found else None
