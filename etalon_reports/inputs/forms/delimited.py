"""CSV and TSV. Arrow reads them; Python's csv reads what Arrow cannot: rows of uneven length, and spaced ones."""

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
from etalon_reports.inputs.forms import quotes
from etalon_reports.inputs.forms.header import (
    HEAD_ROWS,
    SURE,
    find_header,
    read_header,
    without_second_header,
)
from etalon_reports.inputs.forms.text import Text
from etalon_reports.inputs.headings import is_usual, role_of
from etalon_reports.inputs.table import Batch, Table, batch_from_rows
from etalon_reports.settings import Settings

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))
# A delimiter that no text holds, for a file whose lines are not to be split.
_NO_DELIMITER = "\x1d"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: Literal["doubled", "backslashed", "plain"] = "doubled"
    spaced: bool = False  # typed by hand, with a space after each delimiter

    def unescape(self, data: bytes) -> bytes:
        return data.replace(b'\\"', b'""') if self.quotes == "backslashed" else data

    def sound_length(self, data: bytes) -> int:
        """The length of the leading rows whose quotation marks are in order."""
        return len(data) if self.quotes == "plain" else quotes.sound_length(data, self.delimiter, self.spaced)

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
    if _has_one_label_a_line(head, first_rows, settings):
        lines = _quoting(text, head, Dialect(_NO_DELIMITER))
        return Table(text.name, ["PREDICTED"], lambda: _batches(text, lines, 0, 0, 1), 0, headerless=True)
    index, header = read_header(text.name, first_rows, settings)
    if _has_row_names(header, first_rows[index + 1 :]):
        header.insert(0, "")
    table = Table(
        text.name, header, lambda: _batches(text, dialect, skipped, index + 1, len(header)), index + 1
    )
    return without_second_header(table, settings)


def _batches(text: Text, dialect: Dialect, skipped: int, header_row: int, width: int) -> Iterator[Batch]:
    """The rows under the header. A block that ends inside a quoted text waits for the next one."""
    row, rest = 1, b""
    for block in text.lines():
        data = rest + dialect.unescape(block[skipped:])
        end = dialect.sound_length(data)
        data, rest, skipped = data[:end], data[end:], 0
        if data and row <= header_row:
            row, data = header_row + 1, _after_rows(data, header_row, dialect)
        if data:
            batch = _parse(text.name, data, dialect, row, width)
            if b'"' in data and (at := quotes.swallowing_row(batch, dialect.delimiter, dialect.spaced)):
                raise InputError(
                    f"{text.name}, row {at}: a quotation mark opens a text that takes in whole rows of the table. "
                    'If the mark is part of the text, quote the text and double the mark (""). If the rows are, '
                    "save the file as Excel, Parquet or JSON."
                )
            row += batch.rows.size
            yield batch
        if len(rest) > limits.ROW_BYTES:
            break
    if rest:
        raise InputError(
            f"{text.name}, row {row}: a quotation mark opens a field and does not close at its end. "
            'Close it, and double any quotation mark inside a quoted text ("").'
        )


def _has_one_label_a_line(head: bytes, rows: list[list[str]], settings: Settings) -> bool:
    """Is the file a bare list of answers, with no header?"""
    likeness, index = find_header(rows, settings)
    if settings.match == "row":
        # Texts alone answer nothing, so a lone "Feedback" is the first label.
        return not likeness or (len(rows[index]) == 1 and role_of(rows[index][0], settings) == "text")
    # A few names may hold a comma; in a table, every line would.
    lines = [line for line in head[:100_000].splitlines() if line.strip()]
    return not likeness and sum(bool(re.search(rb"[,;\t]", line)) for line in lines) <= len(lines) / 2


def _sniff(text: Text, head: bytes, delimiters: str, settings: Settings) -> Dialect:
    """The dialect: the delimiter that gives the best header, and the quoting that fits the file's start."""
    best, header = (-1, 0), [""]
    for delimiter in delimiters:
        rows = list(islice(Dialect(delimiter).rows(head), HEAD_ROWS))
        likeness, index = find_header(rows, settings)
        if rows and (likeness, len(rows[index])) > best:
            best, header, chosen = (likeness, len(rows[index])), rows[index], delimiter
        if likeness == SURE:
            break
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return _quoting(text, head, Dialect(chosen if best[0] >= 0 else delimiters[0], spaced=spaced))


def _quoting(text: Text, head: bytes, dialect: Dialect) -> Dialect:
    """`dialect` with the way of quoting that fits `head`, the file's first block."""

    def holds(dialect: Dialect) -> bool:
        data = dialect.unescape(head)
        if not (rest := data[dialect.sound_length(data) :]):
            return True
        # The head may end inside a quoted text. Only at the end of the file does that show a fault.
        return dialect.sound_length(rest + b'"\n') > len(rest) and any(islice(text.lines(), 1, 2))

    if holds(dialect):
        # Two stray marks may happen to pair up, though each line between them is a whole row.
        is_unquoted = dialect.delimiter == "\t" and b'"' in head and _has_even_lines(head)
        return replace(dialect, quotes="plain") if is_unquoted and quotes.are_mostly_text(head) else dialect
    if b'\\"' in head and holds(backslashed := replace(dialect, quotes="backslashed")):
        return backslashed
    # Tab-separated files are often written with no quoting at all.
    if dialect.delimiter in ("\t", _NO_DELIMITER) and quotes.are_mostly_text(head):
        return replace(dialect, quotes="plain")
    return dialect


def _has_even_lines(head: bytes) -> bool:
    """Does every line have the same number of tabs?"""
    tabs = {line.count(b"\t") for line in head.splitlines() if line}
    return len(tabs) == 1 and 0 not in tabs


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """Do the rows start with their numbers, under no heading? R writes them so."""
    numbered = all(row[:1] == [str(at)] and len(row) == len(header) + 1 for at, row in enumerate(rows, 1))
    return numbered and len(rows) > 2 and any(row[-1] for row in rows) and not is_usual(header[0], "id")


def _after_rows(data: bytes, count: int, dialect: Dialect) -> bytes:
    """`data` without its first `count` rows."""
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
