"""ZeroGPU runs each call in a forked worker, and pickles what goes in and what comes out."""

import json
import sys

from tests.support import ROOT, processes


def test_the_live_handlers_work_in_a_forked_worker(cache, tiny_dir):
    done = processes.run(["-m", "tests.support.forked_gpu", tiny_dir], cache, program=[sys.executable], cwd=ROOT)
    report = json.loads(done.stdout)
    assert report["loaded_before_the_first_call"] and report["n_workers"] == 4
    assert report["streamed"]["answer"] == report["read"]["answer"] != ""
    assert report["streamed"]["risk"] == report["read"]["risk"]
    assert report["pinned"]["pin"]["text"] == "z"
    assert "over the limit" in report["refused"]["error"]
