"""Small synthetic inputs. No figure computed from them is a finding."""

import csv
import json

import numpy as np

from jspace_explorer.explorer.study.features import SCALARS, trace_features

# Text that a careless page would turn into markup, a template or a formula.
AWKWARD = ("a<b<c", "<bos>", "</script>", "${1+1}", "**x**", "=1+1")
# Stage, source, task, and the truth where it is fixed.
PARTS = (
    (1, "trivia_qa", "", ""),
    (1, "popqa", "", ""),
    (2, "nq_open", "", ""),
    (2, "legal_hallucinations", "case_existence", "yes"),
    (2, "legal_hallucinations", "fake_case_existence", "no"),
)


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def awkward_table(path):
    """60 rows whose questions, answers, dataset names and score column are all awkward text."""
    rows = [
        (f"Q{i} {AWKWARD[i % 6]}", AWKWARD[(i + 1) % 6], AWKWARD[i % 5], i % 3 == 0, (i * 7 % 60) / 60, AWKWARD[i % 2])
        for i in range(60)
    ]
    return write_csv(path, ["question", "answer", "truth", "is_wrong", "<b>risk</b>", "dataset"], rows)


def _trace(rng, name, source, task, truth):
    wrong = bool(rng.random() < 0.4)
    answer = {"yes": "no", "no": "yes"}.get(truth, f"other {name}") if wrong else truth or f"thing {name}"
    # Open answers carry a weak real signal; closed ones give away the answer and the task.
    lift = 9 * (answer == "no") if truth else 0.5 * wrong
    read = {key: float(rng.random()) for key in SCALARS} | {"mean_entropy": float(rng.random() + lift)}
    read["layer_entropies"] = (rng.random(6) + np.array([3 * (truth == "no"), 0, 0, 0, lift, lift])).tolist()
    read["shape"] = {key: rng.random(6).tolist() for key in ("top1_p", "rival_mass", "tail_mass", "eff_k20")}
    logprobs = {f"bl_{key}_logprob": -float(rng.random()) for key in ("first_token", "mean", "min")}
    return {
        "example_id": name,
        "source_dataset": source,
        "split_group": name,
        "prompt": f"Synthetic question {name}?",
        "references": [truth or f"thing {name}"],
        "answer": answer,
        "logprob_features": logprobs | {"bl_answer_len": int(rng.integers(1, 9))},
        "onset_workspace_features": read,
        "prefix_workspace_features": [read] * 3,
        "metadata": {"task": task} if task else {},
        "deterministic_grade": {"method": "alias", "correct": not wrong, "abstained": False},
    }


def write_campaign(folder, n=45):
    """Feature tables and raw traces in the campaign's layout, with `n` rows for each part."""
    rng = np.random.default_rng(0)
    for stage in (1, 2):
        parts = [part[1:] for part in PARTS if part[0] == stage]
        traces = [_trace(rng, f"{part[1] or part[0]}-{i}", *part) for part in parts for i in range(n)]
        rows = [
            {key: trace[key] for key in ("example_id", "source_dataset", "split_group")}
            | {"features": trace_features(trace), "label": int(not trace["deterministic_grade"]["correct"])}
            for trace in traces
        ]
        write_jsonl(folder / f"stage{stage}_judged.jsonl", traces)
        write_jsonl(folder / f"stage{stage}_features.jsonl", rows)
    return folder
