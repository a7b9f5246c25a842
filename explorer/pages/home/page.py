"""The front page: what this is, and three doors."""

from ...published import atlas, frank
from ...published.named_studies import STARTER
from ..common import blocks as b
from ..common.request import Page, PageRequest
from ..common.shapes import Block, Door
from . import pictures

QUESTIONS = {frank.NAME: "Which factuality metrics survive?", atlas.NAME: "Which models know when they are wrong?"}
INTRODUCTION = (
    "A language model works in layers. The lens reads which words each layer leans towards, before the model has said "
    "anything. What it reads in the middle layers is called the workspace, or J-space. Can that show when an answer "
    "will be wrong, or does it only seem to?"
)


def _doors(request: PageRequest) -> list[Block]:
    starter = request.open(STARTER)
    n_traces = sum(
        len(request.own[name].study) if name in request.own else request.catalog.size(name) for name in request.studies
    )
    doors = [
        Door(
            title=f"Explore {n_traces:,} traces",
            text="A trace is one real answer, with its grade and its scores. Pick a study, filter it, and watch the "
            "curve move.",
            link={"page": "traces"},
            picture=pictures.histograms(starter),
            caption="One score, for wrong answers (above) and right ones (below).",
        ),
        Door(
            title="Look inside a model",
            text="Type a prompt, and see what each layer is about to say.",
            link={"page": "live"},
            picture=pictures.heatmap(),
            caption="The top word of the last six layers, as an answer is written.",
        ),
        Door(
            title="Learn why AUROC 1.0 can mean nothing",
            text="AUROC grades an error detector, and 1.0 is perfect. "
            "Take five minutes to see one cheat, then build your own.",
            link={"page": "lesson"},
            picture=pictures.dots(starter),
            caption="One detector: perfect on one test (above), backwards on another.",
        ),
    ]
    return [{"type": "doors", "doors": doors}]


def view(request: PageRequest) -> list[Block]:
    more = ["Have scores of your own? ", b.link("Audit your file", {"page": "upload"}), "."]
    if request.studies.keys() & QUESTIONS.keys():
        more.append(" Or see other people's audited:")
    for study, question in QUESTIONS.items():
        if study in request.studies:
            more += [" ", b.link(question, {"page": "datasets", "study": study})]
    return [b.finding(INTRODUCTION), *b.when_ready(lambda: _doors(request)), b.note(more)]


PAGE = Page("home", "J-space Explorer", "Does a language model know when it is wrong?", view, lambda _: [{}])
