"""The workbook's sheets of the verbatims that are answered otherwise than the baseline answered them."""

from typing import TYPE_CHECKING

from etalon_reports.report.sheets import Column, Sheets
from etalon_reports.report.style import gettext
from etalon_reports.report.templating import template_exports

if TYPE_CHECKING:
    from etalon_reports.evaluation.changes import Change
    from etalon_reports.evaluation.examples import Examples


def add_changes(sheets: Sheets, examples: "Examples", limit: int) -> None:
    """A sheet that would be empty is left out."""
    titles: dict[Change, str] = {
        "broken": gettext("Broken"),
        "fixed": gettext("Fixed"),
        "still_wrong": gettext("Wrong in a new way"),
    }
    columns = [Column(gettext("Row"), "plain", 9), Column(gettext("Text"), "prose", 80)]
    columns += [
        Column(title, "prose", 30) for title in (gettext("Label"), gettext("Baseline"), gettext("Now"))
    ]
    joined = f" {examples.scored.inputs.settings.separator} ".join
    missing = gettext("(missing prediction)")
    for kind, title in titles.items():
        if changed := examples.changed(kind, limit):
            rows = (
                (
                    e.row,
                    e.text,
                    joined(e.actual),
                    joined(e.before or ()),
                    joined(e.predicted) if e.answered else missing,
                )
                for e in changed
            )
            note = template_exports("report/words.html").capped(len(changed), examples.change_count(kind))
            sheets.table(title, columns, rows, note)
