"""What a page is made of, as JSON. The scripts in `web/` draw these shapes and are checked against them.

No block holds markup. Text is a string or a list of spans, and the browser sets it with `textContent`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ...plots.figures import Figure
from ...plots.figures import Link as Link
from ...readouts.schema import Readout

Outcome = Literal["right", "wrong", "ungraded"]
# One line of a CSV download, unrounded.
Record = Mapping[str, Any]


class StyledText(TypedDict):
    """Text with a style, a link to a view (`link`) or to another site (`href`), or a tooltip (`title`)."""

    text: str
    style: NotRequired[Literal["strong", "muted", "code", "under", "piece", "badge", "chip", "good"]]
    link: NotRequired[Link]
    href: NotRequired[str]
    title: NotRequired[str]
    marked: NotRequired[bool]


Span = str | StyledText
Text = Span | Sequence[Span]


class Paragraph(TypedDict):
    type: Literal["text"]
    style: Literal["finding", "prose", "note", "warning"]
    text: Text


class Heading(TypedDict):
    type: Literal["heading"]
    text: Text
    anchor: str


class Bullets(TypedDict):
    type: Literal["list"]
    items: Sequence[Text]


class Container(TypedDict):
    type: Literal["columns", "stack", "row"]
    blocks: Sequence["Block"]


class Fold(TypedDict):
    type: Literal["fold"]
    title: str
    blocks: Sequence["Block"]
    # It starts open if `open` is set, or if a link names its anchor.
    anchor: NotRequired[str]
    open: NotRequired[bool]


class Choice(TypedDict):
    """A menu. Picking from it drops the parameters in `resets`, or with "*" all of them."""

    name: str
    label: str
    value: str
    options: list[tuple[str, str]]
    resets: Sequence[str]


class Controls(TypedDict):
    type: Literal["controls"]
    choices: list[Choice]


class Buttons(TypedDict):
    type: Literal["buttons"]
    items: Sequence[tuple[str, Link]]
    current: str
    label: str


class Stats(TypedDict):
    """Large figures, each as a name, a value and a detail."""

    type: Literal["stats"]
    items: Sequence[tuple[str, str, Text]]


class TableBlock(TypedDict):
    type: Literal["table"]
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    csv: Sequence[Record]
    prose: NotRequired[bool]


class Frame(TypedDict):
    """One position of a slider, with the x and y of the last trace of each of its figures."""

    value: int
    points: Any
    blocks: Sequence["Block"]


class Slider(TypedDict):
    type: Literal["slider"]
    name: str
    label: str
    value: int
    frames: Sequence[Frame]
    figures: Sequence[Figure]
    # The values that a clicker steps through.
    stops: NotRequired[Sequence[int]]


class Download(TypedDict):
    """A button that saves a file. Its content is never drawn."""

    type: Literal["download"]
    label: str
    name: str
    content: str
    mime: str


class NeedsApp(TypedDict):
    type: Literal["needsApp"]
    what: str


class Waiting(TypedDict):
    """Progress of slow work. The page asks again until its view has no such block."""

    type: Literal["waiting"]
    text: str


class Steps(TypedDict):
    """The Lesson's frame, with the blocks of its current step."""

    type: Literal["steps"]
    current: int
    steps: Sequence[tuple[str, Link]]
    blocks: Sequence["Block"]


class Option(TypedDict):
    label: str
    blocks: Sequence["Block"]


class Reveal(TypedDict):
    """Buttons that each show their own blocks, one set at a time."""

    type: Literal["reveal"]
    ask: str
    options: Sequence[Option]


class QuizItem(TypedDict):
    prompt: str
    answer: str
    # The position of the right choice, and why it is right.
    solution: int
    explanation: str


class Quiz(TypedDict):
    type: Literal["quiz"]
    choices: Sequence[str]
    items: Sequence[QuizItem]


class Headline(TypedDict):
    """One very large figure, with a few words beside it."""

    type: Literal["headline"]
    name: str
    value: str
    text: Text


class Strip(TypedDict):
    """A prompt, and the word that each of a few layers leans towards."""

    type: Literal["strip"]
    prompt: str
    words: Sequence[tuple[str, str]]


class TraceBrowser(TypedDict):
    """The searchable list of traces. Its rows are asked for one page at a time."""

    type: Literal["traces"]
    score_label: str
    partition: str
    page_size: int
    has_references: bool
    # Each is a name, the filters that it sets, and what it means.
    presets: Sequence[tuple[str, Link, str]]


class Driver(TypedDict):
    """A feature's value in one trace, and what it adds to the log-odds of that trace's score."""

    label: str
    value: float
    push: float


class ReadoutPanel(TypedDict):
    type: Literal["readout"]
    examples: Choice
    feature_labels: dict[str, str]
    readout: NotRequired[Readout]
    blocks: Sequence["Block"]


Block: TypeAlias = (
    Paragraph
    | Heading
    | Bullets
    | Container
    | Fold
    | Controls
    | Buttons
    | Stats
    | TableBlock
    | Figure
    | Slider
    | Download
    | NeedsApp
    | Waiting
    | Steps
    | Reveal
    | Quiz
    | Headline
    | Strip
    | TraceBrowser
    | ReadoutPanel
)


class View(TypedDict):
    """A page as drawn, with the choices that it settled on."""

    state: Link
    blocks: Sequence[Block]
    error: NotRequired[str]


class Tab(TypedDict):
    """A page's entry in the navigation bar, and the question that heads it."""

    id: str
    name: str
    question: str


class CardText(TypedDict, total=False):
    """A field that is empty is left out."""

    id: str
    dataset: str
    slice: str
    system: str
    context: str
    prompt: str
    answer: str
    raw_answer: str
    reference: str
    grader: str
    grade_note: str


class CardContext(TypedDict):
    """What the cards of one dataset or slice share."""

    typical: dict[str, list[float]]
    # The audit's finding for the score on this dataset or slice.
    flag: list[Span]
    caveat: str
    score_label: str
    scored: str


class Card(CardText, CardContext):
    """Everything that is shown of one trace."""

    outcome: Outcome
    score: float | None
    drivers: list[Driver]
    profile: list[float]
    details: dict[str, str]


class ListedTrace(TypedDict):
    id: str
    dataset: str
    prompt: str
    answer: str
    reference: str
    outcome: Outcome
    score: NotRequired[float | None]


class SearchResult(TypedDict):
    total: int
    page: int
    rows: list[ListedTrace]
