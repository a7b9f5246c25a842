"""Units of measurement, so that a number can be compared apart from its unit. Nothing is converted."""

import re

from .quantities import Quantity, as_quantity, quantities

_DEGREES = r"(?:°|degrees? |\^\{?\\circ\}?) ?"
# In LaTeX: one space of any width, and the opening of words that are set as text.
_SPACE, _TEXT = r"(?:\\[,;! ]|[~ ])", r"\\(?:text|mathrm|mbox) ?\{"
# Each unit's spellings, as a pattern. A plural ending may follow.
_SPELLINGS = {
    "mm": "mm|millimet(?:er|re)",
    "cm": "cm|centimet(?:er|re)",
    "km": "km|kilomet(?:er|re)",
    "m": "m|met(?:er|re)",
    "inch": "inch|inche",
    "foot": "ft|foot|feet",
    "yard": "yd|yard",
    "mile": "mi|mile",
    "mph": "mph",
    "mg": "mg|milligram",
    "kg": "kg|kilogram|kilo",
    "g": "g|gram",
    "pound": "lb|pound",
    "ounce": "oz|ounce",
    "ml": "ml|millilit(?:er|re)",
    "litre": "(?-i:L)|lit(?:er|re)",
    "gallon": "gallon",
    "second": "sec|second",
    "minute": "min|minute",
    "hour": "hr|hour",
    "day": "day",
    "week": "week",
    "month": "month",
    "year": "year",
    "celsius": _DEGREES + "c(?:elsius)?",
    "fahrenheit": _DEGREES + "f(?:ahrenheit)?",
    "degree": r"degree|°|\^\{?\\circ\}?",
    "radian": "rad|radian",
    "dollar": "dollar",
    "euro": "euro",
    "yen": "yen",
    "cent": "cent",
    "unit": "unit",
}
# The symbols of these units and their prefixes differ by letter case, as mW does from MW.
_SI_PREFIXES = {"": "", "nano": "n", "micro": "[\u00b5\u03bc]", "milli": "m", "kilo": "k", "mega": "M", "giga": "G"}
_SI_UNITS = {"watt": "W", "joule": "J", "newton": "N", "volt": "V", "ampere": "A", "coulomb": "C", "pascal": "Pa"}
# With no space before it, K may mean thousands.
_SI_UNITS |= {"kelvin": r"(?<!\d)K", "hertz": "Hz", "ohm": "\u03a9"}
_SPELLINGS |= {
    prefix + name: f"{prefix}{name}|(?-i:{letter}{symbol})"
    for prefix, letter in _SI_PREFIXES.items()
    for name, symbol in _SI_UNITS.items()
}
_UNIT = re.compile(
    r"(?<=[\d}$)]) ?(?:(?P<square>square|sq\.?) |(?P<cubic>cubic) )?(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _SPELLINGS.items())
    + r")s?(?![a-z])(?:\^\{?(?P<power>[23])\}?|(?P<raised>[²³]))?(?P<rate>(?:/| per |·)[a-z]+)?",
    re.I,
)
# A dollar sign that opens LaTeX has more mathematics after its first number.
_CURRENCIES = {"dollar": r"\\\$|\$\d[\d.,]{0,30}(?:[ /][a-zA-Z]|\s{0,8}$)", "pound": "£", "euro": "€", "yen": "¥"}
_ASKED_UNIT = re.compile(r"\b(?:how many|in) ((?:square |cubic )?[a-z]+)", re.I)
_POWERS = {"2": "square ", "²": "square ", "3": "cubic ", "³": "cubic "}
_IN_TEXT = re.compile(_SPACE + "{0,4}" + _TEXT + r"[~ ]?([^{}]*)\}")
# Words that end a formula and stand apart from it, with any power or rate. An upright e or i is a constant.
_LAST_WORDS = re.compile(
    rf"(?:(?P<as_text>{_SPACE}{{0,4}}{_TEXT}(?![ei]\}})[^{{}}]*\}})"
    rf"|{_SPACE}{{1,4}}(?:square |cubic )?(?P<word>[a-z]+))"
    r"(?:\^\{?[23]\}?)?(?:/[a-z]+)?$"
)
_VARIABLE = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]")


def _name_of(unit: re.Match[str]) -> str:
    power = "2" if unit["square"] else "3" if unit["cubic"] else unit["power"] or unit["raised"]
    name = next(name for name in _SPELLINGS if unit[name])
    return _POWERS.get(power, "") + name + (unit["rate"] or "").replace(" per ", "/")


def split_units(text: str) -> tuple[str, set[str]]:
    """The text without the units that follow its numbers, and the names of those units."""
    text = re.sub(r"(?: |~|\\[,; ]){1,8}(?!\d)", " ", _IN_TEXT.sub(r" \1", text))
    return _UNIT.sub("", text), set(map(_name_of, _UNIT.finditer(text)))


def _currencies(text: str) -> set[str]:
    return {name for name, sign in _CURRENCIES.items() if re.search(sign, text)}


def is_in_other_unit(text: str, reference: str, question: str) -> bool:
    """Whether the text names only other units than a bare reference's: its currency, or what the question asks for."""
    expected = _currencies(reference)
    if not expected and " per " not in question:
        expected = {unit for word in _ASKED_UNIT.findall(question) for unit in split_units(f"1 {word}")[1]}
    if not expected:
        return False
    # "8 hours per day" answers "How many hours?"
    stated = _currencies(text) | {unit.partition("/")[0] for unit in split_units(text)[1]}
    return bool(stated) and expected.isdisjoint(stated)


def ends_in_two_units(text: str) -> bool:
    """Whether the text ends with one amount in two parts, as "1 hour and 30 minutes" is."""
    units = list(_UNIT.finditer(text))[-2:]
    if len(units) < 2 or _name_of(units[0]) == _name_of(units[1]) or quantities(text[units[1].end() :]):
        return False
    return bool(re.fullmatch(r",?(?: and)? \d+", text[units[0].end() : units[1].start()]))


def split_last_unit(formula: str) -> tuple[str, set[str]]:
    """A LaTeX formula without the unit that ends it, and that unit's name. Words that are set as text count as one."""
    last = _LAST_WORDS.search(formula, 1)
    if not last:
        return formula, set()
    before = formula[: last.start()]
    # In "x + 2 m", m is one more variable.
    if last["word"] and len(last["word"]) == 1 and _VARIABLE.search(before.rpartition("=")[2]):
        return formula, set()
    rest, units = split_units("1" + last[0])
    if rest.strip() == "1":
        return before, units
    if last["as_text"]:
        return before, {rest.removeprefix("1").strip()}
    return formula, set()


def as_measure(text: str) -> tuple[Quantity, set[str]] | None:
    """The number and its unit, if those are the whole text. Words that LaTeX sets as text count as a unit."""
    bare, units = split_units(text)
    if not units:
        bare, units = _IN_TEXT.sub("", text), {words.strip() for words in _IN_TEXT.findall(text)}
    number = as_quantity(bare)
    # In 3m and in \frac{1}{2}m, m may be a variable.
    if not (number and units) or re.search(r"(?:^\W*\d+|\})[a-zA-Z](?:\^\d)?\W*$", text):
        return None
    return number, units
