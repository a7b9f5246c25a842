"""The Lesson: eight steps from a perfect probe to the audit that exposes it."""

from ...published.named_studies import STARTER
from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import Page, PageRequest
from . import audit_steps as lesson_audit
from . import probe_steps as lesson_probe

STEPS = (
    ("A perfect error detector?", lesson_probe.surprise),
    ("What does it really detect?", lesson_probe.recolour),
    ("How it reads the answer: the lens", lesson_probe.lens),
    ("Change the mix of questions", lesson_probe.mixture),
    ("Balancing the truth is not enough", lesson_audit.other_shortcuts),
    ("It happened in a real study", lesson_audit.in_the_campaign),
    ("A score that survives", lesson_audit.survivor),
    ("Real metrics take shortcuts too", lesson_audit.published_metrics),
)
STEPS_THAT_LOAD_THE_LAB = 2


def view(request: PageRequest) -> list[Block]:
    titles = {str(number): title for number, (title, _) in enumerate(STEPS, start=1)}
    current = int(request.choose("step", "Step", titles)["value"]) - 1
    evaluation = request.open(STARTER)
    blocks = b.when_ready(lambda: STEPS[current][1](request, evaluation))
    if current >= len(STEPS) - STEPS_THAT_LOAD_THE_LAB:
        blocks.append({"type": "labLoader"})
    return [{"type": "steps", "current": current, "titles": list(titles.values()), "blocks": blocks}]


PAGE = Page(
    "lesson",
    "Lesson",
    "Why can AUROC 1.0 mean nothing?",
    view,
    lambda _: [{"step": str(n + 1)} for n in range(len(STEPS))],
)
