"""The models that come with a lens, and which of them suits this machine."""

from dataclasses import dataclass, replace
from pathlib import Path

ASSETS = Path(__file__).with_name("assets")
GEMMA_LENSES = "solarkyle/jspace-lenses/{}/lens.pt@1d95a2fc8a5c5a26c75a8c01c145173353e5fb65"


@dataclass(frozen=True)
class ModelSpec:
    model: str
    revision: str | None = None
    # A file, or OWNER/REPO/PATH[@REVISION] on the Hub. Empty means the logit lens.
    lens: str = ""
    lens_sha256: str = ""
    four_bit: bool = False
    # Which detector was made for this model with this lens, if any.
    detector: str = ""


GEMMA_12B = ModelSpec(
    "google/gemma-4-12B-it",
    "5926caa4ec0cac5cbfadaf4077420520de1d5205",
    GEMMA_LENSES.format("gemma-4-12b-it"),
    "214ba70486c648d97cccb3c88d05cfb17adf9467c93b5d1f268fc4902e360048",
    detector="frozen",
)
GEMMA_E4B = ModelSpec(
    "google/gemma-4-E4B-it",
    "fee6332c1abaafb77f6f9624236c63aa2f1d0187",
    GEMMA_LENSES.format("gemma-4-e4b-it"),
    detector="router",
)
SMOLLM2 = ModelSpec(
    "HuggingFaceTB/SmolLM2-135M-Instruct", lens=str(ASSETS / "smollm2_135m_lens.pt"), detector="starter"
)
PRESETS = {spec.model.lower(): spec for spec in (GEMMA_12B, GEMMA_E4B, SMOLLM2)}

# GB of accelerator memory: weights, lens, and about 3 for activations. Computed from sizes, not measured.
# Embeddings are not quantised, and E4B's are so large that 4-bit E4B is no smaller than 4-bit 12B.
LADDER = ((29, GEMMA_12B), (20, GEMMA_E4B), (11.5, replace(GEMMA_12B, four_bit=True)))


def best_fit(memory_gb: float, *, can_quantise: bool) -> ModelSpec:
    fitting = (spec for needed, spec in LADDER if memory_gb >= needed and (can_quantise or not spec.four_bit))
    return next(fitting, SMOLLM2)


def spec_for(model: str, lens: str = "", *, four_bit: bool = False) -> ModelSpec:
    return with_options(PRESETS.get(model.lower(), ModelSpec(model)), lens, four_bit=four_bit)


def with_options(spec: ModelSpec, lens: str, *, four_bit: bool) -> ModelSpec:
    """Another lens gives other features, so the preset's detector no longer applies."""
    spec = replace(spec, four_bit=four_bit or spec.four_bit)
    return replace(spec, lens=lens, lens_sha256="", detector="") if lens and lens != spec.lens else spec
