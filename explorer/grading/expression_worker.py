"""The process that `expressions.py` starts. It answers each line of JSON with true, false or null.

Its watchdog needs no signal and no turn of the interpreter, so it ends the process even in mid-computation.
"""

import faulthandler
import json
import sys
from dataclasses import replace
from typing import Any

# Importing SymPy and warming up the parser can take a busy machine this long.
SECONDS_TO_START = 120
# math-verify takes numbers as equal to six decimals, which makes all small ones equal. So their ratio is checked too.
MAX_RELATIVE_ERROR = 1e-4
# A decimal this close to the other value may be its rounding.
MAX_ROUNDING_ERROR = 0.01


def are_equal(reference: str, answer: str) -> bool | None:
    """None if either cannot be read, or if they may be one answer in two notations."""
    from math_verify import LatexExtractionConfig, parse, verify

    # With `units`, it would drop the h of a cylinder's volume as if it meant hours.
    normalization = replace(LatexExtractionConfig().normalization_config, units=False)
    config = LatexExtractionConfig(normalization_config=normalization)
    options: dict[str, Any] = {"fallback_mode": "no_fallback", "parsing_timeout": None, "raise_on_error": True}
    right, given = (parse(f"${latex}$", [config], **options) for latex in (reference, answer))
    if not (right and given):
        return None
    if not verify(right, given, timeout_seconds=None, raise_on_error=True, allow_set_relation_comp=True):
        return False if are_comparable(right[0], given[0]) else None
    if all(getattr(parsed[0], "is_number", False) for parsed in (right, given)):
        a, b = (parsed[0].doit().evalf(30) for parsed in (right, given))
        if a.is_finite and max(abs(a), abs(b)) < 1e-3:
            return bool(abs(a - b) <= MAX_RELATIVE_ERROR * abs(a))
    return True


def are_comparable(first: Any, second: Any) -> bool:
    """Whether math-verify's "not equal" can be trusted for these two SymPy objects."""
    if first.is_Matrix or second.is_Matrix:
        return bool(first.is_Matrix and second.is_Matrix)
    if _is_set_of_inequalities(first) or _is_set_of_inequalities(second):
        return False
    a, b = _value_of(first), _value_of(second)
    if _may_be_measure_of(a, b) or _may_be_measure_of(b, a):
        return False
    if _has_decimal(a) != _has_decimal(b):
        return bool(a.is_number and b.is_number and abs(a - b) > MAX_ROUNDING_ERROR * abs(a))
    # A variable may have another name, and a constant of integration may be left out.
    names_a, names_b = ({str(symbol) for symbol in one.free_symbols} for one in (first, second))
    is_renamed = names_a and names_b and names_a.isdisjoint(names_b)
    return not is_renamed and names_a ^ names_b != {"c"}


def _may_be_measure_of(term: Any, number: Any) -> bool:
    """Whether the term is the number times letters that may be a unit, as 3m is. No unit is called i, x or y."""
    letters = term.free_symbols
    if not (term.is_Mul and number.is_number) or {"i", "x", "y"} & set(map(str, letters)):
        return False
    amount, _ = term.doit().as_independent(*letters, as_Add=False)
    return bool(letters and amount.equals(number.doit()))


def _is_set_of_inequalities(parsed: Any) -> bool:
    """math-verify reads "x < 1 or x > 3" as such a set, and not as a union of intervals."""
    is_set = getattr(parsed, "is_FiniteSet", False)
    return is_set and any(part.is_Relational and not part.is_Equality for part in parsed.args)


def _value_of(parsed: Any) -> Any:
    """The right side of "x = 3" or "f(x) = 3". Anything else is its own value."""
    is_assignment = parsed.is_Equality and (parsed.lhs.is_Symbol or parsed.lhs.is_Function)
    return parsed.rhs if is_assignment else parsed


def _has_decimal(parsed: Any) -> bool:
    return any(atom.is_Float for atom in parsed.atoms())


def main() -> None:
    faulthandler.dump_traceback_later(SECONDS_TO_START, exit=True)
    are_equal(r"\frac{x}{2}", "x")
    faulthandler.cancel_dump_traceback_later()
    for line in sys.stdin:
        reference, answer, seconds = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result = are_equal(reference, answer)
        except Exception:
            # SymPy raises errors of every kind on expressions that it cannot handle.
            result = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
