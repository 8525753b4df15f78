"""The workbook's sheets of the verbatims that are answered otherwise than the baseline answered them."""

from typing import TYPE_CHECKING

from etalon_reports.correcting.words import words_in
from etalon_reports.report.sheets import SheetColumn, Sheets, capped
from etalon_reports.report.style import gettext, pgettext, style

if TYPE_CHECKING:
    from etalon_reports.evaluation.changes import Movement
    from etalon_reports.evaluation.examples import Examples


def add_changes(sheets: Sheets, examples: "Examples", limit: int) -> None:
    """Add a sheet for each kind of change that has any verbatim."""
    titles: dict[Movement, str] = {
        # NOTE: Verbatims that the baseline had right and that are now wrong.
        "broken": pgettext("sheet", "Broken"),
        "fixed": pgettext("sheet", "Fixed"),
        "still_wrong": pgettext("sheet", "Wrong in a new way"),
    }
    words = words_in(style().language)
    columns = [SheetColumn(words.row, "plain", 9), SheetColumn(words.text, "prose", 80)]
    columns += [
        SheetColumn(title, "prose", 30) for title in (words.actual, gettext("Baseline"), gettext("Now"))
    ]
    joined = f" {examples.scored.inputs.settings.separator} ".join
    for kind, title in titles.items():
        rows = []
        for e in examples.changed(kind, limit):
            now = joined(e.predicted) if e.answered else words.missing
            rows.append((e.row, e.text, joined(e.actual), joined(e.before or ()), now))
        if rows:
            sheets.table(title, columns, rows, capped(len(rows), examples.change_count(kind)))
