"""The archive's records as a table."""

import csv
import datetime as dt
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.manifest import Record
from etalon_reports.archive.timeline import Timeline, timelines
from etalon_reports.errors import InputError
from etalon_reports.storage import Store

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("model", "etalon", "predictions", "date", "recorded_at", "superseded", "n", "weighted_f1", "folder"),
    *("change", "verdict", "on_demand"),
)


def history(
    store: str | Path, model: str | None = None, as_of: dt.date | str | None = None
) -> "pd.DataFrame":
    """A row per record, oldest first. `as_of` keeps each series' newest predictions up to that day."""
    import pandas as pd

    frame = pd.DataFrame(rows(Store(store), model, as_of), columns=list(COLUMNS))
    return frame.assign(date=pd.to_datetime(frame["date"]), recorded_at=pd.to_datetime(frame["recorded_at"]))


def rows(store: Store, model: str | None = None, as_of: dt.date | str | None = None) -> list[dict[str, Any]]:
    day = None if as_of is None else parse_day(as_of)
    models = archived_models(store)
    if model is not None:
        known = sorted({*models, *(entry.name for entry in store.list("models") if entry.is_folder)})
        if model not in known:
            raise InputError(f"The store has no model called {model}. Known: {', '.join(known) or 'none'}.")
        models = [model]
    found = [entry for name in models for entry in entries(Chain(store, name).records, day)]
    found.sort(key=lambda entry: (entry[0].predictions.order, entry[0].model, entry[0].number))
    return [_row(record, superseded) for record, superseded in found]


def entries(records: list[Record], as_of: dt.date | None = None) -> list[tuple[Record, bool]]:
    """One model's records, each with whether a later one scored the same predictions again."""
    found = [] if as_of else [(record, False) for record in records if record.on_demand]
    for timeline in timelines(records).values():
        kept = _in_force(timeline, as_of) if as_of else timeline.recorded
        found += [(record, timeline.record_of(record.predictions) is not record) for record in kept]
    return found


def _in_force(timeline: Timeline, day: dt.date) -> list[Record]:
    newest = [record.predictions.arrival for record in timeline.records if record.predictions.date <= day][
        -1:
    ]
    return [record for record in timeline.recorded if record.predictions.arrival in newest]


def _row(record: Record, superseded: bool) -> dict[str, Any]:
    predictions, figures = record.predictions, record.figures
    values = (
        *(record.model, record.etalon, predictions.name, predictions.date.isoformat()),
        *(record.recorded_at.isoformat(), superseded, figures.n, figures.weighted_f1, record.folder),
        *(figures.change, figures.verdict, record.on_demand),
    )
    return dict(zip(COLUMNS, values, strict=True))


def parse_day(value: dt.date | str) -> dt.date:
    try:
        return dt.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise InputError(f"{value} is not a date. Write it as 2027-01-31.") from None


def as_csv(table: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_as_text(value) for value in row.values()] for row in table)
    return text.getvalue().removesuffix("\n")


def _as_text(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value


def as_text(table: list[dict[str, Any]]) -> str:
    from etalon_reports.report.numbers import change, percent, thousands

    if not table:
        return "No records."
    lines = [("Date", "Model", "Etalon", "Predictions", "n", "Weighted F1", "Change", "")]
    for row in table:
        marks = [mark for mark in ("superseded", "on_demand") if row[mark]]
        lines.append((
            *(row["date"], row["model"], row["etalon"], row["predictions"]),
            *(thousands(row["n"]), percent(row["weighted_f1"]), change(row["change"])),
            ", ".join(filter(None, [row["verdict"], *marks])).replace("_", " "),
        ))  # fmt: skip
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    layout = "  ".join(
        f"{{:{align}{max(width, 1)}}}" for align, width in zip("<<<<>>><", widths, strict=True)
    )
    return "\n".join(layout.format(*line).rstrip() for line in lines)
