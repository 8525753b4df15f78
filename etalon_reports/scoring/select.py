"""The one selection rule: scores from the threshold up, then the best few, else the fallback."""

from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, marked, pair, run_starts, verbatim_of


@dataclass(frozen=True)
class Ranked:
    """Each (verbatim, category) that the model named, once and in order."""

    pairs: Ints
    score: Floats
    rank: Ints  # from 0 within a verbatim; `depth` stands for anything further down
    depth: int

    def top_scores(self, size: int) -> Floats:
        """Each verbatim's best score, or -inf."""
        top, best = np.full(size, -np.inf), self.rank == 0
        top[verbatim_of(self.pairs[best])] = self.score[best]
        return top


def rank(pairs: Ints, scores: Floats | None, depth: int, *, count_rows: bool = True) -> Ranked:
    """Categories must be numbered in the order of their names, which settles the last ties."""
    order = np.argsort(pairs)
    pairs = pairs[order]
    score = np.ones(pairs.size) if scores is None else scores[order]
    starts = np.flatnonzero(run_starts(pairs))
    rows = np.diff(starts, append=pairs.size)
    if starts.size < pairs.size:
        pairs, score = pairs[starts], np.maximum.reduceat(score, starts)

    verbatim = verbatim_of(pairs)
    ranks, left = np.full(pairs.size, depth), score.copy()
    groups = np.flatnonzero(run_starts(verbatim))
    # A round for each place is far quicker than a sort, as only the first few places matter.
    for place in range(depth):
        if not (best := np.flatnonzero(_is_highest(left, groups))).size:
            break
        if count_rows and not (firsts := run_starts(verbatim[best])).all():
            best = best[_is_highest(rows[best], np.flatnonzero(firsts))]
        best = best[run_starts(verbatim[best])]
        ranks[best], left[best] = place, np.nan
    return Ranked(pairs, score, ranks, depth)


def _is_highest(values: Floats | Ints, groups: Ints) -> Flags:
    """Within each of the runs that start at `groups`. NaN is never the highest."""
    return values == np.repeat(np.fmax.reduceat(values, groups), np.diff(groups, append=values.size))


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
