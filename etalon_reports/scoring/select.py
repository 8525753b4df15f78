"""The one selection rule: scores from the threshold up, then the best few, else the fallback."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etalon_reports.arrays import Flags, Floats, Ints, marked, pair, run_starts, runs, verbatim_of

Places = NDArray[np.int16]


@dataclass(frozen=True)
class Ranked:
    """Each (verbatim, category) that the model named, once and in order."""

    pairs: Ints
    score: Floats
    rank: Places  # from 0 within a verbatim; `depth` stands for anything further down
    depth: int

    def top_scores(self, size: int) -> Floats:
        """Each verbatim's best score, or -inf."""
        top, best = np.full(size, -np.inf), self.rank == 0
        top[verbatim_of(self.pairs[best])] = self.score[best]
        return top


def rank(pairs: Ints, scores: Floats | None, depth: int, *, count_rows: bool = True) -> Ranked:
    """Categories must be numbered in the order of their names, which settles the last ties."""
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
    return Ranked(pairs, score, _places(verbatim_of(pairs), score, rows, depth), depth)


def _places(verbatim: Ints, score: Floats, rows: Ints | None, depth: int) -> Places:
    """A round for each place is far quicker than a sort, as only the first few places matter."""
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
    """Within its run. NaN is never the highest."""
    return values == np.repeat(np.fmax.reduceat(values, starts), lengths)


def select(
    ranked: Ranked, answered: Flags, threshold: float | None, count: int | None, fallback: int | None
) -> Ints:
    kept = np.ones(ranked.pairs.size, bool)
    if threshold is not None:
        kept &= ranked.score >= threshold
    if count is not None:
        kept &= ranked.rank < count
    chosen = ranked.pairs[kept]
    if fallback is None:
        return chosen
    with_nothing = answered & ~marked(verbatim_of(chosen), answered.size)
    return np.concatenate([chosen, pair(np.flatnonzero(with_nothing), fallback)])
