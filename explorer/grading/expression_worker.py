"""The process that `expressions.py` starts. It answers each line of JSON with true, false or null.

Its watchdog needs no signal and no turn of the interpreter, so it ends the process even in mid-computation.
"""

import faulthandler
import json
import sys
from typing import Any

# Importing SymPy and warming up the parser can take a busy machine this long.
SECONDS_TO_START = 120
# math-verify takes numbers as equal to six decimals, which makes all small ones equal. So their ratio is checked too.
MAX_RELATIVE_ERROR = 1e-4


def are_equal(reference: str, answer: str) -> bool | None:
    """None if either cannot be read."""
    from math_verify import LatexExtractionConfig, parse, verify

    options: dict[str, Any] = {"fallback_mode": "no_fallback", "parsing_timeout": None, "raise_on_error": True}
    right, given = (parse(f"${latex}$", [LatexExtractionConfig()], **options) for latex in (reference, answer))
    if not (right and given):
        return None
    if not verify(right, given, timeout_seconds=None, raise_on_error=True, allow_set_relation_comp=True):
        return False
    if all(getattr(parsed[0], "is_number", False) for parsed in (right, given)):
        a, b = (parsed[0].doit().evalf(30) for parsed in (right, given))
        if a.is_finite and max(abs(a), abs(b)) < 1e-3:
            return bool(abs(a - b) <= MAX_RELATIVE_ERROR * abs(a))
    return True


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
