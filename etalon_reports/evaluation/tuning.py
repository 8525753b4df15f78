"""Would another Threshold or Categories Count do better?"""

import numpy as np

from etalon_reports.arrays import Floats
from etalon_reports.evaluation.answers import HIGHEST_COUNT, LOWEST_THRESHOLD, Answers
from etalon_reports.evaluation.result import GridPoint, Tuning
from etalon_reports.scoring import tune
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings

_STEPS = [step / 20 for step in range(1, 20)]


def tuning(answers: Answers, pairs: Pairs, fallback: int | None, settings: Settings) -> Tuning | None:
    """The best threshold and count, with the figures of all that were tried. None where there is no advice to give."""
    # With a precision target, a setting that is best for F1 would be bad advice.
    chosen_otherwise = settings.target_precision is not None or answers.own_thresholds is not None
    if chosen_otherwise or not answers.has_scores or not answers.ranked.pairs.size:
        return None
    etalon = answers.predictions.matcher.etalon
    top = answers.ranked.top_scores(etalon.size)
    tried = _settings_to_try(answers, top, settings)
    # Without a text, the score's own bits are all there is that the order of rows cannot change.
    bits = np.bitwise_count(top.view(np.uint64)) if etalon.known_by == "row" else etalon.keys
    half = (bits & 1).astype(np.int64)
    halves = tune.count_settings(answers.ranked, pairs, answers.predictions.answered, half, fallback, tried)
    counts, honest = tune.whole(halves), tune.cross_fitted(halves, settings.beta)
    figures = (counts.precision, counts.recall, counts.f1, counts.f_beta(settings.beta))
    rows = zip(tried, *(counts.weighted(figure).tolist() for figure in figures), strict=True)
    grid = [GridPoint(*setting, *row) for setting, *row in rows]
    threshold, count = tried[int(tune.best(counts, settings.beta))]
    return Tuning(
        threshold=threshold,
        categories_count=count,
        weighted_f1=honest.weighted_f1,
        weighted_f_beta=float(honest.weighted(honest.f_beta(settings.beta))),
        grid=tuple(sorted(grid, key=_grid_order)),
    )


def _settings_to_try(answers: Answers, top: Floats, settings: Settings) -> list[tune.ThresholdAndCount]:
    """The thresholds and counts to try. The one in use comes first, so that it wins a tie."""
    steps = _STEPS
    if not answers.predictions.probabilities:
        steps = [float(f"{value:.3g}") for value in np.quantile(top[np.isfinite(top)], _STEPS)]
    counts: list[int | None] = [1]
    if settings.multi_topic:
        steps = [step for step in steps if step >= LOWEST_THRESHOLD]
        counts = [None, *range(1, min(int(answers.ranked.rank.max()), HIGHEST_COUNT) + 1)]
    thresholds = dict.fromkeys([answers.threshold, None, *steps])
    every = [
        (threshold, count) for count in dict.fromkeys([answers.count, *counts]) for threshold in thresholds
    ]
    # With neither, a multi-topic model gets the default threshold, so that setting cannot be asked for.
    return [setting for setting in every if setting != (None, None)]


def _grid_order(setting: GridPoint) -> tuple[float, float]:
    return setting.categories_count or np.inf, -np.inf if setting.threshold is None else setting.threshold
