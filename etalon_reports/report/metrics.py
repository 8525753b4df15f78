"""A Result as a flat dictionary of numbers, for an experiment tracker."""

import re
from dataclasses import asdict

from etalon_reports.evaluation.result import Result

# MLflow takes keys of up to 250 characters.
_LONGEST_NAME = 200


def metrics(result: Result) -> dict[str, float]:
    """The figures by name. One that does not apply is left out."""
    low, high = result.intervals.weighted_f1
    figures = asdict(result.summary) | {
        "weighted_f1_low": low,
        "weighted_f1_high": high,
        "n": result.n,
        "missing_predictions": result.data.missing_predictions,
        "alarms": len(result.alarms),
        "failed_gates": len(result.failed_gates),
    }
    if compared := result.comparison:
        figures |= {"weighted_f1_change": compared.weighted_f1_change, "p_value": compared.p_value}
    for category in result.categories:
        key = name = re.sub(r"[^\w -]", "_", category.name)[:_LONGEST_NAME]
        number = 1
        while f"f1/{key}" in figures:  # C# and C+ come to the same key
            number += 1
            key = f"{name}_{number}"
        if category.total:
            figures |= {f"{each}/{key}": getattr(category, each) for each in ("precision", "recall", "f1")}
    return {key: float(value) for key, value in figures.items() if value is not None}
