"""Send each recipient their news, and record the delivery. What is not delivered stays owed."""

import json
import logging
import smtplib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from etalon_reports.archive import clock
from etalon_reports.archive.standing import Standing
from etalon_reports.mail.compose import compose
from etalon_reports.mail.news import News, home, news_for, save
from etalon_reports.mail.server import DEFAULT_SENDER, MailServer
from etalon_reports.storage import Store

log = logging.getLogger(__name__)

_TOO_LARGE = 552


@dataclass(frozen=True)
class Delivery:
    recipient: str | None
    where: str  # the server, or the file in the outbox
    error: str | None = None


def tell(store: Store, standings: list[Standing], server: MailServer | None) -> list[Delivery]:
    courier = _Courier(store, server) if server else None
    deliveries = []
    for recipient, visible in _audiences(standings).items():
        if not (news := news_for(store, recipient, visible)):
            continue
        if not (courier and recipient):
            path = f"outbox/{_name(news)}.eml"
            sender = server.from_address if server else DEFAULT_SENDER
            store.create(path, compose(store, news, sender, _limit(news)).as_bytes())
            deliveries.append(_delivered(store, news, store.where(path)))
            continue
        with _turn(store, recipient, courier.server.timeout):
            # Another run may have told them while this one waited.
            if news := news_for(store, recipient, visible):
                deliveries.append(courier.deliver(news, recipient))
    return deliveries


def _audiences(standings: list[Standing]) -> dict[str | None, list[Standing]]:
    spelling: dict[str, str] = {}  # one person, however the settings capitalise them
    audiences: dict[str | None, list[Standing]] = {}
    for standing in standings:
        named: list[str | None] = [spelling.setdefault(each.lower(), each) for each in standing.recipients]
        for recipient in dict.fromkeys(named or [None]):
            audiences.setdefault(recipient, []).append(standing)
    return audiences


class _Courier:
    def __init__(self, store: Store, server: MailServer) -> None:
        self.store, self.server = store, server
        self._unreachable: str | None = None  # so that a stalled server is waited for once

    def deliver(self, news: News, recipient: str) -> Delivery:
        log.info("Mailing %s", recipient)
        where = f"{self.server.host}:{self.server.port}"
        error = self._unreachable or self._send(news, recipient)
        if error:
            save(self.store, news.while_owed())
            return Delivery(recipient, where, error)
        return _delivered(self.store, news, where)

    def _send(self, news: News, recipient: str) -> str | None:
        sender = self.server.from_address
        try:
            with self.server.connect() as smtp:
                advertised = smtp.esmtp_features.get("size", "")
                limit = min(_limit(news), (advertised.isdecimal() and int(advertised)) or _limit(news))
                try:
                    smtp.send_message(compose(self.store, news, sender, limit), to_addrs=[recipient])
                except smtplib.SMTPResponseException as error:
                    if error.smtp_code != _TOO_LARGE:
                        raise
                    smtp.send_message(compose(self.store, news, sender, 0), to_addrs=[recipient])
        except OSError as error:  # which smtplib's and ssl's errors all are
            cause = self.server.explain(error)
            personal = smtplib.SMTPRecipientsRefused | smtplib.SMTPDataError | smtplib.SMTPSenderRefused
            if not isinstance(error, personal | smtplib.SMTPNotSupportedError):
                self._unreachable = cause
            return cause
        return None


@contextmanager
def _turn(store: Store, recipient: str, patience: float) -> Iterator[None]:
    """Keep two runs from sending the same news at once. A killed run's turn lapses after `patience`."""
    path, deadline = f"{home(recipient)}/sending", time.monotonic() + patience
    while not store.create(path, b"") and time.monotonic() < deadline:
        time.sleep(0.2)
    try:
        yield
    finally:
        store.delete(path)


def _name(news: News) -> str:
    return f"{clock.today()}-{news.ledger.mails + 1:04}-{news.id[:12]}"


def _limit(news: News) -> int:
    return int(min(item.standing.settings.max_mail_mb for item in news.items) * 1e6)


def _delivered(store: Store, news: News, where: str) -> Delivery:
    recipient = news.ledger.recipient
    receipt = {
        "recipient": recipient,
        "message_id": news.message_id,
        "delivered_at": clock.now().isoformat(timespec="seconds"),
        "to": where,
        "statuses": {item.standing.key: item.standing.status for item in news.items},
        "records": [record.folder for item in news.items for record in item.records],
    }
    save(store, news.once_delivered())
    store.create(f"{home(recipient)}/{_name(news)}.json", json.dumps(receipt, indent=1).encode())
    return Delivery(recipient, where)
