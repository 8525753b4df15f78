"""Where each category stands, and the order and measures of the category table."""

from collections import defaultdict
from dataclasses import dataclass

from etalon_reports.evaluation.result import Category, CategoryChange, Result
from etalon_reports.report.names import width
from etalon_reports.report.numbers import thousands

_QUADRANTS = {
    "high_recall_high_precision": "well",
    "low_recall_high_precision": "missed",
    "high_recall_low_precision": "over",
    "low_recall_low_precision": "poor",
}
_SET_APART = ("few", "unseen")
# The width of the printed page, in em of the body text.
PAGE_WIDTH = 56.6


def standing(category: Category) -> str:
    """The category's quadrant, unless it has too few examples or is only predicted."""
    if category.quadrant is None:
        return "unseen"
    return "few" if category.too_few else _QUADRANTS[category.quadrant]


def worst_first(result: Result) -> list[Category]:
    return sorted(result.categories, key=_weakness)


def _weakness(category: Category) -> tuple[bool, bool, float, int]:
    return category.total == 0, category.too_few, category.f1, -category.total


def by_standing(result: Result) -> dict[str, list[Category]]:
    groups: dict[str, list[Category]] = {key: [] for key in (*_QUADRANTS.values(), *_SET_APART)}
    for category in worst_first(result):
        groups[standing(category)].append(category)
    return groups


def changes(result: Result) -> dict[str, CategoryChange]:
    return {change.name: change for change in result.comparison.categories} if result.comparison else {}


@dataclass(frozen=True)
class CategoryTable:
    rows: list[tuple[Category, bool]]  # True for a main topic's subtotal
    widths: dict[str, float]  # of every column but the name, in em
    font_size: float


def category_table(result: Result) -> CategoryTable:
    """Columns are measured here because a table of fixed layout is drawn several times as fast."""

    def counts(field: str) -> float:
        return (
            len(thousands(max(getattr(c, field) for c in (*result.categories, *result.named.values()))))
            * 0.62
            + 1
        )

    widths = {"Total": max(counts("total"), 3.3), "Percent": 4.7}
    widths |= {field.upper(): max(counts(field), 2.4) for field in ("tp", "tn", "fp", "fn")}
    widths |= {"Precision": 5.4, "Recall": 4.3, "F1": 4.3, "95% interval": 6.8}
    if result.settings.beta != 1:
        widths[f"F{result.settings.beta:g}"] = 4.3
    widths["Count"] = 4.2
    widths["Quadrant"] = 8.6
    longest = max(7, *(width(category.name[:60]) for category in result.categories))
    figures = sum(widths.values())
    # Long names may shrink the type a little; large counts shrink it as far as they must.
    comfortable = max(PAGE_WIDTH / (figures + longest + 1), 0.78)
    font_size = min(0.92, comfortable, PAGE_WIDTH / (figures + min(longest + 1, 14)))
    spare = min(max(PAGE_WIDTH / font_size - figures - longest - 2, 0) / len(widths), 1.2)
    widths = {title: narrowest + spare for title, narrowest in widths.items()}
    return CategoryTable(_rows(result), widths, round(font_size, 3))


def _rows(result: Result) -> list[tuple[Category, bool]]:
    if not result.groups:
        return [(category, False) for category in worst_first(result)]
    members = defaultdict(list)
    for category in worst_first(result):
        members[category.group].append(category)
    rows = []
    for main in sorted(result.groups.categories, key=_weakness):
        rows += [(main, True), *((category, False) for category in members[main.name])]
    return rows
