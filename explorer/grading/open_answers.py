"""Grade a final answer that picks no option, against a reference that is a number, a formula or words."""

import re

from .answers import SYNONYMS, plain
from .expressions import is_expression, is_prose, same_expression, stated_formula
from .final_answer import FinalAnswer
from .grades import Grade, Method, decided
from .match import Match
from .numerical import match_measure, match_number
from .phrases import match_phrase
from .quantities import Quantity, as_quantity, quantities
from .units import as_measure, split_units

# As in 3x, 2ab and 5!, but not in 3rd.
_PRODUCT = re.compile(r"-?\d+(?!(?:st|nd|rd|th)$)(?:[a-zA-Z]{1,3}|!)")
# "In order to" and "Order does not matter" ask for none.
_ASKS_FOR_ORDER = re.compile(
    r"\b(?:increasing|decreasing|ascending|descending) order\b|\bin order\b(?! (?:to|for|that)\b)"
    r"|(?:^|[.?!] )(?:order|sort|arrange) (?!does|is\b)|\b(?:least|\w+est) to \w+(?:est|ast)\b",
    re.I,
)
_CLOCK = re.compile(r"\b(\d\d?):(\d\d)\b")
_RATIO = re.compile(r"\b\d+(?::\d+){2,}")
_LAST_TERM = re.compile(r"(?<![\w.,])(-?\d+([a-z]))\.?$")
_BETWEEN_PARTS = re.compile(r"(?:,? and |[,;])(?![^()[\]{}]*[)\]}])")


def grade_open(final: FinalAnswer, reference: str, question: str) -> Grade:
    """Compare with one reference. The answer is wrong only if no other reading of the reply would be right."""
    parts = _BETWEEN_PARTS.split(reference)
    if 1 < len(parts) <= len(final.boxes) and not as_quantity(reference) and not _BETWEEN_PARTS.search(final.boxes[-1]):
        return _compare(", ".join(final.boxes[-len(parts) :]), ", ".join(parts), question, is_boxed=True)
    found = _compare(final.text, reference, question, final.is_boxed)
    if found.correct is not False:
        return found
    if any(_compare(box, reference, question, is_boxed=True).correct for box in final.boxes[:-1]):
        return Grade(None, "The answer has several boxes, and only an earlier one matches.", found.method)
    if any(_compare(other, reference, question, is_boxed=False).correct for other in final.passed_over):
        return Grade(None, 'It is unclear whether "the answer is" gives the answer or remarks on it.', found.method)
    return found


def _compare(text: str, reference: str, question: str, is_boxed: bool) -> Grade:
    """Compare as a number, as an expression or as words, whichever the reference is."""
    number = as_quantity(reference)
    # "One" may be a song, so a reference in words is a number only if the answer is one too.
    if number and (any(map(str.isdigit, reference)) or as_quantity(text)):
        return _compare_with_number(text, reference, number, question, is_boxed)
    if text.removesuffix(".") == reference:
        return decided(True, "alias")
    if (measure := as_measure(reference)) and not _formula_in(text, is_boxed):
        return _from_match(match_measure(text, *measure, question), "number")
    # In a sentence, "1801 - 1870" and "1973, 1974" are dates, and not a subtraction or a set.
    are_dates = re.fullmatch(r"\d{4}(?:[-, ]+\d{4})+", reference) and is_prose(text)
    is_term = re.fullmatch(r"\d*[a-z]", reference) and is_expression(text)
    if (is_expression(reference) and not are_dates) or is_term or _are_in_capitals(text, reference):
        return _compare_with_formula(stated_formula(text), reference, question)
    return _compare_with_words(text, reference, question, is_boxed)


def _are_in_capitals(*formulas: str) -> bool:
    """Whether each is algebra once its letters are small, as "V/R" is. "B-52" is a name."""
    return all(re.search("[+*/=<>]| - ", formula) and is_expression(formula.lower()) for formula in formulas)


def _compare_with_formula(formula: str, reference: str, question: str) -> Grade:
    # The result is an equation's right side, unless the reference is an equation for something else.
    (subject, _, result), (right_subject, _, right_result) = (one.rpartition(" = ") for one in (formula, reference))
    if "=" not in subject + result + right_result and right_subject in ("", subject):
        formula, reference = result, right_result
    # A bare list is compared as a set, and one in parentheses in order.
    if _ASKS_FOR_ORDER.search(question) and _BETWEEN_PARTS.search(formula) and _BETWEEN_PARTS.search(reference):
        formula, reference = f"({formula.removesuffix('.')})", f"({reference})"
    return _compare_expressions(formula, reference)


def _compare_with_words(text: str, reference: str, question: str, is_boxed: bool) -> Grade:
    match = match_phrase(text, reference, question)
    if match.correct and not set(_RATIO.findall(reference)) <= set(_RATIO.findall(re.sub(" ?: ?", ":", text))):
        return Grade(None, "The answer has the reference's numbers, but not as the same ratio.", "alias")
    if match.correct is not False:
        return _from_match(match, "alias")
    if _has_the_amount(text, reference.rpartition(" ")[0]) or _may_be_converted(text, reference):
        return Grade(None, "The answer may be the reference's amount, in other words or units.", "alias")
    if (is_boxed and is_expression(text) and re.search(r"\d", reference)) or ("=" in text and "=" in reference):
        return Grade(None, "The answer is a formula, and the reference could not be read as one.", "alias")
    return _from_match(match, "alias")


def _may_be_converted(text: str, reference: str) -> bool:
    """Whether they are one time on two clocks, or have other units, as "135 minutes" and "2 hours 15 minutes" do."""
    if (right := _CLOCK.search(reference)) and (stated := _CLOCK.search(text)):
        return int(right[1]) % 12 == int(stated[1]) % 12 and right[2] == stated[2]
    rest, units = split_units(reference)
    if not units or is_prose(rest):
        return False
    stated_units = split_units(text)[1]
    return bool(stated_units) and units != stated_units


def _has_the_amount(text: str, amount: str) -> bool:
    """Whether the text has the number that is the reference without its last word, as in "12 ships" or "9:30 PM"."""
    if number := as_quantity(amount.removesuffix(" per")):
        return any(map(number.equals, quantities(text)))
    return amount[:1].isdigit() and plain(text) == plain(amount)


def _compare_with_number(text: str, reference: str, number: Quantity, question: str, is_boxed: bool) -> Grade:
    if reference in ("0", "1") and plain(text.rsplit("=", 1)[-1]) in SYNONYMS:
        return Grade(None, "The answer is yes or no, and the reference is a number.", "number")
    if formula := _formula_in(text, is_boxed):
        return _compare_expressions(formula, reference)
    # "4x" is a term, and not a multiple, if the question has an x too.
    term = _LAST_TERM.search(text)
    if term and not split_units(term[1])[1] and re.search(rf"(?<![a-zA-Z'\u2019]){term[2]}(?![a-z])", question):
        return _compare_expressions(term[1], reference)
    return _from_match(match_number(text, number, reference, question), "number")


def _formula_in(text: str, is_boxed: bool) -> str:
    """The formula that a text concludes with, or an empty string if it has only words and plain numbers."""
    result = stated_formula(text).rsplit("=", 1)[-1].strip()
    if not result or is_prose(result) or as_measure(result):
        return ""
    # Outside a box, "5!" is an exclamation, "3x" a multiple, "3, 4" a hedge and "24 - 12" unfinished.
    if is_boxed:
        return result if is_expression(result) or _PRODUCT.fullmatch(result) else ""
    is_last = not quantities(text.rpartition(result)[2])
    return result if is_last and is_expression(result) and re.search("[a-z^√π]", result) else ""


def _compare_expressions(formula: str, reference: str) -> Grade:
    doubt = "The answer and the reference could not be compared as expressions."
    return _from_match(Match(same_expression(reference, formula), doubt), "expression")


def _from_match(match: Match, method: Method) -> Grade:
    return Grade(None, match.doubt, method) if match.correct is None else decided(match.correct, method)
