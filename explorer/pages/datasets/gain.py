"""What a scorer's main score gains over its baseline on each dataset, as combined does over logprob."""

from statistics import fmean

from ...plots import figures
from ...scores.base import Detector, Scorer
from ...scores.evaluation import Evaluation
from ...scores.feature import CONFIDENCE
from ...store.memo import memoized
from ...study.study import Group
from ..common import blocks as b
from ..common.blocks import Block

# A logprob probe is a weak baseline if the first token's logprob alone beats it by more than this.
WEAK_BASELINE = 0.01


@memoized
def gain_section(evaluation: Evaluation, scorer: Scorer, *datasets: Group) -> list[Block]:
    """Return the gain in words and as a chart. Among a source's own columns, only the reader can name a baseline."""
    score, baseline = scorer.focus, scorer.baseline
    if baseline is None or baseline.family == "own":
        return []
    groups = [group for group in datasets if evaluation.increment(score, baseline, group).defined]
    if not groups or any(evaluation.study.info(group.name).caveat for group in groups):
        return []

    def mean_auroc(one: Detector) -> float:
        return fmean(evaluation.estimate(one, group).auroc.value for group in groups)

    gains = [evaluation.increment(score, baseline, group) for group in groups]
    n_better, n_worse = sum(gain.low > 0 for gain in gains), sum(gain.high < 0 for gain in gains)
    text = [
        f"{score.short} averages AUROC {b.number(mean_auroc(score))} over {b.counted(len(groups), 'dataset')}, ",
        b.strong(b.number(fmean(gain.value for gain in gains), "+.3f")),
        f" against {baseline.short}: clearly better on {n_better or 'none'}, clearly worse on {n_worse or 'none'}. "
        "These gains are plain, with no shortcut held fixed and no allowance for the number of datasets.",
    ]
    confidence = evaluation.scores.get(CONFIDENCE)
    if baseline.family == "logprob" and confidence and mean_auroc(confidence) > mean_auroc(baseline) + WEAK_BASELINE:
        text.append(
            f" That baseline is weak here: the logprob probe averages {mean_auroc(baseline):.3f}, "
            f"and the first token's logprob alone, untrained, {mean_auroc(confidence):.3f}."
        )
    chart = figures.forest(
        f"{score.short} less {baseline.short}, on the same rows",
        list(map(evaluation.study.name_of, groups)),
        [figures.Series("Gain", figures.FAMILY_STYLES["combined"], gains)],
        figures.axis("AUROC gained, with 95% interval"),
        reference=0,
    )
    return [b.heading(f"Does {score.short} beat {baseline.short}?"), b.columns(b.paragraph(text), chart)]
