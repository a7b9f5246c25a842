"""The table of results as LaTeX. It compiles with plain pdfLaTeX, and uses booktabs's rules if that is loaded."""

import textwrap
import unicodedata
from collections.abc import Sequence

from ..formatting import Cell
from ..printable import printable

_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\t": " ",
    "\u2212": "$-$",
    "\u2264": r"$\le$",
    "\u2265": r"$\ge$",
    "\u00d7": r"$\times$",
    "\u2020": r"\dag{}",
    "\u2013": "--",
    "\u2014": "---",
    "\u2018": "`",
    "\u2019": "'",
    "\u201c": "``",
    "\u201d": "''",
    "\u00df": r"\ss{}",
    "\u00e6": r"\ae{}",
    "\u00f8": r"\o{}",
    "\u0142": r"\l{}",
}
# Combining marks, with the accent command of each.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True))
_RULES = "".join(f"\\providecommand{{\\{rule}rule}}{{\\hline}}" for rule in ("top", "mid", "bottom"))
# In a table with more columns than this, the bounds go under their figures.
MAX_WIDE_COLUMNS = 8
# A float cannot break across pages, so a longer table is written in parts. This many rows fit under a long caption.
MAX_ROWS, MAX_STACKED_ROWS = 28, 15
# LaTeX can hold only so many floats back.
MAX_WAITING_PARTS = 16
# Shrink box 0 to the line's width: with graphicx if it is loaded, and else with pdfTeX's own commands.
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\resizebox{\linewidth}{!}{\copy0}\else\ifdefined\pdfsetmatrix",
    r"\edef\ratio{\csname strip@pt\endcsname\dimexpr1pt*\linewidth/\wd0\relax}%",
    r"\hbox to\linewidth{\pdfsave\pdfsetmatrix{\ratio\space0 0 \ratio}\rlap{\smash{\copy0}}\pdfrestore\hss",
    r"\vrule width0pt height\ratio\ht0 depth\ratio\dp0}\else\copy0\fi\fi\else\copy0\fi",
)
SIGNATURE = "% Written by J-space Explorer."


def _character(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def escaped(text: str) -> str:
    """Return text as LaTeX shows it literally. A character that pdfLaTeX lacks becomes its code, as in [U+732B]."""
    return "".join(map(_character, printable(unicodedata.normalize("NFC", text))))


def _cell(cell: Cell, *, is_stacked: bool) -> str:
    if not cell.bounds:
        return escaped(cell.text)
    text, bounds = escaped(cell.text), f"{{\\scriptsize {escaped(cell.bounds)}}}"
    if not is_stacked:
        return f"{text} {bounds}"
    # A tabular has no space between lines. The kern keeps the bounds nearer to their own figure than to the next.
    return f"\\vtop{{\\hbox{{\\strut {text}}}\\hbox{{{bounds}}}\\kern6pt}}"


def table(caption: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Return a `table` environment that fits the line, or for a long table several that share one number."""
    lines_of = (textwrap.wrap(name, 14, break_long_words=False) for name in header)
    head = " & ".join("\\shortstack[l]{" + r"\\".join(map(escaped, lines)) + "}" for lines in lines_of) + r" \\"
    is_stacked = len(header) > MAX_WIDE_COLUMNS
    body = [" & ".join(_cell(cell, is_stacked=is_stacked) for cell in cells) + r" \\" for cells in rows]
    n_rows, lines = MAX_STACKED_ROWS if is_stacked else MAX_ROWS, [SIGNATURE]
    for part, start in enumerate(range(0, max(1, len(body)), n_rows)):
        if part and part % MAX_WAITING_PARTS == 0:
            lines.append(r"\clearpage")
        title = r"\addtocounter{table}{-1}\caption{Continued.}" if part else f"\\caption{{{escaped(caption)}}}"
        lines += [
            r"\begin{table}[tp]\centering\small" + _RULES,
            title + r"\medskip",
            f"\\setbox0=\\hbox{{\\begin{{tabular}}{{{'l' * len(header)}}}",
            *(r"\toprule", head, r"\midrule", *body[start : start + n_rows], r"\bottomrule", r"\end{tabular}}"),
            *_FITTED,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
