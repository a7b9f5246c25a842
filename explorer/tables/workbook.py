"""An xlsx workbook's one sheet of data."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError, first_line
from .grid import NumberedRow, grid_table
from .reading import Reading
from .table import Table

# The library holds every cell of a sheet's rectangle, empty or not, in this many bytes.
CELL_BYTES = 64
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_ABOUT_THE_DATA = re.compile(r"read.?me|notes?|about|info|legend|codebook|instructions|description|cover", re.I)
NO_VALUES = "its formulas have no saved values. Open the workbook in a spreadsheet and save it again"


def read_workbook(path: Path, reading: Reading) -> Table:
    """A table of text cells, from the one sheet that holds data."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        has_uncomputed = _inspect(path, reading)
        with CalamineWorkbook.from_path(path) as book:
            sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.height > 1]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path.name} is damaged or is not an xlsx workbook ({first_line(error)}).") from error
    sheets = [sheet for sheet in sheets if sheet.width > 1 and not _ABOUT_THE_DATA.fullmatch(sheet.name)] or sheets
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise UserError(f"{path.name} has several sheets with data ({names}). Save the one you mean by itself.")
    if not sheets:
        return Table({}, [])
    table = grid_table(_rows(sheets[0]), sheets[0].height, path.name, reading)
    if not has_uncomputed:
        return table
    filled = {name: cells for name, cells in table.columns.items() if any(cells)}
    unread = {**table.unread, **dict.fromkeys(table.columns.keys() - filled.keys(), NO_VALUES)}
    return replace(table, columns=filled, unread=unread, notes=(f"{path.name} has formulas with no saved values.",))


def _inspect(path: Path, reading: Reading) -> bool:
    """Check the sizes that the workbook declares. Returns whether a program wrote formulas without their values."""
    with zipfile.ZipFile(path) as archive:
        reading.check_size(path.name, sum(member.file_size for member in archive.infolist()))
        has_uncomputed = False
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                start = sheet.read(2**20)
            has_uncomputed |= bool(_UNCOMPUTED.search(start))
            if size := _DIMENSION.search(start):
                width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(size[1])))
                reading.check_memory(path.name, CELL_BYTES * width * int(size[2]))
    return has_uncomputed


def _rows(sheet: Any) -> Iterator[NumberedRow]:
    for number, row in enumerate(sheet.iter_rows(), start=1):
        yield number, [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
