"""The geometry of the report's charts. The templates draw them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from etalon_reports.evaluation.result import Category, Result, Share, TrendPoint
from etalon_reports.report.overview import fixes
from etalon_reports.report.ratings import rating

Point = tuple[float, float]

_SCATTER_SIDE = 200
_MARKER_ROOM = 14


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the coordinates from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(self.start + share * (self.end - self.start), 1)


def polyline(points: Sequence[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


@dataclass(frozen=True)
class Marker:
    """A numbered category: `spot` is where it stands, `badge` where its number has room."""

    rating: str
    spot: Point
    badge: Point


@dataclass(frozen=True)
class Area:
    x: float
    y: float
    width: float
    height: float
    title: Point | None  # None when no place is clear of dots


@dataclass(frozen=True)
class Scatter:
    x: Scale
    y: Scale
    areas: dict[str, Area]  # by quadrant
    dots: dict[str, list[Point]]  # by rating
    markers: list[Marker]


def scatter(result: Result) -> Scatter:
    """Recall across and precision up, zoomed to the part of the square that is in use."""
    shown = {category.name: category for category in result.categories if category.total}
    ratios = [ratio or 0 for c in shown.values() for ratio in (c.recall, c.precision)]
    low = max(0, math.floor(min(min(ratios, default=0) - 0.03, result.settings.high - 0.2) * 10 + 1e-9) / 10)
    x, y = Scale(low, 1, 0, _SCATTER_SIDE), Scale(low, 1, _SCATTER_SIDE, 0)

    def spot(category: Category) -> Point:
        return x.at(category.recall or 0), y.at(category.precision or 0)

    markers: list[Marker] = []
    for category in (row.category for row in fixes(result)):
        shown.pop(category.name, None)
        badge = _free_place(spot(category), [marker.badge for marker in markers])
        markers.append(Marker(rating(category), spot(category), badge))
    dots: dict[str, set[Point]] = {}
    for category in shown.values():
        dots.setdefault(rating(category), set()).add(spot(category))
    taken = [place for marker in markers for place in (marker.spot, marker.badge)]
    taken += [dot for some in dots.values() for dot in some]
    across, up = x.at(result.settings.high), y.at(result.settings.high)
    areas = {
        "missed": _area(0, 0, across, up, taken),
        "well": _area(across, 0, _SCATTER_SIDE, up, taken),
        "poor": _area(0, up, across, _SCATTER_SIDE, taken),
        "over": _area(across, up, _SCATTER_SIDE, _SCATTER_SIDE, taken),
    }
    return Scatter(x, y, areas, {key: sorted(dots[key]) for key in sorted(dots)}, markers)


def _area(left: float, top: float, right: float, bottom: float, taken: list[Point]) -> Area:
    """A quadrant, with its title as near to the chart's corner as the dots allow."""
    outward = -1 if left else 1, -1 if top else 1
    xs = range(int(left) + 30, int(right) - 29, 4)[:: outward[0]]
    ys = range(int(top) + 8, int(bottom) - 6, 4)[:: outward[1]]
    clear = ((x, y) for y in ys for x in xs if all(abs(x - a) > 33 or abs(y - b) > 9 for a, b in taken))
    return Area(left, top, right - left, bottom - top, next(clear, None))


def _free_place(spot: Point, taken: list[Point]) -> Point:
    around = (
        (round(spot[0] + reach * math.cos(turn), 1), round(spot[1] - reach * math.sin(turn), 1))
        for reach in (0, 17, 32, 47)
        for turn in (step * math.pi / 6 for step in range(12))
    )
    inside = (place for place in around if min(place) >= 0 and max(place) <= _SCATTER_SIDE)
    return next((p for p in inside if all(math.dist(p, other) >= _MARKER_ROOM for other in taken)), spot)


def trend_points(result: Result) -> tuple[TrendPoint, ...]:
    """The series' earlier points and this evaluation, or nothing if it is the first."""
    if not result.series or not result.series.trend:
        return ()
    rules_changed = not {"etalon", "settings"}.isdisjoint(result.series.changed)
    now = TrendPoint(result.date, result.summary.weighted_f1, result.intervals.weighted_f1, rules_changed)
    return (*result.series.trend, now)


@dataclass(frozen=True)
class Trend:
    spots: list[Point]
    line: str
    band: str
    labelled: list[int]  # the points that have room for their figure and date


def trend_chart(points: Sequence[TrendPoint], width: float, height: float) -> Trend:
    """The trend's geometry. Evaluations are evenly spaced, so that several of one day stay apart."""
    low, high = min(p.interval[0] for p in points), max(p.interval[1] for p in points)
    # At least four points of F1 from top to bottom, so that a flat series looks flat.
    spare = max(0, 0.04 - (high - low)) / 2
    x = Scale(0, len(points) - 1, 18, width - 18)
    y = Scale(low - spare, high + spare, height - 16, 13)
    spots = [(x.at(i), y.at(point.weighted_f1)) for i, point in enumerate(points)]
    upper, lower = ([(x.at(i), y.at(p.interval[side])) for i, p in enumerate(points)] for side in (1, 0))
    step = max(1, math.ceil((len(points) - 1) * 38 / (width - 36)))
    labelled = list(range(len(points) - 1, -1, -step))
    return Trend(spots, polyline(spots), polyline(upper + lower[::-1]), labelled)


def share_scale(shares: Sequence[Share]) -> Scale:
    """From 0 to the furthest that any share reaches, in percent of a bar's width."""
    return Scale(0, max(max(share.counted, *(share.interval or [0])) for share in shares), 0, 98)
