"""The workbook: every figure as a number, and the mistakes as a work list."""

import datetime as dt
import io
from typing import TYPE_CHECKING, Any

import xlsxwriter

from etalon_reports.evaluation.result import Result
from etalon_reports.own_names import NOT_SPECIFIED
from etalon_reports.report import figure_sheets, numbers, work_lists
from etalon_reports.report.change_lists import add_changes
from etalon_reports.report.page import headline
from etalon_reports.report.sheets import Sheets
from etalon_reports.report.style import gettext, pgettext
from etalon_reports.report.templating import template_exports

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

_MOST_ROWS = 20_000

Fact = tuple[str, Any, str]  # a label, a value and the value's style


def write_workbook(result: Result, examples: "Examples") -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": dt.datetime.combine(result.date, dt.time())})
        if result.series:  # it is archived, and saving it in place would damage the archive
            book.read_only_recommended()
        sheets = Sheets(book)
        # NOTE: A sheet's name has at most 31 characters and none of []:*?/\, and no two may be the same.
        sheets.facts(pgettext("sheet", "Summary"), [*_figures(result), *_counts(result), *_files(result)])
        figure_sheets.add_categories(sheets, result)
        figure_sheets.add_matrix(sheets, result)
        work_lists.add_mistakes(sheets, examples, _MOST_ROWS)
        work_lists.add_left_out(sheets, examples, _MOST_ROWS)
        work_lists.add_training_lists(sheets, examples, _MOST_ROWS)
        work_lists.add_to_label(sheets, examples.to_label, work_lists.category_choices(examples))
        add_changes(sheets, examples, _MOST_ROWS)
        figure_sheets.add_details(sheets, result)
        work_lists.add_correcting_notes(sheets, examples)
    return content.getvalue()


def _figures(result: Result) -> list[Fact]:
    summary, settings = result.summary, result.settings
    low, high = result.intervals.weighted_f1
    level, beta = {"level": numbers.set_percent(0.95)}, {"beta": numbers.threshold(settings.beta)}
    mode = gettext("multi-topic") if settings.multi_topic else gettext("single-topic")
    facts: list[Fact] = [
        (gettext("Model"), _if_given(result.model), "text"),
        (gettext("Date"), result.date, "date"),
        (gettext("Etalon title"), _if_given(result.etalon_title), "text"),
        (gettext("Verdict"), headline(result), "prose"),
        (gettext("Weighted F1 Average"), summary.weighted_f1, "ratio"),
        # NOTE: The lower end of a confidence interval. The level is a percentage.
        (gettext("%(level)s interval, from") % level, low, "ratio"),
        # NOTE: The upper end of a confidence interval. The level is a percentage.
        (gettext("%(level)s interval, to") % level, high, "ratio"),
        (gettext("Weighted precision"), summary.weighted_precision, "ratio"),
        (gettext("Weighted recall"), summary.weighted_recall, "ratio"),
        (gettext("Weighted F-beta (beta %(beta)s)") % beta, summary.weighted_f_beta, "ratio"),
        (gettext("Macro F1"), summary.macro_f1, "ratio"),
        (gettext("Micro F1"), summary.micro_f1, "ratio"),
        (gettext("Accuracy"), summary.accuracy, "ratio"),
        (gettext("Mode"), mode, "text"),
        (gettext("Threshold"), _or_none(settings.threshold), "plain"),
        (gettext("Categories Count"), settings.categories_count or gettext("no limit"), "plain"),
    ]
    if result.groups:
        facts.append((gettext("Weighted F1 of the main topics"), result.groups.summary.weighted_f1, "ratio"))
    if handoff := result.handoff:
        facts.append((gettext("Precision target"), handoff.target, "ratio"))
        if handoff.categories is None:
            facts.append((gettext("Hand-off threshold"), _or_none(handoff.threshold), "plain"))
    return facts


def _if_given(name: str) -> str:
    return gettext("not specified") if name == NOT_SPECIFIED else name


def _or_none(threshold: float | None) -> float | str:
    return gettext("none") if threshold is None else threshold


def _counts(result: Result) -> list[Fact]:
    data = result.data
    counts = [
        (gettext("Etalon rows"), data.etalon_rows),
        (gettext("Rows with no text"), data.no_text),
        (gettext("Rows merged"), data.merged_rows),
        (gettext("Unlabelled"), data.unlabelled),
        # NOTE: Verbatims whose rows give them different labels.
        (gettext("Conflicting"), data.conflicting),
        (gettext("Seen in training"), data.seen_in_training),
        (gettext("Verbatims scored (n)"), result.n),
        (gettext("Missing predictions"), data.missing_predictions),
        (gettext("Invalid answers"), data.invalid_predictions),
        # NOTE: Answers that were a category in quotation marks or the like, and were read as that category.
        (gettext("Restyled answers"), data.restyled_predictions),
        (gettext("Predictions for other texts"), data.unmatched_predictions),
    ]
    if result.traffic:
        counts.append((gettext("Texts in the traffic"), result.traffic.n))
    return [(label, count, "count") for label, count in counts]


def _files(result: Result) -> list[Fact]:
    facts: list[Fact] = []
    for file in result.files:
        role = {"role": str(template_exports("report/words.html").ROLES[file.role])}
        # NOTE: The role is a noun, such as Etalon, Predictions or Training. "File: %(role)s" will do.
        facts.append((gettext("%(role)s file") % role, file.name, "text"))
        facts.append((gettext("%(role)s SHA-256") % role, file.sha256, "text"))
    return [*facts, (gettext("Version"), result.version, "text")]
