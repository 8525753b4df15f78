"""Writing a table so that each cell reads back as it was."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from etalon_reports.errors import InputError
from etalon_reports.inputs.table import ITEM, NO_ANSWER

# Excel allows 32,767 UTF-16 units in a cell.
LONGEST_CELL = 32_767
_MOST_SHEET_ROWS = 2**20 - 1


def joined(cells: pa.Array, separator: str, are_listed_labels: bool) -> pa.Array:
    """The cells for a file that has no lists: items are joined, and a value that could not be had is empty."""
    cells = pc.replace_substring(_listed_if_marked(cells) if are_listed_labels else cells, ITEM, separator)
    return pc.if_else(pc.equal(cells, NO_ANSWER), "", cells)


def _listed_if_marked(cells: pa.Array) -> pa.Array:
    """The cells, with each that holds # written as a list. In doccano's CSV files, # would split the name."""
    has_mark = pc.match_substring(cells, "#")
    lists = [json.dumps(cell.split(ITEM), ensure_ascii=False) for cell in cells.filter(has_mark).to_pylist()]
    return pc.replace_with_mask(cells, has_mark, pa.array(lists, pa.string()))


def csv_writer(output: IO[bytes], schema: pa.Schema, delimiter: str = ",") -> pyarrow.csv.CSVWriter:
    bare = all(map(str.isidentifier, schema.names))
    options = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_header="none" if bare else "needed")
    return pyarrow.csv.CSVWriter(output, schema, write_options=options)


def write_sheets(sheets: Mapping[str, pa.Table], path: Path) -> None:
    """A workbook with these tables of texts and numbers. Nothing is ever cut to fit."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        as_text = book.add_format({"num_format": "@"})
        for title, table in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for at, column in enumerate(table.columns):
                for row, value in enumerate([table.column_names[at], *column.to_pylist()]):
                    if row > _MOST_SHEET_ROWS or (isinstance(value, str) and fitted(value) != value):
                        raise InputError(f"Row {row + 1} does not fit an Excel sheet. Write a .csv file.")
                    if isinstance(value, int):
                        sheet.write_number(row, at, value)
                    elif value:
                        write_text(sheet, row, at, value, as_text)
    path.write_bytes(content.getvalue())


def write_text(sheet: Any, row: int, at: int, text: str, style: Any) -> None:
    """Write a cell of a worksheet so that it is never a formula, a link or markup."""
    if (text := fitted(text)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such a string for ready-made XML; in pieces it is escaped.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, at, text, style)


def fitted(text: str) -> str:
    """The text, cut to what a worksheet's cell can hold."""
    if len(text) <= LONGEST_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * LONGEST_CELL:
        return text
    return units[: 2 * (LONGEST_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
