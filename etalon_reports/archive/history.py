"""The archive's records as a table."""

import csv
import datetime as dt
import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.manifest import Acceptance, Manifest, Record, SignedLink, Void
from etalon_reports.archive.series import Series, all_series
from etalon_reports.archive.substitutes import read_result
from etalon_reports.errors import InputError
from etalon_reports.report.numbers import change, percent, thousands
from etalon_reports.storage import Store

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    "model", "etalon", "predictions", "date", "recorded_at", "superseded", "n", "weighted_f1", "folder",
    "change", "verdict", "on_demand", "voided", "accepted", "outcome", "traffic",
)  # fmt: skip
_FIGURES = ("total", "tp", "fp", "fn", "precision", "recall", "f1")


@dataclass(frozen=True)
class HistoryEntry:
    """A record, with what became of it."""

    record: Record
    superseded: bool  # a later record scored the same predictions again
    voided: Void | None
    accepted: Acceptance | None


def history(
    store: str | Path,
    model: str | None = None,
    as_of: dt.date | str | None = None,
    *,
    categories: bool = False,
) -> "pd.DataFrame":
    """A row per record, oldest first. `as_of` keeps each series' newest predictions up to that day.

    With `categories`, a row for each category of each record.
    """
    import pandas as pd

    frame = pd.DataFrame(rows(Store(store), model, as_of, categories=categories), columns=columns(categories))
    return frame.assign(date=pd.to_datetime(frame["date"]), recorded_at=pd.to_datetime(frame["recorded_at"]))


def columns(categories: bool) -> list[str]:
    return [*COLUMNS, "category", *_FIGURES] if categories else list(COLUMNS)


def rows(
    store: Store, model: str | None = None, as_of: dt.date | str | None = None, *, categories: bool = False
) -> list[dict[str, Any]]:
    """The rows of `history`, each as a dictionary by column."""
    day = None if as_of is None else parse_day(as_of)
    models = archived_models(store)
    if model is not None:
        known = sorted({*models, *(entry.name for entry in store.list("models") if entry.is_folder)})
        if model not in known:
            raise InputError(f"The store has no model called {model}. Known: {', '.join(known) or 'none'}.")
        models = [model]
    found = [entry for name in models for entry in entries(Chain(store, name).links, day)]
    found.sort(key=date_order)
    if not categories:
        return list(map(row_of, found))
    return [
        row_of(entry) | {"category": category.name} | {name: getattr(category, name) for name in _FIGURES}
        for entry in found
        for category in read_result(store, entry.record).categories
    ]


def entries(links: list[Manifest], as_of: dt.date | None = None) -> list[HistoryEntry]:
    """One model's records, with what became of each."""
    voids = {link.folder: link for link in links if link.kind == "void"}
    acceptances = {link.folder: link for link in links if link.kind == "acceptance"}
    beside = [link for link in links if link.kind == "record" and not link.in_series and not as_of]
    found = [HistoryEntry(record, False, voids.get(record.folder), None) for record in beside]
    for series in all_series(links).values():
        for record in _in_force(series, as_of) if as_of else series.recorded:
            in_force = series.record_of(record.predictions)
            superseded = in_force is not None and in_force.number > record.number
            found.append(
                HistoryEntry(
                    record, superseded, series.voids.get(record.folder), acceptances.get(record.folder)
                )
            )
    return found


def date_order(entry: HistoryEntry) -> Any:
    return entry.record.predictions.order, entry.record.model, entry.record.number


def _in_force(series: Series, day: dt.date) -> list[Record]:
    """The unvoided records of the newest predictions that were delivered by that day."""
    delivered = [record for record in series.records if series.date_of(record) <= day]
    if not delivered:
        return []
    unvoided = (record for record in series.recorded if record.folder not in series.voids)
    return [record for record in unvoided if series.record_of(record.predictions) is delivered[-1]]


def row_of(entry: HistoryEntry) -> dict[str, Any]:
    """The entry's value in each of the COLUMNS."""
    record, figures = entry.record, entry.record.figures
    return {
        "model": record.model,
        "etalon": record.etalon,
        "predictions": record.predictions.name,
        "date": record.predictions.date.isoformat(),
        "recorded_at": record.recorded_at.isoformat(),
        "superseded": entry.superseded,
        "n": figures.n,
        "weighted_f1": figures.weighted_f1,
        "folder": record.folder,
        "change": figures.change,
        "verdict": figures.verdict,
        "on_demand": record.on_demand,
        "voided": _decision(entry.voided),
        "accepted": _decision(entry.accepted),
        "outcome": record.outcome,
        "traffic": record.traffic.name if record.traffic else None,
    }


def _decision(link: SignedLink | None) -> dict[str, str] | None:
    return {"by": link.by, "reason": link.reason, "at": link.recorded_at.isoformat()} if link else None


def parse_day(value: dt.date | str) -> dt.date:
    try:
        return dt.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise InputError(f"{value} is not a date. Write it as 2027-01-31.") from None


def as_csv(table: list[dict[str, Any]], categories: bool = False) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns(categories))
    writer.writerows([as_cell(value) for value in row.values()] for row in table)
    return text.getvalue().removesuffix("\n")


def as_cell(value: object) -> object:
    """A value for a CSV cell. A text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, dict):
        value = f"{value['by']}, {value['at']}: {value['reason']}"
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value


def as_lines(table: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    """For a terminal: the headings, then a row for each record."""
    lines: list[tuple[str, ...]] = [
        ("Date", "Model", "Etalon", "Predictions", "n", "Weighted F1", "Change", "Outcome", "Folder")
    ]
    for row in table:
        marks = [mark.replace("_", " ") for mark in ("superseded", "on_demand") if row[mark]]
        marks += [f"shares of {row['traffic']}"] if row["traffic"] else []
        decisions = (mark for mark in ("accepted", "voided") if row[mark])
        marks += [f"{mark} by {row[mark]['by']} ({row[mark]['reason']})" for mark in decisions]
        lines.append((
            row["date"], row["model"], row["etalon"], row["predictions"],
            thousands(row["n"]), percent(row["weighted_f1"]), change(row["change"]),
            ", ".join([row["outcome"], *marks]), row["folder"].rpartition("/")[2],
        ))  # fmt: skip
    return lines


def as_category_lines(table: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    """For a terminal: the headings, then a row for each category of each record."""
    lines: list[tuple[str, ...]] = [
        ("Date", "Model", "Etalon", "Category", "Precision", "Recall", "F1", "Total", "Record")
    ]
    for row in table:
        marks = [mark.replace("_", " ") for mark in ("superseded", "on_demand", "voided") if row[mark]]
        lines.append((
            row["date"], row["model"], row["etalon"], row["category"],
            percent(row["precision"]), percent(row["recall"]), percent(row["f1"]), thousands(row["total"]),
            ", ".join([row["folder"].rpartition("/")[2], *marks]),
        ))  # fmt: skip
    return lines
