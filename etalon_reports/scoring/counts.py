"""Every figure comes from three counts for each category. The last axis is the categories."""

from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints


def ratio(part: Floats | Ints, whole: Floats | Ints) -> Floats:
    """`part` / `whole`. 0/0 is 0 here, as in averages; the Result shows it as None."""
    return part / np.where(whole == 0, 1, whole)


def _sum(values: Floats) -> Floats:
    # In sequence, so that a category with nothing in it cannot move the last digit.
    return np.cumsum(values, axis=-1)[..., -1]


@dataclass(frozen=True)
class Counts:
    tp: Ints
    fp: Ints
    fn: Ints

    @property
    def total(self) -> Ints:
        return self.tp + self.fn

    @property
    def said(self) -> Ints:
        return self.tp + self.fp

    @property
    def used(self) -> Flags:
        return self.total + self.fp > 0

    @property
    def precision(self) -> Floats:
        return ratio(self.tp, self.said)

    @property
    def recall(self) -> Floats:
        return ratio(self.tp, self.total)

    @property
    def f1(self) -> Floats:
        return self.f_beta(1)

    def f_beta(self, beta: float) -> Floats:
        hits = self.tp * np.float64(1 + beta**2)
        return ratio(hits, hits + beta**2 * self.fn + self.fp)

    def weighted(self, figure: Floats) -> Floats:
        return ratio(_sum(figure * self.total), self.total.sum(axis=-1))

    @property
    def weighted_f1(self) -> float:
        return float(self.weighted(self.f1))

    @property
    def macro_f1(self) -> float:
        return float(ratio(_sum(self.f1), self.used.sum()))

    @property
    def micro_f1(self) -> float:
        return float(ratio(2 * self.tp.sum(), self.total.sum() + self.said.sum()))
