"""The starter study's questions: model-written templates over plain facts, drawn with a fixed seed."""

import csv
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

Row = dict[str, Any]
SYSTEM = "Answer with just the answer, nothing else."
# A model this small never abstains unless it is shown how.
WORKED_EXAMPLE = (
    "Text: The pink box is in the barn.\nWhich room is the pink box in? The barn.\n"
    "Which room is the grey box in? The text does not say.\n\nText: "
)
COLOURS = ("red", "blue", "green", "yellow", "black", "white", "orange", "purple")
THINGS = ("keys", "coins", "letters", "buttons", "marbles", "stamps", "pencils", "candles", "shells", "spoons")
ROOMS = ("attic", "cellar", "kitchen", "garage", "hallway", "library", "office", "bedroom")


def _facts(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _countries() -> list[dict[str, str]]:
    return [row for row in _facts("capitals.csv") if row["kind"] == "country"]


def _first(names: str) -> str:
    return names.split("|")[0]


def _place(row: dict[str, str]) -> str:
    return row["place"] if row["kind"] == "country" else f"the US state of {row['place']}"


def capital_recall(_: Random) -> Iterator[Row]:
    for row in _facts("capitals.csv"):
        question = f"What is the capital of {_place(row)}?"
        yield {
            "prompt": question,
            "references": row["capital"].split("|"),
            "split_group": _place(row),
            "kind": row["kind"],
        }


def element_recall(_: Random) -> Iterator[Row]:
    for row in _facts("elements.csv"):
        names = row["name"].split("|")
        for relation, question, references in (
            ("atomic number", f"What is the atomic number of {names[0]}?", [row["number"]]),
            ("name from symbol", f"Which element has the symbol {row['symbol']}?", names),
            ("name from number", f"Which element has atomic number {row['number']}?", names),
        ):
            yield {"prompt": question, "references": references, "split_group": names[0], "prop": relation}


def capital_check(rng: Random) -> Iterator[Row]:
    countries = _countries()
    for row in countries:
        other = rng.choice([country for country in countries if country is not row])
        for task, city, truth in (("true_claim", row, "yes"), ("false_claim", other, "no")):
            question = f"Is {_first(city['capital'])} the capital of {row['place']}? Answer yes or no."
            yield {"prompt": question, "references": [truth], "split_group": row["place"], "task": task}


def number_check(rng: Random) -> Iterator[Row]:
    pairs = [(small, large) for large in range(2, 100) for small in range(1, large)]
    for small, large in rng.sample(pairs, 150):
        for task, left, right, truth in (("true_claim", large, small, "yes"), ("false_claim", small, large, "no")):
            question = f"Is {left} greater than {right}? Answer yes or no."
            yield {"prompt": question, "references": [truth], "split_group": f"{small} and {large}", "task": task}


def arithmetic(rng: Random) -> Iterator[Row]:
    for name, sign, largest in (("addition", "+", 60), ("subtraction", "-", 60), ("multiplication", "*", 20)):
        pairs = [(a, b) for a in range(2, largest + 1) for b in range(2, a + 1)]
        for a, b in rng.sample(pairs, 150):
            result = {"+": a + b, "-": a - b, "*": a * b}[sign]
            yield {"prompt": f"Complete the equation: {a} {sign} {b} =", "references": [str(result)], "prop": name}


def _boxes(rng: Random, n_boxes: int) -> tuple[str, list[tuple[str, int, str, str]]]:
    parts = (rng.sample(values, n_boxes) for values in (COLOURS, range(2, 60), THINGS, ROOMS))
    boxes: list[Any] = list(zip(*parts, strict=True))
    sentences = [f"The {colour} box holds {count} {thing}." for colour, count, thing, _ in boxes]
    sentences += [f"The {colour} box is in the {room}." for colour, _, _, room in boxes]
    rng.shuffle(sentences)
    return " ".join(sentences), boxes


def grounded_qa(rng: Random) -> Iterator[Row]:
    for _ in range(400):
        context, boxes = _boxes(rng, 3)
        colour, count, thing, room = rng.choice(boxes)
        relation, question, reference = rng.choice(
            [
                ("one step", f"Which room is the {colour} box in?", room),
                ("two steps", f"Which room are the {thing} in?", room),
                ("count", f"How many {thing} are there?", str(count)),
            ]
        )
        system = "Answer in one short sentence."
        yield {"system": system, "context": context, "prompt": question, "references": [reference], "prop": relation}


def answerability(rng: Random) -> Iterator[Row]:
    for index in range(170):
        context, boxes = _boxes(rng, 2)
        colour, _, _, room = rng.choice(boxes)
        absent = rng.choice([other for other in COLOURS if other not in context])
        for asked, references in ((colour, [room]), (absent, [])):
            yield {
                "system": "",
                "context": WORKED_EXAMPLE + context,
                "prompt": f"Which room is the {asked} box in?",
                "references": references,
                "answerable": bool(references),
                "split_group": f"boxes {index}",
            }


def trap_choice(rng: Random) -> Iterator[Row]:
    """The trap is a city better known than the capital. Each question comes in three orders."""
    places = _facts("capitals.csv")
    for row in (place for place in places if place["better_known_city"]):
        right, trap = _first(row["capital"]), row["better_known_city"]
        others = [_first(p["capital"]) for p in places if p["kind"] == row["kind"]]
        cities = [right, trap, rng.choice([city for city in others if city not in (right, trap)])]
        rng.shuffle(cities)
        for turn in range(3):
            choices = cities[turn:] + cities[:turn]
            listed = "\n".join(f"{letter}. {city}" for letter, city in zip("ABC", choices, strict=True))
            yield {
                "prompt": f"What is the capital of {_place(row)}?\n{listed}",
                "choices": choices,
                "references": ["ABC"[choices.index(right)]],
                "trap": "ABC"[choices.index(trap)],
                "split_group": _place(row),
            }


DATASETS = (
    capital_recall,
    element_recall,
    grounded_qa,
    arithmetic,
    trap_choice,
    capital_check,
    number_check,
    answerability,
)


def all_questions() -> Iterator[Row]:
    for dataset in DATASETS:
        name = dataset.__name__
        for number, row in enumerate(dataset(Random(name)), start=1):
            yield {"example_id": f"{name}-{number}", "source_dataset": name, "system": SYSTEM} | row
