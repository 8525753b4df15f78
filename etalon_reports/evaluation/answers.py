"""One model's answers after the selection rule, and the checks that they are what they seem."""

import logging
import re
from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, marked, pair, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.etalon import looks_multi_topic
from etalon_reports.inputs.names import fold
from etalon_reports.inputs.predictions import Predictions
from etalon_reports.inputs.wide import Selectable
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import Limits, Ranked, rank, select
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)

# Tuning tries thresholds from here up, and counts up to here.
LOWEST_THRESHOLD = 0.05
HIGHEST_COUNT = 5


@dataclass(frozen=True)
class Answers:
    predictions: Predictions
    threshold: float | None
    own_thresholds: Floats | None  # for each category, NaN where the general one applies
    count: int | None
    ranked: Ranked
    pairs: Pairs  # over every labelled verbatim, those seen in training too
    conflicting: int
    shift: int | None  # for numbered categories: adding this to each answer would make most of them right

    @property
    def has_scores(self) -> bool:
        return self.predictions.scores is not None

    def limits(self, general: float | None) -> Limits:
        return _limits(general, self.own_thresholds)


def selectable(settings: Settings) -> Selectable:
    # Each category with a threshold of its own may drop out, and let the next one in.
    own = settings.own_thresholds.values()
    if not settings.multi_topic:
        return Selectable(floor=min(own, default=np.inf), best=1 + len(own))
    general = [] if settings.threshold is None else [settings.threshold]
    floor = min([LOWEST_THRESHOLD, *general, *own])
    count = settings.categories_count
    return Selectable(floor, best=max(count + len(own) if count else 0, HIGHEST_COUNT))


def choose(
    predictions: Predictions, actual: Ints, labelled: Flags, categories: Categories, settings: Settings
) -> Answers:
    """The model's answers under the settings' threshold and count. Raises where they are not what they seem."""
    threshold, count = _rule(predictions, settings)
    scored = predictions.scores is not None
    depth = selectable(settings).best if scored else 1
    ranked = rank(
        categories.recode(predictions.pairs), predictions.scores, depth, count_rows=not predictions.wide
    )
    _refuse_unknown(ranked.pairs[ranked.rank == 0] if scored else ranked.pairs, predictions, categories)
    _refuse_copy(ranked, actual, labelled, predictions, len(categories))
    conflicting = 0 if scored or settings.multi_topic else _conflicts(ranked, predictions)
    own = _own_thresholds(predictions, categories, settings)
    chosen = select(ranked, predictions.answered, _limits(threshold, own), count, categories.fallback)
    pairs = Pairs.join(actual, chosen, labelled, len(categories))
    if shift := _shift(chosen, actual, pairs, categories):
        log.warning(
            "%s: the categories' numbers may be shifted. With %+d on each, most answers would be right. If one "
            "file counts from 0 and the other from 1, map the numbers in the [rename] table.",
            *(predictions.table.name, shift),
        )
    return Answers(predictions, threshold, own, count, ranked, pairs, conflicting, shift)


def _rule(predictions: Predictions, settings: Settings) -> tuple[float | None, int | None]:
    """The threshold and the count in force."""
    name, threshold, count = predictions.table.name, settings.threshold, settings.categories_count
    if predictions.scores is None:
        if threshold is not None or (settings.multi_topic and count is not None):
            flag = setting("threshold" if threshold is not None else "categories_count")
            raise InputError(
                f"{name} has no scores, so {flag} has nothing to work on. Leave it out, add a SCORE column, "
                f"or name one with {setting('score_column')}."
            )
    elif threshold is not None and threshold > 1.001 and predictions.probabilities:
        raise InputError(
            f"{name} has scores from 0 to 1, so none can reach {setting('threshold', threshold)}. Write 50% as 0.5."
        )
    elif threshold != settings.threshold_in_force:
        threshold = settings.threshold_in_force
        if not predictions.probabilities:
            raise InputError(
                f"{name} has scores outside 0 to 1 (percentages or logits?), so the default threshold of "
                f"{threshold} would mean nothing. Give {setting('threshold')} or {setting('categories_count')}."
            )
    return threshold, count if settings.multi_topic else 1


def _own_thresholds(predictions: Predictions, categories: Categories, settings: Settings) -> Floats | None:
    given = {fold(name): threshold for name, threshold in settings.own_thresholds.items()}
    own = np.array([given.get(fold(name), np.nan) for name in categories.shown] if given else [])
    if np.isnan(own).all():
        return None
    name = predictions.table.name
    if predictions.scores is None:
        raise InputError(f"{name} has no scores, so a threshold under [categories] has nothing to work on.")
    if predictions.probabilities and np.nanmax(own) > 1.001:
        raise InputError(
            f"{name} has scores from 0 to 1, and a threshold under [categories] is over 1. Write 50% as 0.5."
        )
    return own


def _limits(general: float | None, own: Floats | None) -> Limits:
    return general if own is None else np.where(np.isnan(own), -np.inf if general is None else general, own)


def _refuse_unknown(choices: Ints, predictions: Predictions, categories: Categories) -> None:
    """Refuse predictions whose top answers are mostly categories that the etalon lacks."""
    counts = np.bincount(category_of(choices), minlength=len(categories))
    unknown = np.where(categories.in_etalon, 0, counts)
    unknown[[at for at in (categories.fallback, categories.invalid) if at is not None]] = 0
    if unknown.sum() > counts.sum() / 2:
        theirs = [categories.shown[at] for at in np.argsort(-unknown, kind="stable")[:3] if unknown[at]]
        ours = [categories.shown[at] for at in np.flatnonzero(categories.in_etalon)[:3]]
        raise InputError(
            f"{predictions.table.name}: most predictions name categories that the etalon lacks, such as "
            f"{', '.join(theirs)}, where the etalon has {', '.join(ours)}. Map them in the [rename] table of "
            'the settings file, a line each: "its name" = "the etalon\'s name".'
        )


def _refuse_copy(ranked: Ranked, actual: Ints, labelled: Flags, predictions: Predictions, size: int) -> None:
    """Refuse answers that repeat the etalon's labels while another column looks like the real ones.

    This is judged before any threshold, and allows for a few labels that were corrected since the copy.
    """
    if not predictions.rival:
        return
    said = ranked.pairs[ranked.score > 0] if predictions.wide else ranked.pairs
    if Pairs.join(actual, said, labelled & predictions.answered, size).accuracy >= 0.98:
        raise InputError(
            f"{predictions.table.name}: its category column agrees with the etalon's throughout, so it seems to "
            f"be a copy, while {predictions.rival} looks like the model's answers. Name the column of "
            f"answers with {setting('predicted_column')}, or map score columns to categories in the [rename] table."
        )


def _shift(chosen: Ints, actual: Ints, pairs: Pairs, categories: Categories) -> int | None:
    """1 or -1 where few answers are right, and most would be right with that added to their numbers."""
    numbers = [int(name) if re.fullmatch(r"-?[0-9]{1,9}", name) else None for name in categories.shown]
    code_of = {number: code for code, number in enumerate(numbers) if number is not None}
    if len(code_of) < 3 or pairs.accuracy > 0.25:
        return None
    for shift in (1, -1):
        moved = np.array([-1 if number is None else code_of.get(number + shift, -1) for number in numbers])
        category = moved[category_of(chosen)]
        right = look_up(pair(verbatim_of(chosen), category)[category >= 0], actual) >= 0
        if right.sum() > chosen.size / 2:
            return shift
    return None


def _conflicts(ranked: Ranked, predictions: Predictions) -> int:
    """How many single-topic verbatims got several answers. Too many are refused."""
    several = int(marked(verbatim_of(ranked.pairs[ranked.rank > 0]), predictions.answered.size).sum())
    if looks_multi_topic(several, int(predictions.answered.sum())):
        raise InputError(
            f"{predictions.table.name} gives {several:,} verbatims several categories, with no scores to choose "
            f"by. If a verbatim can have several, give {setting('multi_topic', True)}; else add a SCORE column."
        )
    return several
