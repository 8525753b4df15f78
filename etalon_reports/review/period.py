"""How each series did in a period, from the archive alone."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from etalon_reports.archive.manifest import Manifest, Record
from etalon_reports.archive.series import Series, trend
from etalon_reports.archive.standing import decided
from etalon_reports.archive.substitutes import read_result
from etalon_reports.archive.watch import Watcher
from etalon_reports.evaluation.assessment import WORST_FIRST, Message, Problem, Status, status_of
from etalon_reports.evaluation.result import Result, Target, Traffic, TrendPoint
from etalon_reports.settings import Settings, make_settings

# The trend reaches this far back from the period's end, or to the period's start if that is earlier.
_TREND = dt.timedelta(days=92)
_MOST_POINTS = 60
_MOST_MOVES = 8
# A smaller move is not worth a row.
_LEAST_MOVE = 0.005


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date

    def __contains__(self, day: dt.date) -> bool:
        return self.start <= day <= self.end

    @property
    def is_month(self) -> bool:
        return self.start == self.end.replace(day=1) and (self.end + dt.timedelta(1)).day == 1


@dataclass(frozen=True)
class Event:
    day: dt.date
    message: Message
    is_open: bool = False  # it began a run of problems that lasts to the period's end


@dataclass(frozen=True)
class Move:
    name: str
    before: float
    now: float


@dataclass(frozen=True)
class Chapter:
    """One series."""

    model: str
    etalon: str
    settings: Settings  # of its last record
    problems: tuple[Problem, ...]  # at the period's end
    weighted_f1: float
    n: int
    change: float | None  # since the period's start
    evaluations: int
    trend: tuple[TrendPoint, ...]
    targets: tuple[Target, ...]
    moves: tuple[Move, ...]  # the largest first
    events: tuple[Event, ...]
    traffic: Traffic | None  # the period's last

    @property
    def status(self) -> Status:
        return status_of(self.problems)


def chapter(
    watcher: Watcher, model: str, whole: Series, period: Period, *, is_fresh: bool = False
) -> Chapter | None:
    """None for a series that had not begun, or had been retired. `is_fresh` says that it has had repeats since."""
    series = Series(whole.names, _until(whole.links, period.end))
    retired_before = series.is_retired and series.decisions[-1].recorded_at.date() < period.start
    if not (last := series.newest) or retired_before:
        return None
    settings, within = (
        make_settings(last.settings),
        [r for r in series.records if r.predictions.date in period],
    )
    problems = watcher.watch(series, settings).problems
    if (days := (period.end - last.predictions.date).days) > settings.stale_after_days and not is_fresh:
        problems += (Problem("stale", Message.of("stale", days=days, last=last.predictions.date)),)
    first = series.records[max(len(series.records) - len(within) - 1, 0)]
    now, before = (read_result(watcher.store, record) for record in (last, first))
    shown = [r for r in series.records if r.predictions.date >= min(period.start, period.end - _TREND)]
    counted = (
        r for r in whole.of_traffic if r.traffic and r.traffic.date in period and r.folder not in whole.voids
    )
    traffic = max(counted, key=lambda record: (record.traffic or record.predictions).order, default=None)
    return Chapter(
        model=model,
        etalon=series.name,
        settings=settings,
        problems=problems,
        weighted_f1=last.figures.weighted_f1,
        n=last.figures.n,
        change=None if first is last else last.figures.weighted_f1 - first.figures.weighted_f1,
        evaluations=len(within),
        trend=trend(shown[-_MOST_POINTS:]),
        targets=now.targets or (),
        moves=_moves(before, now),
        events=tuple(sorted(_events(series, whole, period, bool(problems)), key=lambda event: event.day)),
        traffic=read_result(watcher.store, traffic).traffic if traffic else None,
    )


def worst_first(chapters: Collection[Chapter]) -> list[Chapter]:
    return sorted(chapters, key=lambda each: (WORST_FIRST.index(each.status), each.model, each.etalon))


def _until(links: list[Manifest], end: dt.date) -> Iterator[Manifest]:
    """A later acceptance does not make the period fine. A later void does say that a record never counted."""
    for link in links:
        day = link.predictions.date if link.kind == "record" else link.recorded_at.date()
        if day <= end or link.kind == "void":
            yield link


def _moves(before: Result, now: Result) -> tuple[Move, ...]:
    former = {category.name: category.f1 for category in before.categories if not category.too_few}
    moves = (Move(c.name, former[c.name], c.f1) for c in now.categories if c.name in former and not c.too_few)
    largest = sorted(moves, key=lambda move: -abs(move.now - move.before))[:_MOST_MOVES]
    return tuple(move for move in largest if abs(move.now - move.before) >= _LEAST_MOVE)


def _events(series: Series, whole: Series, period: Period, has_problems: bool) -> Iterator[Event]:
    began: list[Record] = [
        record
        for record, before in zip(series.records, [None, *series.records], strict=False)
        if record.problems and not (before and before.problems)
    ]
    for record in began:
        is_open = has_problems and record is began[-1] and bool(series.records[-1].problems)
        if record.predictions.date in period or is_open:
            yield Event(record.predictions.date, record.problems[0].message, is_open)
    for record in (record for record in whole.recorded if record.folder not in whole.voids):
        # A change shows when the predictions are scored again, however old they are.
        is_again = "predictions" not in record.figures.changed
        day = record.recorded_at.date() if is_again else record.predictions.date
        yield from (Event(day, message) for message in record.events if day in period)
    records = {record.folder: record for record in (*whole.recorded, *whole.of_traffic)}
    for link in whole.decisions:
        if link.recorded_at.date() in period and link.folder in records:
            yield Event(link.recorded_at.date(), decided(link, records[link.folder]))
