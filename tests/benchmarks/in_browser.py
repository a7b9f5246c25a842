"""Live in Chromium, beside the app's torch path: the same numbers, the time to an answer and a grid, and memory."""

import json
import re
import shutil
import time
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import numpy as np
import psutil
import torch
from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.readouts.examples import BRIEF
from jspace_explorer.explorer.readouts.schema import assemble
from jspace_explorer.live.run.request import PAGE_LENSES, Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.run.tokens import prompt_ids
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.running import run
from tests.benchmarks import Figure, at_most, size, timed
from tests.benchmarks.lens import smollm2
from tests.support import SHARED, processes
from tests.support.browser_model import cells, in_torch, serving_site, space_headers
from tests.support.browsing import QUIET, Visitor

TIMED = Request(Prompt("Why is the sky blue on a clear day in the summer?", BRIEF), 12, lenses=PAGE_LENSES[:1])
REPEATS, N_PROMPTS = 3, 24
# Notes when each patch reaches the page, and how long the page was busy at a stretch.
WATCH = """
window.Worker = class extends Worker {
    constructor(...options) {
        super(...options);
        const note = ({ data }) => data.patch && patches.push([performance.now() - began, data.patch]);
        this.addEventListener("message", note);
    }
    postMessage(message) {
        if (message.call) [window.patches, window.began] = [[], performance.now()];
        super.postMessage(message);
    }
};
window.busy = [0];
const noteTasks = (list) => busy.push(...list.getEntries().map((task) => task.duration));
new PerformanceObserver(noteTasks).observe({ type: "longtask" });
"""
HAS_ENDED = "[...document.querySelectorAll('button')].find((button) => button.textContent == 'Stop').hidden"


@cache
def exported(folder):
    done = processes.run(["export", folder / "live-site", "--with-model"], folder / "live-cache")
    assert done.returncode == 0, done.stderr
    return folder / "live-site"


@contextmanager
def visiting(folder, *, threads):
    headers = space_headers() if threads else None
    with serving_site(exported(folder), headers) as (url, requests), sync_playwright() as playwright:
        # A private window keeps its cache in memory, and has no room there for the weights.
        profile, chromium = folder / f"profile-{time.time_ns()}", shutil.which("chromium")
        with_profile = partial(
            playwright.chromium.launch_persistent_context, profile, executable_path=chromium, args=QUIET
        )
        visitor = Visitor(SimpleNamespace(new_context=with_profile), url)
        visitor.page.add_init_script(WATCH)
        visitor.open("live").page.evaluate("busy = [0]")
        visitor.click("Run", "button").page.locator(".j-download button").click()
        visitor.sees("The prompt is empty", ".j-live [role=alert]")
        visitor.page.locator(".j-settings summary").click()
        yield visitor, requests


def in_browser(page, prompt, n_new, until=HAS_ENDED):
    """Each patch, with the seconds from the call until it reached the page."""
    page.get_by_label("System prompt").fill(prompt.system)
    page.get_by_label("New tokens").fill(str(n_new))
    page.get_by_label("Prompt", exact=True).fill(prompt.text)
    page.evaluate("patches = []")
    page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_function(until, polling=250, timeout=300_000)
    return [(ms / 1000, json.loads(patch)) for ms, patch in page.evaluate("patches")]


def browser_seconds(page, expected):
    """To the whole answer, and to the whole grid of the first lens."""
    patches = in_browser(page, TIMED.prompt, TIMED.n_new, "patches.some(([, patch]) => patch.includes('\"risk\"'))")
    page.get_by_role("button", name="Stop").click()
    return [next(at for at, patch in patches if patch["set"].get(key) == expected[key]) for key in ("answer", "tokens")]


def torch_seconds(ids):
    """The same two. The answer is timed with no lens at all, and the grid with no reuse."""
    to_answer = timed(lambda: list(generate(smollm2().decoder, [ids], TIMED.n_new)))
    start, n_tokens = time.perf_counter(), len(ids) + TIMED.n_new - 1
    next(patch for patch in run(smollm2(), TIMED) if len(patch["set"].get("tokens", ())) == n_tokens)
    return to_answer, time.perf_counter() - start


def peak_of_the_tab():
    tabs = [one for one in psutil.Process().children(recursive=True) if "--type=renderer" in " ".join(one.cmdline())]
    return max(1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{tab.pid}/status").read_text())[1]) for tab in tabs)


def browser_speed(folder):
    torch.set_num_threads(2)
    ids, expected = prompt_ids(smollm2().decoder, TIMED), collect(run(smollm2(), TIMED))
    assert (len(ids), expected["stop"]) == (36, "limit"), (len(ids), expected["answer"])
    for threads, name in ((False, "one thread"), (True, "with threads")):
        with visiting(folder, threads=threads) as (visitor, requests):
            rounds = [(*browser_seconds(visitor.page, expected), *torch_seconds(ids)) for _ in range(REPEATS + 1)]
            answer, grid, torch_answer, torch_grid = map(median, zip(*rounds[1:], strict=True))
            work = f"in the browser, {name}: 36 tokens to"
            yield at_most(f"{work} a 12-token answer", answer, "torch on two", torch_answer, None if threads else 1.3)
            yield at_most(f"{work} the full grid", grid, "torch on two", torch_grid, 2.5 if threads else None)
            yield size(f"peak memory of the tab, {name}", peak_of_the_tab(), 1300)
            longest = max(visitor.page.evaluate("busy"))
            yield Figure(f"the page's longest task over 50 ms, {name}", f"{longest:.0f} ms", "", "")
            if threads:
                requests.clear()
                visitor.open("live").page.get_by_label("Prompt", exact=True).fill("")
                seconds = timed(lambda: visitor.click("Run", "button").sees("is empty", ".j-live [role=alert]"))
                n_parts = sum("/weights-" in request for request in requests)
                result = f"{n_parts} requests for weights"
                yield Figure("a second visit, to a loaded model", f"{seconds:.1f} s", "", result, "none", not n_parts)


def browser_agreement(folder):
    lines = (SHARED / "reference/prompts.jsonl").read_text().splitlines()
    short = [record["prompt"] for record in map(json.loads, lines) if len(record["prompt"]) < 60]
    questions = np.random.default_rng(0).choice(sorted(set(short)), N_PROMPTS, replace=False).tolist()
    with visiting(folder, threads=True) as (visitor, _):
        runs = [in_browser(visitor.page, Prompt(question, "Be brief."), 8) for question in questions]
    ours, catalog = [assemble(patch for _, patch in patches) for patches in runs], Catalog(folder / "live-cache")
    pairs = [(one, in_torch(smollm2(), one, catalog)) for one in ours]
    pairs = [(a, b) for a, b in pairs if (a["input_ids"], a["answer"]) == (b["input_ids"], b["answer"])]
    n_same = len(pairs)
    yield Figure("greedy answers in the browser", f"{n_same} the same", f"{N_PROMPTS}", "", "all", n_same == N_PROMPTS)
    for work, name in (("top token", "top_ids"), ("top word", "word_ids")):
        same = np.concatenate([(cells(a, name) == cells(b, name))[..., 0].ravel() for a, b in pairs])
        result = f"{same.sum():,} of {same.size:,} cells"
        yield Figure(work, f"{same.mean():.3%} the same", "torch", result, "99.9%", same.mean() >= 0.999)
    entropy = max(np.abs(cells(a, "entropy") - cells(b, "entropy")).max() for a, b in pairs)
    risk = max(abs(a["risk"]["score"] - b["risk"]["score"]) for a, b in pairs)
    for work, gap, limit in (("entropies", entropy, 0.002), ("risk", risk, 0.005)):
        yield Figure(work, f"within {gap:.5f}", "torch", "", f"within {limit}", gap <= limit)
