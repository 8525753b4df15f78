"""archive/index.html: every series' status and trend, and its records. It is rebuilt each night."""

from collections.abc import Mapping
from urllib.parse import quote

from etalon_reports.archive import clock
from etalon_reports.archive.history import entries
from etalon_reports.archive.manifest import INDEX, Manifest, Record
from etalon_reports.archive.status import Standing, tally
from etalon_reports.archive.timeline import trend
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store

_TREND_POINTS = 60
# For each model: years of nights, on a page that still opens at once.
_MOST_RECORDS = 1000


def write_index(store: Store, standings: list[Standing], links: Mapping[str, list[Manifest]]) -> None:
    """`standings` come the worst first, and so do the models on the page."""
    models = []
    for model in dict.fromkeys(standing.model for standing in standings):
        records = entries([link for link in links[model] if link.kind == "record"])
        records.sort(key=lambda entry: (entry[0].predictions.order, entry[0].number), reverse=True)
        own = [standing for standing in standings if standing.model == model]
        models.append(
            {
                "name": model,
                "series": [(standing, trend(standing.timeline.records[-_TREND_POINTS:])) for standing in own],
                "count": len(records),
                "records": records[:_MOST_RECORDS],
                "erased": {path for link in links[model] if link.kind == "erasure" for path in link.files},
            }
        )
    page = render_template(
        "archive/index.html", models=models, tally=tally(standings), today=clock.today(), href=_href
    )
    store.replace(INDEX, page.encode())


def _href(record: Record) -> str:
    return quote(record.folder.removeprefix("archive/"))
