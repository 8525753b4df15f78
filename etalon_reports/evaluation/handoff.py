"""The lowest threshold at which the model's answers need no human. What stays under it is handed off."""

import math

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, marked, runs, verbatim_of
from etalon_reports.evaluation.answers import Answers, reach
from etalon_reports.evaluation.result import Automation, CategoryThreshold, Handoff
from etalon_reports.scoring.counts import ratio
from etalon_reports.scoring.intervals import Z, wilson
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import kept
from etalon_reports.settings import Settings


def handoff(answers: Answers, pairs: Pairs, names: list[str], settings: Settings) -> Handoff | None:
    if (target := settings.target_precision) is None:
        return None
    ranked, verbatim = answers.ranked, verbatim_of(answers.ranked.pairs)
    scored, right = pairs.scored[verbatim], look_up(ranked.pairs, pairs.codes[pairs.actual]) >= 0

    def automation(threshold: float | None, given: Flags) -> tuple[Automation, int]:
        given = given & scored
        automated = np.count_nonzero(marked(verbatim[given], pairs.scored.size)) / pairs.n
        return Automation(threshold, automated, float(right[given].mean()) if given.any() else None), int(
            given.sum()
        )

    in_use, _ = automation(answers.threshold, kept(ranked, answers.limits(answers.threshold), answers.count))
    if not answers.has_scores:
        return Handoff(target, None, None, None, in_use)
    if settings.multi_topic:
        # A wide file's lowest scores were not kept, so no threshold among them can be judged.
        complete = scored & (ranked.score >= (reach(settings).floor if answers.predictions.wide else -np.inf))
        own = _by_category(
            category_of(ranked.pairs)[complete], ranked.score[complete], right[complete], target
        )
        limits = np.array([own.get(code, np.inf) for code in range(len(names))])
        given = kept(ranked, limits, answers.count) & scored
        whole, _ = automation(None, given)
        named, found = (
            np.bincount(category_of(ranked.pairs[rows]), minlength=len(names))
            for rows in (given, given & right)
        )
        total = pairs.counts.total
        categories = tuple(
            CategoryThreshold(
                names[at], own[at], float(ratio(found, named)[at]), float(found[at] / total[at])
            )
            if at in own
            else CategoryThreshold(names[at], None, None, None)
            for at in np.flatnonzero(total).tolist()
        )
        return Handoff(target, None, whole.automated, whole.precision, in_use, categories=categories)

    thresholds = _percentiles(ranked.score[scored & (ranked.rank == 0)])
    tried = [automation(each, kept(ranked, answers.limits(each), answers.count)) for each in thresholds]
    tried = [(point, said) for point, said in tried if said]
    curve = tuple(point for point, _ in tried)
    for point, said in tried:
        if wilson(np.array(point.precision), np.array(said))[0] >= target:
            return Handoff(target, point.threshold, point.automated, point.precision, in_use, curve=curve)
    return Handoff(
        target, None, None, None, in_use, curve=curve, more_needed=_more_needed(curve, target, pairs.n)
    )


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
    """Rising, and with as few digits as keep most of them apart, because a person will type one."""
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
