"""The category table's rows and measures. A table of fixed layout is drawn several times as fast."""

import math
from collections import defaultdict
from dataclasses import dataclass

from etalon_reports.evaluation.result import Category, Result
from etalon_reports.report.names import width
from etalon_reports.report.numbers import NONE, interval, percent, signed_percent, thousands, threshold
from etalon_reports.report.ratings import PAGE_WIDTH, rating, weakness, worst_first
from etalon_reports.report.style import gettext
from etalon_reports.report.templating import template_exports

# A PDF's time goes by the cell. Beyond this many rows, neighbouring figures share one, lined up by spaces.
_MOST_IN_OWN_CELLS = 40
# Each sign of a figure as the space that is as wide, and Inter's widths in em.
_BLANKS = str.maketrans(dict.fromkeys("0123456789+−", "\u2007") | dict.fromkeys(".,", "\u2008"))
_WIDTHS = {"\u2007": 0.648, "\u2008": 0.276, "%": 0.813, "–": 0.5, "\u00a0": 0.281, "\u202f": 0.182}
_GAP, _GAP_WIDTH = "\u2002", 0.5
_F1 = 8


@dataclass(frozen=True)
class Figure:
    text: str
    style: str = ""
    span: int = 1


@dataclass(frozen=True)
class Row:
    category: Category
    is_main: bool  # a main topic's subtotal
    cells: list[Figure]  # between the name and the quadrant
    rating: str


@dataclass(frozen=True)
class FigureColumn:
    title: str
    signs: dict[str, int]  # the most of each blank or sign that a figure has
    gaps: int

    @property
    def width(self) -> float:
        return _signs_width(self.signs) + self.gaps * _GAP_WIDTH

    def padded(self, figure: str) -> str:
        own = figure.translate(_BLANKS)
        return _GAP * self.gaps + "".join(s * (n - own.count(s)) for s, n in self.signs.items()) + figure


@dataclass(frozen=True)
class CategoryTable:
    rows: list[Row]
    widths: dict[str, float]  # of every column but the name, by title, in em
    font_size: float


def category_table(result: Result, *, printed: bool) -> CategoryTable:
    ordered, with_beta = _in_order(result), result.settings.beta != 1
    figures = [_figures(category, with_beta=with_beta) for category, _ in ordered]
    titles = [gettext("Total"), gettext("Percent"), "TP", "TN", "FP", "FN", gettext("Precision")]
    titles += [gettext("Recall"), "F1", gettext("Interval")]
    if with_beta:
        titles.append(f"F{threshold(result.settings.beta)}")
    titles.append(gettext("Count"))
    columns = [_column(title, {row[at] for row in figures}) for at, title in enumerate(titles)]

    ratings = template_exports("report/words.html").RATINGS
    quadrant = max(width(about["short"]) for about in ratings.values()) + 1
    longest = max(7, *(width(category.name[:60]) for category in result.categories))
    needed = sum(column.width for column in columns) + quadrant
    # Long names may shrink the type a little; large counts shrink it as far as they must.
    comfortable = max(PAGE_WIDTH / (needed + longest + 1), 0.78)
    font_size = min(0.92, comfortable, PAGE_WIDTH / (needed + min(longest + 1, 14)))
    spare = min(max(PAGE_WIDTH / font_size - needed - longest - 2, 0) / len(columns), 1.5)
    columns = [FigureColumn(c.title, c.signs, c.gaps + int(spare / _GAP_WIDTH)) for c in columns]

    joined = printed and len(ordered) > _MOST_IN_OWN_CELLS
    rows = [
        Row(
            category,
            is_main,
            _cells(category, own, columns if joined and not is_main else None),
            rating(category),
        )
        for (category, is_main), own in zip(ordered, figures, strict=True)
    ]
    widths = {column.title: column.width for column in columns} | {gettext("Quadrant"): quadrant}
    return CategoryTable(rows, widths, round(font_size, 3))


def _figures(c: Category, *, with_beta: bool) -> list[str]:
    return [
        *(thousands(c.total), percent(c.percent), *map(thousands, (c.tp, c.tn, c.fp, c.fn))),
        *(percent(c.precision), percent(c.recall), percent(c.f1), interval(c.f1_interval)),
        *([percent(c.f_beta)] if with_beta else []),
        signed_percent(c.count_bias),
    ]


def _column(title: str, figures: set[str]) -> FigureColumn:
    shapes = {figure.translate(_BLANKS) for figure in figures if _is_regular(figure)}
    signs = {sign: max((shape.count(sign) for shape in shapes), default=0) for sign in _WIDTHS}
    room = max(width(title) + 0.5 - _signs_width(signs), 1)
    return FigureColumn(title, {sign: n for sign, n in signs.items() if n}, math.ceil(room / _GAP_WIDTH))


def _signs_width(signs: dict[str, int]) -> float:
    return sum(_WIDTHS[sign] * n for sign, n in signs.items())


def _is_regular(figure: str) -> bool:
    """Whether spaces alone can make it as wide as the others of its column."""
    return figure != NONE and "<" not in figure and ">" not in figure


def _cells(category: Category, figures: list[str], columns: list[FigureColumn] | None) -> list[Figure]:
    """The row's cells. Given `columns`, neighbours of the same style are joined into one."""
    styles = {_F1: "strong", len(figures) - 1: "strong over" if category.miscounted else ""}
    cells: list[Figure] = []
    can_join = False
    for at, figure in enumerate(figures):
        style = styles.get(at, "")
        if not columns or style or not _is_regular(figure):
            cells.append(Figure(figure, style))
            can_join = False
        elif can_join:
            cells[-1] = Figure(cells[-1].text + columns[at].padded(figure), "joined", cells[-1].span + 1)
        else:
            cells.append(Figure(figure))
            can_join = True
    return cells


def _in_order(result: Result) -> list[tuple[Category, bool]]:
    """The weakest first, under their main topics, which are marked True."""
    if not result.groups:
        return [(category, False) for category in worst_first(result)]
    members = defaultdict(list)
    for category in worst_first(result):
        members[category.group].append(category)
    rows = []
    for main in sorted(result.groups.categories, key=weakness):
        rows += [(main, True), *((category, False) for category in members[main.name])]
    return rows
