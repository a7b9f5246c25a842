"""The foot of the Confounds page: the same score's finding on every dataset, and on request on every slice."""

from ...formatting import listed
from ...results.audits import audit
from ...results.rows import correct_by_partition, row_of
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...store.memo import memoized
from ...study.features import label_of
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Text
from ..common.request import SEPARATOR, Links, PageRequest

MAX_UNFOLDED = 6


def overview(request: PageRequest, score: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    """Slices that were named only to be held fixed are audited one dataset at a time, when the reader asks."""
    evaluation, study, blocks = request.evaluation, request.evaluation.study, []
    if len(study.listed_groups) > 1:
        heading = "Every dataset" if len(study.listed_groups) == len(study.datasets) else "Every dataset and slice"
        table = _table(evaluation, request.to, score, added, *study.listed_groups)
        blocks.append(b.fold(heading, table, is_open=len(study.listed_groups) <= MAX_UNFOLDED))
    slices = [own for own in study.groups.values() if own.dataset == group.dataset and own not in study.listed_groups]
    if slices and request.exported is None:
        column = study.about.columns["slice"]
        choice = request.choose(
            "slices", f"Each {column.removeprefix('the ')}", {"hide": "Held fixed", "show": "Listed one by one"}
        )
        blocks.append(b.controls(choice))
        if choice["value"] == "show":
            blocks.append(_table(evaluation, request.to, score, added, *slices))
    return blocks


@memoized
def _table(evaluation: Evaluation, to: Links, score: Detector, added: tuple[str, ...], *groups: Group) -> Block:
    rows: list[list[Text]] = []
    control = SEPARATOR.join(added)
    for group in groups:
        result, estimate = audit(evaluation, score, group, added), evaluation.estimate(score, group)
        here = to.audit(score, group, control=control, at="top")
        name: list[b.Span] = [b.link(evaluation.study.name_of(group), here)]
        if missing := [label_of(one) for one in added if not result.shortcuts.holds(one)]:
            name.append(b.under(f"{listed(missing)} not held fixed: missing or constant here"))
        rows.append(
            [
                name,
                badges.badge(evaluation, score, group, added=added)[1:],
                b.link(f"{estimate.n:,}", to.traces(score, group, control=control)),
                b.interval_cell(estimate.auroc, reason=estimate.reason),
                b.interval_cell(result.adjusted),
            ]
        )
    title = (
        f"{score.label}, with {listed(list(map(label_of, added)))} held fixed where a dataset has that"
        if added
        else score.label
    )
    csv = [row_of(evaluation, score, group, added).copy() for group in groups]
    correct_by_partition(groups, csv)
    return b.table(title, ["Dataset or slice", "Finding", "Scored", "AUROC", "Adjusted"], rows, csv)
