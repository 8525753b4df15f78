"""CSV and TSV. Arrow does the parsing, once the quotation marks are known to be sound."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.csv

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.columns import HEAD_ROWS, find_header, is_usual, read_header
from etalon_reports.inputs.forms import quotes
from etalon_reports.inputs.forms.text import Text
from etalon_reports.inputs.table import Batch, Table, batch_from_rows
from etalon_reports.settings import Settings

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: Literal["doubled", "backslashed", "plain"] = "doubled"
    spaced: bool = False  # typed by hand, with a space after each delimiter

    def unescape(self, data: bytes) -> bytes:
        return data.replace(b'\\"', b'""') if self.quotes == "backslashed" else data

    def whole_rows(self, data: bytes) -> tuple[int, bool]:
        if self.quotes == "plain":
            return len(data), False
        return quotes.whole_rows(data, self.delimiter, self.spaced)

    def rows(self, data: bytes) -> Iterator[list[str]]:
        return csv.reader(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="ignore", newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.quotes == "plain" else csv.QUOTE_MINIMAL,
            skipinitialspace=self.spaced,
        )


def read(text: Text, settings: Settings) -> Table:
    head = next(text.lines())
    declared = re.match(rb'"?sep=([ -!#-~\t])"?[,;\t]*(\r\n|\r|\n)', head, re.IGNORECASE)
    skipped = declared.end() if declared else 0  # Excel hides this line, so it is not a row
    dialect = _sniff(text, head[skipped:], declared[1].decode() if declared else ",;\t|", settings)
    first_rows = list(islice(dialect.rows(dialect.unescape(head[skipped:])), HEAD_ROWS))
    index, header = read_header(text.name, first_rows, settings)

    if _has_row_names(header, first_rows[index + 1 :]):
        header.insert(0, "")
    if dialect.delimiter == "\t" and dialect.quotes == "doubled":
        _refuse_swallowed(text.name, head[skipped:], dialect, index, len(header))

    def batches() -> Iterator[Batch]:
        row, rest, start = 1, b"", skipped
        for block in text.lines():
            data = rest + dialect.unescape(block[start:])
            end, faulty = dialect.whole_rows(data)
            rest, start = data[end:], 0
            if row == 1 and end:
                row, data = index + 2, _after_rows(data[:end], index + 1, dialect)
            else:
                data = data[:end]
            if data:
                batch = _parse(text.name, data, dialect, row, len(header))
                row += batch.rows.size
                yield batch
            if faulty or len(rest) > limits.ROW_BYTES:
                break
        if rest:
            raise InputError(
                f"{text.name}, row {row}: a quotation mark opens a field and does not close at its end. "
                'Close it, and double any quotation mark inside a quoted text ("").'
            )

    return Table(text.name, header, batches, header_row=index + 1)


def _sniff(text: Text, head: bytes, delimiters: str, settings: Settings) -> Dialect:
    """The delimiter is the one that gives the best header; the quoting, the one that holds."""
    best, header = (-1, 0), [""]
    for delimiter in delimiters:
        rows = list(islice(Dialect(delimiter).rows(head), HEAD_ROWS))
        likeness, index = find_header(rows, settings)
        if rows and (likeness, len(rows[index])) > best:
            best, header, chosen = (likeness, len(rows[index])), rows[index], delimiter
        if likeness == 3:
            break
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    dialect = Dialect(chosen if best[0] >= 0 else delimiters[0], spaced=spaced)
    end, faulty = dialect.whole_rows(head)
    # Only at the end of the file does an open quotation mark show that something is wrong.
    if not faulty and (end == len(head) or any(islice(text.lines(), 1, 2))):
        return dialect
    backslashed = replace(dialect, quotes="backslashed")
    if b'\\"' in head and not backslashed.whole_rows(backslashed.unescape(head))[1]:
        return backslashed
    # Tab-separated files are often written with no quoting at all.
    if dialect.delimiter == "\t" and b'""' not in head:
        return replace(dialect, quotes="plain")
    return dialect


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R numbers the rows and gives that column no heading."""
    numbered = all(row[:1] == [str(at)] and len(row) == len(header) + 1 for at, row in enumerate(rows, 1))
    return numbered and len(rows) > 2 and any(row[-1] for row in rows) and not is_usual(header[0], "id")


def _refuse_swallowed(name: str, head: bytes, dialect: Dialect, index: int, width: int) -> None:
    """In a file written with no quoting, two stray quotation marks can pass for one text of many lines."""
    if (
        width < 2
        or b'""' in head
        or any(line.count(b"\t") != width - 1 for line in head.splitlines()[index:] if line)
    ):
        return
    for row, cells in enumerate(dialect.rows(head), 1):
        if any("\t" in cell and "\n" in cell for cell in cells):
            raise InputError(
                f"{name}, row {row}: a quotation mark opens a field that takes in whole rows. If it is part of "
                "the text, save the file as CSV from the program that made it."
            )


def _after_rows(data: bytes, count: int, dialect: Dialect) -> bytes:
    rows = dialect.rows(data)
    list(islice(rows, count))
    line_ends = islice(re.finditer(rb"\r\n|\r|\n", data), rows.line_num)  # type: ignore[attr-defined]
    return data[max(match.end() for match in line_ends) :]


def _parse(name: str, data: bytes, dialect: Dialect, first_row: int, width: int) -> Batch:
    columns = [str(at) for at in range(width)]
    try:
        if not dialect.spaced:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char=dialect.quotes != "plain" and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.string()), check_utf8=False
                ),
            )
            return Batch(np.arange(first_row, first_row + len(table)), table.to_batches()[0].columns)
    except pa.ArrowInvalid:
        pass  # Arrow takes no rows of uneven length
    return batch_from_rows(name, list(dialect.rows(data)), first_row, width)
