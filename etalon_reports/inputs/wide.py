"""Predictions with a score column for each category."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Floats, Ints, category_of, drain, pair, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.inputs import extra_columns
from etalon_reports.inputs.cells import in_unit_range, read_numbers
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.shape import Shape
from etalon_reports.inputs.table import Batch
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.spelling import setting


@dataclass(frozen=True)
class Selectable:
    """All that any selection could keep: the scores from `floor` up, and each verbatim's `best`."""

    floor: float
    best: int


class WideReader:
    """Turns rows of scores into (verbatim, category) pairs, without those that nothing could select."""

    def __init__(self, shape: Shape, etalon: Verbatims | None, names: Names, selectable: Selectable) -> None:
        """With no `etalon`, the texts have no labels."""
        self.shape, self.columns, self.table = shape, shape.columns, shape.columns.table
        self.names, self.selectable, known = names, selectable, shape.known
        codes = {at: self._code(name) for at, name in known.items()}
        self.known = sorted(known, key=lambda at: names.all[codes[at]].shown)  # ties go to the first name
        self.codes = np.array([codes[at] for at in self.known], np.int64)
        self._refuse_repeats(known)
        # A label's own score is kept too: it says how likely the label is to be wrong.
        column_of = np.full(len(names), -1)
        column_of[self.codes] = np.arange(self.codes.size)
        self.label_column = np.full(etalon.size if etalon else 0, -1)
        if etalon:
            self.label_column[verbatim_of(etalon.pairs)] = column_of[category_of(etalon.pairs)]
        # Whether the undecided columns are categories is known only once all their values have been seen.
        self.others: dict[int, list[Floats]] = {at: [] for at in sorted({*shape.extra, *shape.undecided})}
        self.totals: list[Floats] = []
        self.to_beat: list[Floats] = []
        self.wrong_sum, self.wrong_count = 0.0, 0
        self.seen: list[tuple[Ints, Flags]] = []
        self.parts: list[tuple[Ints, Floats, Ints]] = []
        self.probabilities = True

    @property
    def width(self) -> int:
        return len(self.known) + len(self.others)

    def add(self, batch: Batch, verbatim: Ints) -> None:
        scores = self._matrix(batch)
        self.probabilities &= in_unit_range(scores)
        for at, chunks in self.others.items():
            chunks.append(read_numbers(batch.cells[at]))
        if self.shape.undecided:
            every = np.column_stack([scores, *(self.others[at][-1] for at in self.shape.extra)])
            self.totals.append(np.nansum(every, axis=1))
            self.to_beat.append(extra_columns.scores_to_beat(every, self.columns.settings))
            wrong = np.isfinite(scores) & (np.arange(scores.shape[1]) != self.label_column[verbatim, None])
            self.wrong_sum += scores[wrong].sum()
            self.wrong_count += int(wrong.sum())
        offset = sum(rows.size for rows, _ in self.seen)
        self.seen.append((verbatim, np.fmax.reduce(np.abs(scores), axis=1, initial=0) > 0))
        kept = np.flatnonzero(self._within_reach(scores, verbatim))
        row, column = np.divmod(kept.astype(np.int32), scores.shape[1] or 1)
        self.parts.append((pair(verbatim[row], self.codes[column]), scores.ravel()[kept], row + offset))

    def finish(self) -> Iterator[tuple[Ints, Floats]]:
        if not self.seen:
            return
        verbatim, spoke = (np.concatenate(part) for part in zip(*self.seen, strict=True))
        others = {at: drain(chunks) for at, chunks in self.others.items()}
        for at, is_category in self._judge(others).items():
            if not is_category:
                del self.others[at]
                continue
            scores, row = others[at], np.flatnonzero(np.isfinite(others[at]))
            spoke |= scores > 0
            code = self._code((self.shape.extra | self.shape.undecided)[at])
            self.parts.append((pair(verbatim[row], code), scores[row], row))
        # A row of zeros is no prediction, unless it is the one score of a yes-or-no model.
        while self.parts:
            pairs, scores, row = self.parts.pop()
            wanted = spoke[row] | (self.width == 1)
            yield (pairs, scores) if wanted.all() else (pairs[wanted], scores[wanted])

    def _judge(self, others: dict[int, Floats]) -> dict[int, bool]:
        """Is each of the other columns a category?"""
        verdicts = {at: bool(np.isfinite(others[at]).any()) for at in self.shape.extra}
        undecided = {at: others[at] for at in self.shape.undecided}
        if not self.known:  # no name is the etalon's, which the caller will point out
            return verdicts | {at: in_unit_range(scores) for at, scores in undecided.items()}
        if not undecided:
            return verdicts
        known = extra_columns.KnownScores(
            total=drain(self.totals),
            to_beat=drain(self.to_beat),
            highest=max(scores.max(initial=-np.inf) for _, scores, _ in self.parts),
            mean_when_wrong=self.wrong_sum / max(self.wrong_count, 1),
            graded=any((scores % 1 != 0).any() for _, scores, _ in self.parts),
            probabilities=self.probabilities,
        )
        judged = extra_columns.which_are_categories(undecided, known)
        if doubts := [self.columns.shown(at) for at, verdict in judged.items() if verdict is None]:
            raise InputError(
                f"{self.table.name}: the etalon has no category for {', '.join(doubts[:20])}, whose numbers would "
                f"change some answers. If it is a category of the model, give {setting('extra_category', doubts[0])}; "
                f"if not, give {setting('ignore_column', doubts[0])}. Both can name several."
            )
        return verdicts | {at: bool(verdict) for at, verdict in judged.items()}

    def _code(self, name: str) -> int:
        return self.names.add(name, self.table.name, self.table.header_row, role="scores")

    def _refuse_repeats(self, known: dict[int, str]) -> None:
        by_name: dict[str, int] = {}
        for at, name in known.items():
            if (other := by_name.setdefault(name, at)) != at:
                raise InputError(
                    f"{self.table.name}: {self.columns.shown(other)} and {self.columns.shown(at)} are both "
                    "scores of one category. Keep one of them."
                )

    def _matrix(self, batch: Batch) -> Floats:
        cells = [batch.cells[at] for at in self.known]
        if len({column.type for column in cells}) == 1:  # one call, however many categories
            flat = read_numbers(pa.concat_arrays(cells))
        else:
            flat = np.concatenate([np.empty(0), *map(read_numbers, cells)])
        scores = np.ascontiguousarray(flat.reshape(len(cells), batch.rows.size).T)
        if np.isposinf(scores).any():
            row, column = np.argwhere(np.isposinf(scores))[0]
            raise self.table.error(
                batch.rows[row],
                f"the score under {self.columns.shown(self.known[column])} is not a number. Correct or empty it.",
            )
        return scores

    def _within_reach(self, scores: Floats, verbatim: Ints) -> Flags:
        """For each score: could some threshold and count select it, or is it the label's own?"""
        wanted = scores >= self.selectable.floor
        rows, left = np.arange(len(scores)), np.fmax(scores, -np.inf)
        for _ in range(min(self.selectable.best, scores.shape[1])):
            best = left.argmax(axis=1)
            wanted[rows, best] = True
            left[rows, best] = -np.inf
        if self.label_column.size:
            labelled = np.flatnonzero(self.label_column[verbatim] >= 0)
            wanted[labelled, self.label_column[verbatim[labelled]]] = True
        return wanted & ~np.isnan(scores)
