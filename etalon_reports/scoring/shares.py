"""True shares of unlabelled texts, from the counted ones and the model's mistakes on the etalon.

docs/method.md has the formulas, in the same letters.
"""

from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, pair, spread, verbatim_of
from etalon_reports.scoring.pairs import Pairs

# With fewer true positives, a category's mistakes are too poorly known to undo.
ENOUGH_FOUND = 10
_SINGULAR = 1e8


@dataclass
class Tally:
    """What the model said of the unlabelled texts. It grows batch by batch, and its size does not."""

    usable: Flags  # for each category
    n: int
    counts: Ints
    together: Floats  # of the usable categories: how often each two were given to one text

    @staticmethod
    def beside(etalon: Pairs) -> "Tally":
        usable = etalon.counts.tp >= ENOUGH_FOUND
        return Tally(usable, 0, np.zeros(usable.size, np.int64), np.zeros((usable.sum(), usable.sum())))

    def add(self, said: Ints, texts: int) -> None:
        """`said` are sorted, unique pairs of a text and a category."""
        own = _only(said, self.usable)
        self.n += texts
        self.counts += np.bincount(category_of(said), minlength=self.usable.size)
        self.together += _gram(own, own, self.together.shape, np.ones(texts))


def corrected_shares(etalon: Pairs, tally: Tally) -> tuple[Floats, Floats]:
    """Each category's share and its standard error. Both are NaN where they cannot be had."""
    shares, errors = np.full((2, tally.usable.size), np.nan)
    k, verbatims = int(tally.usable.sum()), np.flatnonzero(etalon.scored)
    x, z = (_only(etalon.codes[side], tally.usable) for side in (etalon.actual, etalon.predicted))
    sum_to_one = np.array_equal(verbatim_of(x), verbatims)
    width = k + (not sum_to_one)
    if not sum_to_one:
        x = np.sort(np.concatenate([x, pair(verbatims, k)]))

    def grams(weights: Floats) -> tuple[Floats, Floats]:
        return _gram(x, x, (width, width), weights), _gram(x, z, (width, k), weights)

    xx, xz = grams(np.ones(etalon.scored.size))
    xx_inverse = np.linalg.pinv(xx, hermitian=True)
    fit = xx_inverse @ xz  # B, over b
    if not k or np.linalg.cond(fit[:k]) > _SINGULAR:
        return shares, errors
    a, q = np.linalg.inv(fit[:k].T), tally.counts[tally.usable] / tally.n
    p = a @ (q - fit[k:].sum(axis=0))

    leverage = (xx_inverse @ np.append(p, 1)[:width])[category_of(x)]
    weights = np.square(np.bincount(verbatim_of(x), leverage, etalon.scored.size))
    xx, xz = grams(weights)
    from_etalon = _gram(z, z, (k, k), weights) - xz.T @ fit - fit.T @ xz + fit.T @ xx @ fit
    from_traffic = (tally.together / tally.n - np.outer(q, q)) / tally.n
    # A count of none or all is not certain either.
    from_traffic += np.diag(np.isin(q, (0, 1)) * 2 / tally.n**2)
    variance = ((a @ (from_etalon + from_traffic)) * a).sum(axis=1)
    shares[tally.usable], errors[tally.usable] = p, np.sqrt(np.maximum(variance, 0))
    return shares, errors


def _only(pairs: Ints, usable: Flags) -> Ints:
    """The pairs of the usable categories, which are numbered anew."""
    kept = pairs[usable[category_of(pairs)]]
    return pair(verbatim_of(kept), (np.cumsum(usable) - 1)[category_of(kept)])


def _gram(left: Ints, right: Ints, shape: tuple[int, ...], weights: Floats) -> Floats:
    """LᵀWR, for two matrices of 0s and 1s that are given as sorted pairs."""
    per_verbatim = np.bincount(verbatim_of(right), minlength=weights.size)
    verbatim = verbatim_of(left)
    row, column = spread((np.cumsum(per_verbatim) - per_verbatim)[verbatim], per_verbatim[verbatim])
    cell = category_of(left)[row] * shape[1] + category_of(right)[column]
    return np.bincount(cell, weights[verbatim[row]], shape[0] * shape[1]).reshape(shape).astype(float)
