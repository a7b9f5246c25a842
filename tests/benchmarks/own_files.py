"""A user's own files: in the browser, as uploads, and at the limits under a cap on memory."""

import json
import resource
import subprocess
import threading
import time
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.pages.answering import Requests
from jspace_explorer.explorer.pages.registry import PAGES
from jspace_explorer.explorer.pages.your_file.own_file import OwnFile
from jspace_explorer.static import runtime
from tests.benchmarks import Figure, at_most, medians, size, timed
from tests.support import ROOT, SHARED, processes
from tests.support.browsing import launch, serving_folder
from tests.support.client import Client

CAP = 4 * 10**9
FLAGS = ("--wrong", "is_wrong", "--score", "risk", "--answer", "answer", "--truth", "truth")
QWEN = {"scores": "workspace_noise_score", "answer": "predicted_letter", "truth": "correct_letter"}
CONFOUNDS = {"page": "confounds", "study": "upload"}
# The site's own module, driven as its form drives it.
AUDIT = """async ([runtime, name, chosen, page]) => {
  const { pythonHost } = await import("./static/python.js");
  const [python, file] = [(window.python ??= pythonHost(runtime, {})), await (await fetch(name)).blob()];
  const start = performance.now();
  await python.send(new File([file], name), () => {});
  await python.open(chosen);
  const view = await python.ask("view", page);
  return [(performance.now() - start) / 1000, view.blocks.some((block) => block.style === "finding")];
}"""


def table_of(n_rows):
    rng = np.random.default_rng(0)
    answer, truth = rng.integers(4, size=(2, n_rows))
    risk = (answer != truth) + rng.normal(size=n_rows)
    rows = (f"{int(a != t)},{r:.5f},{'ABCD'[a]},{'ABCD'[t]}\n" for a, t, r in zip(answer, truth, risk, strict=True))
    return ("is_wrong,risk,answer,truth\n" + "".join(rows)).encode()


def browser(folder):
    """From the file's bytes to the Confounds page's blocks, with Python already running on both sides."""
    (site := folder / "browser").mkdir()
    loaded, catalog = runtime.write_runtime(site, folder / "cache"), Catalog(folder / "cache")
    for scripts in ("static", "explorer"):
        (site / scripts).symlink_to(ROOT / scripts)
    qwen = (SHARED / "data/qwen_study/commonsenseqa_per_example_metrics.csv").read_bytes()
    files = {
        "the 1,221-row Qwen CSV": (qwen, QWEN, 7, 5),
        "100,000 rows": (table_of(100_000), {"scores": "risk", "answer": "answer", "truth": "truth"}, 1, None),
    }
    with serving_folder(site) as url, sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.goto(url)
        for work, (content, parts, repeats, target) in files.items():
            (site / f"{repeats}.csv").write_bytes(content)
            chosen = {part: [name] for part, name in (parts | {"label": "is_wrong", "meaning": "wrong"}).items()}

            def native(content=content, chosen=chosen):
                (file := OwnFile("a.csv", content, None, lambda _: None)).open(chosen, catalog, lambda _: None)
                view = Requests(catalog, PAGES, {"upload": file.evaluation}).answer(
                    {"action": "view", "params": CONFOUNDS}
                )
                assert "error" not in json.loads(view)

            runs = [page.evaluate(AUDIT, [loaded, f"{repeats}.csv", chosen, CONFOUNDS]) for _ in range(repeats + 1)]
            assert all(found for _, found in runs)
            ours = np.median([seconds for seconds, _ in runs[1:]])
            yield at_most(f"{work} to its finding in Chromium", ours, "native", *medians(repeats, native), target)


def uploads(folder):
    small, large = table_of(1000), table_of(1_000_000)
    with processes.serving(folder / "cache", "--offline") as (url, _):
        upload = partial(Client(url).upload, "small.csv", small)
        [alone], waits = medians(3, upload), []
        (other := threading.Thread(target=Client(url).upload, args=("large.csv", large))).start()
        while other.is_alive():
            waits.append(timed(upload))
            time.sleep(0.2)
    yield at_most("the slowest small upload during a million-row one", max(waits), "alone", alone)


def capped(args, folder):
    """Seconds, peak resident bytes and standard error of a command with 4 GB of address space."""
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (CAP, CAP))
    start, streams = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    command = [*processes.APP, *map(str, args)]
    process = subprocess.Popen(command, env=processes.environment(folder / "cache"), preexec_fn=limit, **streams)
    with processes.memory_samples(process.pid) as samples:
        err = process.communicate()[1]
    assert "Traceback" not in err and (not process.returncode or "over the limit" in err), err
    return time.perf_counter() - start, max(samples), err


def limits(folder):
    for name, n_rows in (("full.csv", 1_000_000), ("over.csv", 1_100_000)):
        (folder / name).write_bytes(table_of(n_rows))
    (whole, memory, _), (refusal, _, err) = (
        capped(["report", folder / n, *FLAGS], folder) for n in ("full.csv", "over.csv")
    )
    assert "1,000,000 rows" in err
    yield size("a million rows", memory, 4000)
    yield at_most("refusing 1.1 million rows", refusal, "reporting on a million", whole, 0.5)
    n = 200_000
    columns = {"is_wrong": np.arange(n) % 2, "risk": np.arange(n), "answer": ["A"] * n, "truth": ["A"] * n}
    columns["passage"] = pa.DictionaryArray.from_arrays(np.arange(n) % 2, ["word " * 5000, "other " * 5000])
    columns["embedding"] = pa.FixedSizeListArray.from_arrays(np.zeros(n * 768, np.float32), 768)
    pq.write_table(pa.table(columns), folder / "wide.parquet", store_schema=False)
    memory = capped(["report", folder / "wide.parquet", *FLAGS], folder)[1]
    yield size("a Parquet file with 5 GB of repeated passages and an embedding column", memory, 4000)


def activations(folder):
    """The layers are one layer's noise, rolled, with a few strong directions as real activations have."""
    rng = np.random.default_rng(0)
    wrong, noise = rng.random(10_000) < 0.4, rng.standard_normal((10_000, 4096), np.float32)
    noise += rng.standard_normal((10_000, 16), np.float32) @ rng.standard_normal((16, 4096), np.float32) / 4
    stored, noise = (
        np.lib.format.open_memmap(folder / "a.npy", "w+", np.float16, (10_000, 32, 4096)),
        noise.astype("f2"),
    )
    for layer in range(32):
        stored[:, layer] = np.roll(noise, 7 * layer, axis=0)
    stored[wrong, 20, :64] += np.float16(0.3)
    del stored
    (folder / "a.csv").write_text("bad\n" + "".join(f"{int(label)}\n" for label in wrong))
    seconds, memory, err = capped(
        ["report", folder / "a.csv", "--wrong", "bad", "--activations", folder / "a.npy"], folder
    )
    (folder / "a.npy").unlink()
    assert "chose layer 20." in err
    yield size("a probe on 10,000 rows, 32 layers and a width of 4,096", memory, 4000)
    yield Figure("its time", f"{seconds:.0f} s", "", "")
