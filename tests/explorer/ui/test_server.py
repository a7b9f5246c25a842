"""What a visitor can and cannot make the running app do."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from jspace_explorer.explorer.pages.your_file.own_file import MAX_UPLOAD_MB
from tests.support import processes
from tests.support.client import Client
from tests.support.hub import Hub
from tests.support.views import text_of

TABLE = b"is_wrong,risk\n0,0.1\n1,0.5\n0,0.5\n1,0.9\n"


@pytest.fixture(scope="module")
def url(starter, tiny_dir):
    with processes.serving(starter.cache, "--offline", "--model", tiny_dir) as (address, _):
        yield address


def test_a_visitor_cannot_name_a_server_path_or_fetch_another_s_upload(url, tmp_path):
    (secret := tmp_path / "secret.csv").write_bytes(TABLE)
    owner, other = Client(url), Client(url)
    assert owner.send(str(secret), TABLE + b"1,1\n")["summary"].startswith("secret.csv has 5 rows")
    assert secret.read_bytes() == TABLE and other.post("form") is None and "expired" in other.post("results")["error"]
    assert other.http.get(f"file={secret}").status_code == other.http.get(f"file/{secret}").status_code == 403


def test_a_visitor_cannot_make_the_server_download(url, tmp_path):
    hub = Hub(tmp_path)
    Client(url).event(
        "report", [{"path": hub.env["JSPACE_UPSTREAM"] + "/a.csv", "meta": {"_type": "gradio.FileData"}}, "", ""]
    )
    hub.close()
    assert hub.requests == []


def test_an_upload_over_the_limit_is_refused(url):
    assert "up to 50 MB" in Client(url).send("big.csv", bytes(MAX_UPLOAD_MB * 2**20 + 1))["error"]
    assert Client(url).http.post("upload", files={"files": ("a.csv", TABLE)}).status_code == 413


def test_a_visitor_can_ask_how_far_their_own_file_has_been_read(url):
    owner, other, steps = Client(url), Client(url), set()
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(owner.send, "large.csv", TABLE + b"1,0.5\n" * 900_000)
        while not sent.done():
            steps.add(owner.post("step"))
            assert other.post("step") == ""
    assert any(step.endswith("rows so far") for step in steps) and owner.post("step") == ""


def test_simultaneous_visitors_each_get_their_own_upload_and_readout(url):
    def visit(number):
        client = Client(url)
        # Pairs of visitors bring the very same file, as a class would.
        client.upload("results.csv", TABLE + b"1,0.7\n" * (number // 2))
        readout = client.run_prompt(f"Visitor {number}", 3)
        return client.n_uploaded(), readout["prompt"]["text"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(8))) == [(4 + number // 2, f"Visitor {number}") for number in range(8)]
    assert "results.csv" not in text_of(Client(url).ask("view", page="datasets", scorer="single"))
