"""The layouts that benchmarks publish their questions in, brought to our field names."""

import ast
import json
import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from ...explorer.errors import UserError
from ...explorer.tables.parsing import MISSING

Fields = dict[str, Any]
SYNONYMS = {
    "id": "example_id",
    "dataset": "source_dataset",
    "group": "split_group",
    **dict.fromkeys(("question", "q"), "prompt"),
    **dict.fromkeys(("answer", "answers", "reference", "truth"), "references"),
}
# Each stands in for one of our fields only if the row lacks that field.
FALLBACKS = {
    "prompt": ("problem", "input"),
    "context": ("passage",),
    "choices": ("options",),
    "references": ("answerkey", "answer_key", "best_answer", "target", "solution", "label"),
}
# Of the ways to mark an empty cell, those that are never an open question's answer. "Na" and "None" can be.
NEVER_ANSWERS = {"n/a", "#n/a", "<na>"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# How pandas writes a list into a cell, and without the commas how it writes an array.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})[,\s]*)*\]")
_PRINTED_NUMBERS = re.compile(r"\[[-0-9.,\s]+\]")
# The escapes that a program writes into a printed list. Any other backslash was typed, as in \frac.
_ESCAPE = re.compile(r"""\\(?:[\\'"/nrt]|x[0-9a-fA-F]{2}|(?:u|U000[0-9a-f])[0-9a-fA-F]{4})""")
# A table's columns A to J may hold its options.
OPTION_COLUMNS = ascii_lowercase[:10]


def text_of(value: Any, field: str) -> str:
    """A cell as stripped text. Raises UserError, naming `field`, if it is a list or an object."""
    if not isinstance(value, str | int | float):
        raise UserError(f"its {field} must be text.")
    return str(value).strip()


def texts_of(value: Any, field: str, separator: str = "|") -> list[str]:
    """Return the texts in a cell, which may be a list, a printed list, or texts with the separator between them.

    A worked solution, a LaTeX formula or an interval such as [0, 1] is one text, whatever bars it has.
    """
    if isinstance(value, str):
        value = _listed(value.strip(), field, separator)
    return [text_of(item, field) for item in (value if isinstance(value, list) else [value])]


def _listed(cell: str, field: str, separator: str) -> Any:
    if not re.match(r"""\[\s*["'\]]""", cell):
        return [cell] if re.search(r"####|\\[a-z]{2}|^\[", cell) else cell.split(separator)
    if "\\" in _ESCAPE.sub("", cell):
        raise UserError(f"its {field} are a list with a single backslash in it. Write each backslash twice.")
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        if _PRINTED_LIST.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell.replace("\n", " "))]
    raise UserError(f"its {field} start like a list but are not one. Put {separator} between them.")


def standard_fields(row: Fields) -> Fields:
    """Return the row with its keys in lower case and under our names, and without its empty cells.

    Our names are those that `SYNONYMS` and `FALLBACKS` lead to. `choices` becomes a list of texts, and `references`
    is left as it was given. A nested answer may add `aliases` and `answerable`. Any other key passes through.
    """
    fields: Fields = {}
    for key, value in row.items():
        if value == "":
            continue
        name = SYNONYMS.get(key.strip().casefold(), key.strip().casefold())
        if name in fields:
            raise UserError(f"two of its fields both give the {name}. Keep one.")
        fields[name] = value
    spelled = {name.replace(" ", "_"): name for name in fields}
    for name, others in FALLBACKS.items():
        if name not in fields and (other := next((spelled[o] for o in others if o in spelled), None)):
            fields[name] = fields.pop(other)
    if "correct_answers" in spelled:
        fields["aliases"] = texts_of(fields.pop(spelled["correct_answers"]), "correct answers", ";")
    _unnest(fields)
    _drop_empty_answer(fields)
    return fields


def _drop_empty_answer(fields: Fields) -> None:
    """Remove an answer that says, as "n/a" does, that the row has none. A choice's own text never says so."""
    choices = {choice.casefold() for choice in fields.get("choices", [])}
    marks = MISSING - choices if choices else NEVER_ANSWERS
    if isinstance(answer := fields.get("references"), str) and answer.strip().casefold() in marks:
        del fields["references"]


def _printed_object(cell: Any, field: str) -> Any:
    """Return the parts that we use of an object that was saved into one cell, or else the cell as it is."""
    if not (isinstance(cell, str) and cell.lstrip().startswith("{")):
        return cell
    pattern = rf"""['"](text|label|value|aliases)['"]: *(?:array\()?({_PRINTED_LIST.pattern}|{_QUOTED})"""
    parts = {key: text if text.startswith("[") else f"[{text}]" for key, text in re.findall(pattern, cell)}
    return {key: texts_of(text, field) for key, text in parts.items()} or cell


def _unnest(fields: Fields) -> None:
    if isinstance(question := fields.get("prompt"), dict) and "stem" in question:
        fields.update(prompt=question["stem"], choices=question.get("choices", []))
    answers = _printed_object(fields.get("references"), "answers")
    if isinstance(answers, dict) and answers.keys() & {"text", "value"}:
        # SQuAD's and TriviaQA's. In SQuAD, no text means that the passage does not say.
        fields["references"] = answers.get("text", answers.get("value"))
        fields.setdefault("aliases", answers.get("aliases") or [])
        fields.setdefault("answerable", answers.get("text") != [])
    choices = _printed_object(fields.get("choices"), "choices")
    if isinstance(choices, str) and _PRINTED_NUMBERS.fullmatch(choices.strip()):
        choices = re.findall(r"[-0-9.]+", choices)
    if isinstance(choices, list) and choices and all(isinstance(choice, dict) for choice in choices):
        choices = {key: [choice.get(key) for choice in choices] for key in ("text", "label")}
    if isinstance(choices, dict):
        fields["choices"] = texts_of(choices.get("text"), "choices")
        labels = texts_of(choices.get("label"), "choices' label")
        # ARC labels some of its choices 1 to 4.
        if (key := str(fields.get("references"))) in labels[: len(ascii_uppercase)]:
            fields["references"] = ascii_uppercase[labels.index(key)]
    elif choices is not None:
        fields["choices"] = texts_of(choices, "choices")


def _is_position(key: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,2}", key))


def _is_position_among(answer: str, options: Sequence[str]) -> bool:
    """A column with gaps is often saved with 1.0 for 1."""
    key = answer.removesuffix(".0")
    return _is_position(key) and int(key) <= len(options)


def _lettered_columns(rows: Sequence[Fields]) -> list[str]:
    """Return the run of columns a, b and so on that the rows use. It is empty unless they use both a and b."""
    used = {letter for letter in OPTION_COLUMNS if any(letter in row for row in rows)}
    if not {"a", "b"} <= used:
        return []
    last = 1
    for index, letter in enumerate(OPTION_COLUMNS):
        # One column may be empty throughout. After two, a column such as `i` is something else.
        if letter in used and index <= last + 2:
            last = index
    return list(OPTION_COLUMNS[: last + 1])


def gather_option_columns(rows: Sequence[Fields]) -> None:
    """Make the columns A, B and so on each row's `choices`, in place, if the file's answers show them to be options.

    They are if some answer is one of those letters, if most are positions, or if each is a position or a text.
    Otherwise they are ordinary columns, such as the two terms of a sum. An empty option keeps its letter.
    """
    rows = [row for row in rows if "choices" not in row]
    columns = _lettered_columns(rows)
    rows = [row for row in rows if sum(letter in row for letter in columns) > 1]
    options = [[str(row.get(letter, "")).strip() for letter in columns] for row in rows]
    answered = [
        (str(row["references"]).strip(), own) for row, own in zip(rows, options, strict=True) if "references" in row
    ]
    has_letter = any(answer.lower() in columns for answer, _ in answered)
    n_positions = sum(_is_position_among(answer, own) for answer, own in answered)
    all_pick = all(answer in own or _is_position_among(answer, own) for answer, own in answered)
    if not (has_letter or (answered and all_pick) or n_positions > len(answered) / 2):
        return
    for row, own in zip(rows, options, strict=True):
        while own and not own[-1]:
            own.pop()
        for letter in columns:
            row.pop(letter, None)
        row["choices"] = own
        _drop_empty_answer(row)


def letter_the_indexes(rows: Sequence[Fields], index_base: int | None = None) -> None:
    """If the answers are positions among the choices, make them letters, in place.

    Give it all of a file's rows, after `standard_fields`: only together do they show whether they count from 0 or 1.
    If they do not, `index_base` must say.
    """
    rows = [row for row in rows if row.get("choices") and "references" in row]
    keys = [str(row["references"]).strip().removesuffix(".0") for row in rows]
    others = [key for key in keys if not _is_position(key)]
    if others or not rows:
        for key, row in zip(keys, rows, strict=True):
            if _is_position(key) and key not in row["choices"] and int(key) <= len(row["choices"]):
                raise UserError(
                    f"some answers are positions among the choices, such as {key}, and some are not, such as "
                    f"{others[0]!r}. Write them all as letters, and leave the cell empty where there is no answer."
                )
        return
    counts = [min(len(row["choices"]), len(ascii_uppercase)) for row in rows]
    bases = [base for base in (0, 1) if all(0 <= int(key) - base < n for key, n in zip(keys, counts, strict=True))]
    if index_base is not None:
        if index_base not in bases:
            raise UserError(f"its answers do not fit the choices if they count from {index_base}. Check --index-base.")
        bases = [index_base]
    elif all(key in row["choices"] for key, row in zip(keys, rows, strict=True)):
        if not bases:
            return
        raise UserError(
            "its answers could be the choices' texts or their positions. Write them as letters: A, B, C. "
            "If they are positions, --index-base 0 or --index-base 1 will do."
        )
    if not bases:
        raise UserError(
            "its answers are numbers, but fit the choices neither from 0 nor from 1. Write them as letters."
        )
    if len(bases) > 1:
        raise UserError(
            "no answer is 0 or the last choice, so it does not show how its answers count. "
            "Give --index-base 0 if the first choice is 0, as in MMLU, or --index-base 1 if it is 1."
        )
    for key, row in zip(keys, rows, strict=True):
        row["references"] = ascii_uppercase[int(key) - bases[0]]


def check_choices(choices: Sequence[str], references: Sequence[str]) -> None:
    """Raise UserError if there is just one choice, or if the answer is a letter that no choice has."""
    if len(choices) == 1:
        raise UserError('it has only one choice. Write the choices as a list: ["one", "another"].')
    for answer in references:
        if choices and answer in list(ascii_uppercase[len(choices) :]) and answer not in choices:
            raise UserError(f"its answer is {answer}, but it has only {len(choices)} choices.")


def with_choices(prompt: str, context: str, choices: Sequence[str]) -> str:
    """The prompt with its choices lettered below it, unless it or the context lists them already."""
    if len(choices) > len(ascii_uppercase):
        raise UserError(f"it has {len(choices)} choices, and there are letters for {len(ascii_uppercase)}.")
    lettered = list(zip(ascii_uppercase, choices, strict=False))
    if all(re.search(rf"(?i:\b{x})[.):]\s*{re.escape(text)}", f"{prompt}\n{context}") for x, text in lettered):
        return prompt
    return "\n".join([prompt, *(f"{letter}. {text}" for letter, text in lettered)])
