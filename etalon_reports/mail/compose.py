"""One recipient's news as a message, with the archived PDFs that fit."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from etalon_reports.archive import clock
from etalon_reports.archive.chain import DamageError
from etalon_reports.archive.index import url_of
from etalon_reports.archive.manifest import PDF
from etalon_reports.archive.records import read_output
from etalon_reports.archive.standing import Standing, common_style, tally
from etalon_reports.mail.news import News
from etalon_reports.report.names import shorten
from etalon_reports.report.numbers import short_date
from etalon_reports.report.style import styled
from etalon_reports.report.templating import render_template, word_briefly
from etalon_reports.review import monthly_review
from etalon_reports.storage import Store

# An attachment's headers, and the line of the body that names it.
_OVERHEAD = 2000
# Gmail clips a mail past 102 kB, so a longer list gives its OK series a few words each.
_MOST_FULL_ROWS = 40
_LONGEST_REASON, _WIDEST_MODEL = 90, 25
_REVIEW = "review"


def compose(store: Store, news: News, sender: str, limit: int) -> EmailMessage:
    """The news as a mail of at most `limit` bytes as they are sent. The worst series' PDFs go in first."""
    with styled(common_style(item.standing.settings for item in news.items)):
        message = _message(store, news, sender, {})
        room = limit - len(message.as_bytes())
        pdfs: dict[str, tuple[str, bytes]] = {}
        if room <= 0:
            return message
        for key, name, pdf in _pdfs(store, news):
            size = (len(pdf) // 57 + 1) * 78 + _OVERHEAD  # base64 makes a line of 78 bytes from 57
            if size <= room:
                room -= size
                pdfs[key] = _file_name(name, [each.lower() for each, _ in pdfs.values()]), pdf
        return _message(store, news, sender, pdfs) if pdfs else message


def subject(standings: list[Standing]) -> str:
    """The tally, then the model that needs attention most, and why."""
    start, worst = f"Etalon {short_date(clock.today())}: {tally(standings)}", standings[0]
    if not worst.problems:
        return start
    why = textwrap.shorten(word_briefly(worst.problems[0].message), _LONGEST_REASON, placeholder="…")
    return f"{start} – {shorten(worst.model, _WIDEST_MODEL)}: {why}"


def _pdfs(store: Store, news: News) -> Iterator[tuple[str, str, bytes]]:
    """Each PDF to attach, after its key and the stem of its name.

    A damaged one is left out: the news must still go, and the audit reports the damage.
    """
    if month := news.review_of:
        standings = [item.standing for item in news.items if item.standing.settings.monthly_review]
        with suppress(DamageError):
            yield _REVIEW, f"review_{month:%Y-%m}", monthly_review(store, standings, month)
    for record in (record for item in news.items for record in item.to_attach):
        dated = f"shares_{record.traffic.date}" if record.traffic else record.predictions.date
        with suppress(DamageError):
            pdf = read_output(store, f"{record.folder}/{PDF}", record.outputs[PDF])
            yield record.folder, f"{record.model[:60]}_{record.etalon[:60]}_{dated}", pdf


def _file_name(stem: str, taken: list[str]) -> str:
    """A safe name for a PDF. It gets a number if it is `taken`, as when C# and C++ come to the same name."""
    safe = re.sub(r"[^\w.-]+", "_", stem)
    name, number = f"{safe}.pdf", 1
    while name.lower() in taken:
        number += 1
        name = f"{safe}_{number}.pdf"
    return name


def _message(store: Store, news: News, sender: str, pdfs: dict[str, tuple[str, bytes]]) -> EmailMessage:
    standings = [item.standing for item in news.items]
    is_long = len(standings) > _MOST_FULL_ROWS
    context = {
        "items": news.items,
        "brief": [item for item in news.items if is_long and item.is_uneventful],
        "today": clock.today(),
        "tally": tally(standings),
        "attached": {key: name for key, (name, _) in pdfs.items()},
        "heads": dict(sorted((standing.model, standing.head) for standing in standings if standing.head)),
        "review_of": news.review_of,
        "review": pdfs[_REVIEW][0] if _REVIEW in pdfs else None,
        "where": store.where,
        "link": lambda standing: (
            standing.settings.archive_url
            and url_of(store, standing.settings, f"{standing.record.folder}/{PDF}")
        ),
    }
    message = EmailMessage(policy=SMTP.clone(cte_type="7bit"))
    message["Subject"] = subject(standings)
    message["From"] = sender
    message["To"] = news.ledger.recipient or "undisclosed-recipients:;"
    message["Date"] = format_datetime(clock.now())
    message["Message-ID"] = news.message_id
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(render_template("mail/night.txt", **context), cte="quoted-printable")
    message.add_alternative(render_template("mail/night.html", **context), "html", cte="quoted-printable")
    for name, pdf in pdfs.values():
        message.add_attachment(pdf, "application", "pdf", filename=name)
    # Folded at 78 characters, a long subject would begin with a space.
    message.policy = message.policy.clone(max_line_length=250)
    return message
