"""The alarms, gates and doubts that a series' newest record cannot check, because the test has changed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.series import Series, is_sample
from etalon_reports.archive.substitutes import read_result
from etalon_reports.archive.watch import Watch
from etalon_reports.archive.watcher import Watcher
from etalon_reports.evaluation.assessment import PERFECT, Message, Problem, gates_untested
from etalon_reports.evaluation.gates import find_category
from etalon_reports.evaluation.result import Result
from etalon_reports.settings import Settings


def untested(watcher: Watcher, series: Series, watch: Watch, settings: Settings) -> Iterator[Problem]:
    """A problem for each. It lasts until the part is back, a person accepts the record, or the gate is removed."""
    if not series.newest:
        return
    names = _untested_gates(watcher, series, settings, watch.unchecked_targets, watch.judged)
    yield from gates_untested(names, is_sample=is_sample(series.newest.inputs))
    if by_part := {(alarm.kind, alarm.name): alarm for alarm in watch.absent_alarms}:
        yield Problem("worse", Message.of("alarm_untested", alarms=list(by_part.values())))
    if _was_perfect(series) and PERFECT not in (
        *watch.accepted_doubts,
        *(each.message for each in watch.problems),
    ):
        yield Problem("suspect", Message.of("was_perfect"))


def untested_in(result: Result, watcher: Watcher, series: Series, settings: Settings) -> tuple[str, ...]:
    """The categories whose gate cannot be checked in a result that is to be the series' next record."""
    names = _untested_gates(watcher, series, settings, result.unchecked_targets, result.judged)
    if settings.min_category_f1 is not None and series.newest:
        names += _left_in(result, series.newest)
    return tuple(dict.fromkeys(names))


def _untested_gates(
    watcher: Watcher,
    series: Series,
    settings: Settings,
    unchecked_targets: Sequence[str],
    judged: Sequence[str],
) -> list[str]:
    records, names = _since_acceptance(series), []
    if unchecked_targets:
        # A target in the store's settings may be meant for other models, which alone have its category.
        had = watcher.categories(f"{series.name}/since acceptance", records)
        names += [name for name in unchecked_targets if find_category(name, had)]
    if settings.min_category_f1 is not None:
        for before, after in pairwise(records):
            if after.figures.former and _under_gate(before):
                left = _left_in(read_result(watcher.store, after), before)
                names += [name for name in left if not find_category(name, judged)]
    return list(dict.fromkeys(names))


def _was_perfect(series: Series) -> bool:
    """Whether the newest predictions had a perfect score before a change of the test, and nobody accepted it."""
    assert series.newest
    accepted = {link.folder for link, _ in series.accepted if link.kind == "acceptance"}
    same = (r for r in _since_acceptance(series) if r.predictions.sha256 == series.newest.predictions.sha256)
    return any(each.message == PERFECT for r in same if r.folder not in accepted for each in r.problems)


def _since_acceptance(series: Series) -> list[Record]:
    """The unvoided records from the last accepted one on, superseded ones included, in the chain's order."""
    folders = {link.folder for link, _ in series.accepted if link.kind == "acceptance"}
    first = max((record.number for record in series.recorded if record.folder in folders), default=0)
    return [each for each in series.recorded if each.number >= first and each.folder not in series.voids]


def _left_in(result: Result, before: Record) -> list[str]:
    """The categories under min_category_f1 in `before`, of which a change of the test left too few or none."""
    if not (result.series and result.series.former):
        return []
    too_few = [each.name for each in result.categories if each.total and each.too_few]
    return [name for name in _under_gate(before) if name in (*result.series.former.lost, *too_few)]


def _under_gate(record: Record) -> list[str]:
    return [
        name for gate in record.figures.gates if gate.name == "min_category_f1" for name in gate.categories
    ]
