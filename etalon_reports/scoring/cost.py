"""What each category's mistakes cost, with the harm that they do to other categories."""

import numpy as np

from etalon_reports.arrays import Floats, Ints, category_of, pair, verbatim_of
from etalon_reports.scoring.counts import Counts, ratio


def costs(counts: Counts, mixups: tuple[Ints, Ints, Ints]) -> Floats:
    """For each category, the weighted F1 gained if its misses and what it wrongly takes were all put right."""
    missed, said, count = mixups
    # A row for each category and each other one that it is mixed up with, in either direction.
    rows, row_of = np.unique(np.concatenate([pair(said, missed), pair(missed, said)]), return_inverse=True)
    own, other = verbatim_of(rows), category_of(rows)
    regained = np.bincount(row_of[: count.size], count, rows.size).astype(np.int64)
    relieved = np.bincount(row_of[count.size :], count, rows.size).astype(np.int64)
    after = Counts(counts.tp[other] + regained, counts.fp[other] - relieved, counts.fn[other] - regained)
    others_gain = np.bincount(own, after.total * (after.f1 - counts.f1[other]), counts.tp.size)
    return ratio(counts.total * (1 - counts.f1) + others_gain, counts.total.sum())
