"""Which verbatim each row of the predictions answers: by text, by ID, or by position."""

from array import array
from functools import cached_property
from typing import Literal

import numpy as np

from etalon_reports.arrays import Flags, Ints, Keys, look_up, pair, run_starts
from etalon_reports.errors import CoverageError, InputError
from etalon_reports.inputs import texts
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.names import NO_CATEGORY, Names
from etalon_reports.inputs.table import Batch
from etalon_reports.inputs.verbatims import Verbatims, text_keys
from etalon_reports.spelling import setting

Method = Literal["text", "id", "row"]
_SAMPLE = 2_000


class Matcher:
    def __init__(self, etalon: Verbatims, columns: Columns) -> None:
        self.etalon, self.table = etalon, columns.table
        self.has_ids = etalon.ids is not None and bool(columns.candidates("id"))
        self._text = columns.find("text") if etalon.texts is not None else None
        self.method = None if self.table is etalon.table else self._choose(columns)
        # Of the rows for other texts, only keys and a sample are kept: there may be millions.
        self._strangers = array("Q")
        self.stranger_texts: list[str] = []
        self.rows_read = 0
        if self.method == "id":
            self._id = columns.require("id")
            self._ids, self._verbatim = self._index_ids()
        elif self.method == "row":
            self._match_rows(columns.candidates("id")[0] if self.has_ids else None)
        elif self.method is None:
            self._rows = etalon.rows

    def locate(self, batch: Batch) -> Ints:
        """Each row's verbatim, or -1."""
        self.rows_read += batch.rows.size
        if self.method == "text":
            return self._by_text(batch)
        if self.method == "id":
            keys = texts.id_keys(batch.text(self._id))
            at = self._ids.find(keys)
            self._strangers.frombytes(keys[(at < 0) & (keys != texts.NO_TEXT)].tobytes())
            found = np.where(at < 0, -1, self._verbatim[at])
        else:
            found = self.etalon.verbatim[np.searchsorted(self._rows, batch.rows)]
        if self.method and self._text is not None:
            by_text = self.etalon.index.find(text_keys(self.table, batch, self._text))
            if (moved := (by_text >= 0) & (found >= 0) & (by_text != found)).any():
                raise self._out_of_step(batch.rows[moved][0], "text")
        return found

    def _out_of_step(self, row: int, what: str) -> InputError:
        claim = "are not in the same order" if self.method == "row" else "do not use the same IDs"
        return self.table.error(
            row,
            f"this {what} is on another row of {self.etalon.table.name}, so the files {claim}. "
            f"Leave out {setting('match', self.method)}.",
        )

    def _match_rows(self, id_column: int | None) -> None:
        """Find the row that answers each row of the etalon, and check the order by the IDs, in one pass."""
        rows, ids = [], []
        for batch in self.table:
            rows.append(batch.rows)
            if id_column is not None:
                ids.append(texts.id_keys(batch.text(id_column)))
        self._rows = self._rows_in_order(np.concatenate(rows))
        if ids:
            self._refuse_reordered_ids(np.concatenate(ids))

    def _refuse_reordered_ids(self, theirs: Keys) -> None:
        """Refuse the etalon's own IDs in another order. Other IDs, such as a service's numbers, show nothing."""
        ours = self._etalon_ids()
        if np.array_equal(np.sort(ours), np.sort(theirs)) and (ours != theirs).any():
            raise self._out_of_step(self._rows[np.argmax(ours != theirs)], "ID")

    def refuse_other_truth(self, column: int, names: Names) -> None:
        """Refuse to match by row if the true labels saved beside the predictions are in another order."""
        batch = self.table.sample
        cells = batch.text(column).dictionary_encode()
        code = np.array(list(map(names.etalon_code, cells.dictionary.to_pylist())))[cells.indices.to_numpy()]
        verbatim = self.locate(batch)
        known = (code != NO_CATEGORY) & (verbatim >= 0)
        differs = known & (look_up(pair(verbatim, code), self.etalon.pairs) < 0)
        if differs.sum() > max(1, 0.2 * known.sum()):  # a few labels may have been corrected since
            raise self.table.error(
                batch.rows[differs][0],
                f"its true label is not that of the same row in {self.etalon.table.name}, nor are many others, "
                "so the files are not in the same order. Give this file alone, or match by text or ID.",
            )

    def _etalon_ids(self) -> Keys:
        assert self.etalon.ids is not None
        return np.concatenate([texts.id_keys(chunk) for chunk in self.etalon.ids.chunks])

    @cached_property
    def _sorted_strangers(self) -> Keys:
        keys = np.frombuffer(self._strangers, np.uint64)
        keys.sort()
        return keys

    @property
    def unmatched(self) -> int:
        return int(np.count_nonzero(run_starts(self._sorted_strangers)))

    def are_strangers(self, keys: Keys) -> Flags:
        """Are these the texts of predictions that the etalon lacks?"""
        return (look_up(keys, self._sorted_strangers) >= 0) & (self.method == "text")

    def _by_text(self, batch: Batch) -> Ints:
        assert self._text is not None
        keys = text_keys(self.table, batch, self._text)
        found = self.etalon.index.find(keys)
        others = np.flatnonzero((found < 0) & (keys != texts.NO_TEXT))
        self._strangers.frombytes(keys[others].tobytes())
        if others.size and (room := _SAMPLE - len(self.stranger_texts)):
            self.stranger_texts += batch.text(self._text).take(others[:room]).to_pylist()
        return found

    def _choose(self, columns: Columns) -> Method:
        """The way to match: the one in the settings, or else by text, or else by ID."""
        unordered = [table.name for table in (self.table, self.etalon.table) if not table.ordered]
        possible = {"text": self._text is not None, "id": self.has_ids, "row": not unordered}
        method: Method = columns.settings.match or ("text" if possible["text"] else "id")
        if possible[method]:
            return method
        both = f"{self.table.name} and {self.etalon.table.name}"
        if method == "row":
            problem = f"{unordered[0]} does not keep the order of its input. Match by text or ID."
        elif columns.settings.match:
            problem = (
                f"{setting('match', method)} needs one {method} column in both {both}. "
                f"Name it with {setting(method + '_column')}."
            )
        else:
            name_one = (
                f"Name one with {setting('text_column')} or {setting('id_column')} or, if"
                if len(self.table.columns) > 1
                else "If"
            )
            by_row = (
                f"{name_one} the rows are in the same order in both files, give {setting('match', 'row')}."
            )
            advice = by_row if possible["row"] else "Give both files the same IDs."
            problem = f"{both} share neither a text nor an ID column. {columns.listing()} {advice}"
        raise CoverageError(problem)

    def _index_ids(self) -> tuple[texts.Index, Ints]:
        keys = self._etalon_ids()
        order = np.argsort(keys)
        order = order[(keys != texts.NO_TEXT)[order] & (self.etalon.verbatim >= 0)[order]]
        keys, verbatim = keys[order], self.etalon.verbatim[order]
        if not keys.size:
            raise CoverageError(f"The ID column of {self.etalon.table.name} is empty. Fill it in.")
        if (shared := np.flatnonzero(~run_starts(keys) & run_starts(verbatim))).size:
            first, second = sorted(self.etalon.rows[order[shared[0] - 1 : shared[0] + 1]])
            raise self.etalon.table.error(
                second, f"its ID is also that of row {first}, which has another text. Give each its own ID."
            )
        return texts.Index(keys[run_starts(keys)]), verbatim[run_starts(keys)]

    def _rows_in_order(self, rows: Ints) -> Ints:
        """The row that answers each row of the etalon, given the `rows` that are not empty."""
        wanted, header = self.etalon.rows.size, self.table.header_row
        if rows.size == wanted:
            return rows
        # With nothing else in its row, "the model chose nothing" is an empty line.
        last = max(batch.rows[-1] for batch in self.table.read() if batch.rows.size)
        if rows.size < wanted and last - header == wanted:
            return np.arange(header + 1, last + 1)
        advice = "Give one prediction for each row, or match by text or ID."
        if self.table.headerless and rows.size == wanted + 1:
            advice = f"If its first line is a header, name that with {setting('predicted_column')}."
        raise CoverageError(
            f"{setting('match', 'row')} needs equal row counts, but {self.etalon.table.name} has {wanted:,} rows and "
            f"{self.table.name} has {rows.size:,}. {advice}"
        )

    def answered_by_position(self) -> Ints:
        """The verbatims that count as answered even if their row is empty: all, when matching by row."""
        verbatim = self.etalon.verbatim if self.method in ("row", None) else self.etalon.verbatim[:0]
        return verbatim[verbatim >= 0]
