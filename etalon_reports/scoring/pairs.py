"""Pairs: a row wherever a category is actual or predicted for a verbatim.

Single-topic is the case of one label each, so everything is counted one way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etalon_reports.arrays import Flags, Ints, category_of, marked, pair, run_starts, verbatim_of
from etalon_reports.scoring.counts import Counts


@dataclass(frozen=True)
class Pairs:
    verbatim: Ints
    category: Ints
    actual: Flags
    predicted: Flags
    scored: Flags  # for each verbatim: one with no row at all still counts in n
    categories: int

    @classmethod
    def join(cls, actual: Ints, predicted: Ints, scored: Flags, categories: int) -> "Pairs":
        tagged = np.sort(np.concatenate([actual << 1, predicted << 1 | 1]))
        first = run_starts(tagged >> 1)
        last = np.roll(first, -1)
        pairs = tagged[first] >> 1
        is_actual, is_predicted = tagged[first] & 1 == 0, tagged[last] & 1 == 1
        everything = np.ones_like(scored)
        return cls(
            verbatim_of(pairs), category_of(pairs), is_actual, is_predicted, everything, categories
        ).within(scored)

    def within(self, verbatims: Flags) -> "Pairs":
        if np.array_equal(verbatims, self.scored):
            return self
        rows = np.flatnonzero(verbatims[self.verbatim])
        columns = self.verbatim[rows], self.category[rows], self.actual[rows], self.predicted[rows]
        return Pairs(*columns, self.scored & verbatims, self.categories)

    @cached_property
    def n(self) -> int:
        return int(np.count_nonzero(self.scored))

    @property
    def codes(self) -> Ints:
        """Each row's verbatim and category as one integer, in rising order."""
        return pair(self.verbatim, self.category)

    @property
    def outcome(self) -> Ints:
        """Each row's cell in a table with a line for each category: TN, FP, FN, TP."""
        return self.category * 4 + self.actual * 2 + self.predicted

    @cached_property
    def counts(self) -> Counts:
        table = np.bincount(self.outcome, minlength=4 * self.categories).reshape(-1, 4)
        return Counts(tp=table[:, 3], fp=table[:, 1], fn=table[:, 2])

    @cached_property
    def wrong(self) -> Flags:
        """For each verbatim: is any of its categories missed or added?"""
        return marked(self.verbatim[self.actual != self.predicted], self.scored.size)

    @cached_property
    def missed_outright(self) -> Ints:
        """For each category: its misses where the model named no category at all."""
        return self._rows_without(self.predicted)

    @cached_property
    def added_outright(self) -> Ints:
        """For each category: its additions where the verbatim has no topic at all."""
        return self._rows_without(self.actual)

    def _rows_without(self, side: Flags) -> Ints:
        has_any = marked(self.verbatim[side], self.scored.size)
        return np.bincount(self.category[~has_any[self.verbatim]], minlength=self.categories)

    @property
    def accuracy(self) -> float:
        return (self.n - int(np.count_nonzero(self.wrong))) / self.n

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always naming the commonest category, or of never naming any."""
        verbatim, category = self.verbatim[self.actual], self.category[self.actual]
        labels = np.bincount(verbatim, minlength=self.scored.size)
        alone = np.bincount(category[labels[verbatim] == 1], minlength=1)
        return max(int(alone.max()), self.n - int(np.count_nonzero(labels))) / self.n
