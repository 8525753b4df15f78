"""Paired tests of two models on the same verbatims."""

import math
from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, look_up, pair
from etalon_reports.scoring.counts import Counts, ratio
from etalon_reports.scoring.intervals import influence, variance
from etalon_reports.scoring.pairs import Pairs

LEVEL = 0.05


@dataclass(frozen=True)
class PairedTest:
    change: float
    standard_error: float
    p_value: float


def paired_test(new: Pairs, old: Pairs) -> PairedTest:
    change = new.counts.weighted_f1 - old.counts.weighted_f1
    error = math.sqrt(variance(influence(new) - influence(old)))
    if error > 1e-12:
        return PairedTest(change, error, _two_sided(change / error))
    # Every verbatim moved alike, or none did. Two such verbatims prove nothing; twenty do.
    return PairedTest(change, 0.0, min(1.0, 2 * 0.5**new.n) if abs(change) > 1e-12 else 1.0)


def clearly_moved(new: Pairs, old: Pairs) -> Flags:
    """For each category: did its F1 move by more than chance explains, among this many categories?"""
    a, b = new.counts, old.counts
    (true_a, false_a), (true_b, false_b) = _said_only_by(new, old), _said_only_by(old, new)
    f1 = Counts(a.tp + b.tp, a.fp + b.fp, a.fn + b.fn).f1
    z = ratio(
        (2 - f1) * (true_a - true_b) - f1 * (false_a - false_b),
        np.sqrt((2 - f1) ** 2 * (true_a + true_b) + f1**2 * (false_a + false_b)),
    )
    moved, tested = np.zeros(z.size, bool), a.total > 0
    moved[tested] = _benjamini_hochberg(np.array([_two_sided(value) for value in z[tested]]))
    return moved


def _said_only_by(one: Pairs, other: Pairs) -> tuple[Ints, Ints]:
    ours, theirs = (pair(side.verbatim, side.category)[side.predicted] for side in (one, other))
    alone = look_up(ours, theirs) < 0
    category, right = one.category[one.predicted][alone], one.actual[one.predicted][alone]
    return np.bincount(category[right], minlength=one.categories), np.bincount(
        category[~right], minlength=one.categories
    )


def _two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def _benjamini_hochberg(p_values: Floats) -> Flags:
    ordered = np.sort(p_values)
    passing = ordered[ordered * ordered.size <= LEVEL * np.arange(1, ordered.size + 1)]
    return p_values <= passing.max(initial=-1)
