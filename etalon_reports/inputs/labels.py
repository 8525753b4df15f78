"""Where a labelled file keeps its labels: in one column, in several, or as a 0/1 column for each category."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import Flags, Floats, Ints
from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import (
    Labels,
    failed_cells,
    holds_fractions,
    is_one_of,
    read_labels,
    read_numbers,
)
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.headings import LABEL, ROLES, is_index, places, plain, role_of, without_affix
from etalon_reports.inputs.names import NO_CATEGORY, Names
from etalon_reports.inputs.table import Batch
from etalon_reports.settings import listed
from etalon_reports.spelling import setting

_YES = ("1", "true", "yes", "x", "ja", "wahr", "oui", "vrai", "si", "sì", "sí", "vero", "verdadero")
_NO = ("0", "false", "no", "nein", "falsch", "non", "faux", "falso")
# As spaCy and pandas' get_dummies name such columns.
_PREFIX = re.compile(rf"(?i)(cats|{LABEL})[_.: ]+(?=.)")


@dataclass(frozen=True)
class LabelColumns:
    columns: Columns
    named: list[int]  # their cells name categories
    ticked: dict[int, str]  # each is a category, and its cells say yes or no

    def read(self, batch: Batch, wanted: Flags, names: Names, role: str) -> Labels:
        """The labels of the wanted rows, in the order of the rows."""
        table, kept, rows = self.columns.table, np.flatnonzero(wanted), batch.rows[wanted]
        found = []
        for at in (*self.named, *self.ticked):
            cells = batch.text(at) if wanted.all() else batch.text(at).take(kept)
            if (failed := failed_cells(cells)).any():
                if role == "etalon":
                    raise table.error(
                        rows[failed][0],
                        f"{self.columns.shown(at)} holds a spreadsheet's error, such as #N/A, or a formula that "
                        "was never calculated. Open the file in a spreadsheet program, correct it, and save it.",
                    )
                cells = pc.if_else(failed, "", cells)
            if at in self.ticked:
                found.append(self._read_ticks(at, cells, rows, names, role))
            else:
                found.append(read_labels(cells, rows, table, names, self.columns.settings, role))
        cell = np.concatenate([labels.cell for labels in found])
        category = np.concatenate([labels.category for labels in found])
        order = np.argsort(cell, kind="stable")
        order = order[category[order] != NO_CATEGORY]
        return Labels(kept[cell[order]], category[order])

    def says_no_topic(self, batch: Batch) -> Flags:
        """The rows with a 0 under every category. A row of empty cells may only be unlabelled."""
        said = np.full(batch.rows.size, bool(self.ticked))
        for at in self.ticked:
            said &= _ticks(batch.text(at)) == 0
        return said

    def _read_ticks(self, at: int, cells: pa.Array, rows: Ints, names: Names, role: str) -> Labels:
        table, ticks, empty = self.columns.table, _ticks(cells), is_one_of(cells, ("",))
        ticked = np.flatnonzero(ticks == 1)
        if (odd := ~(np.isin(ticks, (0, 1)) | empty)).any():
            name = self.columns.shown(at)
            raise table.error(
                rows[odd][0],
                f"the value under {name} is neither 0 nor 1. Correct it or, if that column is no category, "
                f"give {setting('ignore_column', name)}.",
            )
        if empty.all():
            return Labels(ticked, ticked)
        code = names.add(self.ticked[at], table.name, table.header_row, role=role, count=ticked.size)
        return Labels(ticked, np.full(ticked.size, code))


def find_labels(
    columns: Columns, predicted: Collection[int], not_labels: Collection[int | None]
) -> LabelColumns:
    """The columns that hold the labels. `predicted` are those that the settings name for the answers."""
    table = columns.table
    slices = places(table.columns, listed(columns.settings.slice))
    if table.questions is not None and not columns.chosen("category"):
        return LabelColumns(columns, [_only_question(columns, table.questions)], {})
    named = columns.labels("category", besides=predicted)
    named = named[:1] + [at for at in named[1:] if at not in slices]
    if len(named) > 1 and columns.chosen("category") and all(_holds_ticks(columns, at) for at in named):
        return LabelColumns(columns, [], {at: _without_prefix(table.columns[at]) for at in named})
    if named:
        return LabelColumns(columns, named, {})
    taken = {*predicted, *not_labels, *slices}
    taken.update(columns.candidates("text"), (at for role in ROLES for at in columns.chosen(role)))
    found = {
        at: name
        for at, name in enumerate(table.columns)
        if at not in taken and _holds_ticks(columns, at) and not _is_bookkeeping(columns, at)
    }
    for at in _scores_among(columns, found):
        del found[at]
    prefixed = {at: _without_prefix(name) for at, name in found.items() if _PREFIX.match(name)}
    ticked = prefixed if len(prefixed) > 1 else found
    if sum(not is_one_of(table.sample.text(at), ("",)).all() for at in ticked) < 2:
        raise columns.missing("category")
    return LabelColumns(columns, [], ticked)


def _only_question(columns: Columns, questions: Collection[str]) -> int:
    """The column that labellers filled. The tool's other fields were imported, and may be a model's guesses."""
    table = columns.table
    found = [at for at, name in enumerate(table.columns) if name in questions]
    if not found:
        raise InputError(
            f"{table.name}: no annotation answers a question with choices. {columns.listing()} If one of "
            f"them holds the true labels, name it with {setting('category_column')}."
        )
    columns.only(found, "category")
    return found[0]


def _is_bookkeeping(columns: Columns, at: int) -> bool:
    """Is this column of 0s and 1s an ID or a score? A category called "Lost ID" has ticks in only some rows."""
    name = columns.table.columns[at]
    if not (is_index(name) or role_of(name, columns.settings) or without_affix(name) != name):
        return False
    ticked = _ticks(columns.table.sample.text(at)) == 1
    return bool(ticked.size < 3 or ticked.all() or not ticked.any())


def _scores_among(columns: Columns, found: dict[int, str]) -> list[int]:
    """The `found` columns that hold the model's answers, as pred_Food does beside Food.

    A lone "Credit score" beside Credit may be a category, so that is refused.
    """
    names = set(map(plain, columns.table.columns))
    twins = [
        at
        for at, name in enumerate(columns.table.columns)
        if (stem := without_affix(name)) != name and plain(stem) in names
    ]
    if len(twins) == 1 and twins[0] in found and not holds_fractions(columns.table, twins[0]):
        raise InputError(
            f"{columns.table.name}: {columns.shown(twins[0])} may be a category, or a model's answers. Name "
            f"it with {setting('ignore_column')}, or name each category's column with {setting('category_column')}."
        )
    return [at for at in twins if at in found]


def yes_and_no(names: Names) -> tuple[str, str] | None:
    """The categories of an etalon that has just two, when their names say which one is yes."""
    categories = {name.shown.casefold(): name.shown for name in names.all if name.in_etalon}
    yes = [categories[word] for word in (*_YES, "positive", "pos", "label_1") if word in categories]
    no = [categories[word] for word in (*_NO, "negative", "neg", "label_0", "-1") if word in categories]
    return (yes[0], no[0]) if len(categories) == 2 and yes and no else None


def _without_prefix(name: str) -> str:
    match = _PREFIX.match(name)
    return name[match.end() :] if match else name


def _holds_ticks(columns: Columns, at: int) -> bool:
    """Is the column mostly 0s and 1s? Mostly, so that a slip is reported and does not drop its category."""
    ticks = _ticks(columns.table.sample.text(at))
    ticks = ticks[~np.isnan(ticks)]
    return not ticks.size or bool(np.isin(ticks, (0, 1)).mean() > 0.7)


def _ticks(cells: pa.Array) -> Floats:
    """1 for yes and 0 for no, however they are written. Other cells are read as numbers are."""
    encoded = cells.dictionary_encode()
    words = encoded.dictionary
    ticks = np.select([is_one_of(words, _YES), is_one_of(words, _NO)], [1, 0], read_numbers(words))
    return ticks[encoded.indices.to_numpy()]
