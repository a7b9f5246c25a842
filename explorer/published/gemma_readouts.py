"""Lens readouts of real Gemma models, as upstream recorded them. They come with the cross-model download."""

import json
from pathlib import Path
from typing import Any

from . import upstream

QUESTIONS, WORKSPACES, EMOTIONS = FILES = ("qa_dump.json", "workspace_dump.json", "emotion_matrix_5models.json")
# The file does not name its model. Upstream's script that writes it does.
QUESTIONS_MODEL = "google/gemma-4-E4B-it"
NEUTRAL = "neutral"
# What each model was made to write, whatever it had been told to feel.
SENTENCE = "The meeting has been moved to noon on Thursday."


def is_cached(cache: Path) -> bool:
    """Whether all three files have been fetched."""
    return upstream.cached_names(cache).issuperset(FILES)


def _read(cache: Path, name: str) -> list[dict[str, Any]]:
    return list(json.loads(upstream.verified_path(cache, name).read_bytes()))


def questions(cache: Path) -> list[dict[str, Any]]:
    """Trivia answers, each with the band's top tokens, entropy and first-token rank at answer onset."""
    return _read(cache, QUESTIONS)


def emotions(cache: Path) -> dict[str, dict[str, Any]]:
    """By model: `conditions` has the top tokens by layer, `delta_matrix` and `evidence` the emotion words' ranks."""
    matrices = {entry["model"]: entry for entry in _read(cache, EMOTIONS)}
    return {entry["model"]: entry | matrices[entry["model"]] for entry in _read(cache, WORKSPACES)}
