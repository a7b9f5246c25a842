"""Keep a command from writing its results over a file that is not an earlier result, such as its own input."""

from pathlib import Path

from ..errors import UserError
from ..store.files import output_file
from . import latex, report

# What each kind of file that we write has near its start.
SIGNATURES = {
    ".html": report.SIGNATURE,
    ".tex": latex.SIGNATURE,
    ".csv": "\ufeffgroup,score,label,n,n_wrong,",
    ".json": '{"results":[{"group":',
    ".svg": '<svg xmlns="http://www.w3.org/2000/svg" role="img"',
}


def check_output(path: Path, suffix: str) -> None:
    """Raise `UserError` if the path holds anything but an empty file or an earlier result of this kind."""
    if output_file(path).exists():
        with path.open("rb") as file:
            if (start := file.read(500)) and SIGNATURES[suffix].encode() not in start:
                raise UserError(f"{path} exists and is not a report of ours. Choose another name.")
