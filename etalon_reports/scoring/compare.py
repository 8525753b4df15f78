"""Tests of two models: paired on the same verbatims, or unpaired from each one's own figures."""

import math
from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, look_up, sorted_unique
from etalon_reports.scoring.counts import Counts, ratio
from etalon_reports.scoring.estimate import Estimate
from etalon_reports.scoring.intervals import Z, influence, variance
from etalon_reports.scoring.pairs import Pairs

LEVEL = 0.05


@dataclass(frozen=True)
class Difference:
    change: float
    standard_error: float
    p_value: float


def paired_test(new: Pairs, old: Pairs) -> Difference:
    """Test the change in weighted F1 between two models' answers to the same verbatims."""
    change = new.counts.weighted_f1 - old.counts.weighted_f1
    error = math.sqrt(variance(influence(new) - influence(old)))
    if abs(change) < 1e-12:
        return Difference(0.0, error, 1.0)
    # The normal curve trusts a handful of verbatims too far. If d of them changed, even all
    # in one direction, chance does that once in 2^(d − 1) times.
    changed = np.concatenate([_said_only_by(new, old).verbatim, _said_only_by(old, new).verbatim])
    differing = sorted_unique(changed).size
    return Difference(change, error, max(_two_sided(change / error) if error else 0, 2 * 0.5**differing))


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
    moved[tested] = benjamini_hochberg(np.array([_two_sided(value) for value in z[tested]]))
    return moved


def unpaired_test(new: Estimate, old: Estimate) -> Difference:
    """Test the difference between two weighted F1s that were measured on different verbatims."""
    change, error = new.f1 - old.f1, math.sqrt(_variance_behind(new) + _variance_behind(old))
    if abs(change) < 1e-12:
        return Difference(0.0, error, 1.0)
    # A few verbatims that are all right or all wrong have no variance, yet chance can split them so.
    sizes = new.size + 1, old.size + 1
    splits = math.lgamma(sum(sizes) - 1) - sum(map(math.lgamma, sizes))
    return Difference(change, error, max(_two_sided(change / error) if error else 0, 2 * math.exp(-splits)))


def unpaired_category_p(new: Estimate, old: Estimate) -> float:
    """The p-value of the pooled two-proportion test on TP / (TP + FP + FN)."""
    now, before = (side.f1 / (2 - side.f1) for side in (new, old))
    pooled = (now * new.size + before * old.size) / (new.size + old.size)
    error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / new.size + 1 / old.size))
    return _two_sided((now - before) / error) if error else 1.0


def _variance_behind(estimate: Estimate) -> float:
    """The variance that a Wilson interval was made from. Records keep the interval, not the variance."""
    f1, low = estimate.f1, estimate.low
    return f1 * (1 - f1) * (f1 - low) ** 2 / (Z**2 * low * (1 - low)) if 0 < low < 1 else 0.0


def _said_only_by(one: Pairs, other: Pairs) -> Pairs:
    rows = one.predicted & (look_up(one.codes, other.codes[other.predicted]) < 0)
    columns = one.verbatim[rows], one.category[rows], one.actual[rows], one.predicted[rows]
    return Pairs(*columns, one.scored, one.categories)


def _two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def benjamini_hochberg(p_values: Floats) -> Flags:
    ordered = np.sort(p_values)
    passing = ordered[ordered * ordered.size <= LEVEL * np.arange(1, ordered.size + 1)]
    return p_values <= passing.max(initial=-1)
