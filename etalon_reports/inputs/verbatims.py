"""A labelled file, an etalon or a training file, as unique verbatims with their categories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import (
    Flags,
    Ints,
    Keys,
    category_of,
    drain,
    marked,
    pair,
    run_starts,
    sorted_unique,
    verbatim_of,
)
from etalon_reports.errors import InputError
from etalon_reports.inputs import labelling, limits, texts
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.headings import places
from etalon_reports.inputs.labels import LabelColumns, find_labels
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.table import Batch, Table
from etalon_reports.inputs.texts import Index
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting


@dataclass(frozen=True)
class Verbatims:
    """Verbatims are numbered in the order of their keys, which no order of rows can change."""

    table: Table
    keys: Keys
    known_by: Literal["text", "id", "row"]
    pairs: Ints  # sorted and unique
    first: Ints  # each verbatim's first index into the arrays below
    piped_row: int | None  # the first row with several categories
    label_columns: LabelColumns
    text_column: int | None
    id_column: int | None
    # One element for each verbatim.
    rejected: Flags  # a labelling tool turned down every row of it
    no_topic: Flags  # the file says in so many words that it has no category
    disputed: Flags  # its labellers disagree
    # One element for each row of the file.
    rows: Ints
    verbatim: Ints  # -1 for a row with no text
    texts: pa.ChunkedArray | None
    ids: pa.ChunkedArray | None
    slices: pa.ChunkedArray | None
    review_cells: pa.ChunkedArray | None

    @property
    def size(self) -> int:
        return self.keys.size

    @cached_property
    def index(self) -> Index:
        return Index(self.keys)

    @cached_property
    def reviews(self) -> dict[int, str]:
        """The review cell of each verbatim that has one."""
        if self.review_cells is None:
            return {}
        cells = pc.utf8_trim_whitespace(self.review_cells)
        filled = (pc.binary_length(cells).to_numpy() > 0) & (self.verbatim >= 0)
        found = zip(self.verbatim[filled].tolist(), cells.filter(filled).to_pylist(), strict=True)
        # Sorted, so that the order of a verbatim's rows decides nothing.
        return dict(sorted(found))

    def row_of(self, verbatims: Flags) -> int:
        """The first row of any of these verbatims."""
        return int(self.rows[self.first[verbatims].min()])

    def earliest(self, verbatims: Flags, limit: int) -> Ints:
        """The first of these verbatims, in the order of the file."""
        return np.flatnonzero(verbatims)[np.argsort(self.first[verbatims])[:limit]]

    def texts_of(self, verbatims: Ints) -> list[str]:
        # One by one: taking from a chunked array would first join all of its chunks.
        texts = self.texts
        return ["" if texts is None else texts[at].as_py() for at in self.first[verbatims].tolist()]

    def labels_of(self, verbatim: int) -> list[int]:
        start, end = np.searchsorted(self.pairs, pair(np.array([verbatim, verbatim + 1]), 0))
        return category_of(self.pairs[start:end]).tolist()

    def label_counts(self) -> Ints:
        return np.bincount(verbatim_of(self.pairs), minlength=self.size)


def read_verbatims(
    table: Table,
    names: Names,
    settings: Settings,
    *,
    role: Literal["etalon", "training"] = "etalon",
    by_row: bool = False,
) -> Verbatims:
    """Read a labelled table. With `by_row`, a table that has no texts has a verbatim in each row."""
    columns = Columns(table, settings.model_copy(update={"predicted_column": None, "score_column": None}))
    verdicts, labeller = labelling.find_verdicts(table), labelling.find_labeller(table)
    predicted = Columns(table, settings).chosen("predicted")
    review = labelling.find_review(table)
    label_columns = find_labels(columns, predicted, [*verdicts, labeller, review])
    verdicts = {at: words for at, words in verdicts.items() if at not in label_columns.named}
    text = columns.find("text")
    ids = columns.candidates("id")
    id_column = ids[0] if len(ids) == 1 else None
    if text is None and (role == "training" or not (by_row or id_column is not None)):
        raise columns.missing("text")
    if text is not None and label_columns.named:
        refuse_swapped(table, text, label_columns.named[0])
    slice_column = _slice_column(columns, text) if role == "etalon" else None

    def keys_of(batch: Batch) -> Keys:
        if text is not None:
            return text_keys(table, batch, text)
        if by_row or id_column is None:
            return batch.rows.astype(np.uint64)
        return texts.id_keys(batch.text(id_column))

    kept: dict[int | None, list[pa.Array]] = {
        at: [] for at in (text, id_column, slice_column, labeller, review) if at is not None
    }
    rows, row_keys, label_cells, label_codes, standing, zeros = [], [], [], [], [], []
    count = 0
    for batch in table:
        keys = keys_of(batch)
        standing.append((keys != texts.NO_TEXT) & ~labelling.rejected_rows(batch, verdicts))
        zeros.append(standing[-1] & label_columns.says_no_topic(batch))
        labels = label_columns.read(batch, standing[-1], names, role)
        label_cells.append(labels.cell + count)
        label_codes.append(labels.category)
        rows.append(batch.rows)
        row_keys.append(keys)
        for at, chunks in kept.items():
            chunks.append(batch.text(at or 0))
        count += batch.rows.size

    all_rows, cell, code, stands = map(drain, (rows, label_cells, label_codes, standing))
    keys, first, verbatim = _unique(drain(row_keys))
    piped = np.flatnonzero((cell[1:] == cell[:-1]) & (code[1:] != code[:-1]))
    whole = {at: pa.chunked_array(chunks) for at, chunks in kept.items()}
    disputed = np.empty(0, np.int64)
    if labeller is not None:
        # In single-topic, a row with no label is no opinion.
        counted = stands if settings.multi_topic else marked(cell, stands.size)
        disputed = labelling.find_disputes(whole[labeller], verbatim, counted, cell, code)
    return Verbatims(
        table=table,
        keys=keys,
        known_by="text" if text is not None else "row" if by_row else "id",
        pairs=sorted_unique(pair(verbatim[cell], code)),
        first=first,
        piped_row=int(all_rows[cell[piped[0]]]) if piped.size else None,
        label_columns=label_columns,
        text_column=text,
        id_column=id_column,
        rejected=~marked(verbatim[stands], keys.size),
        no_topic=marked(verbatim[drain(zeros)], keys.size),
        disputed=marked(disputed, keys.size),
        rows=all_rows,
        verbatim=verbatim,
        texts=whole.get(text),
        ids=whole.get(id_column),
        slices=whole.get(slice_column),
        review_cells=whole.get(review),
    )


def text_keys(table: Table, batch: Batch, column: int) -> Keys:
    cells = batch.text(column)
    if (too_long := pc.binary_length(cells).to_numpy() > limits.TEXT_BYTES).any():
        raise table.error(
            batch.rows[too_long][0],
            f"the text is over {limits.size(limits.TEXT_BYTES)}, which is the limit. Shorten or remove it.",
        )
    return texts.keys(cells)


def _unique(row_keys: Keys) -> tuple[Keys, Ints, Ints]:
    """The sorted keys, each one's first row, and each row's verbatim.

    This is np.unique without its slow stable sort, and without the rows that have no text.
    """
    order = np.argsort(row_keys)
    order = order[(row_keys != texts.NO_TEXT)[order]]
    in_order = row_keys[order]
    starts = run_starts(in_order)
    verbatim = np.full(row_keys.size, -1)
    verbatim[order] = np.cumsum(starts) - 1
    first = order if starts.all() else np.minimum.reduceat(order, np.flatnonzero(starts))
    return in_order[starts], first, verbatim


def _slice_column(columns: Columns, text: int | None) -> int | None:
    if (name := columns.settings.slice) is None:
        return None
    if not (found := places(columns.table.columns, [name])):
        raise columns.unknown(name, setting("slice"))
    if found[0] == text:
        raise InputError(
            f"{setting('slice')} names the text column. Name one with a few values, such as a language."
        )
    return found[0]


def refuse_swapped(table: Table, text: int, label: int) -> None:
    """Refuse a table with sentences that never repeat under CATEGORY, and a few short names under TEXT."""
    text_cells, label_cells = (table.sample.text(at)[:1000] for at in (text, label))
    text_length, label_length = (pc.mean(pc.utf8_length(c)).as_py() for c in (text_cells, label_cells))
    label_words = 1 + pc.mean(pc.count_substring(label_cells, " ")).as_py()
    distinct = len(label_cells.unique())
    if (
        distinct > 0.8 * len(label_cells)
        and distinct >= 1.5 * len(text_cells.unique())
        and label_length > text_length
        and (label_words >= 2 or distinct >= 20)
    ):
        raise swapped(table)


def swapped(table: Table) -> InputError:
    return InputError(
        f"{table.name}: the text and category columns seem to be swapped: the category column holds the "
        "texts. Swap their headers."
    )
