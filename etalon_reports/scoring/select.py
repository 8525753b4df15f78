"""The one selection rule: scores from the threshold up, then the best few, else the fallback."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etalon_reports.arrays import (
    Flags,
    Floats,
    Ints,
    category_of,
    marked,
    pair,
    run_starts,
    runs,
    verbatim_of,
)

Places = NDArray[np.int16]
Limits = float | Floats | None  # one threshold for all, or one for each category


@dataclass(frozen=True)
class Ranked:
    """Each (verbatim, category) that the model named, once and in order."""

    pairs: Ints
    score: Floats
    rank: Places  # from 0 within a verbatim; `depth` stands for anything further down
    depth: int
    rows: Ints | None  # how often each was named, which settles ties

    def top_scores(self, size: int) -> Floats:
        """Each verbatim's best score, or -inf."""
        top, best = np.full(size, -np.inf), self.rank == 0
        top[verbatim_of(self.pairs[best])] = self.score[best]
        return top


def rank(pairs: Ints, scores: Floats | None, depth: int, *, count_rows: bool = True) -> Ranked:
    """Sort the answers, merge repeats, and give each its place within its verbatim.

    Categories must be numbered in the order of their names, which settles the last ties.
    """
    if scores is None:
        pairs, score = np.sort(pairs), np.broadcast_to(1.0, pairs.size)
    else:
        order = np.argsort(pairs)
        pairs, score = pairs[order], scores[order]
    rows = None
    if not run_starts(pairs).all():
        starts, repeats = runs(pairs)
        rows = repeats if count_rows else None
        pairs, score = pairs[starts], np.maximum.reduceat(score, starts)
    return Ranked(pairs, score, _places(verbatim_of(pairs), score, rows, depth), depth, rows)


def _places(verbatim: Ints, score: Floats, rows: Ints | None, depth: int) -> Places:
    """Each answer's place within its verbatim. A round for each of the first few places is far quicker than a sort."""
    if run_starts(verbatim).all():
        return np.zeros(verbatim.size, np.int16)
    places, left = np.full(verbatim.size, depth, np.int16), score.copy()
    groups = runs(verbatim)
    for place in range(depth):
        if not (best := np.flatnonzero(_is_highest(left, *groups))).size:
            break
        if rows is not None:
            best = best[_is_highest(rows[best], *runs(verbatim[best]))]
        best = best[run_starts(verbatim[best])]
        places[best], left[best] = place, np.nan
    return places


def _is_highest(values: Floats | Ints, starts: Ints, lengths: Ints) -> Flags:
    """For each value: is it the highest of its run? NaN never is."""
    return values == np.repeat(np.fmax.reduceat(values, starts), lengths)


def kept(ranked: Ranked, threshold: Limits, count: int | None) -> Flags:
    """For each of the ranked: does it reach its threshold, and is it then among the best `count`?"""
    passes, place = np.ones(ranked.pairs.size, bool), ranked.rank
    if isinstance(threshold, np.ndarray):
        passes = ranked.score >= threshold[category_of(ranked.pairs)]
        if count is not None and passes.any():  # a lower score may pass where a higher one does not
            rows, place = None if ranked.rows is None else ranked.rows[passes], place.copy()
            place[passes] = _places(verbatim_of(ranked.pairs[passes]), ranked.score[passes], rows, count)
    elif threshold is not None:
        passes = ranked.score >= threshold
    return passes if count is None else passes & (place < count)


def select(
    ranked: Ranked, answered: Flags, threshold: Limits, count: int | None, fallback: int | None
) -> Ints:
    """The pairs that the model gives under this threshold and count. A verbatim with none gets the fallback."""
    chosen = ranked.pairs[kept(ranked, threshold, count)]
    if fallback is None:
        return chosen
    with_nothing = answered & ~marked(verbatim_of(chosen), answered.size)
    return np.concatenate([chosen, pair(np.flatnonzero(with_nothing), fallback)])
