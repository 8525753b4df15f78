"""Signs of a broken model or test that need no earlier evaluation to show.

A series' first record has nothing to fall from, and a copy of the labels only ever rises.
"""

from math import fsum

from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Result
from etalon_reports.own_names import INVALID

# No mistake in so many verbatims claims an error rate under 1%, which labellers themselves do not reach.
_TOO_MANY_FOR_PERFECT = 300
# A model is hardly better than guessing if it is under both of these. Kappa alone is low for any model that
# finds a rare category at the cost of many false hits.
_LEAST_KAPPA = 0.1
_LEAST_INFORMEDNESS = 0.2


def is_too_perfect(result: Result) -> bool:
    """Whether it answers many verbatims, and makes no mistake in any of them."""
    answered = result.n - result.data.missing_predictions
    return round(result.summary.accuracy * result.n) >= answered >= _TOO_MANY_FOR_PERFECT


def is_guessing(result: Result) -> bool:
    """Whether the model is hardly more often right than if its answers were dealt out at random."""
    totals = [each.total for each in result.categories]
    # With hardly any label outside the commonest category, a sound model could seem to be guessing.
    if sum(totals) - max(totals, default=0) < ENOUGH_EXAMPLES:
        return False
    return _kappa(result) < _LEAST_KAPPA and _informedness(result) < _LEAST_INFORMEDNESS


def other_name(result: Result) -> tuple[str, str] | None:
    """A category that is never found, and the name, unknown to the etalon, that most of its verbatims get."""
    by_name = {each.name: each for each in result.categories}
    for cell in result.confusion or result.mixups or ():
        actual, said = by_name[cell.actual], by_name.get(cell.predicted or "")
        is_unknown = said and not said.total and said.name not in (INVALID, result.settings.fallback)
        if said and is_unknown and not actual.too_few and not actual.tp and cell.count > actual.total / 2:
            return actual.name, said.name
    return None


def _kappa(result: Result) -> float:
    """Cohen's kappa: the share that the model gains of what guessing leaves."""
    categories = result.categories
    right = sum(each.tp for each in categories)
    right_by_chance = sum(each.total * (each.tp + each.fp) for each in categories) / result.n
    # The mean of the labels and the answers given. With one of each for every verbatim, this is n.
    possible = sum(each.total + each.tp + each.fp for each in categories) / 2
    return (right - right_by_chance) / (possible - right_by_chance) if possible > right_by_chance else 1


def _informedness(result: Result) -> float:
    """How much likelier a category is given to its own verbatims than to others: the mean of Youden's J."""
    told_apart = [each for each in result.categories if not each.too_few and each.total < result.n]
    gaps = [each.tp / each.total - each.fp / (result.n - each.total) for each in told_apart]
    return fsum(gaps) / len(gaps) if gaps else 0
