"""One recipient's news as a message, with the archived PDFs that fit."""

import re
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from itertools import count

from etalon_reports.archive import clock
from etalon_reports.archive.chain import DamageError
from etalon_reports.archive.manifest import Record
from etalon_reports.archive.records import read_output
from etalon_reports.archive.standing import Standing, tally
from etalon_reports.mail.news import News
from etalon_reports.report.numbers import short_date
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store

# An attachment's headers, and the line of the body that names it.
_OVERHEAD = 2000
# Gmail clips a mail past 102 kB, so a longer list gives its OK series a few words each.
_MOST_FULL_ROWS = 40


def compose(store: Store, news: News, sender: str, limit: int) -> EmailMessage:
    """`limit` is in bytes as they are sent, after base64. The worst series' PDFs go in first."""
    message = _message(store, news, sender, {})
    room = limit - len(message.as_bytes())
    pdfs: dict[str, tuple[str, bytes]] = {}
    for record in (record for item in news.items for record in item.to_attach if room > 0):
        try:
            pdf = read_output(store, f"{record.folder}/report.pdf", record.outputs["report.pdf"])
        except DamageError:
            continue  # the news matters more; the audit reports the file
        size = (len(pdf) // 57 + 1) * 78 + _OVERHEAD
        if size <= room:
            room -= size
            pdfs[record.folder] = _file_name(record, [name.lower() for name, _ in pdfs.values()]), pdf
    return _message(store, news, sender, pdfs) if pdfs else message


def subject(standings: list[Standing]) -> str:
    return f"Etalon {short_date(clock.today())}: {tally(standings)}"


def _file_name(record: Record, taken: list[str]) -> str:
    dated = f"shares_{record.traffic.date}" if record.traffic else record.predictions.date
    name = re.sub(r"[^\w.-]+", "_", f"{record.model[:60]}_{record.etalon[:60]}") + f"_{dated}"
    # C# and C++ come to the same name.
    numbered = (f"{name}{f'_{number}' * (number > 1)}.pdf" for number in count(1))
    return next(each for each in numbered if each.lower() not in taken)


def _message(store: Store, news: News, sender: str, pdfs: dict[str, tuple[str, bytes]]) -> EmailMessage:
    standings = [item.standing for item in news.items]
    context = {
        "items": news.items,
        "brief": [item for item in news.items if item.is_uneventful]
        if len(standings) > _MOST_FULL_ROWS
        else [],
        "today": clock.today(),
        "tally": tally(standings),
        "attached": {key: name for key, (name, _) in pdfs.items()},
        "heads": dict(sorted((standing.model, standing.head) for standing in standings if standing.head)),
        "where": store.where,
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
    message.policy = message.policy.clone(max_line_length=120)
    return message
