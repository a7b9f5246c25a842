"""Find out whether an output can be written before a model is loaded, and not after it has run."""

from pathlib import Path
from tempfile import TemporaryFile

from ...explorer.errors import UserError
from ...explorer.store.files import output_file


def require_writable(path: Path) -> None:
    """Raise UserError, naming `path`, unless a file could be written there. Nothing is left on the disk."""
    try:
        target = output_file(path)
        nearest_folder = next(folder for folder in target.parents if folder.exists())
        with TemporaryFile(dir=nearest_folder):
            pass
        if target.exists():
            target.open("ab").close()
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Choose another file.") from error
