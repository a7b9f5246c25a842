"""ZeroGPU runs each call in a forked worker, pickles what goes in and out, and may refuse a call for quota."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import ROOT, processes
from tests.support.client import Client

pytestmark = pytest.mark.slow


def test_the_live_handlers_work_in_a_forked_worker(cache, tiny_dir):
    done = processes.run(["-m", "tests.support.forked_gpu", tiny_dir], cache, program=[sys.executable], cwd=ROOT)
    report = json.loads(done.stdout)
    assert report["loaded_before_the_first_call"] and report["n_workers"] == 3
    assert report["run"]["answer"] != "" and "No detector" in report["run"]["risk"]["reason"]
    assert report["run"]["intervention"]["words"] == ["a", "b"]
    assert [pin["text"] for pin in report["pinned"]["pins"].values()] == ["z"]
    assert "over the limit" in report["refused"]["error"]


class NoQuota(BaseHTTPRequestHandler):
    """The scheduler of a Space whose quota is spent."""

    def do_POST(self):
        body = json.dumps({"left": 0, "wait": 3600}).encode()
        self.send_response(429 if self.path.startswith("/schedule") else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_refusal_for_quota_reaches_the_visitor_from_every_handler(cache, tiny_dir, tmp_path):
    (tmp_path / "cgroup").write_text("0::/\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), NoQuota) as scheduler:
        threading.Thread(target=scheduler.serve_forever, daemon=True).start()
        env = {
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(tmp_path / "cgroup"),
            "HOME": str(tmp_path),
        }
        # The package patches torch to pretend that there is a card, which a CPU build cannot. So it is not shown torch.
        code = (
            "import sys; sys.modules['torch'] = None; import spaces; del sys.modules['torch']; import app; app.main()"
        )
        program = [sys.executable, "-c", code]
        with processes.serving(cache, "--offline", "--model", tiny_dir, env=env, program=program, cwd=ROOT) as (url, _):
            client = Client(url)
            pin = {"word": "z", "model": str(tiny_dir), "lens_sha256": "", "input_ids": [2], "n_prompt": 1}
            refusals = [client.call(request)["error"] for request in ({"prompt": {"text": "Hi"}}, pin)]
            refusals.append(client.event("read", ["Hi", False, 2, [], False, "", "", None])["output"]["error"])
        scheduler.shutdown()
    assert all("ZeroGPU quota exceeded: Space app has reached its GPU limit" in text for text in refusals), refusals
