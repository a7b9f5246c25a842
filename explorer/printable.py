"""Users' text made safe for a terminal and for XML."""

import re

# Controls other than tab and newline, marks that reverse the text's direction, and what cannot be encoded.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def _picture(found: re.Match[str]) -> str:
    """A control's picture, as ␛ for Escape, or � for a character that has none."""
    code = ord(found[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def printable(text: str) -> str:
    return _UNSAFE.sub(_picture, text)
