"""What a reader must know before trusting a finding. Each warning goes beside the finding, wherever that is shown."""

from typing import NamedTuple

from ..audit.findings import Audit, Finding
from ..study.study import Group, Study

# Graders fail more often on one outcome than on the other, so this many ungraded rows can move an AUROC.
MANY_UNGRADED = 0.1


class Caution(NamedTuple):
    """A warning: two or three words for a badge, and the whole sentence."""

    name: str
    text: str


def cautions(study: Study, group: Group, result: Audit) -> list[Caution]:
    """Return the warnings for one audit of this group, the gravest first."""
    info, shortcuts, found = study.info(group.dataset), result.shortcuts, []
    if info.caveat:
        found.append(Caution("labels unreliable", info.caveat))
    if info.score_caveat:
        found.append(Caution("scores unreliable", info.score_caveat))
    if (share := study.ungraded_share(group.rows)) >= MANY_UNGRADED and result.plain.defined:
        text = f"{share:.0%} of these answers are ungraded. If those differ from the rest, the finding is biased."
        found.append(Caution("many ungraded", text))
    if result.finding is Finding.SURVIVES:
        n_fixed, n_wrong = (shortcuts.has_fixed_truth & shortcuts.wrong).sum(), shortcuts.wrong.sum()
        if 2 * n_fixed > n_wrong:
            text = (
                f"{n_fixed:,} of the {n_wrong:,} errors are in a task whose right answer never changes. The plain "
                "AUROC rests on those, and the finding only on the rest."
            )
            found.append(Caution("most errors unchecked", text))
    return found
