"""archive/index.html: every series' status and trend, and its records. Each night and each decision rebuilds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from etalon_reports.archive import clock
from etalon_reports.archive.history import HistoryEntry, date_order, entries
from etalon_reports.archive.manifest import INDEX, Manifest, Record
from etalon_reports.archive.series import etalon_changed, recipe
from etalon_reports.archive.standing import Standing, common_style, decided, tally
from etalon_reports.evaluation.assessment import Message
from etalon_reports.report.style import styled
from etalon_reports.report.templating import render_template
from etalon_reports.settings import Settings
from etalon_reports.storage import Store

_TREND_POINTS = 60
# For each model: years of nights, on a page that still opens at once.
_MOST_RECORDS = 1000


@dataclass(frozen=True)
class IndexRow:
    entry: HistoryEntry
    reports: dict[str, str]  # the links to those that are not erased, by file name
    remarks: list[Message]


def write_index(store: Store, standings: list[Standing], links: Mapping[str, list[Manifest]]) -> None:
    """Write the index. `standings` come the worst first, and so do the models on the page."""
    models = []
    for model in dict.fromkeys([*(standing.model for standing in standings), *links]):
        own, rows = [standing for standing in standings if standing.model == model], _rows(links[model])
        models.append(
            {
                "name": model,
                "head": own[0].head if own else None,
                "series": [(each, each.series.trend(each.series.records[-_TREND_POINTS:])) for each in own],
                "count": sum(link.kind == "record" for link in links[model]),
                "rows": rows,
                "pdfs": {row.entry.record.folder: row.reports.get("report.pdf") for row in rows},
            }
        )
    with styled(common_style(standing.settings for standing in standings)):
        status = standings[0].status if standings else "waiting"
        page = render_template(
            "archive/index.html", models=models, status=status, tally=tally(standings), today=clock.today()
        )
    store.replace(INDEX, page.encode())


def url_of(store: Store, settings: Settings, path: str) -> str:
    """The address at which a person can open a file of the archive."""
    if settings.archive_url:
        return f"{settings.archive_url.rstrip('/')}/{quote(path.removeprefix('archive/'))}"
    return Path(store.where(path)).as_uri() if store.is_local else store.where(path)


def _rows(links: list[Manifest]) -> list[IndexRow]:
    """The rows of a model's records, the newest first."""
    erasures = {path: link for link in links if link.kind == "erasure" for path in link.files}
    in_series = [link for link in links if link.kind == "record" and link.in_series]
    last_of: dict[object, Record] = {}
    replaced_by, on_new_etalon = {}, set()
    for record in in_series:
        if same := last_of.get((record.etalon, record.predictions.arrival)):
            replaced_by[same.folder] = record
        if (before := last_of.get(record.etalon)) and etalon_changed(record.inputs, before):
            on_new_etalon.add(record.folder)
        last_of[record.etalon] = last_of[record.etalon, record.predictions.arrival] = record

    rows = []
    for entry in sorted(entries(links), key=date_order, reverse=True)[:_MOST_RECORDS]:
        record = entry.record
        remarks = _own_remarks(record)
        # A record of format 1 does not say what changed.
        if not remarks and record.folder in on_new_etalon:
            remarks.append(Message.of("new_etalon"))
        if entry.superseded and (later := replaced_by.get(record.folder)):
            remarks.append(_superseded(record, later))
        remarks += [decided(link, record) for link in (entry.accepted, entry.voided) if link]
        paths = {name: f"{record.folder}/{name}" for name in record.outputs}
        if erasure := next(filter(None, map(erasures.get, paths.values())), None):
            remarks.append(Message.of("reports_erased", on=erasure.recorded_at, before=erasure.before))
        reports = {
            name: quote(path.removeprefix("archive/")) for name, path in paths.items() if path not in erasures
        }
        rows.append(IndexRow(entry, reports, remarks))
    return rows


def _own_remarks(record: Record) -> list[Message]:
    if not record.on_demand:
        return record.events
    chosen = {name: record.settings.get(name) for name in ("multi_topic", "threshold", "categories_count")}
    return [Message.of("on_demand", at=record.recorded_at, settings=chosen)]


def _superseded(record: Record, later: Record) -> Message:
    """The message that says when and why the same predictions were scored again."""
    changed = []
    if etalon_changed(later.inputs, record):
        changed.append("etalon")
    if recipe(later.inputs, later.scoring()) != recipe(record.inputs, record.scoring()):
        changed.append("other")
    return Message.of("superseded", on=later.recorded_at, changed=changed)
