"""Page 1's figures: the verbatims out of 100, the targets, and the categories to fix first."""

from dataclasses import dataclass
from typing import Literal

from etalon_reports.evaluation.result import Category, CategoryChange, Fix, Result

# Among so few categories, the five costliest would be most of them.
_FEW_CATEGORIES = 10


@dataclass(frozen=True)
class Hundred:
    right: int
    wrong: int
    unanswered: int  # 0 in multi-topic, where no topic can be the right answer


def out_of_100(result: Result) -> Hundred:
    """Of 100 verbatims, how many are right, wrong and unanswered. Only a perfect model gets all 100 right."""
    accuracy = result.summary.accuracy
    right = min(round(100 * accuracy), 100 if accuracy == 1 else 99)
    silent = sum(cell.count for cell in result.confusion or () if cell.predicted is None)
    unanswered = min(round(100 * silent / result.n), 100 - right)
    return Hundred(right, 100 - right - unanswered, unanswered)


@dataclass(frozen=True)
class TargetRow:
    subject: Literal["category", "every_category", "overall"]
    name: str | None  # for every category, the weakest
    measure: str
    limit: float
    value: float | None
    outcome: Literal["missed", "unproven", "met", "untested"]


def targets(result: Result) -> list[TargetRow]:
    """Every limit that the settings put on a figure, the missed ones first."""
    rows = [
        TargetRow("category", t.category, t.measure, t.limit, t.value, _outcome(t.met, proven=t.proven))
        for t in result.targets or ()
    ]
    for gate in result.gates:
        if gate.name in ("min_weighted_f1", "min_category_f1") and gate.limit is not None:
            weakest = gate.categories[0] if gate.categories else None
            outcome = _outcome(gate.passed, proven=True)
            overall = gate.name == "min_weighted_f1"
            rows.append(
                TargetRow(
                    "overall" if overall else "every_category", weakest, "f1", gate.limit, gate.value, outcome
                )
            )
    return sorted(rows, key=lambda row: ("missed", "unproven", "met", "untested").index(row.outcome))


def _outcome(met: bool | None, *, proven: bool) -> Literal["missed", "unproven", "met", "untested"]:
    return "untested" if met is None else "missed" if not met else "met" if proven else "unproven"


@dataclass(frozen=True)
class FixRow:
    fix: Fix
    category: Category
    change: CategoryChange | None
    # The two parts of its bar, in percent of the longest. A bar is as long as the cost.
    missed: float
    taken: float


def fixes(result: Result) -> list[FixRow]:
    """The costliest categories. Among few, only the first and those with more than their share of mistakes."""
    ranked, categories = result.findings.fix_first, {c.name: c for c in result.categories}
    changes = {change.name: change for change in result.comparison.categories} if result.comparison else {}
    usual = sum(c.fp + c.fn for c in result.categories) / max(len(categories), 1)
    rows: list[FixRow] = []
    for fix in ranked:
        category = categories[fix.name]
        mistakes = category.fp + category.fn
        if not rows or len(categories) > _FEW_CATEGORIES or mistakes > usual:
            unit = 100 * fix.cost / ranked[0].cost / mistakes
            rows.append(FixRow(fix, category, changes.get(fix.name), unit * category.fn, unit * category.fp))
    return rows
