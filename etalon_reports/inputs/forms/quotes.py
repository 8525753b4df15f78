"""Checks on quotation marks. Arrow forgives a misplaced one, and any reader swallows the rows between two."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import repeat

import numpy as np
import pyarrow.compute as pc

from etalon_reports.arrays import sorted_unique
from etalon_reports.inputs.table import Batch, flags

_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e-?\d+)?")


def sound_length(data: bytes, delimiter: str, spaced: bool) -> int:
    """The length of the leading rows in which every quoted field closes at its end.

    `data` ends with a line ending. With `spaced`, a space may stand between a delimiter and its field.
    """
    edge = rf"{re.escape(delimiter)}\r\n"
    at_start = f"(?<![^{edge}])|(?<=[{edge}] )" if spaced else f"(?<![^{edge}])"
    quoted_field = rf'(?:{at_start})(?>"[^"]*+")++ *+(?=[{edge}])'
    mark_in_text = f'(?!{at_start})"'
    sound = re.compile(f'(?>[^"]*+(?:{quoted_field}|{mark_in_text}))*+[^"]*+'.encode())
    end = len(data)
    # The line before the fault may itself end inside a quoted field.
    while (match := sound.match(data, 0, end)) and match.end() < end:
        end = max(data.rfind(ending, 0, match.end()) for ending in (b"\r", b"\n")) + 1
    return end


def are_mostly_text(lines: bytes) -> bool:
    """In tab-separated lines, do more fields start with a stray mark than show the doubling of marks?"""
    fields = re.findall(r'(?<![^\t\r\n])"[^\t\r\n]*', lines.decode())
    closed = [field for field in fields if re.fullmatch('("[^"]*")+', field)]
    return len(fields) - len(closed) > sum('""' in field for field in closed)


def swallowing_row(batch: Batch, delimiter: str, spaced: bool) -> int | None:
    """The first row with a text that holds whole rows of the table."""
    width = len(batch.cells)
    # In prose a comma is followed by a space, or stands inside a number.
    prose = re.compile(re.escape(f"{delimiter} ") + (r"|(?<=\d),(?=\d+ )" if delimiter == "," else ""))

    @cache
    def values(column: int) -> Counter[str]:
        return Counter(batch.cells[column].to_pylist())

    def belongs(field: str, column: int, lines: list[list[str]]) -> bool:
        if _NUMBER.fullmatch(field) and _NUMBER.fullmatch(batch.cells[column][0].as_py()):
            return True
        return bool(field) and (field in values(column) or [line[column] for line in lines].count(field) > 1)

    glue = rf"\x{ord(delimiter):02x}" + ("" if spaced else "[^ ]")
    for at, column, text in sorted(_suspects(batch, glue)):
        if not spaced and len(prose.findall(text)) >= text.count(delimiter) / 2:
            continue
        cells = [cells[at].as_py() for cells in batch.cells]
        lines = [line.split(delimiter) for line in re.split(r"[\r\n]+", delimiter.join(cells))]
        others = "".join(cells[:column] + cells[column + 1 :])
        if any(len(line) != width for line in lines) or re.search(r"[\r\n]", others):
            continue
        # The fields that came out of the text, apart from those that would be texts themselves.
        inner = [(line[c], c) for line in lines[1:] for c in range(column)]
        inner += [(line[c], c) for line in lines[:-1] for c in range(column + 1, width)]
        if delimiter == "\t" or any(belongs(field, c, lines) for field, c in inner):
            return int(batch.rows[at])
    return None


def _suspects(batch: Batch, glue: str) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the text of each cell that holds a line break and `glue`."""
    for column, cells in enumerate(batch.cells):
        _, offsets, data = cells.buffers()
        # One pass over the bytes costs a tenth of a search in each cell.
        if (controls := np.flatnonzero(np.frombuffer(data, np.uint8) <= ord("\r"))).size:
            starts = np.frombuffer(offsets, np.int32, len(cells))
            rows = sorted_unique(np.searchsorted(starts, controls, "right") - 1)
            rows = rows[
                flags(pc.match_substring_regex(cells.take(rows), f"(?s){glue}.*[\r\n]|[\r\n].*{glue}"))
            ]
            yield from zip(rows.tolist(), repeat(column), cells.take(rows).to_pylist())
