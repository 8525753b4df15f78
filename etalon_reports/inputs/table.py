"""The one table that every form is read into: named columns, in batches, with row numbers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import Flags, Ints
from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.spelling import setting

# Joins the items of a list inside a cell, whatever the user's separator is.
ITEM = "\x1f"
# Stands for a value that could not be had: a service failed on the row, or a formula has no result.
NO_ANSWER = "\x1e"
# Labels that came with their scores keep their key; the scores get that key with this ending.
OWN_SCORE = ".score"
BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Batch:
    rows: Ints  # as a spreadsheet counts
    cells: Sequence[pa.Array]  # one array a column: strings without nulls, or numbers

    def text(self, column: int) -> pa.Array:
        return _as_text(self.cells[column])

    def keep(self, wanted: Flags) -> "Batch":
        if wanted.all():
            return self
        mask = pa.array(wanted)
        return Batch(self.rows[wanted], [column.filter(mask) for column in self.cells])


@dataclass
class Table:
    name: str
    columns: list[str]
    read: Callable[[], Iterator[Batch]]  # from the start, each time that it is called
    header_row: int = 1
    guessed_encoding: Callable[[], str | None] = lambda: None
    # What the tool that wrote the file is known to mean.
    separator: str | None = None
    empty: Literal["unlabelled"] | None = None
    ordered: bool = True
    headerless: bool = False  # one value a line
    keeps_empty_rows: bool = False
    has_lists: bool = False  # several labels come as a list, not joined by a mark
    questions: tuple[str, ...] | None = None  # the columns that labellers filled, if the tool says which
    # What the settings chose and left out.
    sheets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    # In a table made of parts, each part's name under the number of the last row before it.
    starts: dict[int, str] = field(default_factory=dict)
    # The reading that gave the sample, until the first pass over the table goes on with it.
    _after_sample: Iterator[Batch] | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Half an emoji, left by a tool that cut a name short, cannot be written in UTF-8.
        self.columns = [name.encode(errors="replace").decode() for name in self.columns]
        if len(self.columns) > limits.COLUMNS:
            raise InputError(
                f"{self.name} has {len(self.columns):,} columns; the limit is {limits.CATEGORIES:,} "
                "categories. Check the header row."
            )

    def __iter__(self) -> Iterator[Batch]:
        """The batches of `data`. The next ones are parsed on another core while the caller works on this one."""
        rest, self._after_sample = self._after_sample, None
        batches = self._data_or_error() if rest is None else chain([self.sample], rest)
        with ThreadPoolExecutor(1) as reader:
            coming = deque(reader.submit(next, batches, None) for _ in range(2))
            while batch := coming.popleft().result():
                coming.append(reader.submit(next, batches, None))
                yield batch

    @cached_property
    def sample(self) -> Batch:
        """The first batch, from which the columns' roles are told."""
        batches = self._data_or_error()
        first = next(batches)
        self._after_sample = batches
        return first

    def data(self) -> Iterator[Batch]:
        """The batches, without empty rows and repeats of the header."""
        for batch in self.read():
            if (batch := batch.keep(~self._filler(batch))).rows.size:
                yield batch

    def _data_or_error(self) -> Iterator[Batch]:
        batches = self.data()
        if (first := next(batches, None)) is None:
            raise InputError(f"{self.name} has a header but no rows. Check that it was saved whole.")
        yield first
        yield from batches

    def without(self, columns: Sequence[int]) -> "Table":
        kept = [at for at in range(len(self.columns)) if at not in columns]
        if not columns:
            return self
        if not kept:
            raise InputError(f"{setting('ignore_column')} leaves {self.name} with no columns. Leave it out.")
        return replace(
            self,
            columns=[self.columns[at] for at in kept],
            read=lambda: (Batch(batch.rows, [batch.cells[at] for at in kept]) for batch in self.read()),
            ignored=tuple(self.columns[at] for at in columns),
        )

    def place(self, row: int) -> str:
        """The file and the row, as a person would look them up."""
        start = max((start for start in list(self.starts) if start < row), default=0)
        return f"{self.starts.get(start, self.name)}, row {row - start}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.place(row)}: {problem}")

    def _filler(self, batch: Batch) -> Flags:
        """For each row: is it empty, or the header again?"""
        suspects = np.arange(batch.rows.size)
        longest = max(len(name.encode()) for name in self.columns) + 8
        for cells in (batch.cells[0], batch.cells[-1]):  # lengths alone clear most rows, and are free
            if pa.types.is_string(cells.type):
                suspects = suspects[pc.binary_length(cells).to_numpy()[suspects] <= longest]
        if not suspects.size:
            return np.zeros(batch.rows.size, bool)
        header = _plain(pa.array(self.columns, pa.string())).to_pylist()
        allowed = pa.array(["", *header])
        for column in reversed(range(len(header))):
            cells = _plain(batch.cells[column].take(suspects))
            suspects = suspects[flags(pc.is_in(cells, allowed))]
            if not suspects.size:
                return np.zeros(batch.rows.size, bool)
        found = [_plain(cells.take(suspects)) for cells in batch.cells]
        filled = sum(flags(pc.not_equal(cells, "")).astype(int) for cells in found)
        filler = np.zeros(batch.rows.size, bool)
        filler[suspects[filled == 0]] = not self.keeps_empty_rows
        for at in np.flatnonzero(filled == np.count_nonzero(header)):
            row = [cells[at].as_py() for cells in found]
            filler[suspects[at]] = row == header
            if row != header and sorted(row) == sorted(header):
                raise self.error(
                    batch.rows[suspects[at]],
                    "the header comes again with its columns in another order. Give all rows one order.",
                )
        return filler


def header_missing(name: str) -> InputError:
    return InputError(
        f"{name}: the header row is missing. The first row should name the columns, as in CATEGORY,TEXT. "
        f"If it does, in other words, name them with {setting('text_column')} and {setting('category_column')}."
    )


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_string(cells.type):
        return cells
    with suppress(pa.ArrowInvalid):  # a long ID would come out as 1.2e+12
        cells = cells.cast(pa.int64())
    return cells.cast(pa.string()).fill_null("")


def _plain(cells: pa.Array) -> pa.Array:
    return pc.ascii_lower(pc.utf8_trim(_as_text(cells), " \t\xa0\ufeff\x1a"))


def flags(booleans: pa.Array) -> Flags:
    return booleans.to_numpy(zero_copy_only=False)


def batch_from_rows(name: str, rows: Sequence[Sequence[str]], first_row: int, width: int) -> Batch:
    """Rows of any length as columns. A short row ends in empty cells; a long one is an error."""
    for at in np.flatnonzero(np.fromiter(map(len, rows), int, len(rows)) > width).tolist():
        if any(cell.strip() for cell in rows[at][width:]):
            raise InputError(
                f"{name}, row {first_row + at}: it has {len(rows[at])} fields where the header has {width}. "
                "Put a text or a number that holds the separator in quotation marks."
            )
    columns = [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue="")][:width]
    columns += [pa.repeat("", len(rows))] * (width - len(columns))
    return Batch(np.arange(first_row, first_row + len(rows)), columns)
