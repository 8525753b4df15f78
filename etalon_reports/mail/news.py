"""What a recipient has been told, and so what is news to them."""

import datetime as dt
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field, ValidationError

from etalon_reports.archive.manifest import Frozen, Record
from etalon_reports.archive.status import Standing, Status
from etalon_reports.storage import Store, fingerprint


class Known(Frozen):
    """Of one series."""

    status: Status | None = None
    number: int = 0  # of the last record told
    recorded_at: dt.datetime = dt.datetime.min.replace(tzinfo=dt.UTC)
    failures: tuple[str, ...] = ()
    owed: tuple[str, ...] = ()  # failures of a mail that was not delivered, which may be gone by now


class Ledger(Frozen):
    recipient: str | None  # None: the outbox, for series that name nobody
    mails: int = 0
    message_id: str | None = None  # of the last mail
    series: dict[str, Known] = Field(default_factory=dict)


@dataclass(frozen=True)
class Item:
    standing: Standing
    was: Status | None
    records: list[Record]
    failures: list[str]

    @property
    def is_news(self) -> bool:
        return bool(self.records or self.failures) or self.was != self.standing.status

    @property
    def setbacks(self) -> list[Record]:
        """The new records that went wrong, which a later, better one must not hide."""
        return [
            record
            for record in sorted(self.records, key=lambda record: record.predictions.order)
            if record is not self.standing.record
            and (
                record.figures.verdict == "worse"
                or record.figures.incomplete
                or any(gate.passed is False for gate in record.figures.gates)
            )
        ]


@dataclass(frozen=True)
class News:
    ledger: Ledger
    items: list[Item]  # every series that the recipient may see, the worst first

    @property
    def id(self) -> str:
        """The same news has the same id however often it is sent, so a mail system can drop a double."""
        told = [
            (
                item.standing.key,
                item.standing.status,
                [record.folder for record in item.records],
                item.failures,
            )
            for item in self.items
            if item.is_news
        ]
        return fingerprint(self.ledger.recipient, self.ledger.message_id, told)

    @property
    def message_id(self) -> str:
        return f"<{self.id}@etalon-reports>"

    def once_delivered(self) -> Ledger:
        series = dict(self.ledger.series)
        for item in self.items:
            told = {"status": item.standing.status, "failures": item.standing.failures, "owed": ()}
            if item.records:
                told |= item.records[-1].model_dump(include={"number", "recorded_at"})
            series[item.standing.key] = series.get(item.standing.key, Known()).model_copy(update=told)
        mails = self.ledger.mails + 1
        return Ledger(recipient=self.ledger.recipient, mails=mails, message_id=self.message_id, series=series)

    def while_owed(self) -> Ledger:
        series = dict(self.ledger.series)
        for item in self.items:
            known = series.get(item.standing.key, Known())
            series[item.standing.key] = known.model_copy(update={"owed": tuple(item.failures)})
        return self.ledger.model_copy(update={"series": series})


def news_for(store: Store, recipient: str | None, standings: list[Standing]) -> News | None:
    ledger = Ledger(recipient=recipient)
    with suppress(ValidationError):
        ledger = Ledger.model_validate_json(store.read(f"{home(recipient)}/told.json") or b"")
    items = [_item(standing, ledger.series.get(standing.key, Known())) for standing in standings]
    items = [item for item in items if item.is_news or not item.standing.retired]
    return News(ledger, items) if any(item.is_news for item in items) else None


def _item(standing: Standing, known: Known) -> Item:
    # Numbers start again in an archive that was begun afresh; times alone would depend on the clocks.
    records = [
        record
        for record in standing.timeline.recorded
        if record.number > known.number or record.recorded_at > known.recorded_at
    ]
    failures = dict.fromkeys([*known.owed, *standing.failures])
    return Item(standing, known.status, records, [each for each in failures if each not in known.failures])


def save(store: Store, ledger: Ledger) -> None:
    store.replace(f"{home(ledger.recipient)}/told.json", ledger.model_dump_json(indent=1).encode())


def home(recipient: str | None) -> str:
    return f"state/mail/{fingerprint(recipient and recipient.lower())}"
