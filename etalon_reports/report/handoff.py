"""The hand-off advice, its chart, and its lines for the settings."""

import json
import math
from dataclasses import dataclass

from markupsafe import Markup

from etalon_reports.evaluation.result import Handoff, Result
from etalon_reports.report.charts import Scale, polyline
from etalon_reports.report.names import user_text
from etalon_reports.report.numbers import percent, percent_beside, set_percent
from etalon_reports.report.style import gettext, ngettext
from etalon_reports.report.wording import paragraph, say


def advice(result: Result) -> Markup | None:
    """What the precision target asks for, and what the setting in use gives."""
    if not (handoff := result.handoff):
        return None
    sentences, in_use = [_asked(handoff)], handoff.in_use
    if in_use.precision is not None:
        sentence = gettext("The setting in use automates %(share)s, with a precision of %(precision)s.")
        precision = percent_beside(in_use.precision, handoff.target)
        sentences.append(say(sentence, share=percent(in_use.automated), precision=precision))
    if handoff.fallback:
        sentence = gettext("Where %(name)s is only the fallback, a human must check it too.")
        sentences.append(say(sentence, name=user_text(handoff.fallback)))
    return paragraph(sentences)


def _asked(handoff: Handoff) -> Markup:
    target = set_percent(handoff.target)
    if handoff.threshold is not None:
        sentence = gettext(
            "For %(target)s precision, set the threshold to %(threshold)s. That automates %(share)s of the "
            "verbatims, %(precision)s of them rightly, and hands off the rest."
        )
        figures = {"share": percent(handoff.automated), "precision": percent(handoff.precision)}
        return say(sentence, target=target, threshold=str(handoff.threshold), **figures)
    if held := sum(category.threshold is not None for category in handoff.categories or ()):
        sentence = gettext(
            "Give the categories thresholds of their own: then %(held)s of %(n)s can hold %(target)s precision."
        )
        return say(sentence, held=held, n=len(handoff.categories or ()), target=target)
    if not handoff.curve and not handoff.categories:
        sentence = gettext(
            "The predictions have no scores, so no threshold can be found for %(target)s precision."
        )
    elif handoff.more_needed:
        sentence = ngettext(
            "To prove a threshold for %(target)s precision, add about %(n)s more verbatim to the etalon.",
            "To prove a threshold for %(target)s precision, add about %(n)s more verbatims to the etalon.",
            handoff.more_needed,
        )
    else:
        sentence = gettext("No threshold gives %(target)s precision. The model must improve first.")
    return say(sentence, target=target, n=handoff.more_needed)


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
