"""Load a model and its lens onto the best device at hand."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx2
import torch
import transformers
from huggingface_hub import hf_hub_download

from ...explorer.errors import UserError, first_line
from ...explorer.store.files import sha256
from ..hardware import on_zero_gpu
from ..lens.published import WITHOUT_ONE, published_lens
from ..presets import NO_LENS, ModelSpec, best_fit
from ..run.vocabulary import Vocabulary
from .decoder import Decoder
from .devices import MPS_TABLE_ELEMENTS, best_device, lay_out_for_cpu, place
from .lens import LOGIT_LENS, Lens, load_lens, names_differ
from .tokenizer import load_tokenizer


@dataclass(eq=False)
class Loaded:
    """A model with its lens. Features, risk scores and interventions all use `lens`."""

    spec: ModelSpec
    decoder: Decoder
    lens: Lens
    lens_sha256: str = ""
    # A second lens with the same layers, which is only shown.
    relevance_lens: Lens | None = None
    # Whose lens it is, if it was found by the model's name, or why it may be another model's.
    lens_note: str = ""

    @property
    def lenses(self) -> dict[str, Lens]:
        """Every lens that a readout can show, by kind."""
        return {lens.kind: lens for lens in (self.lens, self.relevance_lens, LOGIT_LENS) if lens}

    @property
    def vocabulary(self) -> Vocabulary:
        return self.decoder.vocabulary

    @cached_property
    def not_words(self) -> torch.Tensor:
        """[vocab_size]: 0 for a word-like token and -inf for any other, to add to logits."""
        return torch.where(torch.from_numpy(self.vocabulary.is_word), 0.0, -torch.inf).to(self.decoder.device)

    @property
    def precision(self) -> str:
        return "4-bit" if self.spec.four_bit else str(self.decoder.head.weight.dtype).removeprefix("torch.")


def default_spec() -> ModelSpec:
    """The best preset that this machine can hold."""
    device = best_device()
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory
    else:
        memory = torch.mps.recommended_max_memory() if device.type == "mps" else 0
    return best_fit(memory / 1e9, can_quantise=device.type == "cuda" and find_spec("bitsandbytes") is not None)


def load_decoder(spec: ModelSpec) -> Decoder:
    """Load the model without its lens. Raises UserError if it cannot be loaded, or if a lens cannot read it."""
    device = best_device()
    options: dict[str, Any] = {"dtype": torch.float32 if device.type == "cpu" and not spec.bf16 else torch.bfloat16}
    if spec.four_bit:
        if device.type != "cuda" or find_spec("bitsandbytes") is None:
            raise UserError("4-bit weights need a CUDA card and bitsandbytes. Run: pip install bitsandbytes")
        quantised = transformers.BitsAndBytesConfig(  # type: ignore[no-untyped-call]
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.bfloat16
        )
        options |= {"quantization_config": quantised, "device_map": {"": device}}
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = load_tokenizer(spec.model, spec.revision)
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(spec.model, revision=spec.revision, **options)
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise UserError(
            f"Could not load the model {spec.model} ({first_line(error)}). "
            "Check its name and the network. On the command line, --model also takes a local folder."
        ) from error
    if not spec.four_bit:
        place(model, device, MPS_TABLE_ELEMENTS if device.type == "mps" else torch.inf)
    decoder = Decoder(spec.model, model, tokenizer)
    if device.type == "cpu":
        lay_out_for_cpu(decoder.blocks)
    # ZeroGPU has no card at start-up, so there a model is measured, or refused, on its first run.
    if not on_zero_gpu():
        _ = decoder.behaviour
    return decoder


def lens_file(spec: ModelSpec) -> Path:
    """The lens on disk, downloaded if it is on the Hub."""
    if Path(spec.lens).is_file():
        return Path(spec.lens)
    location, _, revision = spec.lens.partition("@")
    parts = location.split("/", 2)
    if len(parts) < 3 or parts[0] in ("", ".", "..", "~") or Path(parts[0]).is_dir():
        raise UserError(f"There is no lens file {spec.lens}. Give a file, or OWNER/REPO/PATH on the Hub.")
    try:
        return Path(hf_hub_download("/".join(parts[:2]), parts[2], revision=revision or None))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise UserError(
            f"Could not download the lens {spec.lens} ({first_line(error)}). Check its name and the network."
        ) from error


def load(spec: ModelSpec) -> Loaded:
    """Load the model and its lens. With no lens in the spec, it gets a published one or else the logit lens."""
    if spec.lens == NO_LENS:
        return Loaded(spec, load_decoder(spec), LOGIT_LENS)
    if not spec.lens:
        return _with_published_lens(spec, load_decoder(spec))
    path = lens_file(spec)
    digest = sha256(path)
    if spec.lens_sha256 and digest != spec.lens_sha256:
        raise UserError(f"The lens {spec.lens} does not have its pinned SHA-256. Delete {path} and try again.")
    decoder = load_decoder(spec)
    relevance_lens = load_lens(Path(spec.relevance_lens), decoder) if spec.relevance_lens else None
    lens, note = load_lens(path, decoder), ""
    if lens.model and names_differ(lens.model, decoder.name):
        note = f"This lens was fitted for {lens.model}. It reads {decoder.name} rightly only if that is the same model."
    return Loaded(spec, decoder, lens, digest, relevance_lens, note)


def _with_published_lens(spec: ModelSpec, decoder: Decoder) -> Loaded:
    if not (found := published_lens(spec.model)):
        return Loaded(spec, decoder, LOGIT_LENS)
    path, credit = found
    try:
        return Loaded(spec, decoder, load_lens(path, decoder), sha256(path), lens_note=credit)
    except UserError as error:
        raise UserError(f"A published lens has this model's name, but cannot be used. {error} {WITHOUT_ONE}") from error
