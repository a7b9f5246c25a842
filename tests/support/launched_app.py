"""The app as one of several processes, which fails if it exits with its process group open.

An open group's threads abort the interpreter's shutdown in only some runs. This makes the fault show in all of them.
"""

import atexit
import os
import runpy
import sys
from pathlib import Path

import torch.distributed


@atexit.register
def require_a_closed_group():
    threads = [name.read_text().strip() for name in Path("/proc/self/task").glob("*/comm")]
    if torch.distributed.is_initialized() or any("gloo" in name for name in threads):
        print(f"The process group is still open at exit. Threads: {threads}", file=sys.stderr, flush=True)
        os._exit(1)


sys.argv.pop(0)
sys.path[0] = str(Path(sys.argv[0]).parent)
runpy.run_path(sys.argv[0], run_name="__main__")
