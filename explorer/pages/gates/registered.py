"""The gates as the campaign's authors registered them, and what they published for each."""

from dataclasses import dataclass

from ...published.upstream import published
from ...stats.intervals import Interval


@dataclass(frozen=True)
class Registered:
    """One gate's wording, and how to print its figures: `spec` is their format."""

    letter: str
    title: str
    rule: str
    stage: str
    unit: str
    spec: str

    @property
    def scorer(self) -> str:
        return "frozen" if self.stage == "stage2" else "lodo"

    def published(self) -> tuple[str, Interval, dict[str, float]]:
        """The published verdict, mean gain, and gain on each dataset."""
        gate = published()[f"gate_{self.letter.lower()}"]
        if self.letter == "B":
            return gate["verdict"], Interval(gate["mean_delta_pp"], *gate["ci"]), gate["delta_pp"]
        by_source = gate.get("increment") or {name: row["increment"] for name, row in gate["datasets"].items()}
        return gate["verdict"], Interval(gate["mean_increment"]), by_source


REGISTERED = (
    Registered(
        "A",
        "Does the lens add to the model's own confidence?",
        "Each dataset of Stage 1 is scored by probes trained on the others. Combined must beat logprob by 0.02 AUROC "
        "on average, and beat it on 70% of the datasets.",
        "stage1",
        "AUROC gained",
        "+.3f",
    ),
    Registered(
        "B",
        "Does it catch more errors?",
        "The riskiest 20% of answers are flagged. Combined must flag 5 percentage points more of the errors than "
        "logprob on average, with a 95% interval above 0.",
        "stage1",
        "Percentage points of errors gained",
        "+.2f",
    ),
    Registered(
        "D",
        "Does it hold on new data?",
        "The probes were frozen after Stage 1, and then met Stage 2's five new datasets. Combined must beat logprob by "
        "0.02 AUROC on average, and beat it on four of the five.",
        "stage2",
        "AUROC gained",
        "+.3f",
    ),
)
