"""Checks on quotation marks. Arrow forgives a misplaced one, and any reader swallows the rows between two."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.inputs.table import Batch, flags

QUOTED = '"(?:[^"]|"")*"'
_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e-?\d+)?")


def sound_length(data: bytes, delimiter: str, spaced: bool) -> int:
    """The length of the leading rows in which every quoted field closes at its end.

    `data` ends with a line ending. With `spaced`, a space may stand between a delimiter and its field.
    """
    if b'"' not in data:
        return len(data)
    mark = rf"\x{ord(delimiter):02x}"
    field = rf'(?:{" ?" * spaced}{QUOTED} *|[^"{mark}\r\n][^{mark}\r\n]*)?'
    rows = rf"\A(?:{field}(?:{mark}{field})*[\r\n])*"
    rest = pc.replace_substring_regex(pa.array([data], pa.binary()), rows, "")
    return len(data) - pc.binary_length(rest)[0].as_py()


def are_mostly_text(lines: bytes) -> bool:
    """In tab-separated lines, do more fields start with a stray mark than show the doubling of marks?"""
    fields = re.findall(r'(?<![^\t\r\n])"[^\t\r\n]*', lines.decode())
    closed = [field for field in fields if re.fullmatch(QUOTED, field)]
    return len(fields) - len(closed) > sum('""' in field for field in closed)


def swallowing_row(batch: Batch, delimiter: str, spaced: bool) -> int | None:
    """The first row with a text that holds whole rows of the table."""
    width, mark = len(batch.cells), rf"\x{ord(delimiter):02x}"
    # In prose a space follows a comma; between fields it does not.
    glue = mark if spaced else rf"{mark}[^ ]"
    suspects = pc.match_substring_regex(
        pa.concat_arrays(batch.cells).view(pa.binary()), rf"(?s){glue}.*[\r\n]|[\r\n].*{glue}"
    )

    @cache
    def values(column: int) -> Counter[str]:
        return Counter(batch.cells[column].to_pylist())

    def belongs(field: str, column: int, lines: list[list[str]]) -> bool:
        if _NUMBER.fullmatch(field) and _NUMBER.fullmatch(batch.cells[column][0].as_py()):
            return True
        return bool(field) and (field in values(column) or [line[column] for line in lines].count(field) > 1)

    columns, rows = np.divmod(np.flatnonzero(flags(suspects)), batch.rows.size)
    for at, column in sorted(zip(rows.tolist(), columns.tolist(), strict=True)):
        cells = [cells[at].as_py() for cells in batch.cells]
        lines = [line.split(delimiter) for line in re.split(r"[\r\n]+", delimiter.join(cells))]
        if any(len(line) != width for line in lines):
            continue
        # The fields that came out of the text, apart from those that would be texts themselves.
        inner = [(line[c], c) for line in lines[1:] for c in range(column)]
        inner += [(line[c], c) for line in lines[:-1] for c in range(column + 1, width)]
        if delimiter == "\t" or any(belongs(field, c, lines) for field, c in inner):
            return int(batch.rows[at])
    return None
