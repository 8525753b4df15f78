"""Which categories are taken for which."""

import numpy as np

from etalon_reports.arrays import Ints, category_of, pair, spread, verbatim_of
from etalon_reports.scoring.pairs import Pairs

# Crossing every miss with every addition is done in parts of this many, to bound memory.
_PART = 4_000_000


def mixups(pairs: Pairs) -> tuple[Ints, Ints, Ints]:
    """Each "missed A, said B" with its count. With one label each, these are the matrix's wrong cells."""
    missed, added = pairs.actual & ~pairs.predicted, pairs.predicted & ~pairs.actual
    verbatim, category, said = pairs.verbatim[missed], pairs.category[missed], pairs.category[added]
    additions = np.bincount(pairs.verbatim[added], minlength=pairs.scored.size)
    starts, lengths = (np.cumsum(additions) - additions)[verbatim], additions[verbatim]
    cuts = np.searchsorted(np.cumsum(lengths), np.arange(_PART, lengths.sum(), _PART))
    cells, counts = np.empty(0, np.int64), np.empty(0, np.int64)
    for part in np.split(np.arange(verbatim.size), cuts):
        miss, addition = spread(starts[part], lengths[part])
        new, new_counts = np.unique(pair(category[part][miss], said[addition]), return_counts=True)
        cells, index = np.unique(np.concatenate([cells, new]), return_inverse=True)
        counts = np.bincount(index, np.concatenate([counts, new_counts])).astype(np.int64)
    return verbatim_of(cells), category_of(cells), counts
