"""The layouts that benchmarks publish their questions in, brought to our field names."""

import ast
import json
import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from ..explorer.errors import UserError
from ..explorer.tables.parsing import MISSING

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


def text_of(value: Any, field: str) -> str:
    """A cell as stripped text. Raises UserError, naming `field`, if it is a list or an object."""
    if not isinstance(value, str | int | float):
        raise UserError(f"its {field} must be text.")
    return str(value).strip()


def texts_of(value: Any, field: str, separator: str = "|") -> list[str]:
    """The texts in a cell, which may be a list, a printed list, or texts with the separator between them."""
    if isinstance(value, str):
        value = _listed(value.strip(), field, separator)
    return [text_of(item, field) for item in (value if isinstance(value, list) else [value])]


def _listed(cell: str, field: str, separator: str) -> Any:
    if not re.match(r"""\[\s*["'\]]""", cell):
        # A worked solution or a formula may have bars and brackets of its own, as in |x| and [0, 1].
        return [cell] if re.search(r"####|\\[a-z]{2}|^\[", cell) else cell.split(separator)
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        if _PRINTED_LIST.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell.replace("\n", " "))]
    raise UserError(f"its {field} start like a list but are not one. Put {separator} between them.")


def standard_fields(row: Fields) -> Fields:
    """The row under our names, with its choices, if it has any, as a list of texts."""
    fields: Fields = {}
    for key, value in row.items():
        name = SYNONYMS.get(key.strip().casefold(), key.strip().casefold())
        if name in fields:
            raise UserError(f"two of its fields both give the {name}. Keep one.")
        if value != "":
            fields[name] = value
    spelled = {name.replace(" ", "_"): name for name in fields}
    for name, others in FALLBACKS.items():
        if name not in fields and (other := next((spelled[o] for o in others if o in spelled), None)):
            fields[name] = fields.pop(other)
    if "correct_answers" in spelled:
        fields["aliases"] = texts_of(fields.pop(spelled["correct_answers"]), "correct answers", ";")
    _unnest(fields)
    if "choices" not in fields and {"a", "b"} <= fields.keys() and str(fields.get("references")).isalpha():
        letters = re.match("ab?c?d?e?f?g?h?i?j?", "".join(x for x in "abcdefghij" if x in fields))
        if letters and str(fields["references"]).lower() in list(letters[0]):
            fields["choices"] = [fields.pop(letter) for letter in letters[0]]
    if _marks_no_answer(fields.get("references"), fields.get("choices") or []):
        del fields["references"]
    return fields


def _marks_no_answer(answer: Any, choices: list[str]) -> bool:
    """Whether the answer cell says, as "n/a" does, that the row has no answer. A choice's own text never says so."""
    if not isinstance(answer, str):
        return False
    cell = answer.strip().casefold()
    return cell in MISSING - {choice.casefold() for choice in choices} if choices else cell in NEVER_ANSWERS


def _unnest(fields: Fields) -> None:
    if isinstance(question := fields.get("prompt"), dict) and "stem" in question:
        fields.update(prompt=question["stem"], choices=question.get("choices", []))
    if isinstance(answers := fields.get("references"), dict) and answers.keys() & {"text", "value"}:
        # SQuAD's and TriviaQA's. In SQuAD, no text means that the passage does not say.
        fields.update(references=answers.get("text", answers.get("value")), aliases=answers.get("aliases") or [])
        fields.setdefault("answerable", answers.get("text") != [])
    choices = fields.get("choices")
    if isinstance(choices, str) and choices.lstrip().startswith("{"):
        lists = re.findall(rf"""['"](text|label)['"]: (?:array\()?({_PRINTED_LIST.pattern})""", choices)
        choices = {name: texts_of(printed, "choices") for name, printed in lists}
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


def letter_the_indexes(rows: Sequence[Fields]) -> list[str]:
    """If the answers are positions among the choices, make them letters. Returns what had to be assumed."""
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
        return []
    counts = [min(len(row["choices"]), len(ascii_uppercase)) for row in rows]
    bases = [base for base in (0, 1) if all(0 <= int(key) - base < n for key, n in zip(keys, counts, strict=True))]
    could_be_texts = all(key in row["choices"] for key, row in zip(keys, rows, strict=True))
    if could_be_texts and not bases:
        return []
    if could_be_texts:
        raise UserError("its answers could be the choices' texts or their positions. Write them as letters: A, B, C.")
    if not bases:
        raise UserError(
            "its answers are numbers, but fit the choices neither from 0 nor from 1. Write them as letters."
        )
    for key, row in zip(keys, rows, strict=True):
        row["references"] = ascii_uppercase[int(key) - bases[0]]
    if len(bases) == 1:
        return []
    return ["No answer is 0 or the last choice, so the file does not show how it counts. Assumed from 0: 1 is B."]


def with_choices(prompt: str, context: str, choices: Sequence[str]) -> str:
    """The prompt with its choices lettered below it, unless it or the context lists them already."""
    if len(choices) > len(ascii_uppercase):
        raise UserError(f"it has {len(choices)} choices, and there are letters for {len(ascii_uppercase)}.")
    lettered = list(zip(ascii_uppercase, choices, strict=False))
    if all(re.search(rf"(?i:\b{x})[.):]\s*{re.escape(text)}", f"{prompt}\n{context}") for x, text in lettered):
        return prompt
    return "\n".join([prompt, *(f"{letter}. {text}" for letter, text in lettered)])
