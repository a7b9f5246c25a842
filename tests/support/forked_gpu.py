"""Run the Live page's handlers with `spaces.GPU` replaced by a plain fork, and print what they returned."""

import json
import multiprocessing
import os
import pickle
import sys

import spaces
import torch

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.readouts.schema import assemble
from jspace_explorer.explorer.store.cache import cache_dir
from jspace_explorer.live.service import LiveService
from jspace_explorer.live.ui.handlers import Handlers

FORK, workers = multiprocessing.get_context("fork"), []


def in_worker(function, duration, args):
    assert 0 < duration(*args) <= 80
    receiver, sender = FORK.Pipe(duplex=False)

    def work(pickled):
        for item in function(*pickle.loads(pickled)):
            sender.send(item)
        sender.send(None)

    workers.append(FORK.Process(target=work, args=[pickle.dumps(args)]))
    workers[-1].start()
    sender.close()
    return iter(receiver.recv, None)


def forked(duration):
    return lambda function: lambda *args: in_worker(function, duration, args)


def call(request):
    *_, text = handlers.stream("ticket", json.dumps({"request": request}), "visitor")
    return assemble(map(json.loads, text.splitlines()[1:-1]))


if __name__ == "__main__":
    # On a CPU, OpenMP's threads do not survive a fork.
    torch.set_num_threads(1)
    spaces.GPU, os.environ["SPACES_ZERO_GPU"], model = forked, "true", sys.argv[1]
    service = LiveService([model], [f"{model}/lens.pt"])
    handlers = Handlers(service, Catalog(cache_dir()))
    report = {"loaded_before_the_first_call": bool(service._loaded)}
    swap = {"kind": "swap", "word": "a", "new": "b"}
    run = report["run"] = call({"prompt": {"text": "Hello?"}, "max_new_tokens": 8, "intervention": swap})
    report["pinned"] = call(
        {"word": '"z"'} | {key: run[key] for key in ("model", "lens_sha256", "input_ids", "n_prompt")}
    )
    report["refused"] = call({"prompt": {"text": "x" * 3000}})
    print(json.dumps(report | {"n_workers": len(workers)}))
