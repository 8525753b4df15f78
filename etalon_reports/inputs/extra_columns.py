"""Numeric columns beside wide scores that the etalon has no category for: categories, or something else?"""

from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats
from etalon_reports.inputs.cells import in_unit_range
from etalon_reports.settings import Settings

# Probabilities are often saved with two digits.
_ROUNDING = 0.03
# With fewer rows, a mean says too little.
_ENOUGH_ROWS = 30


@dataclass(frozen=True)
class KnownScores:
    """What the other columns are judged against: the scores of the etalon's categories."""

    total: Floats  # of each row
    to_beat: Floats  # in each row, the least score that would be among the answers
    highest: float
    mean_when_wrong: float  # of the scores for categories other than the verbatim's own
    graded: bool  # not just whole numbers
    probabilities: bool


def scores_to_beat(scores: Floats, settings: Settings) -> Floats:
    """For each row: the least score that would be among its answers."""
    count = settings.categories_count if settings.multi_topic else 1
    threshold = settings.threshold_in_force
    least = np.full(len(scores), -np.inf if threshold is None else threshold)
    if count is None or count > scores.shape[1]:
        return least
    return np.fmax(least, np.partition(np.fmax(scores, -np.inf), -count, axis=1)[:, -count])


def which_are_categories(columns: dict[int, Floats], known: KnownScores) -> dict[int, bool | None]:
    """Is each a category? None where it would change an answer and the numbers cannot tell."""
    possible = {at: scores for at, scores in columns.items() if not _is_something_else(scores, known)}
    together = known.total + sum(np.nan_to_num(scores, posinf=0) for scores in possible.values())
    verdicts: dict[int, bool | None] = dict.fromkeys(columns, False)
    for at, scores in possible.items():
        wins = np.isfinite(scores) & (scores >= known.to_beat) & (scores != 0)
        if not wins.any():
            verdicts[at] = in_unit_range(scores)
        elif _make_a_whole(together, wins) or _make_a_whole(known.total + scores, wins):
            verdicts[at] = True
        elif not _make_a_whole(known.total, wins):
            verdicts[at] = _is_like_a_wrong_category(scores, known) or None
    return verdicts


def _is_something_else(scores: Floats, known: KnownScores) -> bool:
    """Is the column a flag, a count, a timing, or a setting that was saved on every row?"""
    values = scores[np.isfinite(scores)]
    if not values.size or (known.graded and not (values % 1).any()):
        return True
    if not in_unit_range(values) and (known.probabilities or np.median(values) > known.highest):
        return True
    is_constant = values.size > 2 and values.min() == values.max() != 0
    return bool(is_constant and not _make_a_whole(known.total + scores, np.isfinite(scores)))


def _is_like_a_wrong_category(scores: Floats, known: KnownScores) -> bool:
    """Does it score as low as wrong categories do? One that the etalon lacks is wrong for every verbatim."""
    values = scores[np.isfinite(scores)]
    if not known.probabilities or values.size < _ENOUGH_ROWS:
        return False
    return bool(values.mean() <= known.mean_when_wrong + 4 * values.std() / np.sqrt(values.size))


def _make_a_whole(totals: Floats, rows: Flags) -> bool:
    """Do these rows add up to 1 or to 100, as the probabilities of all a model's categories do?"""
    return any(np.mean(np.abs(totals[rows] / whole - 1) <= _ROUNDING) > 0.9 for whole in (1, 100))
