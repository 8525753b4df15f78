"""Cells that scoring does not keep: the etalon's other columns, and the model's own words.

Only the workbook shows them, so they are read again when it is written.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from etalon_reports.arrays import Ints, marked
from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import holds_fractions
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.matching import Matcher
from etalon_reports.inputs.shape import find_shape
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.table import ITEM, NO_ANSWER, Batch, Table
from etalon_reports.settings import Settings

if TYPE_CHECKING:
    from etalon_reports.evaluation.loading import Inputs

log = logging.getLogger(__name__)

_MOST_COLUMNS = 30


def keep_readable(table: Table, source: Source, settings: Settings) -> None:
    """Let the table be read after it is closed. A download or a zip file's member is then opened anew."""
    read, columns = table.read, table.columns

    def read_again() -> Iterator[Batch]:
        try:
            batches = read()
            first = list(islice(batches, 1))
        except (OSError, InputError):
            with open_table(source, settings) as (anew, _):
                if anew.columns != columns:
                    raise
                yield from anew.read()
        else:
            yield from first
            yield from batches

    table.read = read_again


def etalon_columns(inputs: "Inputs", chosen: Sequence[int]) -> list[tuple[str, list[str]]]:
    """Each other column's heading, and its cell in the first row of each of these verbatims."""
    etalon, table = inputs.etalon.verbatims, inputs.etalon.verbatims.table
    first = etalon.first[np.array(chosen, np.int64)]
    found = {}
    if etalon.id_column is not None and etalon.ids is not None:
        found[etalon.id_column] = [etalon.ids[at].as_py() for at in first.tolist()]
    if chosen and (wanted := _other_columns(inputs)):
        with _if_still_there(table):
            found |= _read_again(inputs, first, wanted)
    return [(table.columns[at], [_readable(cell) for cell in found[at]]) for at in sorted(found)]


def raw_answers(inputs: "Inputs", chosen: Sequence[int]) -> dict[int, str]:
    """The answers to these verbatims, as the predictions have them."""
    etalon, table = inputs.etalon.verbatims, inputs.predictions.table
    wanted = marked(np.array(chosen, np.int64), etalon.size)
    said: dict[int, dict[str, None]] = {verbatim: {} for verbatim in chosen}
    with _if_still_there(table):
        shape = find_shape(table, etalon, inputs.names, inputs.settings)
        matcher = Matcher(etalon, shape.columns)
        for batch in _batches(table, inputs.predictions.matcher.rows_read):
            verbatim = matcher.locate(batch)
            here = wanted[verbatim] & (verbatim >= 0)
            for at in shape.labels:
                cells = batch.text(at).filter(here).to_pylist()
                for own, cell in zip(verbatim[here].tolist(), cells, strict=True):
                    said[own][_readable(cell)] = None
    return {verbatim: "\n".join(filter(None, cells)) for verbatim, cells in said.items()}


def _other_columns(inputs: "Inputs") -> list[int]:
    etalon, table = inputs.etalon.verbatims, inputs.etalon.verbatims.table
    taken = {etalon.text_column, etalon.id_column, *etalon.label_columns.named, *etalon.label_columns.ticked}
    others = [at for at in range(len(table.columns)) if at not in taken]
    if inputs.predictions.table is table:
        columns = Columns(table, inputs.settings)
        answers = {*columns.candidates("predicted"), *columns.candidates("score")}
        others = [at for at in others if at not in answers]
        others = [at for at in others if not (inputs.predictions.wide and holds_fractions(table, at))]
    return others[:_MOST_COLUMNS]


def _read_again(inputs: "Inputs", first: Ints, columns: list[int]) -> dict[int, list[str]]:
    etalon, rows = inputs.etalon.verbatims, inputs.etalon.verbatims.rows[first]
    # The texts or IDs that were scored show whether the file is still the same.
    key, known = (etalon.text_column, etalon.texts) if etalon.texts else (etalon.id_column, etalon.ids)
    cells: dict[int, dict[int, str]] = {at: {} for at in (*columns, key) if at is not None}
    for batch in _batches(etalon.table, etalon.rows.size):
        kept = batch.keep(np.isin(batch.rows, rows))
        for at, by_row in cells.items():
            by_row.update(zip(kept.rows.tolist(), kept.text(at).to_pylist(), strict=True))
    found = {at: [by_row[row] for row in rows.tolist()] for at, by_row in cells.items()}
    if key is not None and known and found.pop(key) != [known[at].as_py() for at in first.tolist()]:
        raise LookupError
    return found


def _batches(table: Table, rows: int) -> Iterable[Batch]:
    """The table's batches. A small file is all in its sample, so it is not read again."""
    return [table.sample] if table.sample.rows.size == rows else table


@contextmanager
def _if_still_there(table: Table) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError, LookupError):
        log.warning("%s cannot be read again as it was, so the workbook lacks some of its cells.", table.name)


def _readable(cell: str) -> str:
    return cell.replace(ITEM, ", ").replace(NO_ANSWER, "")
