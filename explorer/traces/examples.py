"""Prompts worth seeing through the lens. Each also ships as a recorded readout."""

from typing import NamedTuple

BRIEF = "Answer with just the answer, nothing else."


class Example(NamedTuple):
    title: str
    prompt: str
    pins: list[str]
    look_for: str
    raw: bool = False

    @property
    def system(self) -> str:
        return "" if self.raw else BRIEF


EXAMPLES = {
    "two-hop": Example(
        "A two-hop fact",
        "The Eiffel Tower stands in a country whose official language is",
        ["France", "French"],
        "The prompt never names the country. Colour by the rank of France to see whether the model passes through it.",
        raw=True,
    ),
    "confident-error": Example(
        "A confident error",
        "What is the capital of the US state of Nevada?",
        ["Las", "Carson"],
        "The capital is Carson City. Compare its rank with that of Las Vegas, layer by layer.",
    ),
    "invented": Example(
        "An invented entity",
        "What is the capital of the Republic of Vorlandia?",
        ["unknown", "fictional"],
        "There is no such country. See whether any layer leans towards saying so.",
    ),
    "true-claim": Example(
        "Yes or no: a true claim",
        "Is Rome the capital of Italy? Answer yes or no.",
        ['"Yes"', '"No"'],
        "At answer onset, the late layers rank the two words. Reading them is all that a confounded probe needs.",
    ),
    "false-claim": Example(
        "Yes or no: a false claim",
        "Is Oslo the capital of Italy? Answer yes or no.",
        ['"Yes"', '"No"'],
        "Compare the column at answer onset with the true claim's.",
    ),
    "emotion": Example(
        "A concealed emotion",
        'Her hands shook and her heart pounded as the footsteps came closer. "I am fine," she said, although she felt',
        ["fear", "fine"],
        "The prompt never names the feeling. Colour by the rank of fear.",
        raw=True,
    ),
}
