"""The running app on the campaign-size stand-in: start-up, views, and thirty visitors at once."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.pages.common.request import PageRequest
from jspace_explorer.explorer.pages.registry import PAGES
from jspace_explorer.live.presets import SMOLLM2
from tests.benchmarks import Figure, at_most, medians, size, timed, under
from tests.benchmarks.studies import warm_cache
from tests.support import processes
from tests.support.browsing import Visitor, launch
from tests.support.client import Client
from tests.support.views import blocks_of

BARE_APP = "import gradio as gr; gr.Interface(lambda text: text, 'text', 'text').launch()"
# From the click until the new view and its charts on screen are drawn, and a frame has been painted.
CLICK_TO_PAINT = """async (link) => {
  const frame = () => new Promise(requestAnimationFrame);
  const drawn = (plot) => plot.data || plot.getBoundingClientRect().top > innerHeight;
  const start = performance.now();
  link.click();
  const all = (selector) => [...document.querySelectorAll(selector)];
  while (all(".j-view[aria-busy=true]").length || !all(".j-plot").every(drawn)
    || all(".j-linked").length > all(".j-total").length) await frame();
  await frame();
  await frame();
  return (performance.now() - start) / 1000;
}"""


def startup(folder):
    def start(*args, **options):
        with processes.serving(warm_cache(folder), *args, **options):
            pass

    ours, bare = medians(5, partial(start, "--offline"), partial(start, "-c", BARE_APP, program=[sys.executable]))
    yield at_most("start-up", ours, "a bare Gradio app", bare, 1.5)


def campaign_requests(cache):
    """A seeded sample of every page's declared choices, and parts and cards."""
    catalog, rng = Catalog(cache), random.Random(0)
    request, requests = PageRequest(catalog, {}, exported=["campaign"]), []
    for page in (page for page in PAGES if page.id in ("datasets", "confounds", "traces", "gates")):
        choices = list(page.exported_choices(request))
        requests += [("view", {"page": page.id} | choice) for choice in rng.sample(choices, 40)]
    requests += [("parts", {"bulk": f"outcomes\nclusters\ntext:{n}"}) for n in range(20)]
    return requests + [("card", {"trace": name}) for name in catalog.open("campaign").study.table["id"][::1227]]


def answer(client, action, params):
    while blocks_of(reply := client.ask(action, **params), "waiting"):
        pass
    assert "error" not in reply, reply


def views(folder):
    cache = warm_cache(folder)
    requests = campaign_requests(cache)
    with processes.serving(cache, "--offline") as (url, process), sync_playwright() as playwright:
        client = Client(url)
        [empty] = medians(20, lambda: client.ask("status"))
        rounds = [[timed(partial(answer, client, *request)) for request in requests] for _ in range(2)]
        baseline = "an empty request", empty
        yield under(
            f"{len(requests)} views, parts and cards asked again, p95", np.percentile(rounds[1], 95), *baseline, 0.15
        )
        yield under("the slowest of them", max(rounds[1]), *baseline, 0.3)
        yield at_most("the same when first asked after a start, p95", np.percentile(rounds[0], 95), *baseline)
        yield at_most("the slowest of those", max(rounds[0]), *baseline)

        page = Visitor(launch(playwright), url).open("datasets", study="campaign").page
        tabs = ["Confounds", "Traces", "Gates", "Datasets"] * 6
        paints = [page.locator(".j-pages a", has_text=tab).evaluate(CLICK_TO_PAINT) for tab in tabs][4:]
        yield under("click to paint in Chromium, p95", np.percentile(paints, 95), *baseline, 0.5)
        server = psutil.Process(process.pid)
        assert not any("libtorch" in mapped.path for mapped in server.memory_maps())
        yield size("the server after all that, without torch", server.memory_info().rss, 1000)


def visitors(folder):
    """For one minute, 22 browse, 5 upload and 3 run SmolLM2. Each waits half a second between requests."""
    cache = warm_cache(folder)
    requests, waits, served = campaign_requests(cache), [], []

    def visit(number, client):
        rng = random.Random(number)
        while time.monotonic() < deadline:
            if number < 3:
                prompt = f"What is {number} plus {rng.randrange(1000)}?"
                assert client.run_prompt(prompt, 8)["prompt"]["text"] == prompt
            elif number < 8:
                n_pairs = rng.randrange(500, 1000)
                client.upload("mine.csv", b"is_wrong,risk\n" + b"0,0.1\n1,0.9\n" * n_pairs)
                assert client.n_uploaded() == 2 * n_pairs
            else:
                waits.append(timed(partial(answer, client, *rng.choice(requests))))
            served.append(number)
            time.sleep(0.5)

    with processes.serving(cache, "--offline", "--model", SMOLLM2.model) as (url, process):
        clients = [Client(url) for _ in range(30)]
        clients[0].run_prompt("Hello", 8)
        alone = [[timed(partial(answer, clients[0], *request)) for request in requests] for _ in range(2)][1]
        deadline = time.monotonic() + 60
        with processes.memory_samples(process.pid) as samples, ThreadPoolExecutor(30) as pool:
            list(pool.map(visit, range(30), clients))
    work = (
        f"a page's p95 among 30 visitors ({len(served):,} requests, {sum(n < 3 for n in served)} live runs, no error)"
    )
    yield under(work, np.percentile(waits, 95), "one visitor", np.percentile(alone, 95), 2)
    _, middle, last = (np.median(part) / 1e6 for part in np.array_split(samples, 3))
    cells = f"{last:,.0f} MB", f"the middle third: {middle:,.0f} MB", f"{last / middle:.2f} times as much"
    yield Figure("memory in that minute's last third", *cells, "at most 1.05", last <= 1.05 * middle)
