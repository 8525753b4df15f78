"""How the page's room for verbatims is shared among its lists."""

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, runs, spread
from etalon_reports.evaluation.changes import Changes
from etalon_reports.scoring.pairs import Pairs

# A list's claim on the room is its length, but one huge list must not crowd out the rest.
_LARGEST_CLAIM = 50
# The broken and the fixed verbatims are each one list for the whole model.
_CHANGE_CLAIM = 300
# The lists of right answers share one claim. Each gets more than a lone mistake, and less than a large one.
_RIGHT_CLAIM, _RIGHT_RANGE = 600, (1.1, 10)


def by_turn(verbatims: Ints, pairs: Pairs, changes: Changes | None, *, multi_topic: bool) -> Ints:
    """The verbatims, each at its earliest turn in any list. Within a list they keep their order."""
    lists = [_outcomes(verbatims, pairs) if multi_topic else _cells(verbatims, pairs)]
    earliest = np.full(pairs.scored.size, np.inf)
    if changes:
        lists.append(_outcomes(verbatims, changes.new_mistakes))
        for flags in changes.of_kind("broken"), changes.of_kind("fixed"):
            own = verbatims[flags[verbatims]]
            earliest[own] = _turn(np.arange(own.size), _CHANGE_CLAIM)
    for verbatim, group, right in lists:
        order = np.argsort(group.astype(np.min_scalar_type(group.max(initial=0))), kind="stable")
        starts, sizes = runs(group[order])
        run, at = spread(starts, sizes)
        is_right = right[order[starts]]
        each_right = np.clip(_RIGHT_CLAIM / max(is_right.sum(), 1), *_RIGHT_RANGE)
        claim = np.minimum(sizes, np.where(is_right, each_right, _LARGEST_CLAIM))[run]
        np.minimum.at(earliest, verbatim[order], _turn(at - starts[run], claim))
    return verbatims[np.argsort(earliest[verbatims], kind="stable")]


def _turn(place: Ints, claim: Floats | float) -> Floats:
    """When each place in a list gets its room. Lists fill in proportion to their claims.

    The extra half makes a longer list whole before a shorter one.
    """
    return (place + 1.5) / claim


def _cells(verbatims: Ints, pairs: Pairs) -> tuple[Ints, Ints, Flags]:
    """The verbatims, their cells of the matrix, and whether those are right answers."""
    cell = pairs.category * pairs.actual * (pairs.categories + 1) + (pairs.category + 1) * pairs.predicted
    return verbatims, np.bincount(pairs.verbatim, cell)[verbatims].astype(np.int64), ~pairs.wrong[verbatims]


def _outcomes(verbatims: Ints, pairs: Pairs) -> tuple[Ints, Ints, Flags]:
    """The same for each category's TP, FP and FN, where a verbatim can be in several lists."""
    rows = np.bincount(pairs.verbatim, minlength=pairs.scored.size)
    at = spread((np.cumsum(rows) - rows)[verbatims], rows[verbatims])[1]
    return pairs.verbatim[at], pairs.outcome[at], (pairs.actual & pairs.predicted)[at]
