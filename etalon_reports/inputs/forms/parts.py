"""Several tables as one: the sheets of a workbook, or the files of a Parquet folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs.headings import ROLES, plain, role_of
from etalon_reports.inputs.table import Batch, Table
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class Piece:
    table: Table
    constants: dict[str, str]  # further columns, with one value for the whole part


def join(name: str, parts: Sequence[Piece], settings: Settings) -> Table:
    """The parts' rows one after another, numbered as if each were pasted under the last."""
    keys = [_keys([*part.table.columns, *part.constants], settings) for part in parts]
    headings: dict[str, str] = {}
    for part, own in zip(parts, keys, strict=True):
        if lacking := (set(own) ^ set(keys[0])) & {f"<{role}>" for role in ROLES}:
            raise InputError(
                f"Only one of {parts[0].table.name} and {part.table.name} has a {min(lacking)[1:-1]} column. "
                "Give them the same headers."
            )
        for key, heading in zip(own, [*part.table.columns, *part.constants], strict=True):
            headings.setdefault(key, heading)
    starts: dict[int, str] = {}

    def batches() -> Iterator[Batch]:
        last = 0
        for part, own in zip(parts, keys, strict=True):
            offset = last
            starts[offset] = part.table.name
            for batch in part.table.data():
                size, rows = batch.rows.size, batch.rows + offset
                constants = [pa.repeat(value, size) for value in part.constants.values()]
                cells = dict(zip(own, [*batch.cells, *constants], strict=True))
                yield Batch(rows, [cells[key] if key in cells else pa.repeat("", size) for key in headings])
                last = int(rows[-1])

    first = parts[0].table
    return Table(
        name, list(headings.values()), batches, first.header_row, has_lists=first.has_lists, starts=starts
    )


def _keys(columns: list[str], settings: Settings) -> list[str]:
    """What makes a column the same in every part: its role, as Kategorie and Catégorie, or else its name."""
    roles = [role_of(column, settings) for column in columns]
    keys: list[str] = []
    for column, role in zip(columns, roles, strict=True):
        key = f"<{role}>" if role and roles.count(role) == 1 else plain(column)
        keys.append(f"{key} {len(keys)}" if key in keys else key)
    return keys
