"""A series: one model's records on one etalon, in date order, and what people decided about them."""

import datetime as dt
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from etalon_reports.archive.manifest import (
    Acceptance,
    Approval,
    Arrival,
    Input,
    Manifest,
    Order,
    Record,
    Void,
)
from etalon_reports.evaluation.result import FileRole, TrendPoint

OWN_ROLES: tuple[FileRole, ...] = ("etalon", "predictions", "training")


@dataclass(frozen=True)
class Pin:
    """The baseline that a person chose."""

    file: Input
    record: Record | None  # None for a file that the series has not scored
    number: int  # of the link that chose it


class Series:
    """One model's links on one etalon, without the records that were made on demand.

    Each of its three lists of records is a part of the one before: `recorded`, `counted` and `records`.
    """

    def __init__(self, names: Sequence[str], links: Iterable[Manifest] = ()) -> None:
        self.names = tuple(names)  # its etalon's stems, the present one last
        self.links = list(links)
        every_record = [link for link in self.links if link.kind == "record"]
        self.traffic_records = [record for record in every_record if record.traffic]
        # Every record of predictions, in the chain's order.
        self.recorded = [record for record in every_record if record.in_series]
        self._originals = _originals(self.recorded)
        by_date = sorted(self.recorded, key=lambda record: self.order(record.predictions))
        self.voids = self._find_voids(by_date)  # by the record's folder

        # In date order, without the voided records, and with only the last of any twins.
        self.counted: list[Record] = []
        self._last_twin: dict[str, Record] = {}  # by folder
        self._twin_before: dict[str, Record] = {}  # by the last twin's folder
        unvoided = (record for record in by_date if record.folder not in self.voids)
        for _, group in groupby(unvoided, lambda each: self.twin_key(each.predictions, each.scoring())):
            twins = list(group)
            self.counted.append(twins[-1])
            self._last_twin |= {record.folder: twins[-1] for record in twins}
            if len(twins) > 1:
                self._twin_before[twins[-1].folder] = twins[-2]

        self._in_force = {self.original(record.predictions).arrival: record for record in self.counted}
        # In date order, one record for each arrival: the last that counts.
        self.records = list(self._in_force.values())
        self._last_by_arrival = {record.predictions.arrival: record for record in self.recorded}
        self._last_by_content = {record.predictions.sha256: record for record in by_date}

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def newest(self) -> Record | None:
        return self.records[-1] if self.records else None

    @property
    def decisions(self) -> list[Acceptance | Void]:
        return [link for link in self.links if link.kind == "acceptance" or link.kind == "void"]

    @property
    def approval(self) -> Approval | None:
        """The last link that pinned a baseline, or unpinned it."""
        return next((link for link in reversed(self.links) if link.kind == "approval"), None)

    @property
    def is_retired(self) -> bool:
        """Whether an acceptance ended the series, and no record came after it."""
        for link in reversed(self.links):
            if link.kind == "record" or link.kind == "acceptance":
                return link.kind == "acceptance" and link.retires
        return False

    @property
    def late_records(self) -> list[Record]:
        """The records of files that came after the newest predictions, with an earlier date."""
        if not self.newest:
            return []
        first_numbers = {self.original(each.predictions).arrival: each.number for each in self.recorded[::-1]}
        newest = first_numbers[self.original(self.newest.predictions).arrival]
        return [record for arrival, record in self._in_force.items() if first_numbers[arrival] > newest]

    def original(self, predictions: Input) -> Input:
        """The predictions as they were delivered: for an edited copy, the file that it overwrote."""
        return self._originals.get(predictions.arrival, predictions)

    def date_of(self, record: Record) -> dt.date:
        """The date on which the record's predictions were delivered."""
        return self.original(record.predictions).date

    def order(self, predictions: Input) -> Order:
        """The key that sorts arrivals by date."""
        return self.original(predictions).order

    def with_edit(self, edit: Input, overwritten: Input) -> "Series":
        """This series, knowing that a file with no record yet is an edited copy of `overwritten`."""
        series = copy(self)
        series._originals = self._originals | {edit.arrival: self.original(overwritten)}
        return series

    def twin_key(self, predictions: Input, scoring: Mapping[str, Any]) -> object:
        """A key that is equal for twins: records of the same arrival under the same settings."""
        return self.original(predictions).arrival, scoring

    def twin_before(self, record: Record) -> Record | None:
        """The twin whose place this counted record took."""
        return self._twin_before.get(record.folder)

    def record_of(self, predictions: Input) -> Record | None:
        """The record that counts for this arrival."""
        return self._in_force.get(self.original(predictions).arrival)

    def record_in(self, folder: str) -> Record | None:
        """The record in this folder, of predictions or of traffic."""
        return next((link for link in self.links if link.kind == "record" and link.folder == folder), None)

    def before(self, predictions: Input) -> list[Record]:
        """The records of earlier predictions, oldest first."""
        return self.records[: self._count_before(predictions)]

    def holder(self, predictions: Input) -> Record | None:
        """The record that already holds these predictions, or None if they are new.

        A repeat of the arrival before it is not new. Content that returns after other content is.
        """
        if own := self._last_by_arrival.get(predictions.arrival):
            return own
        same = self._last_by_content.get(predictions.sha256)
        if same is None or self.order(same.predictions) >= predictions.order:
            return same
        place = self._count_before(predictions)
        if place and self.records[place - 1].predictions.sha256 == predictions.sha256:
            return self.records[place - 1]
        return None

    def newest_traffic(self, start: dt.date = dt.date.min, end: dt.date = dt.date.max) -> Record | None:
        """The unvoided record of the newest traffic that is dated within these days."""
        unvoided = (record for record in self.traffic_records if record.folder not in self.voids)
        within = (record for record in unvoided if start <= record.subject.date <= end)
        return max(within, key=lambda record: record.subject.order, default=None)

    def trend(self, records: Sequence[Record]) -> tuple[TrendPoint, ...]:
        """A point for each of these records, marked where the etalon or the settings changed."""
        points = []
        for place, record in enumerate(records):
            before = records[max(place - 1, 0)]
            changed = record.scoring() != before.scoring() or etalon_changed(record.inputs, before)
            figures = record.figures
            points.append(TrendPoint(self.date_of(record), figures.weighted_f1, figures.interval, changed))
        return tuple(points)

    @cached_property
    def accepted(self) -> list[tuple[Acceptance | Approval, Record]]:
        """Each link that accepted a record which still counts, with that record, in the chain's order."""
        links = (link for link in self.links if link.kind == "acceptance" or link.kind == "approval")
        return [(link, record) for link in links if (record := self._accepted_by(link))]

    def pin(self, before_link: float = float("inf")) -> Pin | None:
        """The pin in force before that link."""
        return next((pin for number, pin in reversed(self._pins) if number < before_link), None)

    @cached_property
    def _pins(self) -> list[tuple[int, Pin | None]]:
        """The pin after each link that changed it. An acceptance moves it to the accepted predictions."""
        records = {link.number: record for link, record in self.accepted}
        pins: list[tuple[int, Pin | None]] = []
        pin = None
        for link in self.links:
            record = records.get(link.number)
            if link.kind == "approval":
                pin = Pin(link.baseline, record, link.number) if link.baseline else None
                pins.append((link.number, pin))
            elif record and pin:
                pin = Pin(record.predictions, record, link.number)
                pins.append((link.number, pin))
        return pins

    def _accepted_by(self, link: Acceptance | Approval) -> Record | None:
        """The counted record that this link accepts.

        A pin accepts the last record of that content that was made before it, or else the pinned file's own.
        It does not accept a later rollback to that content.
        """
        if link.kind == "acceptance":
            return self._last_twin.get(link.folder)
        if not (pinned := link.baseline):
            return None
        unvoided = (record for record in self.recorded if record.folder not in self.voids)
        same_content = [record for record in unvoided if record.predictions.sha256 == pinned.sha256]
        if earlier := [record for record in same_content if record.number < link.number]:
            return self._last_twin[earlier[-1].folder]
        own = [record for record in same_content if record.predictions.arrival == pinned.arrival]
        return self._last_twin[own[0].folder] if own else None

    def _find_voids(self, by_date: list[Record]) -> dict[str, Void]:
        """By folder, each voided record's void. It also covers the records that only repeat the voided one."""
        named = {link.folder: link for link in self.links if link.kind == "void"}
        if not named:
            return {}
        voids = {each.folder: named[each.folder] for each in self.traffic_records if each.folder in named}
        for _, repeats in groupby(by_date, lambda record: recipe(record.inputs, record.scoring())):
            folders = [record.folder for record in repeats]
            if voided := [folder for folder in folders if folder in named]:
                voids |= dict.fromkeys(folders, named[voided[0]])
        return voids

    def _count_before(self, predictions: Input) -> int:
        return bisect_left(self.records, self.order(predictions), key=lambda r: self.order(r.predictions))


def _originals(records: list[Record]) -> dict[Arrival, Input]:
    """Each scored file as its first record had it or, for an edited copy, the file that was delivered."""
    originals: dict[Arrival, Input] = {}
    by_name: dict[str, Input] = {}
    for record in records:
        file = record.predictions
        if file.arrival not in originals:
            originals[file.arrival] = by_name.get(file.name, file) if record.is_edit else file
        by_name[file.name] = originals[file.arrival]
    return originals


def all_series(links: Iterable[Manifest]) -> dict[str, Series]:
    """One model's series, by their etalon's stem."""
    own: dict[str, list[Manifest]] = {}
    names: dict[str, list[str]] = {}
    for link in links:
        if link.kind == "rename":
            merged = [*own.pop(link.former), *own.get(link.etalon, [])]
            own[link.etalon] = sorted(merged, key=lambda each: each.number)
            names[link.etalon] = [*names.pop(link.former, [link.former]), link.etalon]
        elif link.kind != "erasure" and not (link.kind == "record" and link.on_demand):
            own.setdefault(link.etalon, []).append(link)
    return {name: Series(names.get(name, [name]), links) for name, links in own.items()}


def own_inputs(inputs: Mapping[FileRole, Input]) -> dict[FileRole, Input]:
    """The etalon, the predictions and the training file, without the baseline's files."""
    return {role: file for role, file in inputs.items() if role in OWN_ROLES}


def recipe(inputs: Mapping[FileRole, Input], scoring: Mapping[str, Any]) -> object:
    """A key that is equal for evaluations of the same files under the same settings."""
    files = (inputs[role].sha256 if role in inputs else None for role in OWN_ROLES)
    return inputs["predictions"].arrival, *files, scoring


def is_sample(inputs: Mapping[FileRole, Input]) -> bool:
    """Whether these are a sample's, whose one file is both the etalon and the predictions."""
    return inputs["etalon"] == inputs["predictions"]


def etalon_changed(inputs: Mapping[FileRole, Input], before: Record) -> bool:
    """Whether `inputs` have another etalon than the record had. A sample's own labels are no change."""
    return not is_sample(inputs) and inputs["etalon"].sha256 != before.inputs["etalon"].sha256
