"""The counts at every threshold and count at once, and an honest score for the best of them."""

from collections.abc import Sequence

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, marked, verbatim_of
from etalon_reports.scoring.counts import Counts
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import Ranked

ThresholdAndCount = tuple[float | None, int | None]


def count_settings(
    ranked: Ranked,
    pairs: Pairs,
    answered: Flags,
    half: Ints,
    fallback: int | None,
    settings: Sequence[ThresholdAndCount],
) -> Counts:
    """Counts with the axes: half of the etalon, setting, category."""
    thresholds = sorted({threshold for threshold, _ in settings if threshold is not None})
    limits = sorted({count for _, count in settings if count is not None})
    actual = pairs.codes[pairs.actual]

    # A score falls in the bin of the last threshold that it reaches, a rank in that of the first limit.
    verbatim = verbatim_of(ranked.pairs)
    right = np.zeros(ranked.pairs.size + 1, bool)
    right[look_up(actual, ranked.pairs)] = True
    shape = (2, 2, len(limits) + 1, len(thresholds) + 1, pairs.categories)
    rank_bin = np.searchsorted(limits, np.arange(ranked.depth + 1), "right")[ranked.rank]
    cell = (right[:-1] * 2 + half[verbatim]) * shape[2] + rank_bin
    cell = (cell * shape[3] + _bins(ranked.score, thresholds)) * shape[4] + category_of(ranked.pairs)
    binned = np.bincount(cell[pairs.scored[verbatim]], minlength=np.prod(shape)).reshape(shape)
    kept = np.flip(np.flip(binned, 3).cumsum(3), 3).cumsum(2)

    if fallback is not None:
        eligible = np.flatnonzero(answered & pairs.scored)
        top = ranked.top_scores(answered.size)[eligible]
        is_right = marked(verbatim_of(actual[category_of(actual) == fallback]), answered.size)[eligible]
        # A verbatim falls back from the first threshold that its best score misses.
        first_miss = np.where(np.isneginf(top), 0, _bins(top, thresholds) + 1)
        cell = (is_right * 2 + half[eligible]) * (shape[3] + 1) + first_miss
        fallen = np.bincount(cell, minlength=4 * (shape[3] + 1)).reshape(2, 2, 1, -1).cumsum(3)
        kept[..., fallback] += fallen[..., :-1]

    at_limit = [len(limits) if count is None else limits.index(count) for _, count in settings]
    at_threshold = [0 if threshold is None else thresholds.index(threshold) + 1 for threshold, _ in settings]
    fp, tp = kept[:, :, at_limit, at_threshold]
    totals = np.bincount(half[verbatim_of(actual)] * shape[4] + category_of(actual), minlength=2 * shape[4])
    return Counts(tp, fp, totals.reshape(2, 1, -1) - tp)


def _bins(scores: Floats, thresholds: Sequence[float]) -> Ints:
    """For each score: how many of the thresholds it reaches."""
    bins = np.zeros(scores.size, np.uint8)
    for threshold in thresholds:  # for so few, quicker than a binary search
        bins += scores >= threshold
    return bins.astype(np.int64)


def whole(halves: Counts) -> Counts:
    return Counts(halves.tp.sum(0), halves.fp.sum(0), halves.fn.sum(0))


def best(counts: Counts, beta: float) -> Ints:
    """The index of the best setting; of equals, the first."""
    return np.round(counts.weighted(counts.f_beta(beta)), 12).argmax(axis=-1)


def cross_fitted(halves: Counts, beta: float) -> Counts:
    """Each half, scored at the setting that the other half chose."""
    chosen = ([0, 1], best(halves, beta)[::-1])
    return whole(Counts(halves.tp[chosen], halves.fp[chosen], halves.fn[chosen]))
