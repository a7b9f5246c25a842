"""The Gates page: each preregistered test, recomputed beside its published figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...detectors.evaluation import Evaluation
from ...experiments import gates
from ...experiments.early_reads import ADDED, early_reads
from ...experiments.gates import Gate
from ...importers import campaign
from ...plots import figures, palette
from ...stats.intervals import Interval
from ...store.upstream import published
from ...tables.table import Record
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Page, PageRequest
from . import transfer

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

    @property
    def scorer(self) -> str:
        return "frozen" if self.stage == "stage2" else "lodo"

    def published(self) -> tuple[str, Interval, dict[str, float]]:
        gate = published()[f"gate_{self.letter.lower()}"]
        if self.letter == "B":
            return gate["verdict"], Interval(gate["mean_delta_pp"], *gate["ci"]), gate["delta_pp"]
        by_source = gate.get("increment") or {name: row["increment"] for name, row in gate["datasets"].items()}
        return gate["verdict"], Interval(gate["mean_increment"]), by_source


@dataclass(frozen=True)
class Deviation:
    """How the reader's version of a gate differs from the registered one."""

    is_any: bool = False
    budget: str = "20"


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
        _label_correction(),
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
        blocks += _gate(registered, None, [], Deviation())
    return [*blocks, *_gate_c(None)]


def _recomputed(request: PageRequest) -> list[Block]:
    evaluation = request.open(campaign.NAME)
    gates.verify_classifiers(evaluation)
    names = [group.name for group in evaluation.study.datasets]
    dropped = list(request.choose_several("drop", names, ","))
    budget = request.choose("budget", "Gate B's budget", {str(n): f"{n}%" for n in BUDGETS}, "20")

    def of(stage: str) -> list[str]:
        return [name.removeprefix(f"{stage}/") for name in dropped if name.startswith(stage)]

    results = [
        gates.gate_a(evaluation, of("stage1")),
        gates.gate_b(evaluation, of("stage1"), int(budget["value"]) / 100),
        gates.gate_d(evaluation, of("stage2")),
    ]
    is_changed = {"A": bool(of("stage1")), "B": bool(of("stage1")) or budget["value"] != "20", "D": bool(of("stage2"))}

    def said(*, changed: bool) -> str:
        both = zip(REGISTERED, results, strict=True)
        return ", ".join(f"Gate {r.letter} {gate.verdict}" for r, gate in both if is_changed[r.letter] == changed)

    match = (
        "match the published ones within 0.002" if gates.matches_published(evaluation) else "are not the published ones"
    )
    if not any(is_changed.values()):
        blocks = [b.finding(["Recomputed: ", b.strong(said(changed=False)), f". Gate D's figures {match}."])]
    else:
        changes = [f"without {', '.join(dropped)}"] * bool(dropped) + [f"at a {budget['value']}% budget"] * (
            budget["value"] != "20"
        )
        unchanged = f"Still as registered: {rest}. " if (rest := said(changed=False)) else ""
        back = b.link("Back to the registered test", {"page": "gates"})
        blocks = [
            b.warning(
                [
                    b.strong("Not preregistered."),
                    f" Recomputed {' and '.join(changes)}: {said(changed=True)}. ",
                    unchanged,
                    back,
                ]
            )
        ]
    blocks.append(b.fold("How fragile is a verdict?", b.controls(budget), *_drop_buttons(request, names, dropped)))
    for registered, gate in zip(REGISTERED, results, strict=True):
        combined, groups = (
            evaluation.scores[f"{registered.scorer}:combined"],
            gates.sources(evaluation, registered.stage),
        )
        flags = [badges.flag(evaluation, combined, groups[name]) for name in gate.figures]
        deviation = Deviation(is_changed[registered.letter], budget["value"] if registered.letter == "B" else "20")
        blocks += _gate(registered, gate, flags, deviation)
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
            "budget": request.chosen("budget"),
            "drop": ",".join(others + [name] * (name not in dropped)),
        }

    items = [(f"{'Restore' if name in dropped else 'Drop'} {name}", toggled(name)) for name in names]
    limit = " The site drops one at a time; the app drops any set." * (request.exported is not None)
    return [
        b.buttons(items, label="Datasets"),
        b.note("A dropped dataset leaves the mean; nothing is retrained." + limit),
    ]


def _gate(registered: Registered, gate: Gate | None, flags: list[figures.Flag], deviation: Deviation) -> list[Block]:
    verdict, mean, theirs = registered.published()
    spec, names = registered.spec, list(gate.figures if gate else theirs)
    published_points = [Interval(theirs.get(name, np.nan)) for name in names]
    # The published figure is always the registered test's, whatever the reader changed.
    at, published_at = (f" at {budget}%" * (registered.letter == "B") for budget in (deviation.budget, "20"))
    series = [figures.Series(f"Published{published_at}", (palette.MUTED, "circle-open"), published_points)]
    tiles: list[tuple[str, str, Text]] = [
        (
            f"Published{published_at}{', all datasets' * deviation.is_any}: {verdict}",
            b.number(mean.value, spec),
            b.bounds(mean, spec),
        )
    ]
    notes = []
    if gate:
        series.insert(
            0, figures.Series(f"Recomputed{at}", figures.FAMILY_STYLES["combined"], list(gate.figures.values()))
        )
        detail = f"{b.bounds(gate.mean, spec)}; positive on {gate.n_positive} of {len(gate.counted)} datasets"
        tiles.insert(
            0,
            (
                f"{'Not preregistered' if deviation.is_any else 'Recomputed'}{at}: {gate.verdict}",
                b.number(gate.mean.value, spec),
                detail,
            ),
        )
        notes = [b.note(f"{name} is not in the mean: {why}.") for name, why in gate.left_out.items()]
    uncounted = set(names) - set(gate.counted) if gate else {gates.D_APART} if registered.letter == "D" else set()
    labels = [f"{name} (not counted)" if name in uncounted else name for name in names]
    links = [
        {
            "page": "datasets",
            "study": campaign.NAME,
            "scorer": registered.scorer,
            "group": f"{registered.stage}/{name}",
            "at": "detail",
        }
        for name in names
    ]
    plot = figures.forest(
        f"Gate {registered.letter} by dataset: combined less logprob" + ", with combined's finding" * bool(gate),
        labels,
        series,
        figures.axis(registered.unit),
        reference=0,
        flags=flags,
        links=links if gate else (),
    )
    ours, whys = (gate.figures, gate.left_out) if gate else ({}, {gates.D_APART: "it is not a new source"})
    rows = [
        [
            b.link(label, link) if gate else label,
            *([b.interval_cell(ours[name], spec)] if gate else []),
            b.number(point.value, spec),
        ]
        for name, label, link, point in zip(names, labels, links, published_points, strict=True)
    ]
    csv = [
        {"dataset": name, "published": theirs.get(name)}
        | (b.interval_fields("recomputed", ours[name]) if gate else {})
        | {
            "counted": name not in uncounted,
            "why_not": whys.get(name, "dropped by the reader") * (name in uncounted),
            "preregistered": not deviation.is_any,
        }
        | ({"published_budget": 0.2, "budget": int(deviation.budget) / 100} if registered.letter == "B" else {})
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
    routing, d = published()["gate_b"], published()["gate_d"]
    fixed, (first, fewer, corrected) = published()["label_correction"], _variants("gate_a_mean_increment")
    dropping, flipping = fewer - first, corrected - fewer
    return b.bullets(
        [
            f"Gate D is a miss. As published, the frozen classifiers gained on {d['positive'].replace('/', ' of ')} "
            "new sources.",
            "On some Stage 2 tasks the frozen score points the wrong way. Why the sign flips is an open hypothesis.",
            f"Gate B rests on medhallu: without it, the published gain is {routing['without_medhallu_pp']} points.",
            f"The first grader made mistakes. On regrading, {fixed['flipped']} labels flipped "
            f"and {fixed['lost_label']} "
            f"rows lost theirs. {dropping / (dropping + flipping):.0%} of Gate A's rise below comes from "
            "dropping those rows, and the rest from the corrected labels. The frozen classifiers were not rescored.",
            "Gates A and B also trained on 499 ESConv rows that are not public, so recomputed figures are close to "
            "them, not equal.",
        ]
    )


def _variants(key: str) -> list[Any]:
    return [published()["label_correction"][key][name] for name in ("published", "selection_control", "corrected")]


def _label_correction() -> Block:
    figures = zip(*map(_variants, ("variants", "gate_a_mean_increment", "gate_b_mean_delta_pp")), strict=True)
    rows: list[list[Text]] = [
        [name.capitalize(), b.number(a, "+.4f"), b.interval_cell(Interval(*routing), "+.2f")]
        for name, a, routing in figures
    ]
    title = "As published after the label correction. The gates above use the first variant"
    return b.table(title, ["Variant", "Gate A", "Gate B, in points"], rows)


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
