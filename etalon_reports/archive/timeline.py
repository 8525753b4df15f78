"""A series: one model's records on one etalon, in date order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from etalon_reports.archive.manifest import Input, Record
from etalon_reports.evaluation.result import TrendPoint


class Timeline:
    """Each predictions file once, by its latest record. Records made on demand are no part of it."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.recorded = list(records)  # in the chain's order, superseded ones included
        self._by_arrival = {record.predictions.arrival: record for record in self.recorded}
        self.records = sorted(self._by_arrival.values(), key=lambda record: record.predictions.order)
        self._last_seen = {record.predictions.sha256: record.predictions.order for record in self.records}

    @property
    def newest(self) -> Record | None:
        return self.records[-1] if self.records else None

    def record_of(self, predictions: Input) -> Record | None:
        return self._by_arrival.get(predictions.arrival)

    def before(self, predictions: Input) -> list[Record]:
        """The records of earlier predictions, oldest first."""
        own = self.record_of(predictions)
        return self.records[: self._place(own.predictions if own else predictions)]

    def holds(self, predictions: Input) -> bool:
        """Whether these predictions are nothing new. Content that returns after other content is new."""
        last_seen = self._last_seen.get(predictions.sha256)
        if last_seen is None:
            return False
        if self.record_of(predictions) or last_seen >= predictions.order:
            return True
        return self.records[self._place(predictions) - 1].predictions.sha256 == predictions.sha256

    def _place(self, predictions: Input) -> int:
        return bisect_left(self.records, predictions.order, key=lambda record: record.predictions.order)


def timelines(records: Iterable[Record]) -> defaultdict[str, Timeline]:
    """One model's series, by etalon."""
    grouped = defaultdict(list)
    for record in records:
        if not record.on_demand:
            grouped[record.etalon].append(record)
    return defaultdict(Timeline, {etalon: Timeline(group) for etalon, group in grouped.items()})


def same_rules(one: Record, other: Record) -> bool:
    return one.inputs["etalon"].sha256 == other.inputs["etalon"].sha256 and one.scoring() == other.scoring()


def trend(records: list[Record]) -> tuple[TrendPoint, ...]:
    return tuple(
        TrendPoint(
            record.predictions.date,
            record.figures.weighted_f1,
            record.figures.interval,
            rules_changed=not same_rules(record, before),
        )
        for record, before in zip(records, [*records[:1], *records], strict=False)
    )
