"""Check a Result against the gates and targets. It needs nothing else, so a new gate needs no rescoring."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import get_args

from etalon_reports.evaluation.result import Category, Gate, Measure, Result, Target
from etalon_reports.settings import Settings

# A figure that equals its limit on paper must pass, whatever the last bit of the float says.
ROUNDING = 1e-12
GATE_SETTINGS = {"min_weighted_f1", "min_category_f1", "categories", "fail_if_worse"}


def with_gates(result: Result, settings: Settings) -> Result:
    """The result with the outcome of each gate and target in `settings`."""
    targets = tuple(_targets(result, settings))
    gates = [Gate(f"min_{t.measure}", t.met, t.limit, t.value, (t.category,)) for t in targets]
    if (limit := settings.min_weighted_f1) is not None:
        value = result.summary.weighted_f1
        gates.append(Gate("min_weighted_f1", value >= limit - ROUNDING, limit, value, ()))
    if (limit := settings.min_category_f1) is not None:
        judged = sorted((c for c in result.categories if not c.too_few), key=lambda c: c.f1)
        under = tuple(c.name for c in judged if c.f1 < limit - ROUNDING)
        passed = not under if judged else None
        lowest = judged[0].f1 if judged else None
        gates.append(Gate("min_category_f1", passed, limit, lowest, under))
    if settings.fail_if_worse:
        compared = result.comparison
        passed = not result.alarms if compared or result.alarms else None
        gates.append(
            Gate("fail_if_worse", passed, None, compared.weighted_f1_change if compared else None, ())
        )
    return replace(result, gates=tuple(gates), targets=targets or None)


def unknown_categories(wanted: Iterable[str], known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each name of `wanted` that is none of the `known` categories, with the nearest that is."""
    for name in wanted:
        if find_category(name, known) is None:
            yield name, nearest(name, known)


def nearest(name: str, known: Collection[str]) -> str:
    """The known name that is most like `name`."""
    by_lower = {each.lower(): each for each in sorted(known)}
    return by_lower[difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0)[0]]


def find_category(name: str, known: Collection[str]) -> str | None:
    """The known category that `name` stands for, however it is spelt."""
    if name in known:
        return name
    from etalon_reports.inputs.names import fold  # loads Arrow

    return next((each for each in known if fold(each) == fold(name)), None)


def _targets(result: Result, settings: Settings) -> Iterator[Target]:
    categories = result.named
    for name, own in settings.categories.items():
        category = categories.get(find_category(name, categories) or "")
        for measure in get_args(Measure):
            if (limit := getattr(own, f"min_{measure}")) is not None:
                yield _target(name, category, measure, limit)


def _target(name: str, category: Category | None, measure: Measure, limit: float) -> Target:
    if category is None or (not category.total and measure != "precision"):
        return Target(name, measure, limit, value=None, met=None, proven=False)
    value, interval = getattr(category, measure), getattr(category, f"{measure}_interval")
    # A model that never names the category has no precision, and must not pass by its silence.
    met = (value or 0) >= limit - ROUNDING
    return Target(category.name, measure, limit, value, met, proven=bool(interval) and interval[0] >= limit)
