"""The Gates page: each preregistered test, recomputed beside its published figure."""

from collections.abc import Iterator

import numpy as np

from ...formatting import listed
from ...plots import figures, palette
from ...published import campaign
from ...published.upstream import published
from ...scores.evaluation import Evaluation
from ...stats.intervals import Interval
from ...tables.table import Record
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Page, PageRequest
from . import caveats, gates, transfer
from .early_reads import ADDED, EarlyReads, early_reads
from .gates import Gate
from .registered import REGISTERED, Registered

# The percentages of answers that Gate B can flag, by their value in a URL.
BUDGETS = {str(percent): f"{percent}%" for percent in (5, 10, 20, 30, 50)}
REGISTERED_BUDGET = f"{100 * gates.B_BUDGET:.0f}"
INTRODUCTION = (
    "The campaign is a study of Gemma's wrong answers. Its authors preregistered these tests, or gates: they wrote "
    "down the pass marks before seeing the results. HIT is a pass and MISS a failure. Each compares two probes. "
    "Logprob sees only the model's confidence in its own words, and combined also sees the lens."
)
READS = ("The first token's logprob", "And the lens at the start", "And at the midpoint", "And at the end")
SECTIONS = [
    ("Preregistered gates", {"page": "gates"}),
    ("Where does a detector transfer?", {"page": "gates", "section": "transfer"}),
]


def view(request: PageRequest) -> list[Block]:
    """The gates, or the section on transfer."""
    section = request.choose("section", "Section", {"gates": "the gates", "transfer": "transfer"})["value"]
    tabs = b.buttons(SECTIONS, current=SECTIONS[section == "transfer"][0], label="Sections")
    if section == "transfer":
        return [tabs, *transfer.section(request)]
    body = b.when_ready(lambda: _recomputed(request)) if campaign.NAME in request.studies else _published_only()
    return [tabs, *body, *caveats.section(), b.note(f"Published figures: {published()['source']}.")]


def _published_only() -> list[Block]:
    said = ", ".join(f"Gate {r.letter} {r.published()[0]}" for r in REGISTERED)
    fetch = [
        "Nothing here is recomputed, because the campaign is not in the cache. To get it, run ",
        b.code("python app.py fetch"),
        ".",
    ]
    blocks = [b.finding(["As published: ", b.strong(said), "."]), b.note(INTRODUCTION), b.warning(fetch)]
    for registered in REGISTERED:
        blocks += _gate(registered, None, [])
    return [*blocks, *_gate_c(None, [])]


def _recomputed(request: PageRequest) -> list[Block]:
    evaluation = request.open(campaign.NAME)
    gates.verify_classifiers(evaluation)
    names = [group.name for group in evaluation.study.datasets]
    dropped = list(request.choose_several("drop", names, ","))
    budget = request.choose("budget", "Share of answers that Gate B flags", BUDGETS, REGISTERED_BUDGET)
    first, second = (
        [source for source, group in gates.sources(evaluation, stage).items() if group.name in dropped]
        for stage in ("stage1", "stage2")
    )
    results = {
        "A": gates.gate_a(evaluation, first),
        "B": gates.gate_b(evaluation, first, int(budget["value"]) / 100),
        "D": gates.gate_d(evaluation, second),
    }
    blocks = [
        _headline(evaluation, results, dropped),
        b.note(INTRODUCTION),
        b.fold("How fragile is a verdict?", b.controls(budget), *_drop_buttons(request, names, dropped)),
    ]
    for registered in REGISTERED:
        gate, groups = results[registered.letter], gates.sources(evaluation, registered.stage)
        combined = evaluation.scores[f"{registered.scorer}:combined"]
        blocks += _gate(registered, gate, [badges.flag(evaluation, combined, groups[name]) for name in gate.figures])
    return [
        *blocks,
        *b.when_ready(lambda: _gate_c(early_reads(evaluation, first), first)),
        *(b.note(text) for text in [*evaluation.study.about.notes, evaluation.study.about.credit]),
    ]


def _headline(evaluation: Evaluation, results: dict[str, Gate], dropped: list[str]) -> Block:
    """The verdicts. A warning instead, if the reader's changes touch a gate."""
    unchanged, changed = (
        ", ".join(
            f"Gate {letter} {gate.verdict}" for letter, gate in results.items() if gate.is_as_registered == wanted
        )
        for wanted in (True, False)
    )
    if not changed:
        is_same = gates.matches_published(evaluation)
        match = "match the published ones within 0.002" if is_same else "are not the published ones"
        no_effect = f" No gate counts {listed(dropped, 'or')}, so dropping that changes nothing." if dropped else ""
        return b.finding(["Recomputed: ", b.strong(unchanged), f". Gate D's figures {match}.{no_effect}"])
    changes = [f"without {', '.join(dropped)}"] if dropped else []
    if results["B"].budget != gates.B_BUDGET:
        changes.append(f"at a {results['B'].budget:.0%} budget")
    rest = f"Still as registered: {unchanged}. " if unchanged else ""
    back = b.link("Back to the registered test", {"page": "gates"})
    return b.warning([b.strong("Not preregistered."), f" Recomputed {' and '.join(changes)}: {changed}. {rest}", back])


def _drop_buttons(request: PageRequest, names: list[str], dropped: list[str]) -> list[Block]:
    def toggled(name: str) -> Link:
        others = [other for other in dropped if other != name and request.exported is None]
        drop = others if name in dropped else [*others, name]
        return {"page": "gates", "budget": request.state["budget"], "drop": ",".join(drop)}

    items = [(f"{'Restore' if name in dropped else 'Drop'} {name}", toggled(name)) for name in names]
    limit = "" if request.exported is None else " The site drops one at a time; the app drops any set."
    return [
        b.buttons(items, label="Datasets"),
        b.note("A dropped dataset leaves the mean. Nothing is retrained." + limit),
    ]


def _gate(registered: Registered, gate: Gate | None, flags: list[figures.Flag]) -> list[Block]:
    """One gate's rule, verdicts, chart and table. Without a recomputed `gate`, only what was published."""
    verdict, mean, theirs = registered.published()
    is_changed, budget = (not gate.is_as_registered, gate.budget) if gate else (False, gates.B_BUDGET)
    spec, names = registered.spec, list(gate.figures if gate else theirs)
    published_points = [Interval(theirs.get(name, np.nan)) for name in names]
    # The published figure is always the registered test's, whatever the reader changed.
    at, published_at = (f" at {budget:.0%}", f" at {gates.B_BUDGET:.0%}") if registered.letter == "B" else ("", "")
    scope = ", all datasets" if is_changed else ""
    series = [figures.Series(f"Published{published_at}", (palette.MUTED, "circle-open"), published_points)]
    tiles = [(f"Published{published_at}{scope}: {verdict}", b.number(mean.value, spec), b.bounds(mean, spec))]
    title, notes = f"Gate {registered.letter}: how far combined beats logprob on each dataset", []
    uncounted = {gates.D_APART: "it is not a new source"} if registered.letter == "D" else {}
    if gate:
        points = list(gate.figures.values())
        series.insert(0, figures.Series(f"Recomputed{at}", figures.FAMILY_STYLES["combined"], points))
        origin = "Not preregistered" if is_changed else "Recomputed"
        detail = f"{b.bounds(gate.mean, spec)}; positive on {gate.n_positive} of {len(gate.counted)} datasets"
        tiles.insert(0, (f"{origin}{at}: {gate.verdict}", b.number(gate.mean.value, spec), detail))
        title += ", with the audit's finding for combined"
        notes = [b.note(f"{name} is not in the mean: {why}.") for name, why in gate.left_out.items()]
        uncounted = gate.left_out | dict.fromkeys(gate.dropped, "dropped by the reader")

    labels = [f"{name} (not counted)" if name in uncounted else name for name in names]
    to = {"page": "datasets", "study": campaign.NAME, "scorer": registered.scorer}
    links = [to | {"group": f"{registered.stage}/{name}"} for name in names]
    axis = figures.axis(registered.unit)
    plot = figures.forest(title, labels, series, axis, reference=0, flags=flags, links=links if gate else ())
    rows: list[list[Text]] = []
    csv: list[Record] = []
    for name, label, link, point in zip(names, labels, links, published_points, strict=True):
        own: list[Text] = [[b.link(label, link)], b.interval_cell(gate.figures[name], spec)] if gate else [label]
        rows.append([*own, b.number(point.value, spec)])
        csv.append({"dataset": name, "published": theirs.get(name)})
        if gate:
            csv[-1] |= b.interval_fields("recomputed", gate.figures[name])
        csv[-1] |= {
            "counted": name not in uncounted,
            "why_not": uncounted.get(name, ""),
            "preregistered": not is_changed,
        }
        if registered.letter == "B":
            csv[-1] |= {"published_budget": gates.B_BUDGET, "budget": budget}
    table = b.table(f"Gate {registered.letter}", ["Dataset", *(one.name for one in series)], rows, csv)
    numbers = b.fold(f"Gate {registered.letter}'s numbers", table)
    return [
        b.heading(f"Gate {registered.letter}. {registered.title}"),
        b.columns(b.stack(b.paragraph(registered.rule), b.stats(*tiles), *notes, numbers), plot),
    ]


def _gate_c(ours: EarlyReads | None, dropped: list[str]) -> list[Block]:
    theirs = published()["gate_c"]
    rows: list[list[Text]] = []
    for step, name in zip(ADDED, READS, strict=True):
        recomputed = [b.interval_cell(ours.mean_aurocs[step])] if ours else []
        rows.append([name, *recomputed, b.number(theirs["exploratory_lodo_mean_auroc"][step])])
    text = [
        b.paragraph(
            "Reading the lens halfway through an answer must give 90% of the gain of reading it to the end. "
            "The campaign gave this gate no verdict. The table is a rougher comparison, which its traces allow."
        )
    ]
    header = ["What the probe sees", "Published, all datasets" if dropped else "Published"]
    if ours:
        header.insert(1, f"Without {listed(dropped)}" if dropped else "Recomputed")
        kept = f"By the midpoint, {ours.share_kept:.0%} of the whole gain is there."
        if np.isnan(ours.share_kept):
            kept = "The whole gain is too near zero to take a share of."
        partial = (
            "" if ours.has_full_reads else " Without the raw traces, the later reads have only their mean entropy."
        )
        text.append(
            b.paragraph(f"{kept} {ours.share_too_short:.0%} of answers are too short to have a midpoint.{partial}")
        )
    follow_up = theirs["follow_up"]
    later = (
        f"The authors' later test on {follow_up['rows']:,} {follow_up['population']} was published as "
        f"{follow_up['logistic']} with logistic regression and {follow_up['lightgbm']} with LightGBM."
    )
    table = b.table("Mean AUROC on Stage 1, of a logistic probe trained on the other datasets", header, rows)
    return [b.heading("Gate C. How early is the signal there?"), b.columns(b.stack(*text, b.note(later)), table)]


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
            yield from ({"drop": drop, "budget": budget} for budget in (REGISTERED_BUDGET, *BUDGETS))
    yield from transfer.choices(request)


PAGE = Page("gates", "Gates", "Do the preregistered results reproduce?", view, _choices)
