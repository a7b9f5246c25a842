"""Run the Live page's handlers with `spaces.GPU` replaced by a plain fork, and print what they returned."""

import inspect
import json
import multiprocessing
import os
import pickle
import sys

import spaces
import torch

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.store.cache import cache_dir
from jspace_explorer.live.request import Prompt, Request
from jspace_explorer.live.results import collect
from jspace_explorer.live.service import LiveService
from jspace_explorer.live.ui.handlers import Handlers

FORK, workers = multiprocessing.get_context("fork"), []


def in_worker(function, duration, args):
    assert 0 < (duration(*args) if callable(duration) else duration) <= 80
    receiver, sender = FORK.Pipe(duplex=False)

    def work(pickled):
        result = function(*pickle.loads(pickled))
        for item in result if inspect.isgenerator(result) else [result]:
            sender.send(item)
        sender.send(None)

    workers.append(FORK.Process(target=work, args=[pickle.dumps(args)]))
    workers[-1].start()
    sender.close()
    return iter(receiver.recv, None)


def forked(duration):
    def decorate(function):
        if inspect.isgeneratorfunction(function):
            return lambda *args: in_worker(function, duration, args)
        return lambda *args: list(in_worker(function, duration, args)).pop()

    return decorate


def streamed(request):
    *_, text = handlers.stream(model, lambda: request)
    return [json.loads(line) for line in text.splitlines()[1:]]


if __name__ == "__main__":
    # On a CPU, OpenMP's threads do not survive a fork.
    torch.set_num_threads(1)
    spaces.GPU, os.environ["SPACES_ZERO_GPU"], model = forked, "true", sys.argv[1]
    service = LiveService([model], [f"{model}/lens.pt"])
    handlers, request = Handlers(service, Catalog(cache_dir())), Request(Prompt("Hello?"), 8)
    report = {"loaded_before_the_first_call": bool(service._loaded), "streamed": collect(streamed(request))}
    report["read"] = handlers.read(model, request)
    report["pinned"] = json.loads(handlers.pin(json.dumps({"ticket": 1, "shown": report["streamed"], "word": '"z"'})))
    report["refused"] = streamed(Request(Prompt("x" * 3000)))[-1]["set"]
    print(json.dumps(report | {"n_workers": len(workers)}))
