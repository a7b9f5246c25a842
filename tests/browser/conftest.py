import shutil

import pytest
from playwright.sync_api import sync_playwright

from jspace_explorer.live.presets import SMOLLM2
from tests.support import processes
from tests.support.browsing import Visitor, launch, serving_folder
from tests.support.synthetic import awkward_table

AWKWARD_FLAGS = (
    "--wrong",
    "is_wrong",
    "--score",
    "<b>risk</b>",
    "--answer",
    "answer",
    "--truth",
    "truth",
    "--by",
    "dataset",
)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def awkward(tmp_path_factory):
    return awkward_table(tmp_path_factory.mktemp("awkward") / "awkward.csv")


@pytest.fixture(scope="package")
def site_folder(starter, awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "some/repo"
    done = processes.run(["export", folder, "--study", "starter", "--study", awkward, *AWKWARD_FLAGS], starter.cache)
    assert done.returncode == 0, done.stderr
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="package")
def site_url(site_folder):
    with serving_folder(site_folder.parents[1]) as url:
        yield f"{url}some/repo/"


@pytest.fixture(scope="package")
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
    return request.getfixturevalue(f"{request.param}_url")
