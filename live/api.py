"""Models for notebooks and scripts: `jx.load_model(id).read(prompt)`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..explorer.catalog import Catalog
from ..explorer.errors import UserError
from ..explorer.readouts.schema import InterventionResult, NoRisk, Readout, Risk
from ..explorer.store.cache import cache_dir
from .detectors import assess, detector_for
from .notebook import readout_html
from .run.interventions import Steer, only_intervention
from .run.protocols import Protocol
from .run.request import Prompt, Request, shown_lens
from .run.results import collect, read_result, save_readout
from .service import LiveService


@dataclass(frozen=True, repr=False)
class LensReadout:
    """One run, read through the lens. As a notebook cell's value, it draws its grid.

    Arrays are `[layer, position]`, and the last layer is the model's output. `data` is the saved file's content.
    """

    data: Readout

    @property
    def answer(self) -> str:
        return self.data["answer"]

    @property
    def tokens(self) -> list[str]:
        """One per position. The answer's onset is read at `n_prompt - 1`."""
        return self.data["tokens"]

    @property
    def n_prompt(self) -> int:
        return self.data["n_prompt"]

    @property
    def layers(self) -> list[int]:
        return self.data["layers"]

    @property
    def entropy(self) -> NDArray[np.float64]:
        """In nats."""
        return np.array(read_result(self.data)["entropy"])

    @property
    def top_tokens(self) -> NDArray[np.str_]:
        """`[layer, position, 10]`, likeliest first."""
        vocab = self.data["vocab"]
        return np.array([[[vocab[str(i)] for i in ids] for ids in row] for row in read_result(self.data)["top_ids"]])

    @property
    def ranks(self) -> dict[str, NDArray[np.int64]]:
        """By pinned word, over the whole vocabulary and from 0."""
        return {word: np.array(ranks) for word, ranks in read_result(self.data)["pinned"].items()}

    @property
    def risk(self) -> Risk | NoRisk:
        """Its `score` is None, with a `reason`, where no detector applies."""
        return self.data.get("risk") or NoRisk(score=None, reason="No detector was trained on edited runs.")

    @property
    def edited(self) -> "LensReadout | None":
        """The run with the steer, swap or ablation, if one was asked for."""
        return LensReadout(cast(Readout, self.data["edited"])) if "edited" in self.data else None

    @property
    def intervention(self) -> InterventionResult | None:
        """That edit beside its random controls, with its `verdict`, `p_value` and `stands_out`."""
        return self.data.get("intervention")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that the Live page can open. Only another saved readout is ever replaced."""
        save_readout(self.data, Path(path))

    def __repr__(self) -> str:
        return f"LensReadout(answer={self.answer!r}, {len(self.layers)} layers by {len(self.tokens)} tokens)"

    def _repr_html_(self) -> str:
        return readout_html(self.data)


@dataclass(frozen=True)
class Model:
    """A loaded model with its lens. `load_model` makes one."""

    _service: LiveService

    def __repr__(self) -> str:
        loaded = self._service.loaded(self._service.models[0])
        return f"Model({loaded.spec.model!r}, {loaded.lens.kind} lens, {loaded.precision})"

    def read(
        self,
        prompt: str,
        *,
        raw: bool = False,
        system: str = "",
        context: str = "",
        prefill: str = "",
        response: str | None = None,
        history: Sequence[tuple[str, str]] = (),
        max_new_tokens: int | None = None,
        pins: Sequence[str] = (),
        swap: tuple[str, str] | None = None,
        ablate: str | None = None,
        steer: str | None = None,
        strength: float = Steer.strength,
        layers: Sequence[int] = (),
        throughout: bool = False,
        logit_lens: bool = False,
        relevance_lens: bool = False,
        protocol: str = "standard",
    ) -> LensReadout:
        """Answer greedily, and read every layer at every token. The options are those of the `read` command.

        With `response`, that answer is read and none is generated.
        `history` holds the earlier turns, each a question and its answer. One of `swap`, `ablate` and `steer` adds
        a second, edited run beside random controls; it edits `layers`, by default the band.
        """
        if protocol not in list(Protocol):
            raise UserError(f"There is no protocol {protocol!r}. Use one of {', '.join(Protocol)}.")
        if swap is not None and len(_texts("swap", swap)) != 2:
            raise UserError("swap takes two words, as in swap=('France', 'Spain').")
        steers, ablations = (_texts("steer and ablate", [] if word is None else [word]) for word in (steer, ablate))
        where = ",".join(map(str, layers))
        intervention = only_intervention(
            steers, [swap] if swap else [], ablations, strength=strength, layers=where, throughout=throughout
        )
        turns = cast(
            tuple[tuple[str, str], ...], tuple(tuple(_texts("Each turn of history", turn)) for turn in history)
        )
        request = Request(
            Prompt(prompt, system, context, prefill, raw, turns),
            max_new_tokens,
            [*_texts("pins", pins)],
            Protocol(protocol),
            intervention,
            (shown_lens(logit=logit_lens, relevance=relevance_lens),),
            response=response,
        )
        [name] = self._service.models
        readout = collect(self._service.patches(name, request))
        readout["risk"] = assess(detector_for(self._service.spec(name)), readout, Catalog(cache_dir()))
        return LensReadout(readout)


def _texts(what: str, value: Any) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise UserError(f"{what} must be given as text, and several as a list or tuple, not as {value!r}.")
    return list(value)


def load_model(id: str | os.PathLike[str], lens: str | os.PathLike[str] | None = None) -> Model:
    """Load a Hugging Face decoder, by id or folder, onto the best device at hand.

    `lens` is a file in jacobian-lens's format, or `OWNER/REPO/PATH[@REVISION]` on the Hub. Without it a preset
    model gets its own lens. Any other gets a lens published under its name, of which a readout's `data["lens_note"]`
    says whose it is, or else the logit lens; `lens="none"` asks for that. Raises ValueError for a model or lens that
    cannot be read.

    >>> model = load_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    >>> prompt = "The Eiffel Tower stands in a country whose official language is"
    >>> readout = model.read(prompt, raw=True, max_new_tokens=1, swap=("France", "Spain"))
    >>> readout.answer, readout.edited.answer, readout.intervention["stands_out"]
    ('French', 'Spanish', True)
    >>> readout.entropy.shape
    (30, 12)
    """
    if not id or not isinstance(id, str | os.PathLike) or not isinstance(lens, str | os.PathLike | None):
        raise UserError("Give the model as a Hugging Face id or a folder, and the lens as a path.")
    service = LiveService([os.fspath(id)], [os.fspath(lens or "")])
    service.loaded(os.fspath(id))
    return Model(service)
