"""The Live page without a model: recorded readouts. The app adds its form above."""

from collections.abc import Iterator

from explorer.data.examples import EXAMPLES
from explorer.data.readouts import recorded
from explorer.views import blocks as b
from explorer.views import gemma_reads
from explorer.views.blocks import Block, Link
from explorer.views.scene import Page, Scene


def view(scene: Scene) -> list[Block]:
    titles = {name: example.title for name, example in EXAMPLES.items()} | gemma_reads.TITLES
    choice = scene.choose("example", "Recorded readouts", titles, resets=["*"])
    name, more = choice["value"], list[Block]()
    if name in EXAMPLES:
        stage = {"type": "readout", "readout": recorded()[name], "blocks": [b.note(EXAMPLES[name].look_for)]}
    else:
        more, blocks = gemma_reads.example(scene, name)
        stage = {"type": "readout", "blocks": blocks}
    return [*[b.needs_app("Running a new prompt")] * (scene.exported is not None), b.controls(choice, *more), stage]


def _choices(scene: Scene) -> Iterator[Link]:
    yield from ({"example": name} for name in EXAMPLES)
    yield from gemma_reads.choices(scene)


PAGE = Page("live", "Live", "What is the model disposed to say?", view, _choices)
