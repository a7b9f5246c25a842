"""The page that holds the upload form. The site has no server, so there it only says where to go."""

from . import blocks as b
from .blocks import Block
from .request import Page, PageRequest

COMMAND = "python app.py audit results.csv --wrong is_wrong --score my_probe --answer predicted --truth gold"


def view(request: PageRequest) -> list[Block]:
    blocks = [b.paragraph(["The command line does the same: ", b.code(COMMAND)])]
    return blocks if request.exported is None else [b.needs_app("Auditing your own file"), *blocks]


PAGE = Page("upload", "Your file", "Audit your own file", view, lambda _: [{}])
