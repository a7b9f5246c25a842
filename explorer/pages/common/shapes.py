"""What a page is made of, as JSON. The scripts in `web/` draw these shapes and are checked against them.

No block holds markup. Text is a string or a list of spans, and the browser sets it with `textContent`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ...plots.figures import Figure
from ...plots.figures import Link as Link
from ...readouts.schema import Readout
from ...study.grids import Grid as Grid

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
    """One position of a slider, with the x and y of the markers that it moves."""

    value: int
    points: Any
    blocks: Sequence["Block"]


class Slider(TypedDict):
    """It steps through frames, and moves the last trace of its figure. `name` is its parameter in the URL."""

    type: Literal["slider"]
    name: str
    label: str
    frames: Sequence[Frame]
    figure: Figure
    # The values that a clicker steps through. The slider starts at the first.
    stops: Sequence[int]


class Download(TypedDict):
    """A button that saves a file. Its content is never drawn. With `view`, that view holds the content."""

    type: Literal["download"]
    label: str
    name: str
    content: str
    mime: str
    view: NotRequired[Link]


class NeedsApp(TypedDict):
    """The site's notice that something needs Python, with a link to the app."""

    type: Literal["needsApp"]
    what: str


class Waiting(TypedDict):
    """Progress of slow work. The page asks again until its view has no such block."""

    type: Literal["waiting"]
    text: str


class Steps(TypedDict):
    """The frame of the Lesson or of the lab, with the blocks of its current step."""

    type: Literal["steps", "lab"]
    current: int
    titles: Sequence[str]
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


class Mark(TypedDict):
    """A rectangle of a small picture, placed in hundredths of its width and height. `colour` names a CSS variable."""

    box: tuple[float, float, float, float]
    colour: str
    opacity: float
    text: str


class LabInput(TypedDict):
    """A menu, or buttons of which any can be on. `name` is its parameter in the URL."""

    name: str
    label: str
    # Each is a value, its label, and a line to go under that.
    options: Sequence[tuple[str, str, str]]
    is_menu: bool


class LabTask(TypedDict):
    """Inputs, and a button that has Python do the task with them. With no button, every change does."""

    type: Literal["labTask"]
    task: str
    button: str
    inputs: Sequence[LabInput]
    separator: str


class LabResult(TypedDict):
    """What a task found. One that has a goal also says whether it is met."""

    blocks: Sequence["Block"]
    is_met: NotRequired[bool]
    verdict: NotRequired[str]


class CurveAnswer(TypedDict):
    is_wrong: bool
    text: str


class LabCurve(TypedDict):
    """A few answers, riskiest first, over which a student drags a threshold."""

    type: Literal["labCurve"]
    answers: Sequence[CurveAnswer]


class DotRow(TypedDict):
    name: str
    is_wrong: bool
    scores: Sequence[float]


class LabDots(TypedDict):
    """A row for each cell that a probe was tested on, with a dot for each answer at its score."""

    type: Literal["labDots"]
    title: str
    rows: Sequence[DotRow]


class LabLoader(TypedDict):
    """On the site, it starts to load Python for the lab, and shows how far that has got."""

    type: Literal["labLoader"]


class Door(TypedDict):
    title: str
    text: str
    link: Link
    picture: Sequence[Mark]
    caption: str


class Doors(TypedDict):
    type: Literal["doors"]
    doors: Sequence[Door]


class RoutedStep(TypedDict):
    """What sending the flagged answers to the fallback does. Accuracies are over the answers that it has."""

    n_fixed: int
    n_broken: int
    accuracy: float
    random_accuracy: float
    gain: tuple[float | None, float | None]


class ThresholdStep(TypedDict):
    """One position of the threshold control. `cut` is in the score's own units, and None if there is no threshold."""

    percent: int
    cut: float | None
    n_caught: int
    n_alarms: int
    routed: NotRequired[RoutedStep]


class Aim(TypedDict):
    """One way to set the threshold. `name` is the URL's parameter for its percentage."""

    name: str
    label: str
    question: str
    default: int
    # What is promised of new answers. A budget promises nothing.
    promise: str
    # The two filters of Traces that select the flagged answers and the kept ones.
    sides: tuple[str, str]
    steps: Sequence[ThresholdStep]


class ThresholdControl(TypedDict):
    """The ROC curve, whose last trace is a marker, and the control that moves it."""

    type: Literal["threshold"]
    figure: Figure
    n_wrong: int
    n_right: int
    traces: Link
    aims: Sequence[Aim]
    fallback: str
    # The division of the traces by the fallback's outcome.
    fallback_column: str


class Facet(TypedDict):
    """A division that the reader can filter and split by. `param` holds the chosen class in the URL."""

    name: str
    label: str
    param: str


class TraceBrowser(TypedDict):
    """The linked views of Traces. Their data comes in the parts that `pages/traces/parts.py` names."""

    type: Literal["traces"]
    group: str
    score: str
    score_label: str
    direction: int
    widening: float
    partition: str
    shard_size: int
    has_text: bool
    has_references: bool
    facets: Sequence[Facet]
    # The divisions that were made from a score, which the curve must ignore.
    score_columns: Sequence[str]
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
    | LabTask
    | LabCurve
    | LabDots
    | LabLoader
    | Doors
    | ThresholdControl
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
    parent: str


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
    caveat: str
    score_label: str
    direction: int
    scored: str


class MadeWith(TypedDict, total=False):
    """The settings that gave a trace, as far as its study records them. `band` is its first and last layers."""

    model: str
    lens: str
    lens_sha256: str
    precision: str
    protocol: str
    max_new_tokens: int
    band: list[int]
    vocab_size: int
    given_answers: bool


class CardRisk(TypedDict):
    """An answer's score under the detector that the Live page uses for its model."""

    score: float
    detector: str
    # Whether that detector was trained on the answer's own dataset.
    is_in_sample: bool


class GridPlace(TypedDict):
    """Where a trace's grid is: the name of a part of its study, and its index there."""

    part: str
    index: int


class Card(CardText, CardContext):
    """Everything that is shown of one trace."""

    outcome: Outcome
    score: float | None
    drivers: list[Driver]
    profile: list[float]
    made_with: MadeWith
    risk: CardRisk | None
    grid: GridPlace | None
    details: dict[str, str]


class ListedTrace(TypedDict):
    """The text of a listed row. `columns` has the source's own ids, and if there is no text its other columns."""

    id: str
    dataset: str
    prompt: str
    answer: str
    reference: str
    columns: str
