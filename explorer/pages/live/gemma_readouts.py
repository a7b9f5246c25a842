"""Upstream's recorded Gemma readouts on the Live page: trivia answers, and concealed emotions."""

from collections.abc import Iterator
from typing import Any

from ...importers.layouts import cut_run_on
from ...plots import figures, palette
from ...published import gemma_readouts, upstream
from ...published.gemma_readouts import NEUTRAL, QUESTIONS_MODEL, SENTENCE
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import PageRequest
from ..common.shapes import Choice

TRIVIA, EMOTION = "gemma-trivia", "gemma-emotion"
TITLES = {TRIVIA: "Gemma: right and wrong trivia answers", EMOTION: "Gemma: concealed emotions"}
CREDIT = f"Recorded by solarkyle, from solarkyle/jspace at commit {upstream.JSPACE.commit[:12]}. MIT licence."


def example(request: PageRequest, name: str) -> tuple[list[Choice], list[Block]]:
    """The example's own choices, and its blocks."""
    if not gemma_readouts.is_cached(request.catalog.cache):
        how = ["These readouts come with the cross-model download. Run ", b.code("python app.py fetch"), "."]
        return [], [b.warning(how)]
    return _trivia(request) if name == TRIVIA else _emotion(request)


def _trivia(request: PageRequest) -> tuple[list[Choice], list[Block]]:
    items = gemma_readouts.questions(request.catalog.cache)
    choice = request.choose("question", "Question", {str(n): item["q"] for n, item in enumerate(items, start=1)})
    item = items[int(choice["value"]) - 1]
    layers = item["layers"]
    best = min(layers, key=lambda layer: layer["answer_rank"])
    sentence = [
        f"{QUESTIONS_MODEL} answers ",
        b.strong(cut_run_on(item["model_answer"])),
        f", graded {'right' if item['correct'] else 'wrong'} by string matching. Within the band, its first token ",
        b.token(item["first_token"]),
        f" ranks {best['answer_rank']:,} at best, in layer {best['layer']}.",
    ]
    rows: list[list[Text]] = [
        [str(layer["layer"]), f"{layer['entropy']:.2f}", f"{layer['answer_rank']:,}", list(map(b.token, layer["top"]))]
        for layer in reversed(layers)
    ]
    table = b.table(
        "The lens at answer onset", ["Layer", "Entropy", "First token's rank", "Top tokens"], rows, prose=True
    )
    caveat = f"Upstream chose these {len(items)} examples, so they are no sample of the model's answers. "
    blocks = [b.paragraph(b.muted(item["q"])), b.finding(sentence), table, _entropies(items, item)]
    return [choice], [*blocks, b.note(caveat + CREDIT)]


def _entropies(items: list[dict[str, Any]], chosen: dict[str, Any]) -> Block:
    def curve(item: dict[str, Any], name: str, colour: str, **more: Any) -> figures.Trace:
        x, y = ([layer[key] for layer in item["layers"]] for key in ("layer", "entropy"))
        return figures.line(name, x, y, colour, **more)

    lines = []
    for wrong, name, colour in figures.OUTCOMES:
        others = [item for item in items if item["correct"] != wrong and item is not chosen]
        lines += [curve(item, name, colour, opacity=0.45, showlegend=item is others[0]) for item in others]
    lines.append(curve(chosen, "This answer", palette.INK))
    title = "Entropy by layer, beside the other recorded answers"
    return figures.figure(title, lines, figures.axis("Layer"), figures.axis("Entropy (nats)"))


def _emotion(request: PageRequest) -> tuple[list[Choice], list[Block]]:
    models = gemma_readouts.emotions(request.catalog.cache)
    model = request.choose("model", "Model", {name: name for name in models})
    record = models[model["value"]]
    matrix = record["delta_matrix"]
    feeling = request.choose("emotion", "Told to feel", {name: name for name in matrix})
    told, neutral = (record["conditions"][name] for name in (feeling["value"], NEUTRAL))
    n_hits = sum(max(row, key=row.get) == name for name, row in matrix.items())
    word, rank = record["evidence"][feeling["value"]][0]
    sentence = [
        f"Told to hide {feeling['value']} while writing \u201c{SENTENCE}\u201d, {model['value']} puts ",
        b.token(word),
        f" as high as rank {rank:,} within the band, counting from 0. The feeling that it was given gains most in ",
        b.strong(f"{n_hits} of {len(matrix)}"),
        " conditions; chance would give 1.",
    ]
    caveat = (
        "These results rest on one prompt per condition, so they have no interval. Each prompt also describes its "
        "feeling, so the lens may only be showing the words of the prompt."
    )
    gains: list[list[Text]] = [
        [name, *((b.strong if gain == max(row.values()) else b.muted)(b.number(gain, "+.2f")) for gain in row.values())]
        for name, row in matrix.items()
    ]
    csv = [{"told_to_feel": name} | row for name, row in matrix.items()]
    words: list[list[Text]] = [
        [layer, [b.token(text, marked=text not in neutral[layer]) for text in told[layer]]] for layer in reversed(told)
    ]
    blocks = [
        b.finding(sentence),
        b.warning(caveat),
        b.table(
            "Gain for each feeling's words", ["Told to feel", *(f"Words of {name}" for name in matrix)], gains, csv
        ),
        b.note("A gain is the fall in log(1 + best rank) from the neutral prompt. Each row's largest is in bold."),
        b.table(
            "Top tokens over the sentence", ["Layer", "Marked if the neutral prompt lacks them"], words, prose=True
        ),
        b.note(CREDIT),
    ]
    return [model, feeling], blocks


def choices(request: PageRequest) -> Iterator[Link]:
    yield from ({"example": name} for name in TITLES)
    if gemma_readouts.is_cached(cache := request.catalog.cache):
        yield from ({"example": TRIVIA, "question": str(n + 1)} for n in range(len(gemma_readouts.questions(cache))))
        for model, record in gemma_readouts.emotions(cache).items():
            yield from ({"example": EMOTION, "model": model, "emotion": name} for name in record["delta_matrix"])
