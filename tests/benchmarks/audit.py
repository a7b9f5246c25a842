"""The audit's speed, and its whole simulation."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import jspace_explorer as jx
from tests.benchmarks import Figure, at_most, medians
from tests.support import probes, processes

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
    yield at_most(f"a whole audit of {N_ROWS:,} rows", one, "one roc_auc_score", baseline, 60)
    yield at_most("ten times the rows", tenfold, f"{N_ROWS:,} rows", one, 12)

    scores = {f"score{n}": small["score"] + rng.normal(size=N_ROWS) for n in range(100)}
    roles = {name: small[name] for name in ("wrong", "answer", "truth", "slice")} | small["controls"]
    pd.DataFrame(roles | scores).round(5).to_csv(folder / "many.csv", index=False)

    def command(names):
        flags = [f"--{role}={role}" for role in roles] + [f"--score={name}" for name in names]
        assert processes.run(["audit", folder / "many.csv", "--json", *flags], folder).returncode == 0

    single, hundred = medians(1, lambda: command(["score0"]), lambda: command(scores))
    yield at_most("the audit command on 100 scores", hundred, "one score of that file", single)


def simulation(_):
    kinds = (("confounded", probes.SINGLE + probes.MIXED, 0, 0.5), ("sound", probes.SOUND, 1, 0.76))
    for n in (300, 1500):
        for kind, families, shift, expected in kinds:
            settings = probes.settings(families)
            share, mean = probes.run(n, settings, shift, repeats=5)
            work = f"{5 * len(settings):,} {kind} probes on {n:,} rows"
            target, met = ("at least 95%", share >= 0.95) if shift else ("at most 3%", share <= 0.03)
            yield Figure(f"{work} that survive", "", "", f"{share:.1%}", target, met)
            target = f"within 0.03 of {expected:.2f}"
            yield Figure("their mean adjusted AUROC", "", "", f"{mean:.3f}", target, abs(mean - expected) <= 0.03)
