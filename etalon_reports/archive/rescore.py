"""Check a record's figures against its own counts, its answers and its archived inputs."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import own_inputs
from etalon_reports.archive.substitutes import read_result
from etalon_reports.evaluation.references import References
from etalon_reports.evaluation.result import Result
from etalon_reports.settings import Settings, make_settings

if TYPE_CHECKING:
    from etalon_reports.scoring.pairs import Pairs


def inconsistencies(record: Record, result: Result) -> str:
    """The names of the figures that differ within the record. No change of rules can excuse those."""
    import numpy as np

    from etalon_reports.scoring.counts import Counts

    tp, fp, fn = np.array([(c.tp, c.fp, c.fn) for c in result.categories] or [(0, 0, 0)]).T
    counts = Counts(tp, fp, fn)
    right = {"n": result.n, "weighted_f1": counts.weighted_f1, "ratios": counts.f1.tolist()}
    in_manifest = {"n": record.figures.n, "weighted_f1": record.figures.weighted_f1}
    in_result = {"weighted_f1": result.summary.weighted_f1, "ratios": [c.f1 for c in result.categories]}
    return _differing(in_manifest, right) or _differing(in_result, right)


def miscounts(result: Result, pairs: "Pairs", names: list[str]) -> str:
    """The names of the figures that these answers do not give."""
    from etalon_reports.evaluation import figures
    from etalon_reports.scoring.confusion import mixups

    applied = result.settings
    counted = replace(
        result,
        n=pairs.n,
        summary=figures.summary(pairs, applied.beta),
        categories=figures.category_table(pairs, names, Settings.model_construct(beta=applied.beta)),
        confusion=None if applied.multi_topic else figures.confusion(pairs, mixups(pairs), names),
    )
    return _differing(_figures(result), _figures(counted))


def differences(scorer: Scorer, record: Record, baseline: Record | None, *, compare: bool) -> str:
    """The names of the figures that scoring again, and perhaps comparing again, do not give."""
    from etalon_reports.evaluation.alarms import judge
    from etalon_reports.evaluation.pipeline import measure, score

    settings, then = make_settings(record.settings), read_result(scorer.copies.store, record)
    scorer.copies.make_room()
    scored = score(scorer.load(own_inputs(record.inputs), settings), 0)
    compared = compare and (baseline or "baseline" in record.inputs)
    references = References(scorer.baseline(record.inputs, settings, baseline) if compared else None)
    measured, _ = measure(scored)
    now, _, _ = judge(measured, scored.sheet, references, settings)
    recorded = _figures(then)
    # The first release erased a baseline's inputs without leaving its answers, so it can no longer be paired.
    if not compare or (baseline and baseline.format == 1 and now.comparison and not now.comparison.paired):
        del recorded["comparison"]
    return _differing(recorded, _figures(now))


def _figures(result: Result) -> dict[str, Any]:
    """The counts and what follows from them by arithmetic."""
    compared, categories = result.comparison, sorted(result.categories, key=lambda c: c.name)
    return {
        "n": result.n,
        **vars(result.summary),
        "categories": [(c.name, c.total, c.tp, c.tn, c.fp, c.fn) for c in categories],
        "ratios": [(c.precision, c.recall, c.f1, c.f_beta) for c in categories],
        "confusion": {(cell.actual, cell.predicted): cell.count for cell in result.confusion or ()},
        "comparison": compared and (compared.n, compared.weighted_f1_change, compared.verdict),
    }


def _differing(recorded: dict[str, Any], right: dict[str, Any]) -> str:
    return ", ".join(name for name, value in recorded.items() if not _agree(value, right[name]))


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=1e-9)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_agree, one, other))
    return one == other
