"""The night's news as a chat message, sent by Apprise. A chat's URL is a secret, and is never shown or stored."""

import os
import re
from dataclasses import dataclass, field

from etalon_reports.archive.index import url_of
from etalon_reports.logs import requests_unlogged
from etalon_reports.mail.compose import subject
from etalon_reports.mail.news import News
from etalon_reports.report.markdown import defuse
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store, fingerprint

VARIABLE = "ETALON_REPORTS_NOTIFY_URL"
_MOST_SERIES = 15
# Chats share no way to escape their links, mentions and tags, so these give way to signs that look alike.
_LOOKALIKES = str.maketrans("<>[]`*", "‹›［］ˋ∗")


@dataclass(frozen=True)
class Chat:
    url: str = field(repr=False)
    number: int  # its place in the variable

    @property
    def name(self) -> str:
        """The name under which its ledger is kept. It tells chats apart, and is too short to find the URL by."""
        return f"chat {fingerprint(self.url)[:6]}"

    @property
    def where(self) -> str:
        """How an error message names this chat."""
        return f"URL {self.number} of {VARIABLE}"

    def send(self, store: Store, news: News) -> str | None:
        """Send the news. Return why it was not accepted, or None if it was."""
        try:
            import apprise
        except ImportError:
            return "Apprise is not installed. Install etalon-reports with its chat extra."
        standings = [item.standing for item in news.items]
        is_fine = all(standing.status in ("OK", "retired") for standing in standings)
        with requests_unlogged():
            service = apprise.Apprise()
            if not service.add(self.url):
                return f"Apprise cannot use {self.where}. Check its form."
            accepted = service.notify(
                title=subject(standings),
                body=_body(store, news),
                body_format=apprise.NotifyFormat.TEXT,
                notify_type=apprise.NotifyType.SUCCESS if is_fine else apprise.NotifyType.FAILURE,
            )
        return None if accepted else f"{self.where} could not be reached, or refused the message."


def chats_from_environment() -> list[Chat]:
    # A comma may also stand inside a URL, between its channels.
    urls = re.split(r"[\s,]+(?=\w+://)", os.environ.get(VARIABLE, "").strip())
    return [Chat(url, number) for number, url in enumerate(dict.fromkeys(filter(None, urls)), 1)]


def _body(store: Store, news: News) -> str:
    return render_template(
        "mail/chat.txt",
        items=[item for item in news.items if item.is_news],
        most=_MOST_SERIES,
        text=lambda words: defuse(words.translate(_LOOKALIKES)),
        report=lambda standing, record: url_of(store, standing.settings, f"{record.folder}/report.pdf"),
    ).strip()
