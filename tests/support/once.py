"""Folders that are filled once in a run, however many workers ask for them."""

import os
import shutil

from filelock import FileLock


def made_once(tmp_path_factory, name, fill):
    """The run's folder of that name. The first worker to ask calls `fill(folder)`, and any other waits for it."""
    own = tmp_path_factory.getbasetemp()
    run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder, done = run / name, run / f"{name}.done"
    with FileLock(run / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder
