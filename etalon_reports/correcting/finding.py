"""Which verbatim of the etalon a row of the workbook stands for."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import look_up
from etalon_reports.correcting.filled_in import DecidedRow
from etalon_reports.correcting.words import own_heading
from etalon_reports.inputs import texts
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.inputs.writing import LONGEST_CELL, fitted

# Spreadsheet programs drop control characters, or mix them up with their escapes, such as _x000D_.
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
_ESCAPE = "_x([0-9A-Fa-f]{4})_"


def find_verbatims(
    entries: Sequence[DecidedRow], etalon: Verbatims, *, is_same_file: bool
) -> list[list[int]]:
    """The verbatims that each entry may stand for. Row numbers count only in the report's own file."""
    rows = np.array([_row(entry) for entry in entries], np.uint64)
    if etalon.text_column is not None:
        cells = _cells(entries, "text")
        keys, alike = texts.keys(pa.array(cells)), _alterable_texts(etalon)
    elif etalon.known_by == "id" and etalon.id_column is not None:
        cells = _cells(entries, own_heading(etalon.table.columns[etalon.id_column]))
        keys, alike = texts.id_keys(pa.array(cells)), {}
    else:
        return [[at] if at >= 0 else [] for at in look_up(rows, etalon.keys).tolist()]
    found = []
    for cell, row, exact in zip(cells, rows.tolist(), look_up(keys, etalon.keys).tolist(), strict=True):
        candidates = list({exact, *alike.get(_unalterable_part(cell), ())} - {-1})
        in_its_row = [at for at in candidates if is_same_file and etalon.rows[etalon.first[at]] == row]
        found.append(in_its_row or candidates)
    return found


def _cells(entries: Sequence[DecidedRow], heading: str) -> list[str]:
    return [entry.cells.get(heading, "") for entry in entries]


def _row(entry: DecidedRow) -> int:
    """The etalon's row that the entry names, or 0."""
    cell = entry.cells.get("row", "")
    return int(cell) if cell.isdecimal() and len(cell) < 12 else 0


def _alterable_texts(etalon: Verbatims) -> dict[str, list[int]]:
    """The verbatims whose text a workbook may cut or alter, each under the unalterable part of that text."""
    is_long = pc.greater(pc.binary_length(etalon.texts), LONGEST_CELL)
    is_alterable = pc.or_(is_long, pc.match_substring_regex(etalon.texts, f"{_CONTROLS}|{_ESCAPE}"))
    chosen = np.flatnonzero(is_alterable.to_numpy()[etalon.first])
    found = defaultdict(list)
    for verbatim, text in zip(chosen.tolist(), etalon.texts_of(chosen), strict=True):
        found[_unalterable_part(fitted(text))].append(verbatim)
    return found


def _unalterable_part(text: str) -> str:
    """The text without what a spreadsheet program may change: escapes, control characters and spaces."""
    decoded = re.sub(_ESCAPE, lambda escape: chr(int(escape[1], 16)), text.replace("_x005F_", "_"))
    return "".join(texts.clean(re.sub(_CONTROLS, "", decoded)).split())
