"""How each series did in a period."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import Manifest, Record
from etalon_reports.archive.series import Series
from etalon_reports.archive.standing import Standing, decided, pinned
from etalon_reports.archive.substitutes import read_result
from etalon_reports.archive.untested import untested
from etalon_reports.archive.watch import Watch
from etalon_reports.archive.watcher import Watcher
from etalon_reports.evaluation.assessment import WORST_FIRST, Message, Problem, Status, status_of
from etalon_reports.evaluation.gates import GATE_SETTINGS, with_gates
from etalon_reports.evaluation.result import Result, Target, Traffic, TrendPoint
from etalon_reports.settings import Settings, make_settings

# The trend reaches this far back from the period's end, or to the period's start if that is earlier.
_TREND = dt.timedelta(days=92)
_RECENT_DAYS = 7
_MOST_POINTS = 60
_MOST_MOVES = 8
# A smaller move is not worth a row.
_LEAST_MOVE = 0.005
# For a recent period, these settings are taken as they are today.
_JUDGING = {*GATE_SETTINGS, "alarm_drop", "stale_after_days"}


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date

    def __contains__(self, day: dt.date) -> bool:
        return self.start <= day <= self.end

    @property
    def is_recent(self) -> bool:
        """Whether it ended so lately that how a series stands today still says something about its end."""
        return (clock.today() - self.end).days <= _RECENT_DAYS

    @property
    def is_month(self) -> bool:
        return self.start == self.end.replace(day=1) and (self.end + dt.timedelta(1)).day == 1


@dataclass(frozen=True)
class Event:
    day: dt.date
    message: Message
    is_open: bool = False  # it began a run of problems that lasts to the period's end


@dataclass(frozen=True)
class CategoryMove:
    name: str
    before: float
    now: float


@dataclass(frozen=True)
class Chapter:
    """How one series did in the period."""

    model: str
    etalon: str
    settings: Settings
    problems: tuple[Problem, ...]  # at the period's end
    is_retired: bool = False
    # Whether it is known how its files stood at the end. A file that fails leaves no record.
    knows_files: bool = True
    # A series that has never been scored has none of the rest.
    weighted_f1: float | None = None
    n: int = 0
    change: float | None = None  # since the period's start, or since the etalon or the settings last changed
    evaluations: int = 0
    trend: tuple[TrendPoint, ...] = ()
    targets: tuple[Target, ...] = ()
    moves: tuple[CategoryMove, ...] = ()  # the largest first
    events: tuple[Event, ...] = ()
    traffic: Traffic | None = None  # the period's last

    @property
    def status(self) -> Status | Literal["no alarm"]:
        if self.is_retired:
            return "retired"
        return status_of(self.problems) if self.problems or self.knows_files else "no alarm"


def chapter(watcher: Watcher, whole: Series, period: Period, today: Standing | None) -> Chapter | None:
    """How a series did in the period, or None if it had not begun or had been retired.

    A failure, a repeat or a new gate leaves no record. For a period that has just ended, `today` knows of them.
    """
    model, series = watcher.chain.model, Series(whole.names, _links_until(whole, period.end))
    unrecorded = tuple(p for p in today.problems if p.status in ("failed", "waiting")) if today else ()
    if not (last := series.newest):
        is_stuck = today and unrecorded and not whole.records
        return Chapter(model, series.name, today.settings, unrecorded) if today and is_stuck else None
    if series.is_retired and series.decisions[-1].recorded_at.date() < period.start:
        return None
    settings = make_settings(last.settings)
    if today:
        settings = settings.model_copy(update={name: getattr(today.settings, name) for name in _JUDGING})
    watch = watcher.watch(series, settings)
    last_date = series.date_of(last)
    # Newer predictions end a failure or a silence, so today's standing then no longer shows it.
    is_still_newest = whole.date_of(whole.records[-1]) <= period.end
    if today and is_still_newest:
        silence = [problem for problem in today.problems if problem.status == "stale"]
    else:
        gap = _gap(last_date, min(period.end, clock.today()), settings)
        silence = [Problem("stale", gap)] if gap else []
    problems = (*unrecorded, *watch.problems, *untested(watcher, series, watch, settings), *silence)

    within = [record for record in series.records if series.date_of(record) in period]
    first = _earliest_comparable(series, series.records[-len(within) - 1 :])
    now, before = (read_result(watcher.store, record) for record in (last, first))
    shown = [r for r in series.records if series.date_of(r) >= min(period.start, period.end - _TREND)]
    traffic = whole.newest_traffic(period.start, period.end)
    events = [*_setbacks(series, watch, period), *_gaps(series, settings, period), *_changes(whole, period)]
    return Chapter(
        model=model,
        etalon=series.name,
        settings=settings,
        problems=() if series.is_retired else problems,
        is_retired=series.is_retired,
        knows_files=today is not None and (is_still_newest or last_date == period.end),
        weighted_f1=last.figures.weighted_f1,
        n=last.figures.n,
        change=None if first is last else last.figures.weighted_f1 - first.figures.weighted_f1,
        evaluations=len(within),
        trend=series.trend(shown[-_MOST_POINTS:]),
        targets=with_gates(now, settings).targets or (),
        moves=_moves(before, now),
        events=tuple(sorted(events, key=lambda event: event.day)),
        traffic=read_result(watcher.store, traffic).traffic if traffic else None,
    )


def worst_first(chapters: Collection[Chapter]) -> list[Chapter]:
    def order(each: Chapter) -> tuple[int, str, str]:
        return WORST_FIRST.index("OK" if each.status == "no alarm" else each.status), each.model, each.etalon

    return sorted(chapters, key=order)


def _links_until(series: Series, end: dt.date) -> Iterator[Manifest]:
    """The links that count for a period with this end.

    A later acceptance or rescoring does not change the period. A later void says that a record never counted,
    and the first record of predictions from within the period counts however late it was made.
    """
    scored = set()
    for link in series.links:
        is_in_time = link.recorded_at.date() <= end
        if link.kind != "record":
            if is_in_time or link.kind == "void":
                yield link
            continue
        delivered = series.original(link.predictions)
        if delivered.date <= end and (is_in_time or delivered.arrival not in scored):
            if link.folder not in series.voids:
                scored.add(delivered.arrival)
            yield link


def _gap(last: dt.date, until: dt.date, settings: Settings) -> Message | None:
    """A message if the time from the `last` record is over the limit. The chain does not show why none came."""
    days = (until - last).days
    return Message.of("no_record", days=days, last=last) if days > settings.stale_after_days else None


def _gaps(series: Series, settings: Settings, period: Period) -> Iterator[Event]:
    """An event for each long time without a record that ended in the period."""
    for last, following in pairwise(map(series.date_of, series.records)):
        if following in period and (gap := _gap(last, following, settings)):
            yield Event(following, gap)


def _earliest_comparable(series: Series, records: list[Record]) -> Record:
    """The earliest of `records` since which the etalon and the settings have not changed."""
    changes = [place for place, point in enumerate(series.trend(records)) if point.rules_changed]
    return records[max(changes, default=0)]


def _moves(before: Result, now: Result) -> tuple[CategoryMove, ...]:
    """The categories whose F1 moved most, the largest move first."""
    former = {category.name: category.f1 for category in before.categories if not category.too_few}
    moves = (
        CategoryMove(c.name, former[c.name], c.f1)
        for c in now.categories
        if c.name in former and not c.too_few
    )
    largest = sorted(moves, key=lambda move: -abs(move.now - move.before))[:_MOST_MOVES]
    return tuple(move for move in largest if abs(move.now - move.before) >= _LEAST_MOVE)


def _setbacks(series: Series, watch: Watch, period: Period) -> Iterator[Event]:
    """An event for the start of each run of problems. An acceptance ends a run."""
    accepted = {record.folder for _, record in series.accepted}
    running: Event | None = None
    for record in series.records:
        # A record's own problems may be against a baseline that was voided later.
        is_cleared = watch.grades.get(record.folder) == "passes" and record.folder not in accepted
        problems = (
            watch.problems if record is series.newest and record.folder not in accepted else record.problems
        )
        if problems and not is_cleared and not running:
            running = Event(series.date_of(record), problems[0].message)
        if running and (is_cleared or not problems or record.folder in accepted):
            if running.day in period:
                yield running
            running = None
    if running:
        yield replace(running, is_open=not series.is_retired)


def _changes(whole: Series, period: Period) -> Iterator[Event]:
    """An event for each pin, change of etalon or settings, and decision in the period."""
    for link in whole.links:
        if link.kind == "approval" and link.recorded_at.date() in period:
            yield Event(link.recorded_at.date(), pinned(link))
    for record in (record for record in whole.recorded if record.folder not in whole.voids):
        # A change shows when the predictions are scored again, however old they are.
        is_again = "predictions" not in record.figures.changed
        day = record.recorded_at.date() if is_again else record.predictions.date
        yield from (Event(day, message) for message in record.events if day in period)
    for link in whole.decisions:
        if link.recorded_at.date() in period and (about := whole.record_in(link.folder)):
            yield Event(link.recorded_at.date(), decided(link, about))
