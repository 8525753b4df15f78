"""The alarms and gates that a series' newest record cannot check, because their part has left the etalon."""

from collections.abc import Iterator
from itertools import pairwise

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.series import Series, is_sample
from etalon_reports.archive.watch import Watch
from etalon_reports.archive.watcher import Watcher
from etalon_reports.evaluation.assessment import Message, Problem, Status
from etalon_reports.evaluation.gates import find_category
from etalon_reports.settings import Settings


def untested(watcher: Watcher, series: Series, watch: Watch, settings: Settings) -> Iterator[Problem]:
    """A problem for each. It lasts until the part is back, a person accepts the record, or the gate is removed."""
    if not series.newest:
        return
    records = _since_acceptance(series)
    names = []
    if watch.unchecked_targets:
        # A target in the store's settings may be meant for other models, which alone have its category.
        had = watcher.categories(f"{series.name}/since acceptance", records)
        names += [name for name in watch.unchecked_targets if find_category(name, had)]
    if settings.min_category_f1 is not None:
        names += [name for name in _left_while_under_gate(records) if not find_category(name, watch.labelled)]
    # A sample lacks a category by chance, and the next one may have it.
    status: Status = "incomplete" if is_sample(series.newest.inputs) else "failed gate"
    for name in dict.fromkeys(names):
        yield Problem(status, Message.of("gate_untested", category=name))
    if by_part := {(alarm.kind, alarm.name): alarm for alarm in watch.absent_alarms}:
        yield Problem("worse", Message.of("alarm_untested", alarms=list(by_part.values())))


def _since_acceptance(series: Series) -> list[Record]:
    """The unvoided records from the last accepted one on, superseded ones included, in the chain's order."""
    folders = {link.folder for link, _ in series.accepted if link.kind == "acceptance"}
    first = max((record.number for record in series.recorded if record.folder in folders), default=0)
    return [each for each in series.recorded if each.number >= first and each.folder not in series.voids]


def _left_while_under_gate(records: list[Record]) -> Iterator[str]:
    """The categories that were under min_category_f1 in the last record before they left the etalon."""
    for before, after in pairwise(records):
        lost = after.figures.former.lost if after.figures.former else ()
        for gate in before.figures.gates:
            if gate.name == "min_category_f1":
                yield from (name for name in gate.categories if name in lost)
