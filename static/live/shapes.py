"""What `export` tells the page and its worker about the model."""

from typing import Any, TypedDict

from ...explorer.readouts.schema import Offer

# The grids of a prompt this long take a laptop a minute or two.
MAX_PROMPT_TOKENS = 512


class Architecture(TypedDict):
    """A model's sizes and constants."""

    n_layers: int
    width: int
    mlp_width: int
    n_heads: int
    n_kv_heads: int
    head_width: int
    vocab_size: int
    rope_theta: float
    norm_epsilon: float


class Weights(TypedDict):
    """A safetensors file. Its parts are at `urls`, in order."""

    urls: list[str]
    sha256: str
    n_bytes: int


class SiteModel(TypedDict):
    """All that the page knows before the visitor starts the model."""

    folder: str
    # Of the folder, without any weights.
    n_bytes: int
    weights: Weights
    offer: Offer


class ModelManifest(TypedDict):
    """The folder's manifest.json, which the worker reads."""

    name: str
    architecture: Architecture
    stop_ids: list[int]
    # The kinds of lens that have a graph. The first is the main lens.
    fitted_lenses: list[str]
    lens_sha256: str
    # A `LoadedDetector`.
    detector: dict[str, Any]
