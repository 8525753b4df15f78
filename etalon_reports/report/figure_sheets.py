"""The workbook's sheets of figures. They hold no verbatim."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from etalon_reports.correcting.words import words_in
from etalon_reports.evaluation.result import Alarm, Category, Comparison, Handoff, Result, Traffic, Tuning
from etalon_reports.report import ratings
from etalon_reports.report.sheets import SheetColumn, Sheets, capped
from etalon_reports.report.style import gettext, pgettext, style
from etalon_reports.report.templating import template_exports


def add_categories(sheets: Sheets, result: Result) -> None:
    columns = [_category(), *_category_columns()]
    if result.groups:
        columns.append(_main_topic())
    rows = ((*_category_row(c), c.group)[: len(columns)] for c in ratings.worst_first(result))
    sheets.table(pgettext("sheet", "Categories"), columns, rows)


def add_matrix(sheets: Sheets, result: Result) -> None:
    name = pgettext("sheet", "Matrix")
    if result.confusion is None:
        yes, no = gettext("yes"), gettext("no")
        rows = [
            row for c in result.categories for row in ((c.name, yes, c.tp, c.fn), (c.name, no, c.fp, c.tn))
        ]
        answers = [SheetColumn(gettext("PREDICTED yes")), SheetColumn(gettext("PREDICTED no"))]
        sheets.table(name, [_category(), SheetColumn(gettext("ACTUAL"), "text"), *answers], rows)
        # NOTE: Two headings: the category that the model missed, and the one that it said instead.
        columns = [SheetColumn(gettext("Missed"), "text", 36), SheetColumn(gettext("Said"), "text", 36)]
        mixups = ((cell.actual, cell.predicted, cell.count) for cell in result.mixups or ())
        sheets.table(pgettext("sheet", "Mix-ups"), [*columns, _count()], mixups)
        return
    names = [category.name for category in result.categories]
    place: dict[str | None, int] = {name: i for i, name in enumerate([*names, None])}
    counts = {(place[cell.actual], place[cell.predicted]): cell.count for cell in result.confusion}
    unanswered = (
        [gettext("no prediction")] if any(cell.predicted is None for cell in result.confusion) else []
    )
    sheets.matrix(name, gettext("ACTUAL × PREDICTED"), names, names + unanswered, counts)


def add_details(sheets: Sheets, result: Result) -> None:
    """The whole of each list that the PDF may shorten."""
    if result.groups:
        topics = ratings.worst_first(replace(result, categories=result.groups.categories))
        columns = [_main_topic(), *_category_columns()]
        sheets.table(pgettext("sheet", "Main topics"), columns, map(_category_row, topics))
    if result.traffic:
        _shares(sheets, result.traffic)
    if rows := result.data.disputed_rows:
        columns = [SheetColumn(words_in(style().language).row, "plain")]
        note = capped(len(rows), result.data.disputed)
        sheets.table(pgettext("sheet", "Labellers disagree"), columns, ([row] for row in rows), note)
    if result.alarms:
        _alarms(sheets, result.alarms)
    if result.comparison:
        _change(sheets, result.comparison)
    if result.tuning:
        _threshold(sheets, result.tuning)
    if result.handoff:
        _handoff(sheets, result.handoff)
    if result.slices:
        columns = [
            SheetColumn(gettext("Slice"), "text", 30),
            SheetColumn("n"),
            *_ratios(gettext("Weighted F1")),
            *_ends(),
        ]
        slices = ((s.name, s.n, s.weighted_f1, *(s.interval or ())) for s in result.slices)
        sheets.table(pgettext("sheet", "Slices"), columns, slices)
    if result.health and result.health.short:
        # NOTE: Three headings over counts of verbatims.
        titles = gettext("In training"), gettext("In etalon"), gettext("To add")
        short = ((s.name, s.training, s.etalon, s.add) for s in result.health.short)
        sheets.table(pgettext("sheet", "Etalon health"), [_category(), *map(SheetColumn, titles)], short)


def _category_columns() -> list[SheetColumn]:
    return [
        SheetColumn(gettext("Total")),
        *_ratios(gettext("Percent")),
        *map(SheetColumn, ("TP", "TN", "FP", "FN")),
        *_ratios(gettext("Precision"), gettext("Recall"), "F1"),
        # NOTE: Two headings: the lower and the upper end of F1's confidence interval.
        *_ratios(gettext("F1 from"), gettext("F1 to")),
        *_ratios(gettext("F-beta")),
        SheetColumn(gettext("Quadrant"), "text", 26),
        # NOTE: How far the model over- or under-counts a category.
        SheetColumn(gettext("Count bias"), "signed"),
    ]


def _category_row(c: Category) -> tuple[Any, ...]:
    quadrant = template_exports("report/words.html").RATINGS[ratings.rating(c)]["title"]
    counts = c.name, c.total, c.percent, c.tp, c.tn, c.fp, c.fn
    return *counts, c.precision, c.recall, c.f1, *c.f1_interval, c.f_beta, str(quadrant), c.count_bias


def _shares(sheets: Sheets, traffic: Traffic) -> None:
    advice = {key: str(words) for key, words in template_exports("report/words.html").SHARE_ADVICE.items()}
    if traffic.unlike_etalon:
        advice["unknown"] = gettext("the traffic is unlike the etalon")
    columns = [
        SheetColumn(gettext("Name"), "text", 36),
        # NOTE: A heading over cells that say Main topic or Category.
        SheetColumn(gettext("Level"), "text", 16),
        _count(),
        *_ratios(gettext("As counted"), gettext("Corrected")),
        *_ends(),
        SheetColumn(gettext("Advice"), "text", 32),
    ]
    rows = (
        (s.name, level, s.count, s.counted, s.corrected, *(s.interval or (None, None)), advice[s.advice])
        for level, shares in ((gettext("Main topic"), traffic.groups), (gettext("Category"), traffic.shares))
        for s in shares or ()
    )
    # NOTE: Each category's share of the texts in production.
    sheets.table(pgettext("sheet", "Shares"), columns, rows)


def _alarms(sheets: Sheets, alarms: Sequence[Alarm]) -> None:
    kinds = {"overall": gettext("overall"), "category": gettext("category"), "slice": gettext("slice")}
    # NOTE: What an alarm compares with: the baseline, or the best predictions so far.
    against = {"baseline": gettext("baseline"), "best": gettext("best")}
    columns = [
        SheetColumn(gettext("Kind"), "text"),
        SheetColumn(gettext("Name"), "text", 36),
        # NOTE: A heading: compared with what.
        SheetColumn(gettext("Against"), "text"),
        SheetColumn(gettext("Predictions"), "text", 30),
        *_ratios(gettext("F1 then"), gettext("F1 now")),
    ]
    rows = ((kinds[a.kind], a.name, against[a.against], a.earlier.name, a.before, a.now) for a in alarms)
    sheets.table(pgettext("sheet", "Alarms"), columns, rows)


def _change(sheets: Sheets, comparison: Comparison) -> None:
    columns = [_category(), *_ratios(gettext("Baseline F1"), "F1", gettext("Change"))]
    # NOTE: A heading over yes or no: is the change more than chance?
    columns.append(SheetColumn(gettext("Clear change"), "text"))
    rows = (
        (c.name, c.baseline_f1, c.f1, c.change, gettext("yes") if c.clear else gettext("no"))
        for c in sorted(comparison.categories, key=lambda c: c.change)
    )
    sheets.table(pgettext("sheet", "Change"), columns, rows)


def _threshold(sheets: Sheets, tuning: Tuning) -> None:
    columns = [
        SheetColumn(gettext("Threshold"), "plain"),
        SheetColumn(gettext("Categories Count")),
        *_ratios(gettext("Weighted precision"), gettext("Weighted recall")),
        *_ratios(gettext("Weighted F1"), gettext("Weighted F-beta")),
    ]
    rows = (tuple(vars(setting).values()) for setting in tuning.grid)
    sheets.table(pgettext("sheet", "Threshold"), columns, rows)


def _handoff(sheets: Sheets, handoff: Handoff) -> None:
    # NOTE: Handing the verbatims that the model is unsure of to a human.
    name = pgettext("sheet", "Hand-off")
    threshold = SheetColumn(gettext("Threshold"), "plain")
    if handoff.categories is None:
        # NOTE: The share of verbatims that the model answers without a human.
        columns = [threshold, *_ratios(gettext("Automated"), gettext("Precision"))]
        sheets.table(name, columns, ((p.threshold, p.automated, p.precision) for p in handoff.curve))
    else:
        columns = [_category(), threshold, *_ratios(gettext("Precision"), gettext("Recall"))]
        sheets.table(
            name, columns, ((c.name, c.threshold, c.precision, c.recall) for c in handoff.categories)
        )


def _category() -> SheetColumn:
    return SheetColumn(gettext("Category"), "text", 36)


def _main_topic() -> SheetColumn:
    return SheetColumn(gettext("Main topic"), "text", 36)


def _count() -> SheetColumn:
    return SheetColumn(pgettext("how many", "Count"))


def _ends() -> list[SheetColumn]:
    return _ratios(pgettext("end of an interval", "From"), pgettext("end of an interval", "To"))


def _ratios(*titles: str) -> list[SheetColumn]:
    return [SheetColumn(title, "ratio") for title in titles]
