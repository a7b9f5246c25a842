"""The Gates page: each preregistered test, recomputed beside its published figure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..detectors.evaluation import Evaluation
from ..experiments import gates
from ..experiments.early_reads import ADDED, early_reads
from ..experiments.gates import Gate
from ..importers import campaign
from ..plots import figures, palette
from ..stats.intervals import Interval
from ..store.upstream import published
from ..traces.table import Record
from . import blocks as b
from . import transfer, verdicts
from .blocks import Block, Link, Text
from .request import Page, PageRequest

BUDGETS = (5, 10, 20, 30, 50)
SECTIONS = [
    ("Preregistered gates", {"page": "gates"}),
    ("Where does a detector transfer?", {"page": "gates", "section": "transfer"}),
]


@dataclass(frozen=True)
class Registered:
    letter: str
    title: str
    rule: str
    stage: str
    unit: str
    spec: str
    threshold: float

    def published(self) -> tuple[str, Interval, dict[str, float]]:
        gate = published()[f"gate_{self.letter.lower()}"]
        if self.letter == "B":
            return gate["verdict"], Interval(gate["mean_delta_pp"], *gate["ci"]), gate["delta_pp"]
        by_source = gate.get("increment") or {name: row["increment"] for name, row in gate["datasets"].items()}
        return gate["verdict"], Interval(gate["mean_increment"]), by_source


REGISTERED = (
    Registered(
        "A",
        "Does the workspace add to logprobs?",
        "on Stage 1, leaving one dataset out, combined beats logprob by at least 0.02 AUROC on average, and on at "
        "least 70% of datasets.",
        "stage1",
        "AUROC gained",
        "+.3f",
        gates.MIN_INCREMENT,
    ),
    Registered(
        "B",
        "Does it catch more errors?",
        "routing the riskiest 20% of answers, combined catches at least 5 points more of the errors on average, with "
        "a 95% interval above 0.",
        "stage1",
        "Points of errors caught, gained",
        "+.2f",
        gates.B_MIN_POINTS,
    ),
    Registered(
        "D",
        "Does it hold on new data?",
        "on Stage 2, the frozen classifiers gain at least 0.02 AUROC on average over five new sources, and gain on "
        "at least four.",
        "stage2",
        "AUROC gained",
        "+.3f",
        gates.MIN_INCREMENT,
    ),
)


def view(request: PageRequest) -> list[Block]:
    section = request.choose("section", "Section", {"gates": "the gates", "transfer": "transfer"})["value"]
    tabs = b.buttons(SECTIONS, current=SECTIONS[section == "transfer"][0], label="Sections")
    if section == "transfer":
        return [tabs, *transfer.section(request)]
    body = b.when_ready(lambda: _recomputed(request)) if campaign.NAME in request.studies else _published_only()
    return [
        tabs,
        *body,
        b.heading("The authors' caveats"),
        _caveats(),
        b.note(f"Published figures: {published()['source']}."),
    ]


def _published_only() -> list[Block]:
    said = ", ".join(f"Gate {r.letter} {r.published()[0]}" for r in REGISTERED)
    fetch = [
        "Nothing here is recomputed, because the campaign is not in the cache. To get it, run ",
        b.code("python app.py fetch"),
        ".",
    ]
    blocks = [b.finding(["As published: ", b.strong(said), "."]), b.warning(fetch)]
    for registered in REGISTERED:
        blocks += _gate(registered, None, [])
    return [*blocks, *_gate_c(None)]


def _recomputed(request: PageRequest) -> list[Block]:
    evaluation = request.open(campaign.NAME)
    gates.verify_classifiers(evaluation)
    names = [group.name for group in evaluation.study.datasets]
    dropped = [name for name in names if name in request.params.get("drop", "").split(",")]
    request.state["drop"] = ",".join(dropped)
    budget = request.choose("budget", "Gate B's budget", {str(n): f"{n}%" for n in BUDGETS}, "20")
    registered_view = not dropped and budget["value"] == "20"

    def of(stage: str) -> list[str]:
        return [name.removeprefix(f"{stage}/") for name in dropped if name.startswith(stage)]

    results = [
        gates.gate_a(evaluation, of("stage1")),
        gates.gate_b(evaluation, of("stage1"), int(budget["value"]) / 100),
        gates.gate_d(evaluation, of("stage2")),
    ]
    said = ", ".join(f"Gate {r.letter} {gate.verdict}" for r, gate in zip(REGISTERED, results, strict=True))
    match = (
        "match the published ones within 0.002" if gates.matches_published(evaluation) else "are not the published ones"
    )
    if registered_view:
        blocks = [b.finding(["Recomputed: ", b.strong(said), f". Gate D's figures {match}."])]
    else:
        changes = [f"without {', '.join(dropped)}"] * bool(dropped) + [f"at a {budget['value']}% budget"] * (
            budget["value"] != "20"
        )
        back = b.link("Back to the registered test", {"page": "gates"})
        blocks = [b.warning([b.strong("Not preregistered."), f" Recomputed {' and '.join(changes)}: {said}. ", back])]
    blocks.append(b.fold("How fragile is a verdict?", b.controls(budget), *_drop_buttons(request, names, dropped)))
    for registered, gate in zip(REGISTERED, results, strict=True):
        flags = {
            name: verdicts.flag(evaluation, group)
            for name, group in gates.sources(evaluation, registered.stage).items()
        }
        blocks += _gate(registered, gate, [flags[name] for name in gate.figures], exploring=not registered_view)
    return [
        *blocks,
        *b.when_ready(lambda: _gate_c(evaluation)),
        *(b.note(text) for text in [*evaluation.study.about.notes, evaluation.study.about.credit]),
    ]


def _drop_buttons(request: PageRequest, names: list[str], dropped: list[str]) -> list[Block]:
    def toggled(name: str) -> Link:
        others = [other for other in dropped if other != name and request.exported is None]
        return {
            "page": "gates",
            "budget": request.state["budget"],
            "drop": ",".join(others + [name] * (name not in dropped)),
        }

    items = [(f"{'Restore' if name in dropped else 'Drop'} {name}", toggled(name)) for name in names]
    limit = " The site drops one at a time; the app drops any set." * (request.exported is not None)
    return [
        b.buttons(items, label="Datasets"),
        b.note("A dropped dataset leaves the mean; nothing is retrained." + limit),
    ]


def _gate(registered: Registered, gate: Gate | None, flags: list[str], *, exploring: bool = False) -> list[Block]:
    verdict, mean, theirs = registered.published()
    spec, names = registered.spec, list(gate.figures if gate else theirs)
    published_points = [Interval(theirs.get(name, np.nan)) for name in names]
    series = [figures.Series("Published", (palette.MUTED, "circle-open"), published_points)]
    tiles: list[tuple[str, str, Text]] = [(f"Published: {verdict}", b.number(mean.value, spec), b.bounds(mean, spec))]
    notes = []
    if gate:
        series.insert(0, figures.Series("Recomputed", figures.FAMILY_STYLES["combined"], list(gate.figures.values())))
        detail = f"{b.bounds(gate.mean, spec)}; positive on {gate.n_positive} of {len(gate.counted)} datasets"
        tiles.insert(
            0,
            (
                f"{'Not preregistered' if exploring else 'Recomputed'}: {gate.verdict}",
                b.number(gate.mean.value, spec),
                detail,
            ),
        )
        notes = [b.note(f"{name} is not in the mean: {why}.") for name, why in gate.left_out.items()]
    uncounted = set(names) - set(gate.counted) if gate else {gates.D_APART} if registered.letter == "D" else set()
    labels = [f"{name} (not counted)" if name in uncounted else name for name in names]
    method = "frozen" if registered.letter == "D" else "lodo"
    links = [
        {
            "page": "datasets",
            "study": campaign.NAME,
            "scorer": method,
            "group": f"{registered.stage}/{name}",
            "at": "detail",
        }
        for name in names
    ]
    plot = figures.forest(
        f"Gate {registered.letter} by dataset: combined less logprob",
        labels,
        series,
        figures.axis(registered.unit),
        reference=0,
        flags=flags,
        links=links if gate else (),
    )
    ours = gate.figures if gate else {}
    rows = [
        [label, *([b.interval_cell(ours[name], spec)] if gate else []), b.number(point.value, spec)]
        for name, label, point in zip(names, labels, published_points, strict=True)
    ]
    csv = [
        {"dataset": name, "published": theirs.get(name)} | (b.interval_fields("recomputed", ours[name]) if gate else {})
        for name in names
    ]
    numbers = b.fold(
        f"Gate {registered.letter}'s numbers",
        b.table(f"Gate {registered.letter}", ["Dataset", *(s.name for s in series)], rows, csv),
    )
    return [
        b.heading(f"Gate {registered.letter}. {registered.title}"),
        b.columns(b.stack(b.paragraph(f"Registered: {registered.rule}"), b.stats(*tiles), *notes, numbers), plot),
    ]


def _gate_c(evaluation: Evaluation | None) -> list[Block]:
    theirs = published()["gate_c"]
    ours = early_reads(evaluation) if evaluation else None
    rows: list[list[Text]] = []
    for step in ADDED:
        recomputed = [b.interval_cell(ours.mean_aurocs[step])] if ours else []
        rows.append(
            [step.replace("_", " ").capitalize(), *recomputed, b.number(theirs["exploratory_lodo_mean_auroc"][step])]
        )
    follow_up = theirs["follow_up"]
    text = [
        b.paragraph(
            "Registered: the read at half the answer keeps 90% of the full increment. The campaign did not test it, "
            "and the public traces allow only this exploratory comparison, which has no verdict."
        ),
        b.note(
            f"The authors' later test on {follow_up['rows']:,} {follow_up['population']} was published as "
            f"{follow_up['logistic']} with logistic regression and {follow_up['lightgbm']} with LightGBM."
        ),
    ]
    if ours:
        kept = (
            "The full increment is too near zero for a ratio."
            if np.isnan(ours.share_kept)
            else f"By the midpoint, {ours.share_kept:.0%} of the full increment is there."
        )
        partial = " Without the raw traces, the later reads have only their mean entropy." * (not ours.has_full_reads)
        text.insert(
            1, b.paragraph(f"{kept} {ours.share_too_short:.0%} of answers are too short to have a midpoint.{partial}")
        )
    title = "Mean AUROC on Stage 1, logistic, leaving one dataset out"
    table = b.table(title, ["Features", *["Recomputed"] * bool(ours), "Published"], rows)
    return [b.heading("Gate C. How early is the signal there?"), b.columns(b.stack(*text), table)]


def _caveats() -> Block:
    a, routing, d = (published()[f"gate_{letter}"] for letter in "abd")
    return b.bullets(
        [
            f"Gate D is a miss. As published, the frozen classifiers gained on {d['positive'].replace('/', ' of ')} "
            "new sources.",
            "On some Stage 2 tasks the frozen score points the wrong way. Why the sign flips is an open hypothesis.",
            f"Gate B rests on medhallu: without it, the published gain is {routing['without_medhallu_pp']} points.",
            "The labels were later corrected, which moved Gate A to "
            f"{a['after_label_correction']['mean_increment']:+.4f} and Gate B to "
            f"{routing['after_label_correction_pp']:+.2f} points. The figures above are from before that.",
            "Gates A and B also trained on 499 ESConv rows that are not public, so recomputed figures are close to "
            "them, not equal.",
        ]
    )


def reproduction(evaluation: Evaluation) -> Record:
    """What `reproduce --json` prints."""
    gates.verify_classifiers(evaluation)
    a, routing, d = gates.gate_a(evaluation), gates.gate_b(evaluation), gates.gate_d(evaluation)

    def summary(gate: Gate, key: str, datasets: Record) -> Record:
        interval = {key: gate.mean.value, "ci_low": gate.mean.low, "ci_high": gate.mean.high}
        return interval | {"verdict": gate.verdict, "datasets": datasets, "left_out": gate.left_out}

    def by_family(method: str, stage: str) -> Record:
        return {
            name: gates.aurocs(evaluation, method, group) for name, group in gates.sources(evaluation, stage).items()
        }

    return {
        "matches_published": gates.matches_published(evaluation),
        "gates": {
            "A": summary(a, "mean_increment", by_family("lodo", "stage1")),
            "B": summary(routing, "mean_delta_pp", {name: gain.value for name, gain in routing.figures.items()}),
            "D": summary(d, "mean_increment", by_family("frozen", "stage2")),
        },
        "published": {r.letter: published()[f"gate_{r.letter.lower()}"] for r in REGISTERED},
    }


def _choices(request: PageRequest) -> Iterator[Link]:
    yield {}
    if campaign.NAME in request.studies:
        for drop in ["", *(group.name for group in request.open(campaign.NAME).study.datasets)]:
            yield from ({"drop": drop, "budget": str(budget)} for budget in (20, *BUDGETS))
    yield from transfer.choices(request)


PAGE = Page("gates", "Gates", "Do the preregistered results reproduce?", view, _choices)
