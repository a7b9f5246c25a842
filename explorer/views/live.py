"""The Live page without a model: recorded readouts in the real grid. The app adds its form above."""

from explorer.data.examples import EXAMPLES
from explorer.data.readouts import recorded
from explorer.views import blocks as b
from explorer.views.blocks import Block
from explorer.views.scene import Page, Scene

HOW_TO_READ = (
    "Each column is a token and each row a layer. A cell shows the word that the layer is most disposed to say next; "
    "the top row is the model's real output. Click or arrow to a cell for its top ten. Ranks count from 0."
)


def view(scene: Scene) -> list[Block]:
    choice = scene.choose("example", "Recorded readouts", {name: example.title for name, example in EXAMPLES.items()})
    readout = recorded()[choice["value"]]
    said = b.note(f"Recorded from {readout['model']}. {EXAMPLES[choice['value']].look_for}")
    return [
        *([b.needs_app("Running a new prompt")] if scene.exported is not None else []),
        b.controls(choice),
        {"type": "readout", "readout": readout | {"notes": [said]}},
        b.note(HOW_TO_READ),
    ]


PAGE = Page(
    "live", "Live", "What is the model disposed to say?", view, lambda _: [{"example": name} for name in EXAMPLES]
)
