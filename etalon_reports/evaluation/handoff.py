"""The lowest threshold at which the model's answers need no human. What stays under it is handed off."""

import math
from dataclasses import asdict, replace

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, marked, runs, verbatim_of
from etalon_reports.evaluation.answers import Answers, selectable
from etalon_reports.evaluation.result import Automation, CategoryThreshold, Handoff
from etalon_reports.scoring.counts import ratio
from etalon_reports.scoring.intervals import Z, wilson
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import Limits, kept
from etalon_reports.settings import Settings


def handoff(
    answers: Answers, pairs: Pairs, names: list[str], fallback: int | None, settings: Settings
) -> Handoff | None:
    if (target := settings.target_precision) is None:
        return None
    trial = _Trial(answers, pairs)
    in_use = trial.automation(answers.threshold, trial.given(answers.limits(answers.threshold)))
    nothing = Handoff(
        target, None, None, None, in_use, fallback=None if fallback is None else names[fallback]
    )
    if not answers.has_scores:
        return nothing
    if settings.multi_topic:
        return _for_each_category(nothing, trial, names, settings)
    return _for_all(nothing, trial)


class _Trial:
    """The model's answers under other thresholds. Flags are for each of its ranked answers."""

    def __init__(self, answers: Answers, pairs: Pairs) -> None:
        self.answers, self.pairs, self.ranked = answers, pairs, answers.ranked
        self.verbatim, self.category = verbatim_of(self.ranked.pairs), category_of(self.ranked.pairs)
        self.scored = pairs.scored[self.verbatim]
        self.right = look_up(self.ranked.pairs, pairs.codes[pairs.actual]) >= 0

    def given(self, limits: Limits) -> Flags:
        return kept(self.ranked, limits, self.answers.count) & self.scored

    def verbatims(self, rows: Flags) -> Flags:
        return marked(self.verbatim[rows], self.pairs.scored.size)

    def automation(self, threshold: float | None, given: Flags) -> Automation:
        precision = float(self.right[given].mean()) if given.any() else None
        return Automation(threshold, int(self.verbatims(given).sum()) / self.pairs.n, precision)


def _for_all(nothing: Handoff, trial: _Trial) -> Handoff:
    """`nothing`, filled in with one threshold for all categories."""
    curve, holding = [], []
    for threshold in _percentiles(trial.ranked.score[trial.scored & (trial.ranked.rank == 0)]):
        if (given := trial.given(trial.answers.limits(threshold))).any():
            curve.append(point := trial.automation(threshold, given))
            if wilson(np.array(point.precision), np.array(given.sum()))[0] >= nothing.target:
                holding.append(point)
    found = replace(nothing, curve=tuple(curve))
    if holding:
        return replace(found, **asdict(holding[0]))
    return replace(found, more_needed=_more_needed(found.curve, found.target, trial.pairs.n))


def _for_each_category(nothing: Handoff, trial: _Trial, names: list[str], settings: Settings) -> Handoff:
    """`nothing`, filled in with a threshold for each category."""
    answers, score = trial.answers, trial.ranked.score
    # A wide file's lowest scores were not kept, so no threshold among them can be judged.
    complete = trial.scored & (score >= (selectable(settings).floor if answers.predictions.wide else -np.inf))
    own = _by_category(trial.category[complete], score[complete], trial.right[complete], nothing.target)
    # The other categories keep the threshold in use, and a verbatim that gets one of them is handed off.
    in_use = answers.limits(answers.threshold)
    limits = np.full(len(names), -np.inf if in_use is None else in_use)
    limits[list(own)] = list(own.values())
    given = trial.given(limits)
    handed_off = trial.verbatims(given & ~np.isin(trial.category, list(own)))
    whole = trial.automation(None, given & ~handed_off[trial.verbatim])
    named, found = (
        np.bincount(trial.category[rows], minlength=len(names)) for rows in (given, given & trial.right)
    )
    total = trial.pairs.counts.total
    categories = tuple(
        CategoryThreshold(names[at], own[at], float(ratio(found, named)[at]), float(found[at] / total[at]))
        if at in own
        else CategoryThreshold(names[at], None, None, None)
        for at in np.flatnonzero(total).tolist()
    )
    return replace(nothing, **asdict(whole), categories=categories)


def _by_category(category: Ints, score: Floats, right: Flags, target: float) -> dict[int, float]:
    """The threshold of each category that has one."""
    order = np.lexsort((score, category))
    found = {}
    for start, size in zip(*runs(category[order]), strict=True):
        own = order[start : start + size]
        thresholds = np.array(_percentiles(score[own]))
        under = np.searchsorted(score[own], thresholds)
        hits = np.append(np.cumsum(right[own][::-1])[::-1], 0)[under]
        if (holds := wilson(ratio(hits, size - under), size - under)[:, 0] >= target).any():
            found[int(category[own[0]])] = float(thresholds[holds.argmax()])
    return found


def _percentiles(scores: Floats) -> list[float]:
    """The thresholds to try, rising. They have as few digits as keep most apart, because a person will type one."""
    exact = np.unique(np.percentile(scores, np.arange(100), method="lower")) if scores.size else scores
    for digits in (3, 4, 6):
        rounded = sorted({float(f"{value:.{digits}g}") for value in exact})
        if len(rounded) >= 0.8 * exact.size:
            break
    return rounded


def _more_needed(curve: tuple[Automation, ...], target: float, n: int) -> int | None:
    """About how many more verbatims would prove a precision that is high enough already. None if none is."""
    sizes = [
        Z**2 * target * (1 - target) / (point.precision - target) ** 2 / point.automated
        for point in curve
        if point.precision and point.precision > target
    ]
    return int(float(f"{max(math.ceil(min(sizes)) - n, 1):.2g}")) if sizes else None
