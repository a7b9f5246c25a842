"""Find a lens that someone has published for a model, by the model's name."""

from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import snapshot_download

from ..presets import SOLARKYLE_LENSES, SOLARKYLE_REVISION


@dataclass(frozen=True)
class Collection:
    """A Hub repository of lenses. `pattern` matches a model's file, with `{}` for the model's name."""

    repo: str
    revision: str
    pattern: str
    publisher: str


COLLECTIONS = (
    Collection(
        "neuronpedia/jacobian-lens",
        "a4114d7752d11eb546e6cf372213d7e75526d3a1",
        "*/jlens/Salesforce-wikitext/{}_jacobian_lens.pt",
        "Neuronpedia",
    ),
    Collection(SOLARKYLE_LENSES, SOLARKYLE_REVISION, "{}/lens.pt", "solarkyle"),
)


def published_lens(model: str) -> tuple[Path, str] | None:
    """The lens file for a Hub model, downloaded or from the cache, and a sentence that says whose it is.

    Returns None if there is none, if the Hub cannot be reached, or if `model` is a folder, whose name says nothing.
    """
    if Path(model).exists():
        return None
    # The Hub ignores the case of a model's name, and file patterns do not.
    name = "".join(f"[{char.lower()}{char.upper()}]" for char in model.rpartition("/")[2])
    for collection in COLLECTIONS:
        pattern = collection.pattern.format(name)
        try:
            folder = Path(snapshot_download(collection.repo, revision=collection.revision, allow_patterns=pattern))
        except (OSError, ValueError, httpx2.HTTPError):
            continue
        for path in sorted(folder.glob(pattern)):
            return path, (
                f"This is {collection.publisher}'s lens, {collection.repo}/{path.relative_to(folder).as_posix()}. "
                "It was found by the model's name alone, and the check command tests whether it fits."
            )
    return None
