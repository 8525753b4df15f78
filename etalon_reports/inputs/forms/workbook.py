"""Excel and OpenDocument workbooks: the one visible sheet that holds a table."""

import datetime as dt
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.columns import HEAD_ROWS, find_header, is_usual, read_header
from etalon_reports.inputs.source import too_large
from etalon_reports.inputs.table import BATCH_ROWS, Batch, Table, batch_from_rows
from etalon_reports.settings import Settings

_AS_CSV = "Save the table as CSV."


def read(name: str, path: Path, settings: Settings) -> Table:
    try:
        _check_size(name, path)
        # The library knows the merged cells of Excel's files, but not those of OpenDocument's.
        is_excel = not (zipfile.is_zipfile(path) and zipfile.Path(path, "mimetype").exists())
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=is_excel)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged or has a password. {_AS_CSV}"
        ) from None
    likeness = [_likeness(_rows(sheet, HEAD_ROWS), settings) for sheet in sheets]
    tables = [sheet for sheet, like in zip(sheets, likeness, strict=True) if like == max(likeness)]
    if len(tables) > 1 and max(likeness):
        raise InputError(
            f"{name}: the sheets {' and '.join(sheet.name for sheet in tables)} each hold a table. "
            "Hide or remove all but one."
        )
    rows = _rows(tables[0]) if tables else []
    index, header = read_header(name, rows[:HEAD_ROWS], settings)
    # A category merged down over several rows is the category of each.
    for (top, left), (bottom, _) in tables[0].merged_cell_ranges if is_excel else ():
        for row in rows[top + 1 : bottom + 1] if top > index and left < len(header) else ():
            row[left] = rows[top][left]
    batches = [
        batch_from_rows(name, rows[start : start + BATCH_ROWS], start + 1, len(header))
        for start in range(index + 1, len(rows), BATCH_ROWS)
    ]

    def replay() -> Iterator[Batch]:
        return iter(batches)

    return Table(name, header, replay, header_row=index + 1)


def _likeness(rows: list[list[str]], settings: Settings) -> int:
    """A sheet with texts beats a legend of the categories."""
    likeness, index = find_header(rows, settings)
    has_text = likeness and any(
        is_usual(cell, "text") or cell == settings.text_column for cell in rows[index]
    )
    return likeness + 2 * has_text


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    return [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)]


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)


def _check_size(name: str, path: Path) -> None:
    """A sheet loads as a full grid, so one stray cell far away can ask for all the memory there is."""
    if path.stat().st_size > limits.WORKBOOK_BYTES:
        raise too_large(name, limits.WORKBOOK_BYTES, _AS_CSV)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise too_large(name, limits.WORKBOOK_BYTES, _AS_CSV)
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(member) as sheet:
                corner = re.search(r'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096).decode("latin-1"))
            if corner:
                width = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > limits.WORKBOOK_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches to cell {corner[1]}{corner[2]}; the limit is "
                        f"{limits.WORKBOOK_CELLS:,} cells. Delete the stray cells, or save the table as CSV."
                    )
