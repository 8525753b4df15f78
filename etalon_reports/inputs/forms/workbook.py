"""Excel and OpenDocument workbooks: the sheets that were asked for, or the one visible sheet with a table."""

import datetime as dt
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_rowcol_to_cell

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms import parts
from etalon_reports.inputs.forms.header import HEAD_ROWS, find_header, read_header, without_second_header
from etalon_reports.inputs.forms.sheet_xml import SheetFacts, survey_excel, survey_ods
from etalon_reports.inputs.headings import role_of
from etalon_reports.inputs.source import too_large
from etalon_reports.inputs.table import BATCH_ROWS, NO_ANSWER, Table, batch_from_rows
from etalon_reports.settings import Settings, listed
from etalon_reports.spelling import setting

_AS_CSV = "Save the table as CSV."
DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, OSError, EOFError, RuntimeError)


@dataclass(frozen=True)
class Sheet:
    cells: CalamineSheet
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    uncalculated: list[tuple[int, int]]

    def rows(self, most: int | None = None) -> list[list[str]]:
        rows = self.cells.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
        return [list(map(_cell, row)) for row in rows]


def read(name: str, path: Path, settings: Settings) -> Table:
    try:
        sheets, were_asked_for = load_sheets(name, path, listed(settings.sheet))
    except InputError:
        raise
    except (*DAMAGE, LookupError, ValueError):
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged or has a password. {_AS_CSV}"
        ) from None
    if not were_asked_for:
        return _table(name, _only_table(name, sheets, settings), settings)
    tables = [
        parts.Piece(_table(f"{name}, sheet {title}", sheet, settings), {"sheet": title})
        for title, sheet in sheets.items()
    ]
    return replace(parts.join(name, tables, settings), sheets=tuple(sheets))


def load_sheets(name: str, path: Path, wanted: tuple[str, ...]) -> tuple[dict[str, Sheet], bool]:
    """The wanted sheets that the workbook has, or else its visible ones; and whether it was the former."""
    size, members = path.stat().st_size, []
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size, members = sum(member.file_size for member in archive.infolist()), archive.namelist()
    if size > limits.WORKBOOK_BYTES:
        raise too_large(name, limits.WORKBOOK_BYTES, _AS_CSV)
    if is_ods := "mimetype" in members:
        with zipfile.ZipFile(path) as archive:
            _check_reach(name, survey_ods(archive))
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)

    def load(title: str) -> Sheet:
        survey = SheetFacts(size)
        if "xl/workbook.xml" in members:
            with zipfile.ZipFile(path) as archive:
                _check_reach(name, survey := survey_excel(archive, title))
        # The library knows the merged cells of Excel's files, but not those of OpenDocument's.
        cells = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
        bottom, right = cells.end or (0, 0)
        _check_reach(name, SheetFacts(size, bottom + 1, right + 1))
        return Sheet(cells, [] if is_ods else cells.merged_cell_ranges, survey.uncalculated)

    every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    asked = [sheet.name for title in wanted for sheet in every if sheet.name.casefold() == title.casefold()]
    visible = [sheet.name for sheet in every if sheet.visible == SheetVisibleEnum.Visible]
    return {title: load(title) for title in asked or visible}, bool(asked)


def _check_reach(name: str, sheet: SheetFacts) -> None:
    """Refuse a sheet that reaches too far. It loads as a full grid, so one stray cell can take all memory."""
    most = min(limits.WORKBOOK_CELLS, max(limits.SPARSE_CELLS, sheet.size))
    if sheet.height * sheet.width > most:
        raise InputError(
            f"{name} has a sheet that reaches to cell {xl_rowcol_to_cell(sheet.height - 1, sheet.width - 1)}; the "
            f"limit for a sheet of its size is {most:,} cells. Delete the stray cells, or save the table as CSV."
        )


def _only_table(name: str, sheets: dict[str, Sheet], settings: Settings) -> Sheet:
    if not sheets:
        raise InputError(f"{name} has no visible sheet. Name one with {setting('sheet')}.")
    likeness = {title: _likeness(sheet.rows(HEAD_ROWS), settings) for title, sheet in sheets.items()}
    best = [title for title in sheets if likeness[title] == max(likeness.values())]
    if len(best) > 1 and likeness[best[0]]:
        raise InputError(
            f"{name}: the sheets {' and '.join(best)} each hold a table. "
            f"Name one with {setting('sheet')}, or repeat that "
            "option to read several as one table."
        )
    return sheets[best[0]]


def _likeness(rows: list[list[str]], settings: Settings) -> int:
    """How much these rows look like the table to read. A sheet with texts beats a legend of the categories."""
    likeness, index = find_header(rows, settings)
    has_texts = likeness and any(role_of(cell, settings) == "text" for cell in rows[index])
    return likeness + 2 if has_texts else likeness


def _table(name: str, sheet: Sheet, settings: Settings) -> Table:
    rows = sheet.rows()
    index, header = read_header(name, rows[:HEAD_ROWS], settings)
    for at, column in sheet.uncalculated:
        if index < at < len(rows) and column < len(header):
            rows[at][column] = NO_ANSWER
    # A category merged down over several rows is the category of each.
    for (top, left), (bottom, _) in sheet.merged:
        for row in rows[top + 1 : bottom + 1] if top > index and left < len(header) else ():
            row[left] = rows[top][left]
    batches = [
        batch_from_rows(name, rows[start : start + BATCH_ROWS], start + 1, len(header))
        for start in range(index + 1, len(rows), BATCH_ROWS)
    ]
    return without_second_header(Table(name, header, lambda: iter(batches), header_row=index + 1), settings)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, CellError):
        return NO_ANSWER
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)
