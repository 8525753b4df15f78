"""Whether another Threshold or Categories Count is worth it, and the curves and grid that show why."""

from dataclasses import dataclass

from markupsafe import Markup

from etalon_reports.evaluation.result import GridPoint, Result, Tuning
from etalon_reports.report.charts import Scale, polyline
from etalon_reports.report.numbers import percent
from etalon_reports.report.numbers import threshold as threshold_text
from etalon_reports.report.style import gettext
from etalon_reports.report.wording import say

_COLUMNS = 11
# A smaller gain is within the error of the cross-fitted score.
_WORTHWHILE = 0.005


@dataclass(frozen=True)
class Sweep:
    in_use: GridPoint
    best: GridPoint
    ticks: list[float | None]  # the thresholds that the chart names
    thresholds: list[float | None]  # the grid's columns
    rows: dict[int | None, list[GridPoint | None]]  # by Categories Count
    shade: Scale  # from weighted F-beta to the depth of a cell's colour
    x: dict[float | None, float]  # by threshold
    y: Scale
    curves: dict[str, str]  # by field of Setting, at the count in use


def _worthwhile(result: Result) -> Tuning | None:
    """The tuned setting, if it differs from the one in use and should do clearly better on new verbatims."""
    tuning, settings = result.tuning, result.settings
    if not tuning or (tuning.threshold, tuning.categories_count) == (
        settings.threshold,
        settings.categories_count,
    ):
        return None
    return tuning if tuning.weighted_f_beta - result.summary.weighted_f_beta >= _WORTHWHILE else None


def advice(result: Result) -> Markup | None:
    if not (tuning := _worthwhile(result)):
        return None
    return say(
        gettext(
            "Before you retrain, try %(options)s. That should lift weighted F%(beta)s from %(now)s to about %(then)s."
        ),
        options=Markup("<code>{}</code>").format(_options(result, tuning)),
        beta=threshold_text(result.settings.beta),
        now=percent(result.summary.weighted_f_beta),
        then=percent(tuning.weighted_f_beta),
    )


def _options(result: Result, tuning: Tuning) -> str:
    """The advised setting as the reader would type it: in settings.toml for a store, else on the command line."""
    values = {"threshold": tuning.threshold}
    if result.settings.multi_topic and (tuning.categories_count or result.settings.categories_count):
        values["categories_count"] = tuning.categories_count
    spelt = {name: "none" if value is None else f"{value:g}" for name, value in values.items()}
    # The command line has no way to lift a Categories Count that a file has set.
    if result.series or spelt.get("categories_count") == "none":
        return ", ".join(f"{name} = {value}" for name, value in spelt.items()).replace("none", '"none"')
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in spelt.items())


def sweep(result: Result) -> Sweep | None:
    if not (tuning := _worthwhile(result)):
        return None
    tried = {(setting.threshold, setting.categories_count): setting for setting in tuning.grid}
    in_use = tried[result.settings.threshold, result.settings.categories_count]
    best = tried[tuning.threshold, tuning.categories_count]

    x = _positions({setting.threshold for setting in tuning.grid})
    every = -(-len(x) // _COLUMNS)
    thresholds = [t for i, t in enumerate(x) if i % every == 0 or t in (in_use.threshold, best.threshold)]
    ticks: list[float | None] = []
    for threshold in x:
        if not ticks or x[threshold] - x[ticks[-1]] >= 44:
            ticks.append(threshold)
    counts = sorted({s.categories_count for s in tuning.grid}, key=lambda count: (count is None, count))
    rows = {count: [tried.get((t, count)) for t in thresholds] for count in counts}
    scores = [setting.weighted_f_beta for row in rows.values() for setting in row if setting]

    y = Scale(0, 1, 130, 0)
    along = [tried[key] for t in x if (key := (t, in_use.categories_count)) in tried]
    curves = {
        field: polyline([(x[s.threshold], y.at(getattr(s, field))) for s in along])
        for field in ("weighted_precision", "weighted_recall", "weighted_f1")
    }
    shade = Scale(max(min(scores), max(scores) - 0.15), max(scores), 0, 4)
    return Sweep(in_use, best, ticks, thresholds, rows, shade, x, y, curves)


def _positions(thresholds: set[float | None]) -> dict[float | None, float]:
    """Left to right, with "no threshold" one step before the lowest."""
    numbers = sorted(threshold for threshold in thresholds if threshold is not None)
    scale = Scale(min(numbers, default=0), max(numbers, default=0), 26 if None in thresholds else 0, 500)
    positions: dict[float | None, float] = {None: 0} if None in thresholds else {}
    return positions | {threshold: scale.at(threshold) for threshold in numbers}
