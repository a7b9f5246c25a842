"""From a facet's click to the new figures on Traces, in Chromium, on the campaign's stand-in."""

from statistics import median

from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.published.fetch import fetch
from tests.benchmarks import at_most
from tests.benchmarks.studies import standin_files
from tests.support import processes
from tests.support.browsing import Visitor, launch

# The seconds that each click's figures took. The clicks turn a class of each facet on and off again.
CLICKS = """async () => {
  performance.clearMeasures();
  for (let turn = 0; turn < 60; turn++) {
    const facets = document.querySelectorAll(".j-facet");
    const isOn = document.querySelector(".j-class[aria-pressed=true]");
    (isOn ?? facets[(turn / 2) % facets.length].querySelector(".j-class")).click();
    await new Promise(requestAnimationFrame);
  }
  return performance.getEntriesByName("traces figures").map(({ duration }) => duration / 1000);
}"""
SORT = """(n) => {
  const scores = Array.from({ length: n }, Math.random);
  const start = performance.now();
  for (let turn = 0; turn < 10; turn++) scores.slice().sort((a, b) => a - b);
  return (performance.now() - start) / 10000;
}"""


def facets(folder):
    def measure(browser, times):
        cache = folder / f"facets-{times}"
        fetch(cache, [standin_files(folder, times)], lambda _: None)
        # Reading ten times the campaign takes longer than a visitor waits for a page.
        Catalog(cache).open("campaign")
        with processes.serving(cache, "--offline") as (url, _):
            visitor = Visitor(browser, url).open("traces", study="campaign", split="dataset")
            visitor.sees("traces match")
            clicks = visitor.page.evaluate(CLICKS)
            # Turning a filter off is the costlier half, as every row then counts.
            return median(clicks[1::2]), visitor.page.evaluate(SORT, 24_540 * times)

    with sync_playwright() as playwright:
        browser = launch(playwright)
        (one, sort), (tenfold, _) = measure(browser, 1), measure(browser, 10)
    yield at_most("a facet's click to the new figures, with a split", one, "Array.sort of as many scores", sort, 1)
    yield at_most("ten times the rows", tenfold, "the campaign", one, 12)
