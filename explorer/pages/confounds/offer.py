"""What a reader may choose on the Confounds page. The app offers everything, and the site what was exported."""

from collections.abc import Iterator
from dataclasses import replace

from ...audit.shortcuts import TOGETHER, Classes, codes_of
from ...errors import UserError
from ...results.audits import audit
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.feature import CONFIDENCE, ENTROPY
from ...store.memo import memoized
from ...study.shortcuts import control_named, default_controls, possible_controls
from ...study.study import Group
from ..common.blocks import Link
from ..common.filters import check_filter
from ..common.request import SEPARATOR, PageRequest

# Reading every column of a larger study, to see whether it varies, would hold up the page.
MAX_ROWS_READ = 50_000
MAX_EXPORTED_CONTROLS = 12


def default_score(evaluation: Evaluation) -> Detector:
    """Return the user's own first score, or else the in-domain probe, in which the confound shows most."""
    if evaluation.study.about.score_columns:
        return evaluation.default_score
    return evaluation.scores.get("in_domain:workspace", evaluation.default_score)


def listed_groups(evaluation: Evaluation) -> list[Group]:
    """Return the listed datasets and slices, and the pool of those with sound labels."""
    return [*evaluation.study.listed_groups, *list(evaluation.study.pools.values())[-1:]]


@memoized
def _varying_columns(evaluation: Evaluation, group: Group) -> list[str]:
    study = evaluation.study

    def varies(name: str) -> bool:
        try:
            control = control_named(study, name)[group.rows]
        except UserError:
            return False
        return control.n_distinct > 1 if isinstance(control, Classes) else bool(codes_of(control).any())

    names = [name for name in possible_controls(study) if name not in default_controls(study) and SEPARATOR not in name]
    return names if len(study) > MAX_ROWS_READ else list(filter(varies, names))


def offered_controls(request: PageRequest, score: Detector, group: Group) -> list[str]:
    """The site has only the score's rivals as controls, and only for the default score and the untrained entropy."""
    evaluation = request.evaluation
    if request.exported is None:
        return _varying_columns(evaluation, group)
    if score != default_score(evaluation) and score.id != ENTROPY:
        return []
    rivals = {CONFIDENCE, "prompt_cut", *evaluation.study.about.score_columns} - {score.label}
    return [name for name in _varying_columns(evaluation, group) if name in rivals][:MAX_EXPORTED_CONTROLS]


def additions(request: PageRequest, score: Detector, group: Group, added: tuple[str, ...]) -> dict[str, str]:
    """Return, for each control that can still be added, the URL's `control` with it. The site has one at a time."""
    kept = added if request.exported is None else ()
    names = (name for name in offered_controls(request, score, group) if name not in added)
    return {name: SEPARATOR.join([*kept, name]) for name in names}


def _exported(request: PageRequest, study: str) -> Iterator[tuple[Group, Detector, tuple[str, ...]]]:
    request = replace(request, params={"study": study})
    for group in listed_groups(request.evaluation):
        for score in dict.fromkeys([default_score(request.evaluation), *request.evaluation.headline_scores.values()]):
            yield group, score, ()
            yield from ((group, score, (name,)) for name in offered_controls(request, score, group))


def linked_filters(request: PageRequest, study: str) -> Iterator[str]:
    """Yield the name of each division of the traces that the site's audits link to."""
    for group, score, added in _exported(request, study):
        if (result := audit(request.open(study), score, group, added)).plain.defined:
            names = (check.name for check in result.checks if check.name != TOGETHER)
            yield from (check_filter(score, group, name, added) for name in names)


def exported_choices(request: PageRequest) -> Iterator[Link]:
    """Yield each set of choices that the site carries, with the defaults first."""
    for study in request.studies:
        yield {"study": study}
        for group, score, added in _exported(request, study):
            yield {"study": study, "group": group.name, "score": score.id, "control": "".join(added)}
