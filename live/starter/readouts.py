"""Record the Live page's examples: `python -m jspace_explorer.live.starter.readouts`."""

import gzip
import json

from ...explorer.traces.examples import EXAMPLES
from ...explorer.traces.readouts import RECORDED
from ..engine.loading import Loaded, load
from ..engine.running import run
from ..presets import SMOLLM2
from ..request import Prompt, Request
from ..results import collect

CHAT_TOKENS, RAW_TOKENS = 32, 8


def write_readouts(loaded: Loaded) -> None:
    """Run every example, and replace the recorded readouts."""
    readouts = {}
    for name, example in EXAMPLES.items():
        prompt = Prompt(example.prompt, example.system, raw=example.raw)
        readouts[name] = collect(run(loaded, Request(prompt, RAW_TOKENS if example.raw else CHAT_TOKENS, example.pins)))
    RECORDED.write_bytes(gzip.compress(json.dumps(readouts, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    write_readouts(load(SMOLLM2))
