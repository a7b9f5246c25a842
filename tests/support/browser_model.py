"""For the model in the browser: a tiny Llama, a stand-in for the Hub, and a comparison with the server's readout."""

import calendar
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import torch
import yaml

from jspace_explorer.explorer.store.files import sha256
from jspace_explorer.live.detectors import Starter, assess
from jspace_explorer.live.presets import ModelSpec
from jspace_explorer.live.run.request import PAGE_LENSES, Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.torch.lens import Lens
from jspace_explorer.live.torch.running import run
from jspace_explorer.static.live.export import WEIGHTS, BrowserModel, write_model
from tests.support import ROOT, tiny
from tests.support.browsing import QuietHandler


class LocalModel(BrowserModel):
    def file(self, name):
        return Path(self.spec.lens).with_name(name)


def save_llama(folder, hub):
    """A random Llama with both lenses, in the layout of SmolLM2's files."""
    tokenizer = tiny.tokenizer()
    # Single bytes are not word-like, and a cell needs ten words.
    tokenizer.add_tokens(list(calendar.month_name)[1:])
    settings = {"tie_word_embeddings": True, "num_key_value_heads": 1, "eos_token_id": tiny.EOS}
    model = tiny.decoder("llama", vocab_size=len(tokenizer), **settings)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "norm" in name:
                weight.normal_(1, 0.3)
    model.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder, save_jinja_files=False)
    config = json.loads((folder / "config.json").read_text())
    config["rope_theta"] = config.pop("rope_parameters")["rope_theta"]
    (folder / "config.json").write_text(json.dumps(config))
    for rules in ("jacobian", "relevance"):
        matrices = {layer: torch.eye(tiny.WIDTH) + 0.2 * torch.randn(tiny.WIDTH, tiny.WIDTH) for layer in range(3)}
        Lens(matrices, 1, rules).save(folder / f"{rules}.pt", {})
    spec = ModelSpec("tiny/llama", lens=str(folder / "jacobian.pt"), relevance_lens=str(folder / "relevance.pt"))
    return LocalModel(spec, "0" * 40, sha256(folder / WEIGHTS), (folder / WEIGHTS).stat().st_size, Starter(), hub)


def with_another_model(site, out, catalog, model, *, with_weights=False):
    """A site that shares all the files of an exported one, but for its model."""
    out.mkdir(parents=True)
    for path in site.iterdir():
        if path.name != "index.html" and not path.name.startswith("model-"):
            (out / path.name).symlink_to(path)
    page = (site / "index.html").read_text(encoding="utf-8")
    [config] = re.findall(r'id="j-config">(.*)</script>', page)
    changed = json.loads(config) | {"live": write_model(out, catalog, model, with_weights=with_weights)}
    page = page.replace(config, json.dumps(changed).replace("<", "\\u003c"))
    (out / "index.html").write_text(page, encoding="utf-8")
    return out


@contextmanager
def _serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@dataclass
class WeightsHub:
    """It answers every address with `content`, as the Hub answers a `resolve` URL."""

    url: str = ""
    content: bytes = b""
    # If set, the connection closes after this many bytes.
    cut_at: int | None = None
    # Each request's line and headers, as text.
    requests: list[str] = field(default_factory=list)


@contextmanager
def serving_weights():
    hub = WeightsHub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Content-Length", str(len(hub.content)))
            self.end_headers()
            self.wfile.write(hub.content[: hub.cut_at])

        def log_message(self, *_):
            pass

    with _serving(Handler) as hub.url:
        yield hub


def space_headers(readme=ROOT / "static/static_space_card.md"):
    return yaml.safe_load(readme.read_text(encoding="utf-8").split("---")[1])["custom_headers"]


@contextmanager
def serving_site(folder, headers=None):
    """Yield the folder's address, and a list that gains each request's line and headers."""
    requests = []

    class Handler(QuietHandler):
        def end_headers(self):
            requests.append(f"{self.requestline}\n{self.headers}")
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            super().end_headers()

    with _serving(partial(Handler, directory=folder)) as url:
        yield f"{url}/", requests


def in_torch(loaded, readout, catalog):
    """The server's readout of the same request."""
    prompt = Prompt(**readout["prompt"] | {"history": tuple(map(tuple, readout["prompt"]["history"]))})
    pins, response = list(map(int, readout["pins"])), readout["answer"] if "given" in readout else None
    request = Request(prompt, readout["max_new_tokens"], pins, lenses=PAGE_LENSES, response=response)
    theirs = collect(run(loaded, request))
    return theirs | {"risk": assess(Starter(), theirs, catalog)}


def cells(readout, name):
    """One kind of value from the grids of all three lenses, as [lens, position, layer, ...]."""
    return np.array([readout["lenses"][kind][name] for kind in PAGE_LENSES])
