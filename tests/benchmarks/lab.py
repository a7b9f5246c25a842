"""From a student's click to the redrawn result in the site's lab, with Python already running."""

from functools import partial
from statistics import median

from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.formatting import to_json
from jspace_explorer.explorer.pages.lab.page import result_of
from jspace_explorer.explorer.pages.lesson.claims import claims_of
from tests.benchmarks import at_most, medians
from tests.support import processes
from tests.support.browsing import Visitor, launch, serving_folder

EVERY_CELL = "ty-tn-fy-fn"
WORK = {
    "the lab's first probe": {"step": "2", "task": "cheat", "train": "ty-tn", "test": "ty-tn"},
    "its repaired probe, with the audit": {"step": "4", "task": "repair", "retrain": EVERY_CELL, "retest": EVERY_CELL},
}
# The seconds until the new result is in the page and laid out.
CLICK = """async () => {
  const result = document.querySelector(".j-lab-result");
  const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(result, { childList: true }));
  const start = performance.now();
  document.querySelector(".j-lab .j-primary").click();
  await drawn;
  result.getBoundingClientRect();
  return (performance.now() - start) / 1000;
}"""


def lab(folder):
    cache = folder / "lab-cache"
    assert processes.run(["export", folder / "lab", "--study", "starter"], cache).returncode == 0
    claims = claims_of(Catalog(cache).open("starter").study)
    with serving_folder(folder / "lab") as url, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), url)
        for name, work in WORK.items():
            visitor.open("lab", **work).sees("Goal met")
            ours = median(visitor.page.evaluate(CLICK) for _ in range(15))
            [native] = medians(15, partial(lambda work: to_json(result_of(claims, work)), work))
            yield at_most(f"{name}, from the click to the result", ours, "native Python", native, 5)
