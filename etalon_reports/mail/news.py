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


class Told(Frozen):
    """What a recipient has been told of one series."""

    status: Status | None = None
    told_on: dt.date = dt.date.min
    number: int = 0  # of the last link told
    recorded_at: dt.datetime = dt.datetime.min.replace(tzinfo=dt.UTC)
    failures: tuple[str, ...] = ()  # their ids
    # By id, the failures of a mail that was not delivered, which may be gone by now.
    untold: dict[str, Message] = Field(default_factory=dict)


class Ledger(Frozen):
    """What a recipient has been told of all series."""

    recipient: str | None  # None: the outbox, for series that name nobody
    mails: int = 0
    message_id: str | None = None  # of the last mail
    reviewed: dt.date | None = None  # the first day of the month of the last review sent
    series: dict[str, Told] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SeriesNews:
    """How one series stands, and what of it is new to a recipient."""

    standing: Standing
    told: Told
    links: list[Record | Acceptance | Void]  # those not yet told
    failures: dict[str, Message]

    @property
    def records(self) -> list[Record]:
        """The new records of predictions."""
        return [link for link in self.links if link.kind == "record" and link.in_series]

    @property
    def to_attach(self) -> list[Record]:
        """The series' newest record, if it is new or needs attention, and the last new one of traffic."""
        attached = []
        if self.standing.record and (self.records or self.standing.problems):
            attached.append(self.standing.record)
        if traffic := [link for link in self.links if link.kind == "record" and link.traffic]:
            attached.append(traffic[-1])
        return attached

    @property
    def is_news(self) -> bool:
        """Whether it is a reason to send a message: something is new, or a reminder is due."""
        status = self.standing.status
        if self.standing.is_retired:
            return bool(self.links)
        reminder = status != "OK" and clock.today() - self.told.told_on >= _REMIND_AFTER
        return bool(self.links or self.failures) or self.told.status != status or reminder

    @property
    def is_uneventful(self) -> bool:
        """Whether the series is OK, and nothing about it needs words."""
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
        series, new = self.standing.series, {record.folder for record in self.records}
        late = (
            [record.predictions.name for record in series.late_records if record.folder in new] if new else []
        )
        events = []
        if late and series.newest:
            events.append(Message.of("late", file=late[-1], newest=series.newest.predictions.name))
        for link in self.links:
            if link.kind == "record":
                events += link.events
            elif record := series.record_in(link.folder):
                events.append(decided(link, record))
        return [event for event in events if event not in self.standing.reasons]

    @property
    def cleared_failures(self) -> list[Message]:
        """The failures that the recipient has not heard of, and that are already over."""
        current = {failure.id for failure in self.standing.failures if failure.current}
        return [message for id, message in self.failures.items() if id not in current]


@dataclass(frozen=True)
class News:
    """All that one message to a recipient is to say."""

    ledger: Ledger
    items: list[SeriesNews]  # every series that the recipient may see, the worst first
    review_of: dt.date | None = None  # the first day of a month whose review is due

    @property
    def id(self) -> str:
        """A fingerprint of the news. It is the same at every try, so a mail system can drop a double."""
        told = [
            (item.standing.key, item.standing.status, [link.folder for link in item.links], [*item.failures])
            for item in self.items
            if item.is_news
        ]
        review = [self.review_of] if self.review_of else []
        return fingerprint(self.ledger.recipient, self.ledger.message_id, told, *review)

    @property
    def message_id(self) -> str:
        return f"<{self.id}@etalon-reports>"

    def once_delivered(self) -> Ledger:
        """The ledger as it is to be after a delivery."""
        series = dict(self.ledger.series)
        for item in self.items:
            last = item.links[-1] if item.links else item.told
            series[item.standing.key] = Told(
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
        """The ledger as it is to be after a failed delivery. It keeps the failures, which leave no record."""
        owed = {
            item.standing.key: item.told.model_copy(update={"untold": item.failures}) for item in self.items
        }
        return self.ledger.model_copy(update={"series": self.ledger.series | owed})


def news_for(
    store: Store, recipient: str | None, standings: list[Standing], *, with_review: bool = True
) -> News | None:
    """What the recipient has not been told of these series, or None if there is no reason to write."""
    ledger = Ledger(recipient=recipient)
    with suppress(ValidationError):
        ledger = Ledger.model_validate_json(store.read(f"{mail_folder(recipient)}/told.json") or b"")
    items = [_series_news(standing, _told_of(ledger, standing)) for standing in standings]
    items = [item for item in items if item.is_news or not item.standing.is_retired]
    last_month = (clock.today().replace(day=1) - dt.timedelta(1)).replace(day=1)
    is_due = (
        with_review
        and ledger.reviewed != last_month
        and any(_is_reviewed(each, last_month) for each in standings)
    )
    if is_due:
        return News(ledger, items, review_of=last_month)
    return News(ledger, items) if any(item.is_news for item in items) else None


def _is_reviewed(standing: Standing, month: dt.date) -> bool:
    """Whether the series belongs in that month's review."""
    records = standing.series.records
    had_begun = bool(records) and records[0].predictions.date.replace(day=1) <= month
    return standing.settings.monthly_review and had_begun and not standing.is_retired


def _told_of(ledger: Ledger, standing: Standing) -> Told:
    """What the ledger has of the series, under its present name or a former one."""
    series = standing.series
    for key in (standing.key, *(f"{standing.model}/{name}" for name in reversed(series.names))):
        if key in ledger.series:
            return ledger.series[key]
    # Someone who has heard nothing of a series gets its last record and tonight's, not its whole history.
    old = [link for link in series.links if link.number <= standing.old_links]
    if old and series.recorded and old[-1] == series.recorded[-1]:
        old.pop()
    return Told(number=old[-1].number, recorded_at=old[-1].recorded_at) if old else Told()


def _series_news(standing: Standing, told: Told) -> SeriesNews:
    # Numbers start again in an archive that was begun afresh; times alone would depend on the clocks.
    links = [
        link
        for link in standing.series.links
        if isinstance(link, Record | Acceptance | Void)
        and (link.number > told.number or link.recorded_at > told.recorded_at)
    ]
    failures = told.untold | {failure.id: failure.message for failure in standing.failures}
    return SeriesNews(
        standing, told, links, {id: each for id, each in failures.items() if id not in told.failures}
    )


def save_ledger(store: Store, ledger: Ledger) -> None:
    store.replace(f"{mail_folder(ledger.recipient)}/told.json", ledger.model_dump_json(indent=1).encode())


def mail_folder(recipient: str | None) -> str:
    return f"state/mail/{fingerprint(recipient and recipient.lower())}"
