"""Signs that an evaluation with no alarm and no failed gate is still not to be called OK.

A series' first record has nothing to fall from, and a copy of the labels only ever rises.
"""

from etalon_reports.evaluation.result import Result

# No mistake in so many verbatims claims an error rate under 1%, which labellers themselves do not reach.
_TOO_MANY_FOR_PERFECT = 300
# A model that gains less than this share of what guessing leaves (Cohen's kappa) is hardly better than guessing.
_LEAST_SKILL = 0.1
# With fewer verbatims outside the commonest category, a sound model could seem to be guessing.
_ENOUGH_TO_SHOW_SKILL = 10


def is_too_perfect(result: Result) -> bool:
    return result.findings.perfect and result.n >= _TOO_MANY_FOR_PERFECT


def is_guessing(result: Result) -> bool:
    """Whether the model is hardly more often right than if its answers were dealt out at random."""
    categories = result.categories
    if result.n - max((each.total for each in categories), default=0) < _ENOUGH_TO_SHOW_SKILL:
        return False
    right = sum(each.tp for each in categories)
    right_by_chance = sum(each.total * (each.tp + each.fp) for each in categories) / result.n
    # The mean of the labels and the answers given, which in single-topic is n.
    possible = sum(each.total + each.tp + each.fp for each in categories) / 2
    return right - right_by_chance < _LEAST_SKILL * (possible - right_by_chance)
