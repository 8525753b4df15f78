"""The workbook's sheets for improving the labels. `correct` reads their Decision column."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from xlsxwriter.utility import quote_sheetname

from etalon_reports.correcting.notes import NOTES_SHEET, Notes
from etalon_reports.correcting.words import ENGLISH as WORDS
from etalon_reports.correcting.words import is_stand_in, own_heading
from etalon_reports.evaluation.source_cells import etalon_columns, raw_answers
from etalon_reports.inputs.disclosure import INVALID
from etalon_reports.report.sheets import Column, DropDown, Sheets
from etalon_reports.report.templating import template_exports

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Example, Examples

Filled = tuple[Column, Sequence[Any]]  # a column, and its cells

_HINT = (
    "Choose one, or type categories. Save a copy of this workbook, never in the archive, "
    "and apply it with: etalon-reports correct"
)


def add_mistakes(sheets: Sheets, examples: "Examples", limit: int) -> None:
    mistakes = examples.mistakes(limit)
    further: list[Filled] = []
    if invalid := [mistake.verbatim for mistake in mistakes if INVALID in mistake.predicted]:
        said = raw_answers(examples.scored.inputs, invalid)
        further.append((Column("Model said", "prose", 40), [said.get(m.verbatim) for m in mistakes]))
    _work_list(sheets, WORDS.mistakes, examples, mistakes, examples.mistake_count, further)


def add_training_lists(sheets: Sheets, examples: "Examples", limit: int) -> None:
    copies, count = examples.near_copies(limit)
    if copies:
        further: list[Filled] = [
            (Column("Training row", "plain", 14), [original.rows[0] for _, original in copies]),
            (Column("Training text", "prose", 80), [original.text for _, original in copies]),
            (Column("Training label", "prose", 30), [_joined(examples, o.categories) for _, o in copies]),
        ]
        _work_list(sheets, WORDS.near_copies, examples, [copy for copy, _ in copies], count, further)
    conflicts, count = examples.training_conflicts(limit)
    if conflicts:
        columns = [Column("Training rows", "text", 16), Column(WORDS.text, "prose", 80)]
        columns.append(Column("Categories", "prose", 36))
        rows = ((", ".join(map(str, c.rows)), c.text, _joined(examples, c.categories)) for c in conflicts)
        sheets.table("Training conflicts", columns, rows, _capped(len(conflicts), count))


def add_correcting_notes(sheets: Sheets, examples: "Examples") -> None:
    """A hidden sheet with the drop-down's choices, and with how the etalon was read."""
    sheets.hidden(NOTES_SHEET, [_choices(examples), Notes.of(examples.scored.inputs).to_cells()])


def _work_list(
    sheets: Sheets, name: str, examples: "Examples", rows: list["Example"], count: int, further: list[Filled]
) -> None:
    choices = f"={quote_sheetname(NOTES_SHEET)}!$A$1:$A${len(_choices(examples))}"
    answers = [_joined(examples, e.predicted) if e.answered else WORDS.missing for e in rows]
    filled: list[Filled] = [
        (Column(WORDS.row, "plain", 9), [e.row for e in rows]),
        (Column(WORDS.text, "prose", 80), [e.text for e in rows]),
        (Column(WORDS.actual, "prose", 30), [_joined(examples, e.actual) for e in rows]),
        (Column(WORDS.predicted, "prose", 30), answers),
        (Column("Score", "score"), [e.score for e in rows]),
        (Column("Margin", "score"), [e.margin for e in rows]),
        (DropDown(WORDS.decision, "text", 24, choices, _HINT), [None] * len(rows)),
        *further,
    ]
    for heading, cells in etalon_columns(examples.scored.inputs, [e.verbatim for e in rows]):
        filled.append((Column(own_heading(heading), "text", 18), cells))
    table = zip(*(cells for _, cells in filled), strict=True)
    sheets.table(name, [column for column, _ in filled], table, _capped(len(rows), count))


def _choices(examples: "Examples") -> list[str]:
    categories, multi_topic = examples.scored.categories, examples.scored.inputs.settings.multi_topic
    names = [name for name, own in zip(categories.shown, categories.in_etalon, strict=True) if own]
    decisions = [WORDS.label_is_right, WORDS.model_is_right, WORDS.leave_out, *[WORDS.no_topic] * multi_topic]
    return [*decisions, *filterfalse(is_stand_in, names)]


def _joined(examples: "Examples", names: Sequence[str]) -> str:
    return f" {examples.scored.inputs.settings.separator} ".join(names)


def _capped(shown: int, count: int) -> str:
    return template_exports("report/words.html").capped(shown, count)
