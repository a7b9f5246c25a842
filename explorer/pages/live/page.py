"""The Live page without a model: recorded readouts. Where there is a model, its script adds the forms."""

from collections.abc import Iterator

from ...readouts.examples import EXAMPLES
from ...readouts.schema import recorded
from ...study.features import FEATURES
from ..common import blocks as b
from ..common.blocks import Block, Link
from ..common.request import Page, PageRequest
from ..common.shapes import ReadoutPanel
from . import gemma_readouts


def view(request: PageRequest) -> list[Block]:
    """One panel, which holds the chosen example."""
    titles = {name: example.title for name, example in EXAMPLES.items()} | gemma_readouts.TITLES
    choice = request.choose("example", "Readout", titles, resets=["*"])
    labels = {name: feature.label for name, feature in FEATURES.items()}
    panel: ReadoutPanel = {"type": "readout", "examples": choice, "feature_labels": labels, "blocks": []}
    if (name := choice["value"]) in EXAMPLES:
        panel["readout"], panel["blocks"] = (
            recorded()[name],
            [b.paragraph([b.muted("Recorded. "), EXAMPLES[name].look_for])],
        )
    else:
        more, blocks = gemma_readouts.example(request, name)
        panel["blocks"] = [b.controls(*more), *blocks]
    return [panel]


def _choices(request: PageRequest) -> Iterator[Link]:
    yield from ({"example": name} for name in EXAMPLES)
    yield from gemma_readouts.choices(request)


PAGE = Page("live", "Live", "What is the model disposed to say?", view, _choices)
