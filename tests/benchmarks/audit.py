"""The audit's speed, and its whole simulation."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import jspace_explorer as jx
from tests.benchmarks import Figure, at_most, medians, size
from tests.benchmarks.own_files import capped
from tests.support import SHARED, default_faults, probes, random_studies

N_ROWS = 25_000


def rows(n):
    """With an answer, a truth, a slice and one control."""
    columns = probes.simulate(np.random.default_rng(0), n, probes.Setting("task+control", 4, 0.5, 1), 1)
    del columns["cluster"]
    return columns


def open_rows(n):
    """The same with answers of about 20 characters, nearly all of which occur once."""
    rng, columns = np.random.default_rng(0), rows(n)
    names = np.array([default_faults.name(rng) for _ in range(n)])
    answers = np.where(rng.random(n) < 0.2 + 0.2 * columns["wrong"], np.char.add("I think it is ", names), names)
    return columns | {"answer": answers, "truth": np.where(columns["wrong"], rng.permutation(names), names)}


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

    few, many = open_rows(N_ROWS), open_rows(10 * N_ROWS)
    one, tenfold = medians(3, lambda: jx.audit(**few).finding, lambda: jx.audit(**many).finding)
    yield at_most("the same with open answers", one, "one roc_auc_score", baseline, 150)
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


def table(folder):
    files, flags = sorted((SHARED / "data/atlas/raw").glob("*.csv")), {"answer": "answer", "truth": "correct_answer"}
    frame = pd.concat(map(pd.read_csv, files)).drop_duplicates(["model", "item_id"], ignore_index=True)

    def together():
        return jx.evaluate(frame, correct="is_correct", confidences="confidence", by="model", slice="subject", **flags)

    def apart():
        for _, own in frame.groupby("model"):
            jx.audit(~own["is_correct"], -own["confidence"], own["answer"], own["correct_answer"], own["subject"])

    ours, separate = medians(3, lambda: together().to_frame(), apart)
    yield at_most("the atlas's 33 rows", ours, "33 calls of jx.audit", separate, 1.5)
    yield size("their report", len(together().to_html().encode()), 2)


def million(folder):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{i}": rng.normal(size=10**6).round(4) for i in range(5)})
    frame["wrong"] = frame["c0"] * frame["c1"] + rng.logistic(size=10**6) > 1
    frame["score"] = (frame["wrong"] + frame["c2"] + rng.normal(size=10**6)).round(4)
    frame["answer"] = [f"item {number:x}" for number in rng.integers(10**9, size=10**6)]
    frame.to_csv(folder / "million.csv", index=False)
    command = [
        "audit",
        folder / "million.csv",
        "--wrong=wrong",
        "--score=score",
        "--answer=answer",
        *(f"--control=c{i}" for i in range(5)),
    ]
    seconds, peak, errors = capped(command, folder)
    assert "Error" not in errors, errors
    yield size(f"a million rows with open answers and five controls, in {seconds:.0f} s", peak, 4000)


def real_probes(folder):
    """Probes that see only the shortcuts, trained on half of each atlas model's answers and audited on the rest."""
    frame, findings = pd.concat(map(pd.read_csv, sorted((SHARED / "data/atlas/raw").glob("*.csv")))), []
    for _, own in frame.drop_duplicates(["model", "item_id"]).fillna({"answer": ""}).groupby("model"):
        wrong, length = ~own["is_correct"].to_numpy(), own["question"].str.len().to_numpy()
        is_training, score = own["item_id"].to_numpy() % 2 == 0, 0
        # One forest for each, as the answer and the truth together are the label.
        for side in ("answer", "correct_answer"):
            x = np.column_stack([pd.get_dummies(own[["subject", "domain", side]]), length])
            forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=0).fit(
                x[is_training], wrong[is_training]
            )
            score = score + forest.predict_proba(x)[:, 1]
        columns = (
            np.asarray(column)[~is_training]
            for column in (wrong, score, own["answer"], own["correct_answer"], own["subject"])
        )
        findings.append(jx.audit(*columns, controls={"question length": length[~is_training]}))
    n_cleared = sum(result.finding == "survives" for result in findings)
    mean = np.mean([result.auroc for result in findings])
    work = f"{len(findings)} probes on real shortcuts, of mean AUROC {mean:.2f}, that survive"
    yield Figure(work, "", "", str(n_cleared), "at most 1", n_cleared <= 1)


def simulation(_):
    """Its seed is one that the method was not tuned on."""
    for kind, shift, expected, floors in (("confounded", 0, 0.5, None), ("sound", 1, 0.76, {300: 0.75, 1500: 0.97})):
        shares = []
        for n, count in ((300, 1000), (1500, 1000 - 700 * shift)):
            share, mean = random_studies.run(n, shift, count, seed=40)
            target, met = (f"at least {floors[n]:.0%}", share >= floors[n]) if floors else ("at most 6%", share <= 0.06)
            yield Figure(f"{count:,} {kind} studies of {n:,} rows that survive", "", "", f"{share:.1%}", target, met)
            target = f"within 0.03 of {expected:.2f}"
            yield Figure("their mean adjusted AUROC", "", "", f"{mean:.3f}", target, abs(mean - expected) <= 0.03)
            shares.append(share)
        if not floors:
            yield Figure("both sizes together", "", "", f"{np.mean(shares):.1%}", "at most 3%", np.mean(shares) <= 0.03)


def defaults(_):
    """Studies shaped like real ones, under the default settings. Its seed is one that the method was not tuned on."""
    shares = []
    for kind in default_faults.GENERATORS:
        share, sound = (default_faults.share_cleared(kind, count, 41, shift) for count, shift in ((100, 0), (20, 1)))
        yield Figure(kind, "", f"sound: {sound:.0%}", f"{share:.0%}", "at most 15%", share <= 0.15)
        shares.append(share)
    yield Figure("all kinds together", "", "", f"{np.mean(shares):.1%}", "at most 3%", np.mean(shares) <= 0.03)
