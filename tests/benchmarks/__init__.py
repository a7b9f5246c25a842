"""Every benchmark beside its baseline, in one run: `python -m tests.benchmarks [NAME]...`."""

import time
from dataclasses import dataclass
from statistics import median


@dataclass
class Figure:
    work: str
    ours: str
    baseline: str
    result: str
    target: str = ""
    met: bool = True


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(repeats, *works):
    """Seconds for each, after a warm-up. They take turns, so that the machine's drift falls on all alike."""
    rounds = [[timed(work) for work in works] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def at_most(work, ours, baseline_name, baseline, target=None):
    ratio, goal = ours / baseline, f"at most {target}" if target else ""
    return Figure(
        work,
        f"{ours:.3g} s",
        f"{baseline_name}: {baseline:.3g} s",
        f"{ratio:.2f} times as long",
        goal,
        not target or ratio <= target,
    )


def faster(work, ours, baseline_name, baseline, target):
    ratio = baseline / ours
    return Figure(
        work,
        f"{ours:.3g} s",
        f"{baseline_name}: {baseline:.3g} s",
        f"{ratio:.1f} times as fast",
        f"at least {target}",
        ratio >= target,
    )


def under(work, seconds, baseline_name, baseline, limit):
    figure = at_most(work, seconds, baseline_name, baseline)
    figure.target, figure.met = f"under {limit} s", seconds < limit
    return figure


def size(work, n_bytes, limit_mb):
    return Figure(
        work,
        f"{n_bytes / 1e6:,.{0 if n_bytes > 1e7 else 2}f} MB",
        "",
        "",
        f"under {limit_mb:,} MB",
        n_bytes < limit_mb * 1e6,
    )
