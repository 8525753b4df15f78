"""Send each recipient their news, and record the delivery. What is not delivered stays owed."""

import json
import logging
import secrets
import smtplib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from email.message import EmailMessage

from etalon_reports.archive import clock
from etalon_reports.archive.standing import Standing
from etalon_reports.errors import StoreError
from etalon_reports.mail.chat import Chat, chats_from_environment
from etalon_reports.mail.compose import compose
from etalon_reports.mail.news import News, mail_folder, news_for, save_ledger
from etalon_reports.mail.server import DEFAULT_SENDER, MailServer, is_too_large, with_ascii_domain
from etalon_reports.storage import Store

log = logging.getLogger(__name__)

_CHAT_PATIENCE = 30  # seconds
# After one of these errors, the server may still take the next recipient's mail.
_ABOUT_ONE_MAIL = (
    smtplib.SMTPRecipientsRefused,
    smtplib.SMTPDataError,
    smtplib.SMTPSenderRefused,
    smtplib.SMTPNotSupportedError,
)


@dataclass(frozen=True)
class Delivery:
    recipient: str | None
    where: str  # the server, or the file in the outbox
    error: str | None = None  # why the mail is still owed
    unrecorded: str | None = None  # why the store could not note the delivery, so the mail may go again
    is_chat: bool = False


def send_news(store: Store, standings: list[Standing], server: MailServer | None) -> list[Delivery]:
    """Send each recipient and each chat what they have not been told. With no `server`, mail goes to the outbox."""
    courier = _Courier(store, server) if server else None
    deliveries = []
    for recipient, visible in _audiences(standings).items():
        if not (news := news_for(store, recipient, visible)):
            continue
        if not (courier and recipient):
            deliveries.append(_to_outbox(store, news, server.from_address if server else DEFAULT_SENDER))
            continue
        with _sending_lock(store, recipient, courier.server.timeout):
            # Another run may have told them while this one waited.
            if news := news_for(store, recipient, visible):
                deliveries.append(courier.deliver(news, recipient))
    for chat in chats_from_environment():
        deliveries += _to_chat(store, standings, chat)
    return deliveries


def _to_chat(store: Store, standings: list[Standing], chat: Chat) -> Iterator[Delivery]:
    """Send a chat its news, if it has any. A chat is a recipient who sees every series."""
    if not news_for(store, chat.name, standings, with_review=False):
        return
    with _sending_lock(store, chat.name, _CHAT_PATIENCE):
        if news := news_for(store, chat.name, standings, with_review=False):
            error = chat.send(store, news)
            delivery = (
                _note_owed(store, news, chat.where, error)
                if error
                else _note_delivered(store, news, chat.where)
            )
            yield replace(delivery, is_chat=True)


def _audiences(standings: list[Standing]) -> dict[str | None, list[Standing]]:
    """The series that each recipient may see. Those that name nobody are under None."""
    spelling: dict[str, str] = {}  # one person, however the settings capitalise them
    audiences: dict[str | None, list[Standing]] = {}
    for standing in standings:
        named: list[str | None] = [spelling.setdefault(each.lower(), each) for each in standing.recipients]
        for recipient in dict.fromkeys(named or [None]):
            audiences.setdefault(recipient, []).append(standing)
    return audiences


def _to_outbox(store: Store, news: News, sender: str) -> Delivery:
    path, message = f"outbox/{_file_stem(news)}.eml", _message(store, news, sender, _size_limit(news))
    try:
        store.create(path, message.as_bytes())
    except OSError as error:
        return _note_owed(store, news, store.where(path), str(error))
    return _note_delivered(store, news, store.where(path))


class _Courier:
    """Sends mail through one server."""

    def __init__(self, store: Store, server: MailServer) -> None:
        self.store, self.server = store, server
        self._unreachable: str | None = None  # so that a stalled server is waited for once

    def deliver(self, news: News, recipient: str) -> Delivery:
        log.info("Mailing %s", recipient)
        where = f"{self.server.host}:{self.server.port}"
        error = self._unreachable or self._send(news, recipient)
        return (
            _note_owed(self.store, news, where, error) if error else _note_delivered(self.store, news, where)
        )

    def _send(self, news: News, recipient: str) -> str | None:
        """Send the mail, without its PDFs if it is too large. Return why it was not accepted, or None if it was."""
        try:
            try:
                self._submit(news, recipient, _size_limit(news))
            except smtplib.SMTPException as error:
                if not is_too_large(error):
                    raise
                self._submit(news, recipient, 0)  # on a new connection, as the server may have hung up
        except StoreError:
            raise
        except OSError as error:  # which smtplib's and ssl's errors all are
            cause = self.server.explain(error)
            if not isinstance(error, _ABOUT_ONE_MAIL):
                self._unreachable = cause
            return cause
        return None

    def _submit(self, news: News, recipient: str, limit: int) -> None:
        with self.server.connect() as smtp:
            advertised = smtp.esmtp_features.get("size", "")
            if advertised.isdecimal() and int(advertised) > 0:  # 0 means no limit
                limit = min(limit, int(advertised))
            message = _message(self.store, news, self.server.from_address, limit)
            smtp.send_message(message, to_addrs=[with_ascii_domain(recipient)])


def _message(store: Store, news: News, sender: str, limit: int) -> EmailMessage:
    message = compose(store, news, with_ascii_domain(sender), limit)
    if recipient := news.ledger.recipient:
        message.replace_header("To", with_ascii_domain(recipient))
    return message


@contextmanager
def _sending_lock(store: Store, recipient: str, patience: float) -> Iterator[None]:
    """Hold the lock that keeps two runs from sending a recipient the same news at once.

    The holder keeps changing a file, so a killed run's lock lapses after `patience` seconds. A store that
    cannot be written stops no mail.
    """
    path, done = f"{mail_folder(recipient)}/sending", threading.Event()

    def keep_lock() -> None:
        while not done.wait(patience / 3):
            with suppress(OSError):
                store.replace(path, secrets.token_hex(8).encode())

    with suppress(OSError):
        _wait_for_lock(store, path, patience)
    keeper = threading.Thread(target=keep_lock, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
        with suppress(OSError):
            store.delete(path)


def _wait_for_lock(store: Store, path: str, patience: float) -> None:
    last_seen, deadline = None, time.monotonic() + patience
    while not store.create(path, b"") and time.monotonic() < deadline:
        time.sleep(0.2)
        if (seen := store.read(path)) != last_seen:
            last_seen, deadline = seen, time.monotonic() + patience


def _file_stem(news: News) -> str:
    return f"{clock.today()}-{news.ledger.mails + 1:04}-{news.id[:12]}"


def _size_limit(news: News) -> int:
    return int(min(item.standing.settings.max_mail_mb for item in news.items) * 1e6)


def _note_owed(store: Store, news: News, where: str, error: str) -> Delivery:
    with suppress(OSError):  # a ledger that stays as it was owes the news too
        save_ledger(store, news.while_owed())
    return Delivery(news.ledger.recipient, where, error)


def _note_delivered(store: Store, news: News, where: str) -> Delivery:
    """Bring the recipient's ledger up to date, and leave a receipt."""
    recipient = news.ledger.recipient
    receipt = {
        "recipient": recipient,
        "message_id": news.message_id,
        "delivered_at": clock.now().isoformat(timespec="seconds"),
        "to": where,
        "statuses": {item.standing.key: item.standing.status for item in news.items},
        "records": [record.folder for item in news.items for record in item.records],
    }
    try:
        save_ledger(store, news.once_delivered())
        store.create(
            f"{mail_folder(recipient)}/{_file_stem(news)}.json", json.dumps(receipt, indent=1).encode()
        )
    except OSError as error:
        return Delivery(recipient, where, unrecorded=str(error))
    return Delivery(recipient, where)
