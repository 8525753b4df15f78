"""archive/index.html: every series' status and trend, and its records. Each night and each decision rebuilds it."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from etalon_reports.archive import clock
from etalon_reports.archive.history import Entry, entries, in_order
from etalon_reports.archive.manifest import INDEX, Manifest, Record
from etalon_reports.archive.series import trend
from etalon_reports.archive.standing import Standing, decided, tally
from etalon_reports.evaluation.assessment import Message
from etalon_reports.report.templating import render_template
from etalon_reports.settings import Settings
from etalon_reports.storage import Store

_TREND_POINTS = 60
# For each model: years of nights, on a page that still opens at once.
_MOST_RECORDS = 1000


def write_index(store: Store, standings: list[Standing], links: Mapping[str, list[Manifest]]) -> None:
    """`standings` come the worst first, and so do the models on the page."""
    models = []
    for model in dict.fromkeys([*(standing.model for standing in standings), *links]):
        records = sorted(entries(links[model]), key=in_order, reverse=True)
        own = [standing for standing in standings if standing.model == model]
        models.append(
            {
                "name": model,
                "head": own[0].head if own else None,
                "series": [(standing, trend(standing.series.records[-_TREND_POINTS:])) for standing in own],
                "count": len(records),
                "records": records[:_MOST_RECORDS],
                "erased": {path for link in links[model] if link.kind == "erasure" for path in link.files},
            }
        )
    page = render_template(
        "archive/index.html",
        models=models,
        status=standings[0].status if standings else "waiting",
        tally=tally(standings),
        today=clock.today(),
        href=_href,
        remarks=_remarks,
    )
    store.replace(INDEX, page.encode())


def link(store: Store, settings: Settings, path: str) -> str:
    """Where a person reaches a file of the archive."""
    if settings.archive_url:
        return f"{settings.archive_url.rstrip('/')}/{quote(path.removeprefix('archive/'))}"
    return Path(store.where(path)).as_uri() if store.is_local else store.where(path)


def _href(record: Record) -> str:
    return quote(record.folder.removeprefix("archive/"))


def _remarks(entry: Entry) -> list[Message]:
    decisions = (decided(link, entry.record) for link in (entry.accepted, entry.voided) if link)
    record = entry.record
    if record.on_demand:
        chosen = {
            name: record.settings.get(name) for name in ("multi_topic", "threshold", "categories_count")
        }
        return [Message.of("on_demand", at=record.recorded_at, settings=chosen), *decisions]
    return [*record.events, *decisions]
