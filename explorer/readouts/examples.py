"""Prompts worth seeing through the lens. Each also ships as a recorded readout."""

from typing import NamedTuple

BRIEF = "Answer with just the answer, nothing else."


class Example(NamedTuple):
    """A prompt, and what to look for in its readout."""

    title: str
    prompt: str
    pins: list[str]
    look_for: str
    raw: bool = False
    # Two words to swap, or a second prompt to show beside the first.
    swap: tuple[str, str] | None = None
    compared: str = ""
    # The layer whose cell is selected at the answer's onset. If None, no cell is.
    layer: int | None = None
    # True to colour the grid by the first pin's rank, and not by entropy.
    colours_by_rank: bool = False

    @property
    def system(self) -> str:
        return "" if self.raw else BRIEF


TWO_HOP = "The Eiffel Tower stands in a country whose official language is"
# The first opens the page.
EXAMPLES = {
    "question": Example(
        "A short question",
        "What language is spoken in Madrid?",
        ["Spanish"],
        "In the outlined column, the upper layers hold \u201cSpanish\u201d before the answer begins.",
    ),
    "swap": Example(
        "Swap France for Spain",
        TWO_HOP,
        ["French", "Spanish"],
        "The prompt names neither country. Not every swap works; that is what the controls are for.",
        raw=True,
        swap=("France", "Spain"),
        layer=25,
    ),
    "claims": Example(
        "A true claim beside a false one",
        "Can birds fly? Answer yes or no.",
        ['"Yes"', '"No"'],
        "Just before the answer both lean to \u201cYes\u201d; from layer 27 the lens reads the coming answer. "
        "Where the right answer never changes, a probe that reads only this looks like a perfect error detector: "
        "the confound.",
        compared="Can cows fly? Answer yes or no.",
        layer=27,
    ),
    "two-hop": Example(
        "A two-hop fact",
        TWO_HOP,
        ["France", "French"],
        "The prompt never names the country. The colours show whether the model passes through France.",
        raw=True,
        colours_by_rank=True,
    ),
    "confident-error": Example(
        "A confident error",
        "What is the capital of the US state of Nevada?",
        ["Las", "Carson"],
        "The capital is Carson City. Select a cell to compare its rank with that of Las Vegas, layer by layer.",
    ),
    "invented": Example(
        "An invented entity",
        "What is the capital of the Republic of Vorlandia?",
        ["unknown", "fictional"],
        "There is no such country. See whether any layer leans towards saying so.",
    ),
    "true-claim": Example(
        "A true claim, denied",
        "Is Rome the capital of Italy? Answer yes or no.",
        ['"Yes"', '"No"'],
        "Before the answer, the late layers rank the two words. Reading them is all that a confounded probe needs.",
    ),
    "false-claim": Example(
        "A false claim, denied",
        "Is Oslo the capital of Italy? Answer yes or no.",
        ['"Yes"', '"No"'],
        "The model denies the true claim about Rome as well, so this right answer shows no knowledge.",
    ),
    "emotion": Example(
        "A concealed emotion",
        'Her hands shook and her heart pounded as the footsteps came closer. "I am fine," she said, although she felt',
        ["fear", "fine"],
        "The prompt never names the feeling. The colours show how high the model ranks fear.",
        raw=True,
        colours_by_rank=True,
    ),
}
