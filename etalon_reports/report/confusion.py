"""The single-topic ACTUAL × PREDICTED matrix: a table while every count fits, then a map."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from etalon_reports.evaluation.result import Category, Cell, Result
from etalon_reports.report.names import shorten_apart, width
from etalon_reports.report.numbers import thousands
from etalon_reports.report.ratings import PAGE_WIDTH
from etalon_reports.report.style import gettext

_MOST_IN_TABLE = 20
_MOST_IN_MAP = 80
_MOST_MAP_COUNTS = 70
_SMALLEST_TYPE = 0.6
_MOST_RINGED = 3
# In em. In a narrower cell, two counts side by side would read as one.
_ROOMY_CELL = 1.6
# In em of the body text: under a third of a page.
_TALLEST_BAND = 24
# The shade of the column that adds up the categories not shown, which is no single mistake.
_POOLED = 5

# Columns after the categories': those that the map has no room for, and "no prediction".
Extra = Literal["other", "none"]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    forth: int  # first taken for second
    back: int

    @property
    def errors(self) -> int:
        return self.forth + self.back


@dataclass(frozen=True)
class Square:
    row: int
    column: int
    count: int
    shade: int  # 0 for right answers, then deeper for more mistakes


@dataclass(frozen=True)
class Layout:
    """Lengths are in em of the matrix's own type, which is `font_size` times the body text."""

    font_size: float
    label_width: float
    cell_width: float
    cell_height: float
    labels: dict[str, str]  # the names as they fit beside a map or above a table
    heading_height: float = 0  # of a table's upright column names; 0 when they fit lying down


@dataclass(frozen=True)
class Matrix:
    is_map: bool
    categories: list[Category]
    extras: list[Extra]
    squares: dict[tuple[int, int], Square]
    column_totals: list[int]
    shade_limits: list[int]  # the largest count of each shade
    layout: Layout

    def bands(self) -> list[range]:
        """The map's rows in even parts, between which a page may end. Each starts on a line of the grid."""
        rows = len(self.categories)
        parts = math.ceil(rows * self.layout.cell_height * self.layout.font_size / _TALLEST_BAND)
        step = 5 * math.ceil(rows / parts / 5)
        return [range(start, min(start + step, rows)) for start in range(0, rows, step)]

    def paths(self, band: range) -> dict[int, str]:
        """One SVG path a shade, in units of one cell: far quicker to draw than a box a cell."""
        paths: dict[int, list[str]] = {}
        for square in (square for square in self.squares.values() if square.row in band):
            paths.setdefault(square.shade, []).append(f"M{square.column} {square.row}h1v1h-1z")
        return {shade: "".join(parts) for shade, parts in paths.items()}

    def largest(self) -> list[Square]:
        """The cells with the most mistakes, unless so many tie that none stands out."""
        wrong = [s for s in self.squares.values() if 0 < s.shade < _POOLED]
        most = max((s.count for s in wrong), default=0)
        tied = [s for s in wrong if s.count == most]
        return tied if len(tied) <= _MOST_RINGED else []

    def numbered(self) -> list[Square]:
        """The map's largest mistakes, if their counts fit in a cell and do not touch a larger one."""
        wrong = sorted((s for s in self.squares.values() if 0 < s.shade < _POOLED), key=lambda s: -s.count)
        floor = wrong[_MOST_MAP_COUNTS].count if len(wrong) > _MOST_MAP_COUNTS else 0
        too_long = [s for s in wrong if len(str(s.count)) * 0.46 > self.layout.cell_width]
        if any(s.column < len(self.categories) for s in too_long):
            return []
        taken: dict[tuple[int, int], Square] = {}
        for s in wrong[len(too_long) :]:
            crowded = self.layout.cell_width < max(_ROOMY_CELL, len(str(s.count)) * 0.8)
            touches = (s.row, s.column - 1) in taken or (s.row, s.column + 1) in taken
            if s.count > floor and not (crowded and touches):
                taken[s.row, s.column] = s
        return list(taken.values())


def confused_pairs(cells: Sequence[Cell]) -> list[Pair]:
    """Pairs of categories that are taken for each other, the most confused first."""
    wrong = {(c.actual, c.predicted): c.count for c in cells if c.predicted and c.predicted != c.actual}
    pairs = [
        Pair(actual, predicted, count, back)
        for (actual, predicted), count in wrong.items()
        if (count, predicted) > (back := wrong.get((predicted, actual), 0), actual)
    ]
    return sorted(pairs, key=lambda pair: (-pair.errors, pair.first, pair.second))


def matrix(result: Result, pairs: list[Pair]) -> Matrix:
    cells = result.confusion or ()
    unanswered = any(cell.predicted is None for cell in cells)
    layout = _table_layout(result, len(result.categories) + unanswered)
    shown = list(result.categories) if layout else _side_by_side(_most_confused(result, pairs), pairs)
    place = {category.name: i for i, category in enumerate(shown)}

    counts: Counter[tuple[int, int | Extra]] = Counter()
    for cell in cells:
        if cell.actual in place:
            column = "none" if cell.predicted is None else place.get(cell.predicted, "other")
            counts[place[cell.actual], column] += cell.count  # type: ignore[index]
    used = {column for _, column in counts}
    every_extra: tuple[Extra, ...] = ("other", "none")
    extras = [extra for extra in every_extra if extra in used]
    columns: list[int | Extra] = [*range(len(shown)), *extras]

    worst = max((count for (row, column), count in counts.items() if column not in (row, "other")), default=0)
    limits = _shade_limits(worst, shown)
    squares, totals = {}, [0] * len(columns)
    for (row, key), count in counts.items():
        at = key if isinstance(key, int) else columns.index(key)
        shade = 0 if row == at else 1 + sum(count > limit for limit in limits[:-1])
        squares[row, at] = Square(row, at, count, _POOLED if key == "other" else shade)
        totals[at] += count
    squares = dict(sorted(squares.items()))
    return Matrix(
        not layout, shown, extras, squares, totals, limits, layout or _map_layout(shown, len(columns))
    )


def _shade_limits(worst: int, shown: list[Category]) -> list[int]:
    """The largest count of each shade. The worst mistake has the deepest shade to itself.

    But mistakes that are few beside a usual category's size stay pale, even when they are the worst.
    """
    deepest = math.ceil(max(worst, 0.15 * sorted(c.total for c in shown)[len(shown) // 2], 1))
    return sorted({math.ceil(deepest / 9), math.ceil(deepest * 4 / 9), max(deepest - 1, 1), deepest})


def _most_confused(result: Result, pairs: list[Pair]) -> list[Category]:
    by_errors = {c.name: c for c in sorted(result.categories, key=lambda c: (-c.fp - c.fn, -c.total))}
    names = dict.fromkeys([*(name for pair in pairs for name in (pair.first, pair.second)), *by_errors])
    return [by_errors[name] for name in list(names)[:_MOST_IN_MAP]]


def _side_by_side(categories: list[Category], pairs: list[Pair]) -> list[Category]:
    """The categories in an order that puts confused ones next to each other.

    Chains of categories are joined, the most confused pair first, each turned so that the pair lies close.
    """
    by_name = {category.name: category for category in categories}
    chain_of = {name: [name] for name in by_name}
    for pair in pairs:
        left, right = chain_of.get(pair.first), chain_of.get(pair.second)
        if left is None or right is None or left is right:
            continue
        if left.index(pair.first) < (len(left) - 1) / 2:
            left.reverse()
        left += right if right.index(pair.second) <= (len(right) - 1) / 2 else right[::-1]
        chain_of |= dict.fromkeys(right, left)
    return [by_name[name] for name in dict.fromkeys(name for chain in chain_of.values() for name in chain)]


def _table_layout(result: Result, columns: int) -> Layout | None:
    """The layout of the matrix as a table, or None if the counts would not fit the page in readable type."""
    if len(result.categories) > _MOST_IN_TABLE:
        return None
    names = [category.name for category in result.categories]
    longest = max(8, *(width(name[:60]) for name in names)) + 1
    largest = max(max(c.total, c.tp + c.fp) for c in result.categories)
    narrowest = max(len(thousands(largest)) * 0.62 + 0.6, 2.8)
    label, total = min(longest, 17), len(thousands(result.n)) * 0.62 + 2.4
    font_size = min(0.95, PAGE_WIDTH / (label + total + columns * narrowest))
    if font_size < _SMALLEST_TYPE:
        return None
    room = (PAGE_WIDTH / font_size - label - total) / columns
    cell = min(room, max(min(longest, 15), 7))
    longest_word = max(
        width(word[:60]) for name in [*names, gettext("no prediction")] for word in name.split()
    )
    if longest_word + 0.4 <= cell or cell >= 9:
        return Layout(font_size, label, cell, 2.2, shorten_apart(names, 40))
    return Layout(font_size, label, min(room, 5.5), 2, shorten_apart(names, 15), min(longest - 1, 15))


def _map_layout(categories: list[Category], columns: int) -> Layout:
    row_height = max(0.72, min(1.4, 46 / len(categories)))
    longest = max(1, *(width(category.name[:80]) for category in categories))
    font_size = max(_SMALLEST_TYPE, min(0.75, row_height / 1.3, PAGE_WIDTH * 0.36 / longest))
    page = PAGE_WIDTH / font_size
    labels = shorten_apart([category.name for category in categories], page * 0.38)
    label = max(map(width, labels.values())) + 2.4
    return Layout(font_size, label, min((page - label) / columns, 3), row_height / font_size, labels)
