"""The workbook: every figure as a number, and the mistakes as a work list."""

import datetime as dt
import io
from typing import TYPE_CHECKING, Any

import xlsxwriter

from etalon_reports.evaluation.result import Result
from etalon_reports.report import standings
from etalon_reports.report.change_lists import add_changes
from etalon_reports.report.page import headline
from etalon_reports.report.sheets import Column, Sheets
from etalon_reports.report.templating import template_exports
from etalon_reports.report.work_lists import add_correcting_notes, add_mistakes, add_training_lists

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

_MOST_ROWS = 20_000
_CATEGORY = Column("Category", "text", 36)
_VERBATIM = (Column("Row", "plain", 9), Column("Text", "prose", 80))


def write_workbook(result: Result, examples: "Examples") -> bytes:
    words = template_exports("report/words.html")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": dt.datetime.combine(result.date, dt.time())})
        if result.series:  # it is archived, and saving it in place would damage the archive
            book.read_only_recommended()
        sheets = Sheets(book)
        _summary(sheets, result, words)
        _categories(sheets, result, words)
        _matrix(sheets, result)
        add_mistakes(sheets, examples, _MOST_ROWS)
        _left_out(sheets, examples, words)
        add_training_lists(sheets, examples, _MOST_ROWS)
        add_changes(sheets, examples, _MOST_ROWS)
        _details(sheets, result)
        add_correcting_notes(sheets, examples)
    return content.getvalue()


def _summary(sheets: Sheets, result: Result, words: Any) -> None:
    summary, data, settings = result.summary, result.data, result.settings
    rows: list[tuple[str, Any, str]] = [
        ("Model", result.model, "text"),
        ("Date", result.date, "date"),
        ("Etalon title", result.etalon_title, "text"),
        ("Verdict", headline(result), "prose"),
        ("Weighted F1 Average", summary.weighted_f1, "ratio"),
        ("95% interval, from", result.intervals.weighted_f1[0], "ratio"),
        ("95% interval, to", result.intervals.weighted_f1[1], "ratio"),
        ("Weighted precision", summary.weighted_precision, "ratio"),
        ("Weighted recall", summary.weighted_recall, "ratio"),
        (f"Weighted F-beta (beta {settings.beta:g})", summary.weighted_f_beta, "ratio"),
        ("Macro F1", summary.macro_f1, "ratio"),
        ("Micro F1", summary.micro_f1, "ratio"),
        ("Accuracy", summary.accuracy, "ratio"),
        ("Mode", "multi-topic" if settings.multi_topic else "single-topic", "text"),
        ("Threshold", "none" if settings.threshold is None else settings.threshold, "plain"),
        ("Categories Count", settings.categories_count or "no limit", "plain"),
        ("Etalon rows", data.etalon_rows, "count"),
        ("Rows with no text", data.no_text, "count"),
        ("Rows merged", data.merged_rows, "count"),
        ("Unlabelled", data.unlabelled, "count"),
        ("Conflicting", data.conflicting, "count"),
        ("Seen in training", data.seen_in_training, "count"),
        ("Verbatims scored (n)", result.n, "count"),
        ("Missing predictions", data.missing_predictions, "count"),
        ("Invalid answers", data.invalid_predictions, "count"),
        ("Restyled answers", data.restyled_predictions, "count"),
        ("Predictions for other texts", data.unmatched_predictions, "count"),
    ]
    for file in result.files:
        role = words.ROLES[file.role]
        rows += [(f"{role} file", file.name, "text"), (f"{role} SHA-256", file.sha256, "text")]
    sheets.facts("Summary", [*rows, ("Version", result.version, "text")])


def _categories(sheets: Sheets, result: Result, words: Any) -> None:
    columns = [_CATEGORY, Column("Total"), Column("Percent", "ratio")]
    columns += [Column(title) for title in ("TP", "TN", "FP", "FN")]
    columns += [
        Column(title, "ratio") for title in ("Precision", "Recall", "F1", "F1 from", "F1 to", "F-beta")
    ]
    columns.append(Column("Quadrant", "text", 26))
    rows = (
        (
            *(c.name, c.total, c.percent, c.tp, c.tn, c.fp, c.fn, c.precision, c.recall, c.f1),
            *(*c.f1_interval, c.f_beta, words.STANDINGS[standings.standing(c)]["title"]),
        )
        for c in standings.worst_first(result)
    )
    sheets.table("Categories", columns, rows)


def _matrix(sheets: Sheets, result: Result) -> None:
    if result.confusion is None:
        rows = [
            row
            for c in result.categories
            for row in ((c.name, "yes", c.tp, c.fn), (c.name, "no", c.fp, c.tn))
        ]
        answers = [Column("PREDICTED yes", width=18), Column("PREDICTED no", width=18)]
        sheets.table("Matrix", [_CATEGORY, Column("ACTUAL", "text"), *answers], rows)
        mixups = ((cell.actual, cell.predicted, cell.count) for cell in result.mixups or ())
        sheets.table(
            "Mix-ups", [Column("Missed", "text", 36), Column("Said", "text", 36), Column("Count")], mixups
        )
        return
    names = [category.name for category in result.categories]
    place: dict[str | None, int] = {name: i for i, name in enumerate([*names, None])}
    counts = {(place[cell.actual], place[cell.predicted]): cell.count for cell in result.confusion}
    unanswered = ["no prediction"] if any(cell.predicted is None for cell in result.confusion) else []
    sheets.matrix("Matrix", "ACTUAL × PREDICTED", names, names + unanswered, counts)


def _left_out(sheets: Sheets, examples: "Examples", words: Any) -> None:
    columns = [*_VERBATIM, Column("Categories", "prose", 36), Column("Reason", "text", 26)]
    rows = [
        (left.row, left.text, " | ".join(left.categories), words.REASONS[left.reason])
        for left in examples.left_out(_MOST_ROWS)
    ]
    sheets.table("Left out", columns, rows, note=words.capped(len(rows), examples.left_out_count))


def _details(sheets: Sheets, result: Result) -> None:
    """The whole of each list that the PDF may shorten."""
    if rows := result.data.disputed_rows:
        note = template_exports("report/words.html").capped(len(rows), result.data.disputed)
        sheets.table("Labellers disagree", [Column("Row", "plain")], ([row] for row in rows), note)
    if result.alarms:
        columns = [Column("Kind", "text"), Column("Name", "text", 36), Column("Against", "text")]
        columns += [Column("Predictions", "text", 30), Column("F1 then", "ratio"), Column("F1 now", "ratio")]
        alarms = ((a.kind, a.name, a.against, a.earlier.name, a.before, a.now) for a in result.alarms)
        sheets.table("Alarms", columns, alarms)
    if result.comparison:
        ratios = [Column("Baseline F1", "ratio", 15), Column("F1", "ratio"), Column("Change", "ratio")]
        moved = sorted(result.comparison.categories, key=lambda c: c.change)
        changes = ((c.name, c.baseline_f1, c.f1, c.change, "yes" if c.clear else "no") for c in moved)
        sheets.table("Change", [_CATEGORY, *ratios, Column("Clear change", "text", 16)], changes)
    if result.tuning:
        columns = [Column("Threshold", "plain"), Column("Categories Count", width=20)]
        columns += [
            Column(f"Weighted {name}", "ratio", 21) for name in ("precision", "recall", "F1", "F-beta")
        ]
        sheets.table("Threshold", columns, (tuple(vars(setting).values()) for setting in result.tuning.grid))
    if result.slices:
        columns = [Column("Slice", "text", 30), Column("n"), Column("Weighted F1", "ratio", 15)]
        columns += [Column("From", "ratio"), Column("To", "ratio")]
        sheets.table(
            "Slices", columns, ((s.name, s.n, s.weighted_f1, *(s.interval or ())) for s in result.slices)
        )
    if result.health and result.health.short:
        columns = [_CATEGORY, *(Column(title, width=14) for title in ("In training", "In etalon", "To add"))]
        sheets.table(
            "Etalon health", columns, ((s.name, s.training, s.etalon, s.add) for s in result.health.short)
        )
