"""What a recipient has been told, and so what is news to them."""

import datetime as dt
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field, ValidationError

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import Acceptance, Frozen, Record, Void
from etalon_reports.archive.standing import Standing, decided
from etalon_reports.evaluation.assessment import Message, Status
from etalon_reports.storage import Store, fingerprint

_REMIND_AFTER = dt.timedelta(days=7)


class Known(Frozen):
    """Of one series."""

    status: Status | None = None
    told_on: dt.date = dt.date.min
    number: int = 0  # of the last link told
    recorded_at: dt.datetime = dt.datetime.min.replace(tzinfo=dt.UTC)
    failures: tuple[str, ...] = ()  # their ids
    # By id, the failures of a mail that was not delivered, which may be gone by now.
    untold: dict[str, Message] = Field(default_factory=dict)


class Ledger(Frozen):
    recipient: str | None  # None: the outbox, for series that name nobody
    mails: int = 0
    message_id: str | None = None  # of the last mail
    reviewed: dt.date | None = None  # the first day of the month of the last review sent
    series: dict[str, Known] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Item:
    standing: Standing
    known: Known
    links: list[Record | Acceptance | Void]  # those not yet told
    failures: dict[str, Message]

    @property
    def records(self) -> list[Record]:
        return [link for link in self.links if link.kind == "record" and link.in_series]

    @property
    def to_attach(self) -> list[Record]:
        """The series' newest record, if it is new or needs attention, and any new one of traffic."""
        traffic = [link for link in self.links if link.kind == "record" and link.traffic]
        return [
            *filter(None, [self.standing.record if self.records or self.standing.problems else None]),
            *traffic[-1:],
        ]

    @property
    def is_news(self) -> bool:
        status = self.standing.status
        if self.standing.is_retired:
            return bool(self.links)
        reminder = status != "OK" and clock.today() - self.known.told_on >= _REMIND_AFTER
        return bool(self.links or self.failures) or self.known.status != status or reminder

    @property
    def is_uneventful(self) -> bool:
        """It is OK, and nothing about it needs words."""
        standing = self.standing
        return standing.status == "OK" and not (
            standing.reasons or self.events or self.setbacks or self.failures
        )

    @property
    def setbacks(self) -> list[Record]:
        """The new records that went wrong, which a later, better one must not hide."""
        series = self.standing.series
        counting = (record for record in self.records if series.record_of(record.predictions) is record)
        earlier = (record for record in counting if record.problems and record is not series.newest)
        return sorted(earlier, key=lambda record: record.predictions.order)

    @property
    def events(self) -> list[Message]:
        """What was changed or decided since the recipient last heard, unless the status says it."""
        series, events = self.standing.series, []
        records = {record.folder: record for record in (*series.recorded, *series.traffic_records)}
        for link in (link for link in self.links if link.folder in records):
            events += link.events if link.kind == "record" else [decided(link, records[link.folder])]
        return [event for event in events if event not in self.standing.reasons]

    @property
    def cleared_failures(self) -> list[Message]:
        current = {failure.id for failure in self.standing.failures if failure.current}
        return [message for id, message in self.failures.items() if id not in current]


@dataclass(frozen=True)
class News:
    ledger: Ledger
    items: list[Item]  # every series that the recipient may see, the worst first
    review_of: dt.date | None = None  # the first day of a month whose review is due

    @property
    def id(self) -> str:
        """The same news has the same id however often it is sent, so a mail system can drop a double."""
        told = [
            (item.standing.key, item.standing.status, [link.folder for link in item.links], [*item.failures])
            for item in self.items
            if item.is_news
        ]
        return fingerprint(
            self.ledger.recipient, self.ledger.message_id, told, *filter(None, [self.review_of])
        )

    @property
    def message_id(self) -> str:
        return f"<{self.id}@etalon-reports>"

    def once_delivered(self) -> Ledger:
        series = dict(self.ledger.series)
        for item in self.items:
            last = item.links[-1] if item.links else item.known
            series[item.standing.key] = Known(
                status=item.standing.status,
                told_on=clock.today(),
                number=last.number,
                recorded_at=last.recorded_at,
                failures=tuple(failure.id for failure in item.standing.failures),
            )
        mails = self.ledger.mails + 1
        told = {"mails": mails, "message_id": self.message_id, "series": series}
        return self.ledger.model_copy(update=told | {"reviewed": self.review_of or self.ledger.reviewed})

    def while_owed(self) -> Ledger:
        owed = {
            item.standing.key: item.known.model_copy(update={"untold": item.failures}) for item in self.items
        }
        return self.ledger.model_copy(update={"series": self.ledger.series | owed})


def news_for(
    store: Store, recipient: str | None, standings: list[Standing], *, with_review: bool = True
) -> News | None:
    ledger = Ledger(recipient=recipient)
    with suppress(ValidationError):
        ledger = Ledger.model_validate_json(store.read(f"{home(recipient)}/told.json") or b"")
    items = [_item(standing, _known(ledger, standing)) for standing in standings]
    items = [item for item in items if item.is_news or not item.standing.is_retired]
    month = (clock.today().replace(day=1) - dt.timedelta(1)).replace(day=1)
    is_due = with_review and ledger.reviewed != month and any(is_reviewed(each, month) for each in standings)
    return (
        News(ledger, items, month if is_due else None)
        if is_due or any(item.is_news for item in items)
        else None
    )


def is_reviewed(standing: Standing, month: dt.date) -> bool:
    """Whether the series belongs in that month's review."""
    records = standing.series.records
    had_begun = bool(records) and records[0].predictions.date.replace(day=1) <= month
    return standing.settings.monthly_review and had_begun and not standing.is_retired


def _known(ledger: Ledger, standing: Standing) -> Known:
    former = (f"{standing.model}/{name}" for name in reversed(standing.series.names))
    if known := next(filter(None, map(ledger.series.get, [standing.key, *former])), None):
        return known
    # Someone who has heard nothing of a series gets its last record and tonight's, not its whole history.
    before = [link for link in standing.series.links if link.number <= standing.history]
    if before and before[-1] in standing.series.recorded[-1:]:
        before.pop()
    return Known(number=before[-1].number, recorded_at=before[-1].recorded_at) if before else Known()


def _item(standing: Standing, known: Known) -> Item:
    # Numbers start again in an archive that was begun afresh; times alone would depend on the clocks.
    links = [
        link
        for link in standing.series.links
        if isinstance(link, Record | Acceptance | Void)
        and (link.number > known.number or link.recorded_at > known.recorded_at)
    ]
    failures = known.untold | {failure.id: failure.message for failure in standing.failures}
    return Item(
        standing, known, links, {id: each for id, each in failures.items() if id not in known.failures}
    )


def save(store: Store, ledger: Ledger) -> None:
    store.replace(f"{home(ledger.recipient)}/told.json", ledger.model_dump_json(indent=1).encode())


def home(recipient: str | None) -> str:
    return f"state/mail/{fingerprint(recipient and recipient.lower())}"
