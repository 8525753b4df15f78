"""Predictions on production texts, as a stream. They have no labels, and every repeat counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import (
    Flags,
    Floats,
    Ints,
    Keys,
    category_of,
    look_up,
    pair,
    run_starts,
    verbatim_of,
)
from etalon_reports.errors import InputError
from etalon_reports.inputs import texts
from etalon_reports.inputs.cells import failed_cells, read_numbers
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import read_answers, score_fault
from etalon_reports.inputs.shape import Shape, find_shape
from etalon_reports.inputs.table import Batch, Table
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.inputs.wide import Selectable, WideReader
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

# So many of the first texts are watched for rows that stand apart, and this share of them may seem to.
_WATCHED, _MOST_APART = 1000, 0.05


@dataclass(frozen=True)
class Said:
    """The answers to some texts, which are numbered from 0."""

    size: int
    pairs: Ints  # in no order
    scores: Floats  # NaN where the file has none
    texts: pa.Array  # empty strings where the file has none
    failed: int = 0  # further texts, on which the model gave an error
    offered: Ints | None = None  # in a wide file, the categories that have a column


def read_traffic(
    table: Table, etalon: Verbatims, names: Names, settings: Settings, selectable: Selectable
) -> Iterator[Said]:
    # A column that was no category in the etalon's predictions is none here.
    shape = replace(find_shape(table, etalon, names, settings), undecided={})
    text = shape.columns.find("text")
    if shape.labels:
        yield from _read_labelled(shape, text, names)
        return
    if not shape.known:
        raise InputError(
            f"{table.name} has no column for any of the etalon's categories. Is it this model's?"
        )
    for batch in table:
        reader = WideReader(shape, None, names, selectable)
        reader.add(batch, np.arange(batch.rows.size))
        pairs, scores = map(np.concatenate, zip(*reader.finish(), strict=True))
        yield Said(batch.rows.size, pairs, scores, _texts(batch, text), offered=reader.codes)


@dataclass(frozen=True)
class _Rows:
    """A stretch of the file in which each row counts as a text, until `by_text` joins the rows of each."""

    said: Said
    keys: Keys  # of the ID, or else of the text
    labels: Keys  # of the label's cell

    def then(self, other: "_Rows") -> "_Rows":
        first, second = self.said, other.said
        said = Said(
            first.size + second.size,
            np.concatenate([first.pairs, second.pairs + pair(np.array(first.size), 0)]),
            np.concatenate([first.scores, second.scores]),
            pa.concat_arrays([first.texts, second.texts]),
        )
        return _Rows(
            said, np.concatenate([self.keys, other.keys]), np.concatenate([self.labels, other.labels])
        )

    def since(self, row: int) -> "_Rows":
        said, kept = self.said, verbatim_of(self.said.pairs) >= row
        rest = Said(
            said.size - row, said.pairs[kept] - pair(np.array(row), 0), said.scores[kept], said.texts[row:]
        )
        return _Rows(rest, self.keys[row:], self.labels[row:])

    def by_text(self, starts: Flags) -> Said:
        """The first rows, joined into the texts that `starts` marks."""
        said, kept = self.said, verbatim_of(self.said.pairs) < starts.size
        pairs = pair((np.cumsum(starts) - 1)[verbatim_of(said.pairs[kept])], category_of(said.pairs[kept]))
        return Said(int(starts.sum()), pairs, said.scores[kept], said.texts.take(np.flatnonzero(starts)))


def _read_labelled(shape: Shape, text: int | None, names: Names) -> Iterator[Said]:
    columns, table = shape.columns, shape.columns.table
    ids = columns.candidates("id")[:1]
    keys = [*ids, *([] if text is None else [text])]
    key = _key(table.sample, keys)
    if not keys:  # "the model chose nothing" is then an empty row
        table = replace(table, keeps_empty_rows=True)
    if key is None:
        _refuse_long(shape)
    # Only scores or several topics give a text more than one row.
    may_be_long = columns.settings.multi_topic or any(at is not None for at in shape.labels.values())
    waiting, scattered = None, _Scattered()
    for batch in table:
        if (failed := failed_cells(batch.text(next(iter(shape.labels))))).any():
            yield Said(0, np.empty(0, np.int64), np.empty(0), pa.repeat("", 0), int(failed.sum()))
        batch = batch.keep(~failed)
        if not batch.rows.size:
            continue
        said = _answers(shape, batch, text, names)
        if key is None or not may_be_long:
            yield said
            continue
        rows = _Rows(said, texts.keys(batch.text(key)), texts.keys(batch.text(next(iter(shape.labels)))))
        rows = waiting.then(rows) if waiting else rows
        starts = run_starts(rows.keys) | (rows.keys == texts.NO_TEXT)
        if key not in ids:  # the same text twice in a row starts again with the same answer
            starts |= rows.labels == rows.labels[starts][np.cumsum(starts) - 1]
        scattered.watch(rows.keys[starts], rows.labels[starts])
        # The last text may go on in the next batch.
        last = int(np.flatnonzero(starts)[-1])
        waiting = rows.since(last)
        yield rows.by_text(starts[:last])
    if scattered.is_likely:
        raise InputError(
            f"{table.name} has several rows for a text, and they stand apart. Sort it by its ID or its text. If each "
            f"row counts for itself, leave {columns.shown(key or 0)} out of the file."
        )
    if waiting:
        yield waiting.by_text(np.arange(waiting.said.size) == 0)


def _key(sample: Batch, candidates: list[int]) -> int | None:
    """The column that tells one text from the next. A number for each row does not, nor does "[redacted]"."""
    runs = {at: int(run_starts(texts.keys(sample.text(at))).sum()) for at in candidates}
    telling = [at for at in candidates if runs[at] > 1 or sample.rows.size <= _WATCHED / 10]
    return next((at for at in telling if runs[at] < 0.9 * sample.rows.size), next(iter(telling), None))


def _refuse_long(shape: Shape) -> None:
    """Refuse blocks of rows with every category once: they are the scores of one text each."""
    (label, score), sample = next(iter(shape.labels.items())), shape.columns.table.sample
    labels = texts.keys(sample.text(label))
    width = np.unique(labels).size
    blocks = np.sort(labels[: labels.size // width * width].reshape(-1, width))
    if score is None or width < 2 or len(blocks) < 10 or (blocks != blocks[0]).any():
        return
    if read_numbers(sample.cells[score]).min() < 1 / width:
        raise InputError(
            f"{shape.columns.table.name} seems to have a row for each text and category, but nothing tells the "
            f"texts apart. Add an ID column, or name it with {setting('id_column')}."
        )


def _answers(shape: Shape, batch: Batch, text: int | None, names: Names) -> Said:
    pairs, scores = [], []
    for label, score in shape.labels.items():
        row, category, own = read_answers(batch, label, score, shape.columns, names)
        if (
            score is not None
            and np.isfinite(own).any()
            and (fault := score_fault(batch.rows[row], own, score, shape.columns))
        ):
            raise fault
        pairs.append(pair(row, category))
        scores.append(np.where(np.isfinite(own), own, np.nan))
    return Said(batch.rows.size, np.concatenate(pairs), np.concatenate(scores), _texts(batch, text))


def _texts(batch: Batch, column: int | None) -> pa.Array:
    return pa.repeat("", batch.rows.size) if column is None else batch.text(column)


class _Scattered:
    """Finds out whether the rows of one text stand apart.

    A repeat of a text gets the same answer. So if the first texts come back with others, the file is out of
    order.
    """

    def __init__(self) -> None:
        self._keys = self._labels = np.empty(0, np.uint64)
        self._came_back = np.empty(0, bool)

    @property
    def is_likely(self) -> bool:
        return self._came_back.sum() > max(1, self._came_back.size * _MOST_APART)

    def watch(self, keys: Keys, labels: Keys) -> None:
        if not self._keys.size:
            self._keys, first = np.unique(keys[:_WATCHED], return_index=True)
            self._labels, self._came_back = labels[first], np.zeros(first.size, bool)
        at = look_up(keys, self._keys)
        self._came_back[at[(at >= 0) & (self._labels[at] != labels)]] = True
