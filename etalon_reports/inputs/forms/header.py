"""Which rows of a text file or a sheet are its header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow.compute as pc

from etalon_reports.errors import InputError
from etalon_reports.inputs.headings import ROLES, count_roles, is_usual, option, plain, role_of
from etalon_reports.inputs.table import Batch, Table, header_missing
from etalon_reports.settings import Settings

# The header is looked for in this many rows.
HEAD_ROWS = 100
# What a cell under the header adds to the evidence that its row is a header too.
_NAMES_IT, _HINTS = 2, 1
# How much a row looks like a header.
NO_HEADER, _ONE_NAME, _LIKELY, SURE = range(4)
# Names for a column that are more often values in one.
_COMMON_LABELS = ("true", "correct", "expected", "gold", "y", "accept")
# A survey asks or requests, and never speaks of itself as a customer does.
_ASKS = re.compile(r"(?i)\?$|^(please )?(tell us|describe|explain|share)\b")
_FIRST_PERSON = re.compile(r"(?i)\b(i|my|me)\b")
# Market research calls its labels codes.
_CODING = ("code", "codes", "coding")


def _heads_scores(rows: Sequence[Sequence[str]]) -> bool:
    """Does the first row name categories, with nothing but fractions below it?"""
    fraction = re.compile(r"-?\d*[.,]\d+(e-?\d+)?")
    if len(rows) < 2 or len(rows[0]) < 2 or any(map(fraction.fullmatch, rows[0])):
        return False
    below = [cell for row in rows[1:4] for cell in row]
    return any(map(fraction.fullmatch, below)) and all(re.fullmatch(r"[-\d.,e]*", cell) for cell in below)


def find_header(rows: Sequence[Sequence[str]], settings: Settings) -> tuple[int, int]:
    """How much the best row looks like a header, from NO_HEADER to SURE, and its index."""
    named = [name for role in ROLES for name in option(settings, role)]
    if rows and (_heads_scores(rows) or any(name in rows[0] for name in named)):
        return SURE if count_roles(rows[0], settings) > 1 else _LIKELY, 0
    best = (NO_HEADER, 0, 0)
    for index, row in enumerate(rows):
        roles = count_roles(row, settings)
        if roles > 1:
            return SURE, index
        filled = [at for at, cell in enumerate(row) if cell]
        # A lone known word further down is more likely a category called "text" than a header.
        if roles and (len(filled) > sum(map(bool, rows[0])) or index == 0 or len(row) > 2):
            best = max(best, (_LIKELY if len(filled) > 1 else _ONE_NAME, filled[-1], -index))
    return best[0], -best[2]


def read_header(name: str, rows: Sequence[Sequence[str]], settings: Settings) -> tuple[int, list[str]]:
    """The header's index and names. Only titles may stand above it."""
    likeness, index = find_header(rows, settings)
    header = [cell.strip().lstrip("\ufeff") for cell in rows[index]] if likeness else []
    filled = sum(map(bool, header))
    above = [row for row in rows[:index] if sum(map(bool, row)) >= filled > 1]
    below = {cell for row in rows[index + 1 :] for cell in enumerate(row) if cell[1]}
    has_data_above = len(above) > 5 or any(below.intersection(enumerate(row)) for row in above)
    if not likeness or (has_data_above and likeness < SURE):
        raise header_missing(name)
    if has_data_above:
        raise InputError(f"{name}: the header is in row {index + 1}, with data above it. Move it to the top.")
    return index, header


def without_second_header(table: Table, settings: Settings) -> Table:
    """The table without the row or two of questions or other names that survey tools put under the header."""
    sample = table.sample
    columns = [sample.text(at)[:HEAD_ROWS].to_pylist() for at in range(min(len(table.columns), 200))]
    roles = [role_of(name, settings) for name in table.columns[:200]]
    for at in reversed(range(min(2, sample.rows.size - 1))):
        evidence = [
            _evidence(name, column[at].strip(), column[at + 1 :], settings)
            for name, column in zip(table.columns, columns, strict=False)
        ]
        in_label = any(found for found, role in zip(evidence, roles, strict=True) if role == "category")
        is_sure = sum(evidence) > _NAMES_IT and evidence.count(_NAMES_IT) > at
        is_likely = at == 0 and (sum(evidence) > _NAMES_IT or (in_label and sum(evidence) == _NAMES_IT))
        if not (is_sure or is_likely) or _is_data(sample, at, len(columns), settings.separator):
            continue
        if is_sure:
            return _from_row(table, int(sample.rows[at]))
        raise table.error(
            sample.rows[0],
            "this seems to be a second header row. Delete it or, if it is a verbatim, move it further down.",
        )
    return table


def _is_data(sample: Batch, at: int, width: int, separator: str) -> bool:
    """Does one of the values in row `at` come again further down?"""
    for column in range(width):
        items = pc.split_pattern(sample.text(column), separator)
        own, below = (
            pc.utf8_trim_whitespace(part.flatten()) for part in (items[at : at + 1], items[at + 1 :])
        )
        if pc.any(pc.is_in(below, own.filter(pc.not_equal(own, "")))).as_py():
            return True
    return False


def _evidence(heading: str, cell: str, below: list[str], settings: Settings) -> int:
    """How much this cell, under its heading, suggests that its row is a second header."""
    if not any(map(str.isalpha, cell)) or cell.casefold() in _COMMON_LABELS:
        return 0
    role = role_of(heading, settings)
    if plain(cell) == plain(heading) or cell.startswith('{"ImportId"') or (role and is_usual(cell, role)):
        return _NAMES_IT
    if role == "text":
        return _HINTS if _ASKS.search(cell) and not _FIRST_PERSON.search(cell) else 0
    over_numbers = len(below) > 2 and all(re.fullmatch(r"[-\d.,:/ ]+", value) for value in below)
    is_words = len(cell) > 1 and not re.search(r"(?i)\d|^(n/?an?|null|none)$", cell)
    words = cell.casefold().split()[:20]
    mentions_role = role is not None and any(is_usual(word, role) or word in _CODING for word in words)
    return _HINTS if mentions_role or (over_numbers and is_words) else 0


def _from_row(table: Table, header_row: int) -> Table:
    def batches() -> Iterator[Batch]:
        return (batch.keep(batch.rows > header_row) for batch in table.read())

    return replace(table, read=batches, header_row=header_row)
