"""Record the Live page's examples: `python -m jspace_explorer.live.starter.readouts`."""

import gzip
import json

from ...explorer.catalog import Catalog
from ...explorer.readouts.examples import EXAMPLES, Example
from ...explorer.readouts.schema import RECORDED, Readout, ViewSettings
from ...explorer.store.cache import cache_dir
from ..detectors import detector_for
from ..engine.loading import Loaded, load
from ..engine.running import run
from ..interventions import Swap
from ..presets import SMOLLM2
from ..request import Prompt, Request
from ..results import collect
from ..risk import assess

CHAT_TOKENS, RAW_TOKENS = 32, 8


def _readout(loaded: Loaded, example: Example) -> Readout:
    prompt = Prompt(example.prompt, example.system, raw=example.raw)
    swap = Swap(*example.swap) if example.swap else None
    n_new = RAW_TOKENS if example.raw else CHAT_TOKENS
    readout = collect(run(loaded, Request(prompt, n_new, [*example.pins], intervention=swap)))
    readout["risk"] = assess(detector_for(loaded.spec), readout, Catalog(cache_dir()))
    if example.layer is not None:
        pin, row = str(readout["pinned_ids"][example.pins[0]]), readout["layers"].index(example.layer)
        readout["view"] = ViewSettings(lens="jacobian", colour="entropy", pin=pin, words_only=False, offset=0, row=row)
    if example.compared:
        readout["compared"] = _readout(loaded, example._replace(prompt=example.compared, compared=""))
    return readout


def write_readouts(loaded: Loaded) -> None:
    """Run every example, and replace the recorded readouts."""
    readouts = {name: _readout(loaded, example) for name, example in EXAMPLES.items()}
    RECORDED.write_bytes(gzip.compress(json.dumps(readouts, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    write_readouts(load(SMOLLM2))
