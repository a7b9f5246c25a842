"""Statistics, loading and export at the campaign's size, on the synthetic stand-in."""

import json
import shutil
import sys
from functools import cache
from itertools import count

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.published.fetch import fetch
from tests.benchmarks import Figure, at_most, medians, size, timed
from tests.support import SHARED, processes
from tests.support.views import blocks_of, render

FROZEN = SHARED / "data/frozen"


@cache
def standin_files(folder, scale=1):
    out, program = folder / f"standin-{scale}", (sys.executable, SHARED / "tools/make_standin.py")
    assert processes.run([out, "--scale", scale], folder, program=program).returncode == 0
    return out


@cache
def warm_cache(folder):
    """Every study fetched, and every score trained by an export."""
    path = folder / "warm"
    assert fetch(path, [SHARED / "data", standin_files(folder)], lambda _: None) == []
    assert processes.run(["export", folder / "site"], path).returncode == 0
    return path


def ingest(folder):
    """Copy and check the files, build the table, apply the frozen classifiers, and compute the page."""
    files, numbers = standin_files(folder), count()

    def ours():
        path = folder / f"cold-{next(numbers)}"
        fetch(path, [FROZEN, files], lambda _: None)
        assert blocks_of(render(Catalog(path), "datasets", study="campaign"), "figure")

    def parse():
        for path in files.iterdir():
            with path.open("rb") as lines:
                for line in lines:
                    json.loads(line)

    seconds, baseline = medians(3, ours, parse)
    yield at_most("raw files to the first Datasets page", seconds, "json.loads on those files", baseline, 2)


def scale(folder):
    def measure(times):
        files, path, peaks = standin_files(folder, times), folder / f"scale-{times}", []

        def command(*args):
            process = processes.start(args, path)
            with processes.memory_samples(process.pid) as samples:
                process.communicate()
            assert process.returncode == 0
            peaks.append(max(samples))

        seconds = timed(lambda: command("fetch", "--from", FROZEN, "--from", files))
        seconds += timed(lambda: command("audit", "campaign", "--scorer", "frozen", "--scorer", "single"))
        shutil.rmtree(path)
        return seconds, max(peaks)

    (small, little), (large, much) = measure(1), measure(10)
    yield at_most("fetch and audit ten times the campaign", large, "the campaign", small, 12)
    cells = f"{much / 1e6:,.0f} MB", f"the campaign: {little / 1e6:,.0f} MB", f"{much / little:.1f} times as much"
    yield Figure("its peak memory", *cells, "under 4,000 MB", much < 4e9)


def site(folder):
    warm_cache(folder)
    yield size("the site, with all five studies", sum(p.stat().st_size for p in (folder / "site").rglob("*.*")), 150)
