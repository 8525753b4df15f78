"""How each category is rated, and which are the weakest."""

from etalon_reports.evaluation.result import Category, Result

_QUADRANTS = {
    "high_recall_high_precision": "well",
    "low_recall_high_precision": "missed",
    "high_recall_low_precision": "over",
    "low_recall_low_precision": "poor",
}
QUADRANTS = tuple(_QUADRANTS.values())
_SET_APART = ("few", "unseen")
# The width of the printed page, in em of the body text.
PAGE_WIDTH = 56.6


def rating(category: Category) -> str:
    """The category's quadrant, unless it has too few examples or is only predicted."""
    if category.quadrant is None:
        return "unseen"
    return "few" if category.too_few else _QUADRANTS[category.quadrant]


def worst_first(result: Result) -> list[Category]:
    return sorted(result.categories, key=weakness)


def weakness(category: Category) -> tuple[bool, bool, float, int]:
    return category.total == 0, category.too_few, category.f1, -category.total


def by_rating(result: Result) -> dict[str, list[Category]]:
    groups: dict[str, list[Category]] = {key: [] for key in (*QUADRANTS, *_SET_APART)}
    for category in worst_first(result):
        groups[rating(category)].append(category)
    return groups
