"""Reading a filled-in workbook: the rows that have a decision."""

from dataclasses import dataclass

from etalon_reports.correcting.notes import NOTES_SHEET, Notes
from etalon_reports.correcting.words import ENGLISH, in_every_language, term_of
from etalon_reports.errors import InputError
from etalon_reports.inputs.forms.header import HEAD_ROWS
from etalon_reports.inputs.forms.workbook import DAMAGE, Sheet, load_sheets
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.table import NO_ANSWER


@dataclass(frozen=True)
class DecidedRow:
    """A row of the workbook that has a decision."""

    place: str  # its sheet and row
    cells: dict[str, str]  # by their field of Words, or else by their heading


def read_filled_in(source: Source) -> tuple[list[DecidedRow], Notes]:
    titles = dict.fromkeys(
        title for words in in_every_language() for title in (words.mistakes, words.near_copies)
    )
    with source.local() as path:
        try:
            sheets, _ = load_sheets(source.name, path, (*titles, NOTES_SHEET))
            noted = sheets.get(NOTES_SHEET)
            notes = Notes.from_cells(row[1] for row in noted.rows()) if noted else Notes()
        except InputError:
            raise
        except (*DAMAGE, LookupError, ValueError):
            raise InputError(
                f"{source.name} cannot be opened as a report's workbook. Give the etalon first, and then "
                "report.xlsx with its decisions, saved as .xlsx or .ods with no password."
            ) from None
    lists = {title: sheet for title, sheet in sheets.items() if term_of(title) in ("mistakes", "near_copies")}
    if not lists:
        raise InputError(
            f"{source.name} has no sheet called {ENGLISH.mistakes}. Give the etalon first, and then the "
            "report's workbook."
        )
    entries = [entry for title, sheet in lists.items() for entry in _entries(source.name, title, sheet)]
    if not entries:
        raise InputError(
            f"{source.name} has nothing under {ENGLISH.decision}. Fill that column in, and give the copy that "
            "you saved."
        )
    return entries, notes


def _entries(file: str, title: str, sheet: Sheet) -> list[DecidedRow]:
    rows = sheet.rows()
    index, headings = _find_headings(file, title, rows)
    if headings.count("decision") > 1:
        raise InputError(f"{file}, sheet {title}: several columns are headed {ENGLISH.decision}. Keep one.")
    column = headings.index("decision")
    for at, its_column in sheet.uncalculated:
        if its_column == column and at < len(rows):
            rows[at][column] = NO_ANSWER
    # A decision that is merged down over several rows holds for each.
    for (top, left), (bottom, _) in sheet.merged:
        if left == column:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return [
        # Reversed, so that of two columns with one heading the first counts.
        DecidedRow(f"sheet {title}, row {number}", dict(zip(headings[::-1], row[::-1], strict=True)))
        for number, row in enumerate(rows[index + 1 :], index + 2)
        if row[column].strip() or row[column] == NO_ANSWER
    ]


def _find_headings(file: str, title: str, rows: list[list[str]]) -> tuple[int, list[str]]:
    """The index of the row of headings, and its cells. The workbook's own come as their fields of Words."""
    for index, row in enumerate(rows[:HEAD_ROWS]):
        headings = [term_of(cell) or cell.strip() for cell in row]
        if "text" in headings and "decision" in headings:
            return index, headings
    raise InputError(
        f"{file}, sheet {title}: the headings {ENGLISH.text} and {ENGLISH.decision} are missing. Put them back."
    )
