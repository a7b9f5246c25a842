"""The audit's speed, and its whole simulation."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import jspace_explorer as jx
from tests.benchmarks import Figure, at_most, medians
from tests.support import probes, random_studies

N_ROWS = 25_000


def rows(n):
    """With an answer, a truth, a slice and one control."""
    columns = probes.simulate(np.random.default_rng(0), n, probes.Setting("task+control", 4, 0.5, 1), 1)
    del columns["cluster"]
    return columns


def audit(folder):
    small, large, rng = rows(N_ROWS), rows(10 * N_ROWS), np.random.default_rng(1)
    baseline, one, tenfold = medians(
        5,
        lambda: roc_auc_score(small["wrong"], small["score"]),
        lambda: jx.audit(**small).finding,
        lambda: jx.audit(**large).finding,
    )
    yield at_most(f"a whole audit of {N_ROWS:,} rows", one, "one roc_auc_score", baseline, 150)
    yield at_most("ten times the rows", tenfold, f"{N_ROWS:,} rows", one, 12)

    scores = {f"score{n}": small["score"] + rng.normal(size=N_ROWS) for n in range(20)}
    roles = {name: small[name] for name in ("wrong", "answer", "truth", "slice")}
    frame, flags = pd.DataFrame(roles | small["controls"] | scores), {name: name for name in roles}
    single, twenty = medians(
        3,
        lambda: jx.evaluate(frame, scores=["score0"], controls=["control"], **flags).to_frame(),
        lambda: jx.evaluate(frame, scores=list(scores), controls=["control"], **flags).to_frame(),
    )
    yield at_most("twenty scores of one group", twenty, "one score", single, 3)


def simulation(_):
    """Its seed is one that the method was not tuned on."""
    for kind, shift, expected, floors in (("confounded", 0, 0.5, None), ("sound", 1, 0.76, {300: 0.75, 1500: 0.97})):
        shares = []
        for n, count in ((300, 1000), (1500, 1000 - 700 * shift)):
            share, mean = random_studies.run(n, shift, count, seed=20)
            target, met = (f"at least {floors[n]:.0%}", share >= floors[n]) if floors else ("at most 6%", share <= 0.06)
            yield Figure(f"{count:,} {kind} studies of {n:,} rows that survive", "", "", f"{share:.1%}", target, met)
            target = f"within 0.03 of {expected:.2f}"
            yield Figure("their mean adjusted AUROC", "", "", f"{mean:.3f}", target, abs(mean - expected) <= 0.03)
            shares.append(share)
        if not floors:
            yield Figure("both sizes together", "", "", f"{np.mean(shares):.1%}", "at most 3%", np.mean(shares) <= 0.03)
