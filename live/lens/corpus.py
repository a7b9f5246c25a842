"""The passages that a lens is fitted on."""

from pathlib import Path

from pydantic_core import from_json

from ...explorer.errors import UserError, first_line
from ...explorer.published import upstream
from ...explorer.store.cache import cache_dir
from ...explorer.tables.files import read_table, read_text

DEFAULT = "fitting_corpus.json"


def read_corpus(path: Path | None) -> list[str]:
    """A JSON list, a text file with one passage a line, or a table with a `text` column. By default, upstream's."""
    if path is None:
        if not upstream.is_intact(cache_dir(), DEFAULT):
            upstream.download(cache_dir(), DEFAULT)
        path = upstream.verified_path(cache_dir(), DEFAULT)
    if path.suffix.lower() == ".txt":
        passages = [line.strip() for line in read_text(path).splitlines()]
    elif path.suffix.lower() == ".json":
        try:
            passages = from_json(read_text(path))
        except ValueError as error:
            raise UserError(f"{path.name} is not JSON ({first_line(error)}).") from error
    else:
        passages = [cell for cell in read_table(path)["text"].cells if cell is not None]
    if not isinstance(passages, list) or not all(isinstance(passage, str) for passage in passages):
        raise UserError(f"{path.name} must be a list of passages, each of them text.")
    return [passage for passage in passages if passage.strip()]
