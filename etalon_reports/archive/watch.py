"""The watch over a series: what each evaluation is compared with, and where the newest stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from etalon_reports.archive.manifest import Acceptance, Approval, Input, Record
from etalon_reports.archive.series import Pin
from etalon_reports.evaluation.assessment import Message, Problem, assess
from etalon_reports.evaluation.doubts import is_too_perfect
from etalon_reports.evaluation.references import Part, has_shrunk, is_gone, part_key, parts
from etalon_reports.evaluation.result import RULES, Alarm, Result
from etalon_reports.settings import Settings
from etalon_reports.storage import fingerprint

Grade = Literal["passes", "has a problem", "alarm"]


class Watch(BaseModel):
    """What the records since the last acceptance leave for the next one."""

    model_config = ConfigDict(defer_build=True)

    key: str = ""  # of the rules, settings and acceptance that it holds for
    grades: dict[str, Grade] = Field(default_factory=dict)  # by folder, in date order
    best: int | None = None  # a record's number
    # By `part_key`, each part at its best and where it was found most often, with that record's number.
    own_bests: dict[str, tuple[Part, int]] = Field(default_factory=dict)
    most_found: dict[str, tuple[Part, int]] = Field(default_factory=dict)
    accepted_doubts: tuple[Message, ...] = ()  # those of the accepted record, which a person has looked into
    # Of the last record:
    alarms: tuple[Alarm, ...] = ()
    problems: tuple[Problem, ...] = ()
    absent_alarms: tuple[Alarm, ...] = ()  # those of `alarms` whose part it lacks
    unchecked_targets: tuple[str, ...] = ()  # the categories that have a target, and no figure in it
    judged: tuple[str, ...] = ()  # the categories of which it has enough examples
    report_agrees: bool = True  # its PDF has these alarms, or it is accepted as it is

    def clone(self) -> "Watch":
        return self.model_copy(
            update={name: dict(getattr(self, name)) for name in ("grades", "own_bests", "most_found")}
        )

    def add(
        self, record: Record, result: Result, is_best: bool, accepted_by: Acceptance | Approval | None
    ) -> None:
        """Take in the next record. `result` is the record's, as it is judged today."""
        problems = assess(replace(result, series=None))  # untested.py works out anew what the series adds
        # A pin does not vouch for its file, which may well be a dummy that guesses.
        if isinstance(accepted_by, Acceptance):
            self.accepted_doubts = tuple(each.message for each in problems if each.status == "suspect")
        self.alarms = result.alarms
        self.problems = tuple(each for each in problems if each.message not in self.accepted_doubts)
        self.absent_alarms = tuple(
            alarm for alarm, part in _with_parts(result.alarms, result) if is_gone(alarm, part)
        )
        self.unchecked_targets, self.judged = result.unchecked_targets, result.judged
        self.grades[record.folder] = (
            "alarm" if self.alarms else "has a problem" if self.problems else "passes"
        )
        if self.alarms or ((result.findings.perfect or is_too_perfect(result)) and not accepted_by):
            return
        if is_best or self.best is None:
            self.best = record.number
        for key, part in parts(result).items():
            # By the interval's lower end, so that a lucky handful of verbatims does not become the best.
            if key not in self.own_bests or part.estimate.low > self.own_bests[key][0].estimate.low:
                self.own_bests[key] = part, record.number
            if part.found > (self.most_found[key][0].found if key in self.most_found else 0):
                self.most_found[key] = part, record.number


@dataclass(frozen=True)
class Choice:
    """What one evaluation is to be compared with."""

    watch: Watch
    by_number: Mapping[int, Record]
    baseline: Record | None
    pin: Pin | None  # of a file with no record, which comes before `baseline` if it can be used
    basis: str  # a fingerprint of all this
    twin_alarms: tuple[Alarm, ...] | None = None  # of the record whose place the new one takes

    def last_alarms(self, result: Result) -> tuple[Alarm, ...]:
        """The alarms that may still hold in `result`.

        A part that it tests as fully is judged as if its twin had never been. Of any other, the twin has the last word.
        """
        if self.twin_alarms is None:
            return self.watch.alarms
        return (
            *(alarm for alarm, part in _with_parts(self.watch.alarms, result) if not has_shrunk(alarm, part)),
            *(alarm for alarm, part in _with_parts(self.twin_alarms, result) if has_shrunk(alarm, part)),
        )


def choose(
    watch: Watch,
    earlier: Sequence[Record],
    predictions: Input,
    pin: Pin | None,
    settings: Settings,
    twin_alarms: tuple[Alarm, ...] | None,
) -> Choice:
    """What to compare `predictions` with, given the `earlier` records, which `watch` has seen.

    `twin_alarms` are those of the record whose place the new one takes, if there is one.
    """
    baseline = pin.record if pin and pin.record else _usual_baseline(watch, earlier, predictions)
    pinned_file = pin if pin and not pin.record else None
    bests = [{key: number for key, (_, number) in own.items()} for own in (watch.own_bests, watch.most_found)]
    compared_with = (baseline and baseline.number, pinned_file and pinned_file.file.sha256, watch.best, bests)
    basis = fingerprint(RULES, settings.alarm_drop, compared_with, watch.alarms, *(twin_alarms or ()))
    numbers = {watch.best, *bests[0].values(), *bests[1].values()}
    by_number = {record.number: record for record in earlier if record.number in numbers}
    return Choice(watch, by_number, baseline, pinned_file, basis, twin_alarms)


def _usual_baseline(watch: Watch, earlier: Sequence[Record], predictions: Input) -> Record | None:
    """The latest record with no alarm. One of other predictions is preferred, and then one with no other problem."""

    def fitness(record: Record) -> tuple[bool, bool]:
        return record.predictions.arrival != predictions.arrival, watch.grades[record.folder] == "passes"

    baseline = None
    for record in reversed(earlier):
        if watch.grades[record.folder] != "alarm" and (not baseline or fitness(record) > fitness(baseline)):
            baseline = record
            if all(fitness(record)):
                break
    return baseline


def _with_parts(alarms: Sequence[Alarm], result: Result) -> list[tuple[Alarm, Part | None]]:
    """Each alarm with how its part stands in `result`, or None if that has no labelled verbatim of it."""
    now = parts(result) if alarms else {}
    return [(alarm, now.get(part_key(result, alarm.kind, alarm.name))) for alarm in alarms]
