"""95% intervals, all in closed form. docs/method.md gives the reasons."""

import numpy as np

from etalon_reports.arrays import Floats, Ints
from etalon_reports.scoring.counts import Counts, ratio
from etalon_reports.scoring.pairs import Pairs

Z = 1.959963984540054


def wilson(share: Floats, n: Floats | Ints) -> Floats:
    """The low and high ends of the Wilson interval of each share, on a new last axis."""
    centre = (n * share + Z**2 / 2) / (n + Z**2)
    reach = Z * np.sqrt(n * share * (1 - share) + Z**2 / 4) / (n + Z**2)
    return np.stack(
        [np.where(share == 0, 0, centre - reach), np.where(share == 1, 1, centre + reach)], axis=-1
    )


def f1_intervals(counts: Counts) -> Floats:
    """Each category's interval of F1, which is a rising function of the plain share TP / (TP + FP + FN)."""
    involved = counts.total + counts.fp
    ends = wilson(ratio(counts.tp, involved), involved)
    return 2 * ends / (1 + ends)


def influence(pairs: Pairs) -> Floats:
    """How far each verbatim pulls weighted F1."""
    counts = pairs.counts
    f1, weight = counts.f1, ratio(counts.total, counts.total + counts.said)
    shift = f1 - counts.weighted_f1
    # By category, for a pair that is: neither, only predicted, only actual, both.
    pulls = np.stack([0 * f1, -weight * f1, shift - weight * f1, shift + 2 * weight * (1 - f1)], axis=1)
    pull = pulls.ravel()[pairs.outcome]
    return np.bincount(pairs.verbatim, pull, pairs.scored.size) / max(counts.total.sum(), 1)


def variance(influences: Floats) -> float:
    # Sorted, so that the order of the rows cannot move the last digit.
    return float(np.sort(np.square(influences[influences != 0])).sum())


def weighted_f1_interval(pairs: Pairs) -> tuple[float, float]:
    f1, spread = pairs.counts.weighted_f1, variance(influence(pairs))
    effective_n = f1 * (1 - f1) / spread if spread > 1e-24 else pairs.n
    low, high = wilson(np.array(f1), np.array(effective_n))
    return float(low), float(high)
