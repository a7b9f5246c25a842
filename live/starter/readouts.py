"""Record the Live page's examples: `python -m jspace_explorer.live.starter.readouts`."""

import gzip
import json

from ...explorer.catalog import Catalog
from ...explorer.data import RECORDED
from ...explorer.readouts.examples import EXAMPLES, Example
from ...explorer.readouts.schema import Readout, ViewSettings
from ...explorer.store.cache import cache_dir
from ..detectors import assess, detector_for
from ..presets import SMOLLM2
from ..run.interventions import Swap
from ..run.request import Prompt, Request
from ..run.results import collect
from ..torch.loading import Loaded, load
from ..torch.running import run

CHAT_TOKENS, RAW_TOKENS = 32, 8


def _view(readout: Readout, example: Example) -> ViewSettings:
    """The selection and the colours with which the example opens."""
    view = ViewSettings(
        lens="relevance",
        colour="rank" if example.colours_by_rank else "entropy",
        pin=str(readout["pinned_ids"][example.pins[0]]),
        words_only=True,
        offset=0,
        row=readout["layers"].index(readout["band"][1] if example.layer is None else example.layer),
    )
    if example.layer is None:
        view["hides_detail"] = True
    return view


def _readout(loaded: Loaded, example: Example) -> Readout:
    prompt = Prompt(example.prompt, example.system, raw=example.raw)
    swap = Swap(*example.swap) if example.swap else None
    n_new = RAW_TOKENS if example.raw else CHAT_TOKENS
    readout = collect(run(loaded, Request(prompt, n_new, [*example.pins], intervention=swap)))
    readout["risk"] = assess(detector_for(loaded.spec), readout, Catalog(cache_dir()))
    if example.layer is not None or example.colours_by_rank:
        readout["view"] = _view(readout, example)
    if example.compared:
        readout["compared"] = _readout(loaded, example._replace(prompt=example.compared, compared=""))
    return readout


def write_readouts(loaded: Loaded) -> None:
    """Run every example, and replace the recorded readouts."""
    readouts = {name: _readout(loaded, example) for name, example in EXAMPLES.items()}
    RECORDED.write_bytes(gzip.compress(json.dumps(readouts, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    write_readouts(load(SMOLLM2))
