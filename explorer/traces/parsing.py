"""Turn a column of typed cells into labels, numbers or text. What is ambiguous is refused."""

import numpy as np
import pandas as pd

from ..errors import UserError

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014", "<na>"}
TRUE = {"true", "t", "yes", "y", "1", "1.0", "1,0", "1.00", "1,00", "wahr", "vrai"}
FALSE = {"false", "f", "no", "n", "0", "0.0", "0,0", "0.00", "0,00", "falsch", "faux"}
# These say for themselves which is wrong.
OUTCOMES = {"wrong": 1.0, "incorrect": 1.0, "right": 0.0, "correct": 0.0}
LARGEST = np.finfo(float).max


def as_text(column: pd.Series) -> pd.Series:
    """Only an empty cell is missing: an answer of "None" or "NA" is text."""
    return column.astype("str").fillna("").str.strip()


def _refuse(column: pd.Series, bad: pd.Series, problem: str) -> UserError:
    at = int(np.flatnonzero(bad)[0])
    return UserError(f"Column {column.name!r} has {str(column.iloc[at])[:80]!r} in row {column.index[at]}, {problem}")


def parse_labels(column: pd.Series, *, true_is_wrong: bool) -> pd.Series:
    """1 for a wrong answer, 0 for a right one, NaN where there is no label."""
    text = as_text(column).str.casefold()
    meanings = dict.fromkeys(TRUE, float(true_is_wrong)) | dict.fromkeys(FALSE, float(not true_is_wrong))
    labels = text.map(meanings | OUTCOMES).astype(float)
    if (bad := labels.isna() & ~text.isin(MISSING)).any():
        raise _refuse(column, bad, "but a label must be 1/0, true/false or yes/no. Correct it, or leave it empty.")
    return labels


def parse_numbers(column: pd.Series) -> pd.Series:
    """Floats, NaN where missing. Accepts decimal commas, grouped digits and percentages."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float).clip(-LARGEST, LARGEST)
    text = as_text(column).str.casefold()
    text = text.mask(text.isin(MISSING), "nan").replace({"true": "1", "false": "0"})
    text = text.str.replace("\u2212", "-").str.replace("[ '\u2019\u00a0\u202f]", "", regex=True)
    percent = text.str.endswith("%")
    text = text.str.removesuffix("%")
    if (commas := text.str.contains(",")).any():
        grouped = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
        if (commas & ~grouped).any():
            dotted = text.str.contains(".", regex=False)
            if (mixed := dotted & ~text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")).any():
                raise _refuse(column, mixed, "but other rows use a decimal comma. Use one style throughout.")
            text = text.str.replace(".", "").str.replace(",", ".")
        elif text.str.contains(r"\.|,.*,").any():
            text = text.str.replace(",", "")
        else:
            raise _refuse(column, commas, "where the comma may mark decimals or thousands. Write it without one.")
    elif column.attrs.get("delimiter") == ";":
        # Files with semicolons mostly come from places where a dot groups thousands.
        grouped, whole = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+"), text.str.fullmatch(r"[-+]?\d+")
        if grouped.any() and whole.any() and (grouped | whole | (text == "nan")).all():
            raise _refuse(column, grouped, "where the dot may mark decimals or thousands. Write 1200, or 1,2.")
    if (bad := ~text.str.fullmatch(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)")).any():
        raise _refuse(column, bad, "which is not a number. Correct it, or leave it empty.")
    values = text.astype(float)
    # An infinite score still has a rank, and JSON has no way to write it.
    return values.mask(percent, values / 100).clip(-LARGEST, LARGEST)
