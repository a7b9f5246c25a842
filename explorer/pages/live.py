"""The Live page without a model: recorded readouts. The app adds its form above."""

from collections.abc import Iterator

from ..traces.examples import EXAMPLES
from ..traces.readouts import recorded
from . import blocks as b
from . import gemma_readouts
from .blocks import Block, Link
from .request import Page, PageRequest
from .shapes import Choice


def view(request: PageRequest) -> list[Block]:
    titles = {name: example.title for name, example in EXAMPLES.items()} | gemma_readouts.TITLES
    choice = request.choose("example", "Recorded readouts", titles, resets=["*"])
    name, more = choice["value"], list[Choice]()
    if name in EXAMPLES:
        panel: Block = {"type": "readout", "readout": recorded()[name], "blocks": [b.note(EXAMPLES[name].look_for)]}
    else:
        more, blocks = gemma_readouts.example(request, name)
        panel = {"type": "readout", "blocks": blocks}
    return [*[b.needs_app("Running a new prompt")] * (request.exported is not None), b.controls(choice, *more), panel]


def _choices(request: PageRequest) -> Iterator[Link]:
    yield from ({"example": name} for name in EXAMPLES)
    yield from gemma_readouts.choices(request)


PAGE = Page("live", "Live", "What is the model disposed to say?", view, _choices)
