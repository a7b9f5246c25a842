"""What a new user waits for, each from an empty cache: an import, a command, a first page and an export."""

import resource
import sys
from itertools import count
from statistics import median

from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.published.fetch import fetch
from jspace_explorer.static.live.export import LIBRARIES
from jspace_explorer.static.packages import fetch_npm
from jspace_explorer.static.runtime import write_runtime
from tests.benchmarks import at_most, medians, timed
from tests.support import SHARED, processes
from tests.support.browsing import Visitor, launch

DRAWN = "() => document.querySelector('.j-plot')?.data && !document.querySelector('.j-waiting')"


def python(folder, code, env=None):
    assert processes.run(["-c", code], folder, env=env, program=[sys.executable]).returncode == 0


def cpu_seconds(work):
    """Of the processes that `work` starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def imports(folder):
    (table := folder / "small.csv").write_text("wrong,risk\n" + "0,0.1\n1,0.9\n0,0.6\n1,0.4\n" * 50)

    # An installed package has its bytecode, as NumPy does.
    env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

    def command(*args):
        assert processes.run(args, folder, env=env).returncode == 0

    numpy, ours, usage, report = medians(
        9,
        lambda: python(folder, "import numpy", env),
        lambda: python(folder, "from jspace_explorer import audit, auroc", env),
        lambda: command("--help"),
        lambda: command("report", table, "--wrong", "wrong", "--score", "risk"),
    )
    yield at_most("import the package and its audit", ours, "import numpy", numpy, 2)
    yield at_most("--help", usage, "import numpy", numpy)
    yield at_most("report on a CSV of 200 rows", report, "import numpy", numpy)


def first_view(folder):
    """A new server and a new browser profile each time, from the address to the first chart."""
    numbers = count()

    def visit(browser, url, tab, study):
        visitor = Visitor(browser, url)
        return timed(lambda: visitor.open(tab, study=study).page.wait_for_function(DRAWN))

    def first_and_repeated(browser, tab, study):
        cache = folder / f"new-{next(numbers)}"
        if study != "starter":
            fetch(cache, [SHARED / "data" / study], lambda _: None)
        with processes.serving(cache, "--offline") as (url, _):
            return visit(browser, url, tab, study), visit(browser, url, tab, study)

    with sync_playwright() as playwright:
        browser = launch(playwright)
        views = [(tab, "starter") for tab in ("lesson", "datasets", "confounds")]
        for tab, study in (*views, ("datasets", "frank"), ("datasets", "atlas")):
            first, again = map(median, zip(*(first_and_repeated(browser, tab, study) for _ in range(3)), strict=True))
            yield at_most(f"first view of {tab.capitalize()} on {study}", first, "a repeated one", again, 2)


def export(folder):
    """Downloads are not timed."""
    cache = folder / "unscored"
    fetch(cache, [SHARED / "data"], lambda _: None)
    assert not list(cache.glob("derived-*"))
    write_runtime(folder, cache)
    for library in LIBRARIES:
        fetch_npm(library, cache)

    def work():
        args = ["export", folder / "public", "--study", "starter", "--study", "cross-model"]
        assert processes.run(args, cache).returncode == 0

    baseline = median(cpu_seconds(lambda: python(folder, "import gradio")) for _ in range(5))
    yield at_most(
        "CPU to export the starter study and the cross-model traces", cpu_seconds(work), "import gradio", baseline, 15
    )
