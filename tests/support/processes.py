"""Run the product as a user does: in a process of its own."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from unittest.mock import patch

import httpx
import psutil

from tests.support import ROOT

APP = (sys.executable, str(ROOT / "app.py"))


def environment(cache, **more):
    return os.environ | {"JSPACE_CACHE": str(cache), "GRADIO_ANALYTICS_ENABLED": "False"} | more


def start(args, cache, env=None, *, program=APP, max_file_bytes=None, **options):
    """`max_file_bytes` plays a full disk: a write past it fails."""

    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

    if max_file_bytes:
        # Python would keep the bytecode that the limit cut short, and fail on it ever after.
        env = (env or {}) | {"PYTHONDONTWRITEBYTECODE": "1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*program, *map(str, args)],
        env=environment(cache, **(env or {})),
        preexec_fn=limit if max_file_bytes else None,
        **(streams | options),
    )


def run(args, cache, env=None, **options):
    process = start(args, cache, env, **options)
    out, err = process.communicate(timeout=900)
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(args, process.returncode, out, err)


@contextmanager
def full_disk(max_file_bytes):
    """Within the block, a write of this process past that many bytes of a file fails."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, before[1]))
    try:
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def wait_until(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, f"It ended early: {process.communicate()}"
        assert time.monotonic() < deadline, "It did not get that far."
        time.sleep(0.005)


def kill_when(condition, process):
    wait_until(condition, process)
    process.kill()
    process.communicate()


@contextmanager
def memory_samples(pid=None):
    """Yield a list that fills with the process's resident bytes until the block ends."""
    process, done = psutil.Process(pid), threading.Event()
    samples = [process.memory_info().rss]

    def sample():
        with suppress(psutil.Error):
            while not done.wait(0.005):
                samples.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _answers(url):
    try:
        with socket.create_connection((url.host, url.port), 1):
            return httpx.get(url.join("config")).is_success
    except (OSError, httpx.TransportError):
        time.sleep(0.02)
        return False


@contextmanager
def serving(cache, *args, env=None, **options):
    """Yield the app's address and its process."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/"
    env = {"GRADIO_SERVER_PORT": str(port)} | (env or {})
    process = start(args, cache, env, stdout=subprocess.DEVNULL, stderr=None, **options)
    try:
        wait_until(lambda: _answers(httpx.URL(url)), process)
        yield url, process
    finally:
        process.kill()
        process.wait()


def two_processes():
    """The app under `accelerate launch`, as two CPU processes."""
    launch = (sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2")
    return (*launch, "--main_process_port", str(free_port()), str(ROOT / "tests/support/launched_app.py"), APP[1])
