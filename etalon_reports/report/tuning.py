"""The Threshold section's curves and grid, picked from the settings that were tried."""

from dataclasses import dataclass

from etalon_reports.evaluation.result import Result, Setting
from etalon_reports.report.charts import Scale, polyline

_COLUMNS = 11
# A smaller gain is within the error of the cross-fitted score.
_WORTHWHILE = 0.005


@dataclass(frozen=True)
class Sweep:
    in_use: Setting
    best: Setting
    gain: float | None  # in cross-fitted weighted F-beta; None when a change is not worth making
    ticks: list[float | None]  # the thresholds that the chart names
    thresholds: list[float | None]  # the grid's columns
    rows: dict[int | None, list[Setting | None]]  # by Categories Count
    shade: Scale  # from weighted F1 to the depth of a cell's colour
    x: dict[float | None, float]  # by threshold
    y: Scale
    curves: dict[str, str]  # by field of Setting, at the count in use


def sweep(result: Result) -> Sweep | None:
    if not (tuning := result.tuning):
        return None
    tried = {(setting.threshold, setting.categories_count): setting for setting in tuning.grid}
    in_use = tried[result.settings.threshold, result.settings.categories_count]
    best = tried[tuning.threshold, tuning.categories_count]
    gain = tuning.weighted_f_beta - result.summary.weighted_f_beta

    x = _positions({setting.threshold for setting in tuning.grid})
    every = -(-len(x) // _COLUMNS)
    thresholds = [t for i, t in enumerate(x) if i % every == 0 or t in (in_use.threshold, best.threshold)]
    ticks: list[float | None] = []
    for threshold in x:
        if not ticks or x[threshold] - x[ticks[-1]] >= 44:
            ticks.append(threshold)
    counts = sorted({s.categories_count for s in tuning.grid}, key=lambda count: (count is None, count))
    rows = {count: [tried.get((t, count)) for t in thresholds] for count in counts}
    scores = [setting.weighted_f1 for row in rows.values() for setting in row if setting]

    y = Scale(0, 1, 130, 0)
    along = [tried[key] for t in x if (key := (t, in_use.categories_count)) in tried]
    curves = {
        field: polyline([(x[s.threshold], y.at(getattr(s, field))) for s in along])
        for field in ("weighted_precision", "weighted_recall", "weighted_f1")
    }
    shade = Scale(max(min(scores), max(scores) - 0.15), max(scores), 0, 4)
    worthwhile = best != in_use and gain >= _WORTHWHILE
    return Sweep(in_use, best, gain if worthwhile else None, ticks, thresholds, rows, shade, x, y, curves)


def _positions(thresholds: set[float | None]) -> dict[float | None, float]:
    """Left to right, with "no threshold" one step before the lowest."""
    numbers = sorted(threshold for threshold in thresholds if threshold is not None)
    scale = Scale(min(numbers, default=0), max(numbers, default=0), 26 if None in thresholds else 0, 500)
    positions: dict[float | None, float] = {None: 0} if None in thresholds else {}
    return positions | {threshold: scale.at(threshold) for threshold in numbers}
