"""Paired tests of two models on the same verbatims."""

import math
from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, look_up, sorted_unique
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
    if abs(change) < 1e-12:
        return PairedTest(0.0, error, 1.0)
    # The normal curve trusts a handful of verbatims too far. If d of them changed, even all
    # in one direction, chance does that once in 2^(d − 1) times.
    changed = np.concatenate([_said_only_by(new, old).verbatim, _said_only_by(old, new).verbatim])
    differing = sorted_unique(changed).size
    return PairedTest(change, error, max(_two_sided(change / error) if error else 0, 2 * 0.5**differing))


def clearly_moved(new: Pairs, old: Pairs) -> Flags:
    """For each category: did its F1 move by more than chance explains, among this many categories?"""
    a, b = new.counts, old.counts
    only_a, only_b = _said_only_by(new, old).counts, _said_only_by(old, new).counts
    f1 = Counts(a.tp + b.tp, a.fp + b.fp, a.fn + b.fn).f1
    z = ratio(
        (2 - f1) * (only_a.tp - only_b.tp) - f1 * (only_a.fp - only_b.fp),
        np.sqrt((2 - f1) ** 2 * (only_a.tp + only_b.tp) + f1**2 * (only_a.fp + only_b.fp)),
    )
    moved, tested = np.zeros(z.size, bool), a.total > 0
    moved[tested] = _benjamini_hochberg(np.array([_two_sided(value) for value in z[tested]]))
    return moved


def _said_only_by(one: Pairs, other: Pairs) -> Pairs:
    rows = one.predicted & (look_up(one.codes, other.codes[other.predicted]) < 0)
    columns = one.verbatim[rows], one.category[rows], one.actual[rows], one.predicted[rows]
    return Pairs(*columns, one.scored, one.categories)


def _two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def _benjamini_hochberg(p_values: Floats) -> Flags:
    ordered = np.sort(p_values)
    passing = ordered[ordered * ordered.size <= LEVEL * np.arange(1, ordered.size + 1)]
    return p_values <= passing.max(initial=-1)
