"""The models that come with a lens, and which of them suits this machine."""

from dataclasses import dataclass, replace
from pathlib import Path

ASSETS = Path(__file__).with_name("assets")
SOLARKYLE_LENSES, SOLARKYLE_REVISION = "solarkyle/jspace-lenses", "1d95a2fc8a5c5a26c75a8c01c145173353e5fb65"
GEMMA_LENSES = f"{SOLARKYLE_LENSES}/{{}}/lens.pt@{SOLARKYLE_REVISION}"
# Given as the lens, this asks for the logit lens, and no published one is looked for.
NO_LENS = "none"


@dataclass(frozen=True)
class ModelSpec:
    """What to load."""

    model: str
    revision: str | None = None
    # A file, or OWNER/REPO/PATH[@REVISION] on the Hub. If empty, a published lens is looked for.
    lens: str = ""
    lens_sha256: str = ""
    four_bit: bool = False
    # True to use bf16 on a CPU too. An accelerator always uses it.
    bf16: bool = False
    # A file to show beside `lens`, with the same layers.
    relevance_lens: str = ""


GEMMA_12B = ModelSpec(
    "google/gemma-4-12B-it",
    "5926caa4ec0cac5cbfadaf4077420520de1d5205",
    GEMMA_LENSES.format("gemma-4-12b-it"),
    "214ba70486c648d97cccb3c88d05cfb17adf9467c93b5d1f268fc4902e360048",
)
GEMMA_E4B = ModelSpec(
    "google/gemma-4-E4B-it",
    "fee6332c1abaafb77f6f9624236c63aa2f1d0187",
    GEMMA_LENSES.format("gemma-4-e4b-it"),
)
SMOLLM2 = ModelSpec(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    lens=str(ASSETS / "smollm2_135m_lens.pt"),
    relevance_lens=str(ASSETS / "smollm2_135m_relevance_lens.pt"),
)
PRESETS = {spec.model.lower(): spec for spec in (GEMMA_12B, GEMMA_E4B, SMOLLM2)}

# GB of accelerator memory: weights, lens, and about 3 for activations. Computed from sizes, not measured.
# Embeddings are not quantised, and E4B's are so large that 4-bit E4B is no smaller than 4-bit 12B.
LADDER = ((29, GEMMA_12B), (20, GEMMA_E4B), (11.5, replace(GEMMA_12B, four_bit=True)))


def best_fit(memory_gb: float, *, can_quantise: bool) -> ModelSpec:
    """The first preset that this much accelerator memory can hold."""
    fitting = (spec for needed, spec in LADDER if memory_gb >= needed and (can_quantise or not spec.four_bit))
    return next(fitting, SMOLLM2)


def spec_for(model: str, lens: str = "") -> ModelSpec:
    """A preset by its model's id, or any other model, with the user's lens if one is given."""
    return with_lens(PRESETS.get(model.lower(), ModelSpec(model)), lens)


def with_lens(spec: ModelSpec, lens: str) -> ModelSpec:
    return replace(spec, lens=lens, lens_sha256="", relevance_lens="") if lens and lens != spec.lens else spec
