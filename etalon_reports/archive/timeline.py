"""A series: one model's records on one etalon, in date order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from etalon_reports.archive.manifest import Input, Manifest, Order, Record
from etalon_reports.evaluation.result import TrendPoint


class Timeline:
    """Each predictions file once, by its latest record. Records made on demand are no part of it."""

    def __init__(self) -> None:
        self.records: list[Record] = []  # in date order
        self.recorded: list[Record] = []  # in the chain's order, superseded ones included
        self._by_arrival: dict[object, Record] = {}
        self._last_seen: dict[str, Order] = {}  # by hash

    def add(self, record: Record) -> None:
        file = record.predictions
        if superseded := self.record_of(file):
            self.records.pop(self._place(superseded.predictions))
        self.records.insert(self._place(file), record)
        self.recorded.append(record)
        self._by_arrival[file.arrival] = record
        self._last_seen[file.sha256] = max(file.order, self._last_seen.get(file.sha256, file.order))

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
        if not self.records or self.records[-1].predictions.order < predictions.order:
            return len(self.records)  # as nearly always
        return bisect_left(self.records, predictions.order, key=lambda record: record.predictions.order)


def timelines(
    links: Iterable[Manifest], known: defaultdict[str, Timeline] | None = None
) -> defaultdict[str, Timeline]:
    """One model's series, by etalon. `known` holds those of the earlier links, and is extended."""
    series = defaultdict(Timeline) if known is None else known
    for link in links:
        if link.kind == "record" and not link.on_demand:
            series[link.etalon].add(link)
    return series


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
