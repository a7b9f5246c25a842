"""The page that holds the form for a visitor's own file. Each host puts that form above this view."""

from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import Page, PageRequest

COMMAND = "python app.py audit results.csv --wrong is_wrong --score my_probe --answer predicted --truth gold"


def view(_: PageRequest) -> list[Block]:
    more = "The command line also takes larger files, folders, several labels and arrays of activations: "
    return [b.note([more, b.code(COMMAND)])]


PAGE = Page("upload", "Your file", "Audit your own file", view, lambda _: [{}])
