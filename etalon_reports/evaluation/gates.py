"""Gates are worked out from a Result alone, so a new gate needs no rescoring."""

from etalon_reports.evaluation.result import Gate, Result
from etalon_reports.settings import Settings

# A figure that equals its limit on paper must pass, whatever the last bit of the float says.
_ROUNDING = 1e-12


def check_gates(result: Result, settings: Settings) -> tuple[Gate, ...]:
    gates = []
    if (limit := settings.min_weighted_f1) is not None:
        value = result.summary.weighted_f1
        gates.append(Gate("min_weighted_f1", value >= limit - _ROUNDING, limit, value, ()))
    if (limit := settings.min_category_f1) is not None:
        judged = sorted((c for c in result.categories if not c.too_few), key=lambda c: c.f1)
        under = tuple(c.name for c in judged if c.f1 < limit - _ROUNDING)
        passed, lowest = (not under, judged[0].f1) if judged else (None, None)
        gates.append(Gate("min_category_f1", passed, limit, lowest, under))
    if settings.fail_if_worse:
        compared = result.comparison
        passed, change = (
            (compared.verdict != "worse", compared.weighted_f1_change) if compared else (None, None)
        )
        gates.append(Gate("fail_if_worse", passed, None, change, ()))
    return tuple(gates)
