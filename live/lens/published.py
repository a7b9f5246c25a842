"""Find a lens that someone has published for a model, by the model's name."""

from dataclasses import dataclass
from pathlib import Path

import httpx2
from huggingface_hub import snapshot_download

from ...explorer.errors import UserError, first_line
from ..presets import SOLARKYLE_LENSES, SOLARKYLE_REVISION


@dataclass(frozen=True)
class Collection:
    """A Hub repository of lenses. `pattern` matches a model's file, with `{}` for the model's name."""

    repo: str
    revision: str
    pattern: str
    publisher: str


NEURONPEDIA, NEURONPEDIA_REVISION = "neuronpedia/jacobian-lens", "e166deb5ad540932100ef803c8c9bcc2a5453694"
COLLECTIONS = (
    Collection(NEURONPEDIA, NEURONPEDIA_REVISION, "*/jlens/Salesforce-wikitext/{}_jacobian_lens.pt", "Neuronpedia"),
    Collection(
        NEURONPEDIA, NEURONPEDIA_REVISION, "*/jlens/Salesforce-wikitext/{}_jacobian_lens_n1000.pt", "Neuronpedia"
    ),
    Collection(SOLARKYLE_LENSES, SOLARKYLE_REVISION, "{}/lens.pt", "solarkyle"),
)
WITHOUT_ONE = "On the command line, --lens none gives the logit lens instead."


def published_lens(model: str) -> tuple[Path, str] | None:
    """The lens file for a Hub model, downloaded or from the cache, and a sentence that says whose it is.

    Returns None if there is none, or if `model` is a folder, whose name says nothing. Raises UserError if the lens, or
    the list that would show whether there is one, can be had neither from the Hub nor from the cache.
    """
    if Path(model).exists():
        return None
    # The Hub ignores the case of a model's name, and file patterns do not.
    name = "".join(f"[{char.lower()}{char.upper()}]" for char in model.rpartition("/")[2])
    for collection in COLLECTIONS:
        pattern = collection.pattern.format(name)
        try:
            folder = Path(snapshot_download(collection.repo, revision=collection.revision, allow_patterns=pattern))
        except (OSError, ValueError, httpx2.HTTPError) as error:
            raise UserError(
                f"Could not get a lens for {model} from {collection.repo} ({first_line(error)}). "
                f"Check the network and try again. {WITHOUT_ONE}"
            ) from error
        for path in sorted(folder.glob(pattern)):
            return path, (
                f"This is {collection.publisher}'s lens, {collection.repo}/{path.relative_to(folder).as_posix()}. "
                "It was found by the model's name alone, and the check command tests whether it fits."
            )
    return None
