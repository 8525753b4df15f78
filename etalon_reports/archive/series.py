"""A series: one model's records on one etalon, in date order, and what people decided about them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from etalon_reports.archive.manifest import (
    SAMPLES,
    Acceptance,
    Approval,
    Input,
    Manifest,
    Order,
    Record,
    Void,
)
from etalon_reports.evaluation.result import Role, TrendPoint

OWN_ROLES: tuple[Role, ...] = ("etalon", "predictions", "training")


@dataclass(frozen=True)
class Pin:
    """The baseline that a person chose."""

    file: Input
    record: Record | None  # None for a file that the series has not scored
    number: int  # of the link that chose it


class Series:
    """Records made on demand are no part of it. Those of traffic stand beside it."""

    def __init__(self, names: Sequence[str], links: Iterable[Manifest] = ()) -> None:
        self.names = tuple(names)  # its etalon's stems, the present one last
        self.links = list(links)
        self.recorded = [
            link for link in self.links if link.kind == "record" and link.in_series
        ]  # in the chain's order
        self.of_traffic = [link for link in self.links if link.kind == "record" and link.traffic]
        # Predictions keep the place that their first record gave them.
        self._order: dict[object, Order] = {}
        for record in self.recorded:
            self._order.setdefault(record.predictions.arrival, record.predictions.order)

        in_order = sorted(self.recorded, key=lambda record: self.order(record.predictions))

        # A void covers the records that only repeat the voided one, as after a late file.
        voids = {link.folder: link for link in self.links if link.kind == "void"}
        self.voids: dict[str, Void] = {}  # by folder
        for _, repeats in (
            groupby(in_order, lambda record: recipe(record.inputs, record.scoring())) if voids else ()
        ):
            folders = [record.folder for record in repeats]
            if void := next(filter(None, map(voids.get, folders)), None):
                self.voids |= dict.fromkeys(folders, void)

        self.voids |= {
            record.folder: voids[record.folder] for record in self.of_traffic if record.folder in voids
        }

        self.counted: list[Record] = []  # in date order, without voided records and older twins
        self._stands_for: dict[str, Record] = {}  # by folder, the twin that counts
        unvoided = (record for record in in_order if record.folder not in self.voids)
        for _, group in groupby(unvoided, lambda record: twin_key(record.predictions, record.scoring())):
            twins = list(group)
            self.counted.append(twins[-1])
            self._stands_for |= {record.folder: twins[-1] for record in twins}

        self._in_force = {record.predictions.arrival: record for record in self.counted}
        self.records = list(
            self._in_force.values()
        )  # in date order, each predictions file by its last record
        self._scored = {record.predictions.arrival: record for record in self.recorded}
        self._last_with = {record.predictions.sha256: record for record in in_order}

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
        return next((link for link in reversed(self.links) if link.kind == "approval"), None)

    @property
    def is_retired(self) -> bool:
        ends = (link for link in reversed(self.links) if link.kind in ("record", "acceptance"))
        return isinstance(last := next(ends, None), Acceptance) and last.retires

    def order(self, predictions: Input) -> Order:
        return self._order.get(predictions.arrival) or predictions.order

    def record_of(self, predictions: Input) -> Record | None:
        return self._in_force.get(predictions.arrival)

    def before(self, predictions: Input) -> list[Record]:
        """The records of earlier predictions, oldest first."""
        return self.records[: self._place(predictions)]

    def holder(self, predictions: Input) -> Record | None:
        """The record that makes these predictions nothing new. Content that returns after other content is new."""
        if own := self._scored.get(predictions.arrival):
            return own
        same = self._last_with.get(predictions.sha256)
        if same is None or self.order(same.predictions) >= predictions.order:
            return same
        place = self._place(predictions)
        repeats = place and self.records[place - 1].predictions.sha256 == predictions.sha256
        return self.records[place - 1] if repeats else None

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
        for link in self.links:
            record = records.get(link.number)
            if link.kind == "approval":
                pins.append((link.number, Pin(link.baseline, record, link.number) if link.baseline else None))
            elif record and pins and pins[-1][1]:
                pins.append((link.number, Pin(record.predictions, record, link.number)))
        return pins

    def _accepted_by(self, link: Acceptance | Approval) -> Record | None:
        if link.kind == "acceptance":
            return self._stands_for.get(link.folder)
        if not (pinned := link.baseline):
            return None
        own = [
            r for r in self.recorded if r.predictions.sha256 == pinned.sha256 and r.folder in self._stands_for
        ]
        # The record that the person had seen, or else the pinned file's first. A later rollback to it is not meant.
        seen = [record for record in own if record.number < link.number][-1:]
        seen = seen or [record for record in own if record.predictions.arrival == pinned.arrival]
        return self._stands_for[seen[0].folder] if seen else None

    def _place(self, predictions: Input) -> int:
        return bisect_left(self.records, self.order(predictions), key=lambda r: self.order(r.predictions))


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


def own_inputs(inputs: Mapping[Role, Input]) -> dict[Role, Input]:
    """Without the baseline's."""
    return {role: file for role, file in inputs.items() if role in OWN_ROLES}


def twin_key(predictions: Input, scoring: Mapping[str, Any]) -> object:
    """The same for records of the same answers. The last of such twins has the right labels, so only it counts."""
    return predictions.arrival, scoring


def recipe(inputs: Mapping[Role, Input], scoring: Mapping[str, Any]) -> object:
    """All that decides an evaluation's own figures."""
    files = (inputs[role].sha256 if role in inputs else None for role in OWN_ROLES)
    return inputs["predictions"].arrival, *files, scoring


def trend(records: list[Record]) -> tuple[TrendPoint, ...]:
    return tuple(
        TrendPoint(
            record.predictions.date,
            record.figures.weighted_f1,
            record.figures.interval,
            rules_changed=record.scoring() != before.scoring() or etalon_changed(record.inputs, before),
        )
        for record, before in zip(records, [*records[:1], *records], strict=False)
    )


def etalon_changed(inputs: Mapping[Role, Input], before: Record) -> bool:
    """Each sample brings labels of its own, which is no change."""
    is_sample = before.etalon == SAMPLES and inputs["etalon"].sha256 == inputs["predictions"].sha256
    return not is_sample and inputs["etalon"].sha256 != before.inputs["etalon"].sha256
