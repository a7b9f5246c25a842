"""A lens and its file. We write the format of anthropics/jacobian-lens, and also read that of safety-research/jpp_lens.

The lens at block l reads `unembed(J_l h_l)`. With no matrices it is the logit lens.
"""

import io
import json
import pickle
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.store.files import replacing
from .decoder import Decoder

# The backward pass that a lens was fitted with: true gradients, or those of `relevance.py`.
Rules = Literal["jacobian", "relevance"]


@dataclass(frozen=True)
class Lens:
    """One matrix per block, fitted on `n_prompts` passages."""

    jacobians: dict[int, Tensor] = field(default_factory=dict)  # layer -> [d_model, d_model]
    n_prompts: int = 0
    rules: Rules = "jacobian"
    # The block whose output the matrices lead to. It counts from the end if it is negative.
    target: int = -1
    # The model that the file says it was fitted for, if it says.
    model: str = ""

    @property
    def kind(self) -> str:
        """Its name in readouts and captures: "jacobian", "relevance" or "logit"."""
        return self.rules if self.jacobians else "logit"

    def layers(self, decoder: Decoder) -> list[int]:
        """The blocks it can read. The last is the model's own output, and needs no matrix."""
        last = decoder.n_layers - 1
        return sorted({*self.jacobians, last}) if self.jacobians else list(range(last + 1))

    def transport(self, hidden: Tensor, layers: Sequence[int]) -> Tensor:
        """Carry residuals [len(layers), n, d_model] to the last block's basis, in fp32."""
        moved = hidden.to(torch.float32, copy=True)
        for index, layer in enumerate(layers):
            if layer in self.jacobians:
                moved[index] = moved[index] @ self.jacobians[layer].float().T
        return moved

    def save(self, path: Path, provenance: dict[str, Any]) -> None:
        contents = {
            "J": {layer: matrix.half().cpu() for layer, matrix in self.jacobians.items()},
            "source_layers": sorted(self.jacobians),
            "n_prompts": self.n_prompts,
            "d_model": len(next(iter(self.jacobians.values()))),
            "provenance": provenance | {"rules": self.rules},
        }
        save_tensors(path, contents)


LOGIT_LENS = Lens()


def save_tensors(path: Path, contents: dict[str, Any]) -> None:
    """Write a torch dict, whole or not at all."""
    # Writing the file itself, torch would report a full disk as an internal error.
    buffer = io.BytesIO()
    torch.save(contents, buffer)
    with replacing(path) as scratch:
        scratch.write_bytes(buffer.getbuffer())


def load_tensors(path: Path) -> dict[str, Any]:
    """Read a torch dict without running any code that it may hold."""
    try:
        contents = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, OSError) as error:
        raise UserError(f"{path.name} is damaged, or is not a torch file of plain tensors.") from error
    return contents if isinstance(contents, dict) else {}


def _entry(contents: dict[str, Any], name: str) -> dict[Any, Any]:
    """The dict under this name, or an empty one."""
    entry = contents.get(name)
    return entry if isinstance(entry, dict) else {}


def _matrices(contents: dict[str, Any]) -> dict[Any, Any]:
    """A lens file's matrices by layer, in either library's layout. Empty if it has none."""
    return _entry(contents, "J") or _entry(_entry(contents, "parameters"), "jacobians")


def _recorded(contents: dict[str, Any]) -> dict[str, Any]:
    """What a lens file says about its fit. J++ files have a `config`, and R-lenses some of it as JSON text."""
    recorded = _entry(contents, "config") | _entry(contents, "provenance")
    with suppress(KeyError, TypeError, ValueError):
        recorded |= json.loads(recorded["config_json"])
    return recorded


def _rules(recorded: dict[str, Any]) -> Rules:
    """We record the rules as `rules`, R-lenses as `estimator`, and J++ as `lrp_mode`."""
    if recorded.get("rules") == "relevance" or recorded.get("estimator") == "relp":
        return "relevance"
    return "jacobian" if recorded.get("lrp_mode", "none") == "none" else "relevance"


def _target(recorded: dict[str, Any]) -> int:
    given = (recorded.get(key) for key in ("target_layer", "relative_end_transport_layer"))
    return next((layer for layer in given if isinstance(layer, int)), -1)


def _model(recorded: dict[str, Any]) -> str:
    given = (recorded.get(key) for key in ("model", "model_id", "hf_model_name"))
    return next((name for name in given if isinstance(name, str)), "")


def names_differ(first: str, second: str) -> bool:
    """Whether two models have other names. Their owners do not count, since a mirror has the same weights."""
    return Path(first).name.casefold() != Path(second).name.casefold()


def _is_hub_id(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name)) and not Path(name).exists()


def require_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a lens."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(UserError):
        if _matrices(load_tensors(path)):
            return
    raise UserError(f"{path} exists and is not a lens, so it is left as it is. Choose another file.")


def load_lens(path: Path, decoder: Decoder) -> Lens:
    """Read a lens onto the model's device. Raises UserError if the file is no lens, or is another model's."""
    contents = load_tensors(path)
    if "jacobian_sum" in contents:
        raise UserError(
            f"{path.name} is a fit checkpoint, not a lens. Run the same fit-lens command again to finish it."
        )
    matrices = _matrices(contents)
    if not matrices:
        raise UserError(f"{path.name} is not a lens: it has no 'J' entry. Are these a model's weights?")
    for layer, matrix in matrices.items():
        if not (str(layer).isdecimal() and isinstance(matrix, Tensor) and matrix.shape == 2 * matrix.shape[:1] != ()):
            raise UserError(f"{path.name} is not a lens: its entry for layer {layer!r} is not one square matrix.")
    width, deepest = len(next(iter(matrices.values()))), max(map(int, matrices))
    if width != decoder.d_model or deepest >= decoder.n_layers:
        raise UserError(
            f"{path.name} was fitted for another model: it has width {width} and reaches layer {deepest}, "
            f"but {decoder.name} has width {decoder.d_model} and {decoder.n_layers} layers."
        )
    recorded = _recorded(contents)
    model = _model(recorded)
    # A folder may have any name, so only two ids on the Hub can show that the models differ.
    if _is_hub_id(model) and _is_hub_id(decoder.name) and names_differ(model, decoder.name):
        raise UserError(
            f"{path.name} was fitted for {model}, and this model is {decoder.name}. "
            "Use that model, or fit a lens for this one with fit-lens."
        )
    # Accelerators keep the file's precision to save memory; a CPU would pay for the conversion at every read.
    dtype = torch.float32 if decoder.device.type == "cpu" else None
    jacobians = {int(layer): matrix.to(decoder.device, dtype) for layer, matrix in matrices.items()}
    n_prompts = contents.get("n_prompts") or recorded.get("num_prompts_trained_on") or 0
    return Lens(jacobians, int(n_prompts), _rules(recorded), _target(recorded), model)
