"""The hand-off section's chart, and its lines for the settings."""

import json
import math
from dataclasses import dataclass

from etalon_reports.evaluation.result import Result
from etalon_reports.report.charts import Scale, polyline


@dataclass(frozen=True)
class AutomationChart:
    x: Scale
    y: Scale
    ticks: list[float]
    line: str


def automation_chart(result: Result) -> AutomationChart | None:
    if not (handoff := result.handoff) or not handoff.curve:
        return None
    points = [(point.automated, point.precision or 0) for point in handoff.curve]
    lowest = min(handoff.target - 0.01, *(precision for _, precision in points))
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if 1 - lowest <= 5 * step)
    ticks = [round(1 - step * number, 2) for number in range(math.ceil((1 - lowest) / step) + 1)]
    x, y = Scale(0, 1, 0, 500), Scale(ticks[-1], 1, 130, 0)
    return AutomationChart(
        x, y, ticks, polyline([(x.at(share), y.at(precision)) for share, precision in points])
    )


def threshold_lines(result: Result) -> list[str]:
    """A table of settings.toml for each category that has a threshold."""
    categories = result.handoff.categories if result.handoff else None
    return [
        f"[categories.{json.dumps(category.name, ensure_ascii=False)}]\nthreshold = {category.threshold}"
        for category in categories or ()
        if category.threshold is not None
    ]
