import pytest
from playwright.sync_api import sync_playwright

from jspace_explorer.live.presets import SMOLLM2
from tests.support import processes
from tests.support.browsing import Visitor, launch, serving_folder


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def site_url(site_folder):
    with serving_folder(site_folder.parents[1]) as url:
        yield f"{url}some/repo/"


@pytest.fixture(scope="session")
def app_url(starter, smollm2_files):
    """Nothing answers at the upstream address, so the background download fails, as it does with no network."""
    env = {"HF_HUB_OFFLINE": "1", "JSPACE_UPSTREAM": f"http://127.0.0.1:{processes.free_port()}"}
    with processes.serving(starter.cache, "--model", SMOLLM2.model, env=env) as (url, _):
        yield url


@pytest.fixture
def visit(browser):
    """Each call is a new visitor. None may meet a console error or make an outside request."""
    visitors = []

    def new_visitor(url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield new_visitor
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture(params=["app", "site"])
def url(request):
    """Both hosts, for what they do differently: finding data, reading a file, and the page around ours.

    A test of the scripts that they share takes `site_url` or `app_url` alone.
    """
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def kept_on_the_site(browser, site_url):
    return Visitor(browser, site_url)


@pytest.fixture
def site_visitor(kept_on_the_site):
    """One visitor for many tests, so that the page and its Python load once. Move it with `go`, and never reload."""
    yield kept_on_the_site
    faults, kept_on_the_site.faults = kept_on_the_site.faults, []
    assert faults == []


@pytest.fixture
def host_visitor(request, visit, url, site_url):
    """The shared visitor on the site, and a new one on the app."""
    return request.getfixturevalue("site_visitor") if url == site_url else visit(url)
