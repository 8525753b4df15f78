"""The workbook's sheets that list texts. `correct` reads their Decision column."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from xlsxwriter.utility import quote_sheetname

from etalon_reports.correcting.notes import NOTES_SHEET, Notes
from etalon_reports.correcting.words import Words, is_stand_in, own_heading, words_in
from etalon_reports.evaluation.source_cells import etalon_columns, raw_answers
from etalon_reports.own_names import INVALID
from etalon_reports.report.sheets import DropDown, SheetColumn, Sheets, capped
from etalon_reports.report.style import gettext, pgettext, style
from etalon_reports.report.templating import template_exports

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Example, Examples
    from etalon_reports.evaluation.traffic import TextToLabel

Filled = tuple[SheetColumn, Sequence[Any]]  # a column, and its cells


def add_mistakes(sheets: Sheets, examples: "Examples", limit: int) -> None:
    mistakes = examples.mistakes(limit)
    further: list[Filled] = []
    if invalid := [mistake.verbatim for mistake in mistakes if INVALID in mistake.predicted]:
        said = raw_answers(examples.scored.inputs, invalid)
        further.append(
            (SheetColumn(gettext("Model said"), "prose", 40), [said.get(m.verbatim) for m in mistakes])
        )
    _work_list(sheets, _words().mistakes, examples, mistakes, examples.mistake_count, further)


def add_left_out(sheets: Sheets, examples: "Examples", limit: int) -> None:
    reasons = {key: str(words) for key, words in template_exports("report/words.html").REASONS.items()}
    columns = [SheetColumn(_words().row, "plain", 9), SheetColumn(_words().text, "prose", 80)]
    columns += [SheetColumn(gettext("Categories"), "prose", 36), SheetColumn(gettext("Reason"), "text", 26)]
    rows = [
        (e.row, e.text, _joined(examples, e.categories), reasons[e.reason]) for e in examples.left_out(limit)
    ]
    # NOTE: The rows that were not scored.
    sheets.table(pgettext("sheet", "Left out"), columns, rows, capped(len(rows), examples.left_out_count))


def add_training_lists(sheets: Sheets, examples: "Examples", limit: int) -> None:
    copies, count = examples.near_copies(limit)
    if copies:
        further: list[Filled] = [
            (SheetColumn(gettext("Training row"), "plain", 14), [original.rows[0] for _, original in copies]),
            (SheetColumn(gettext("Training text"), "prose", 80), [original.text for _, original in copies]),
            (
                SheetColumn(gettext("Training label"), "prose", 30),
                [_joined(examples, o.categories) for _, o in copies],
            ),
        ]
        _work_list(sheets, _words().near_copies, examples, [copy for copy, _ in copies], count, further)
    conflicts, count = examples.training_conflicts(limit)
    if conflicts:
        columns = [SheetColumn(gettext("Training rows"), "text", 16), SheetColumn(_words().text, "prose", 80)]
        columns.append(SheetColumn(gettext("Categories"), "prose", 36))
        rows = ((", ".join(map(str, c.rows)), c.text, _joined(examples, c.categories)) for c in conflicts)
        sheets.table(pgettext("sheet", "Training conflicts"), columns, rows, capped(len(conflicts), count))


def add_to_label(sheets: Sheets, to_label: Sequence["TextToLabel"], choices: str) -> None:
    if not to_label:
        return
    # NOTE: A drop-down's hint has at most 255 characters.
    hint = gettext("Choose the right category, or type it. Then add the labelled texts to the etalon.")
    columns = [
        SheetColumn(_words().text, "prose", 80),
        DropDown(gettext("Category"), "text", 30, choices, hint),
    ]
    columns += [SheetColumn(gettext("Model said"), "prose", 30), SheetColumn(gettext("Score"), "score")]
    rows = ((each.text, None, each.predicted, each.score) for each in to_label)
    # NOTE: Texts that a person should label next.
    sheets.table(pgettext("sheet", "To label"), columns, rows)


def category_choices(examples: "Examples") -> str:
    """The range of the hidden sheet that holds the etalon's categories."""
    return _choices_from(len(_decisions(examples)) + 1, examples)


def add_correcting_notes(sheets: Sheets, examples: "Examples") -> None:
    """A hidden sheet with the drop-down's choices, and with how the etalon was read."""
    sheets.hidden(NOTES_SHEET, [_choices(examples), Notes.of(examples.scored.inputs).to_cells()])


def _work_list(
    sheets: Sheets, name: str, examples: "Examples", rows: list["Example"], count: int, further: list[Filled]
) -> None:
    # NOTE: A drop-down's hint has at most 255 characters.
    hint = gettext(
        "Choose one, or type categories. Save a copy of this workbook, never in the archive, "
        "and apply it with: %(command)s"
    ) % {"command": "etalon-reports correct"}
    words = _words()
    answers = [_joined(examples, e.predicted) if e.answered else words.missing for e in rows]
    filled: list[Filled] = [
        (SheetColumn(words.row, "plain", 9), [e.row for e in rows]),
        (SheetColumn(words.text, "prose", 80), [e.text for e in rows]),
        (SheetColumn(words.actual, "prose", 30), [_joined(examples, e.actual) for e in rows]),
        (SheetColumn(words.predicted, "prose", 30), answers),
        (SheetColumn(gettext("Score"), "score"), [e.score for e in rows]),
        # NOTE: How far the model's choice outscored the label.
        (SheetColumn(gettext("Margin"), "score"), [e.margin for e in rows]),
        (DropDown(words.decision, "text", 24, _choices_from(1, examples), hint), [None] * len(rows)),
        *further,
    ]
    for heading, cells in etalon_columns(examples.scored.inputs, [e.verbatim for e in rows]):
        filled.append((SheetColumn(own_heading(heading), "text", 18), cells))
    table = zip(*(cells for _, cells in filled), strict=True)
    sheets.table(name, [column for column, _ in filled], table, capped(len(rows), count))


def _decisions(examples: "Examples") -> list[str]:
    words, multi_topic = _words(), examples.scored.inputs.settings.multi_topic
    return [
        words.label_is_right,
        words.model_is_right,
        words.leave_out,
        *([words.no_topic] if multi_topic else []),
    ]


def _choices(examples: "Examples") -> list[str]:
    categories = examples.scored.categories
    names = [name for name, own in zip(categories.shown, categories.in_etalon, strict=True) if own]
    return [*_decisions(examples), *filterfalse(is_stand_in, names)]


def _choices_from(row: int, examples: "Examples") -> str:
    return f"={quote_sheetname(NOTES_SHEET)}!$A${row}:$A${len(_choices(examples))}"


def _joined(examples: "Examples", names: Sequence[str]) -> str:
    return f" {examples.scored.inputs.settings.separator} ".join(names)


def _words() -> Words:
    return words_in(style().language)
