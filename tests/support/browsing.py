"""A visitor in Chromium."""

import csv
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from playwright.sync_api import expect

PATIENCE_MS = 60_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NAVIGATE = "(url) => { history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate')); }"
expect.set_options(timeout=PATIENCE_MS)


def launch(playwright):
    """The full browser draws its own toolbar for each visitor, which costs more than many a test."""
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=path, args=QUIET)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving_folder(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


class Visitor:
    def __init__(self, browser, url, width=1280, scheme="light"):
        self.url, self.faults = url, []
        self.page = browser.new_context(viewport={"width": width, "height": 900}, color_scheme=scheme).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on(
            "console", lambda line: line.type == "error" and self.faults.append(f"{line.text} {line.location}")
        )
        inside = (url.removesuffix("index.html"), "data:", "blob:")
        self.page.on("request", lambda request: request.url.startswith(inside) or self.faults.append(request.url))

    @property
    def view(self):
        return self.page.locator(".j-view")

    @property
    def forest(self):
        """The chart of the table of results, which is drawn only once it is near the screen."""
        plot = self.page.locator(".j-figure", has_text="How well").locator(".j-plot")
        plot.scroll_into_view_if_needed()
        return plot

    def settle(self):
        expect(self.view).to_have_attribute("aria-busy", "false")
        return self

    def open(self, tab="", **query):
        self.page.goto(f"{self.url}?{urlencode({'tab': tab} | query)}")
        return self.settle()

    def go(self, tab, **query):
        """As `open`, but a page that is already loaded stays so, as it does when its own links are followed."""
        if not self.view.count():
            return self.open(tab, **query)
        self.page.evaluate(NAVIGATE, f"?{urlencode({'tab': tab} | query)}")
        return self.settle()

    def click(self, name, role="link", exact=True):
        self.page.get_by_role(role, name=name, exact=exact).first.click()
        return self.settle()

    def sees(self, text, selector=".j-view"):
        expect(self.page.locator(selector).first).to_contain_text(text)

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).first.click()
        return download.value.path()

    def download_csv(self, label):
        with self.download(label).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def upload(self, path):
        self.go("upload").page.locator(".j-drop input").set_input_files(path)
        return self.file_is_read()

    def file_is_read(self):
        """On the site Python must start first, which takes a busy machine a minute."""
        self.page.locator("#j-upload :is(p.j-strong, .j-warning)").first.wait_for(state="attached", timeout=300_000)
        return self
