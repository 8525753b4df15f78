"""The kinds of worksheet, in which numbers are numbers and text never becomes a formula or a link."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from etalon_reports.inputs.writing import write_text
from etalon_reports.report.numbers import thousands
from etalon_reports.report.style import gettext

_LONGEST_HINT = 255
_STYLES: dict[str, dict[str, Any]] = {
    "text": {"num_format": "@"},
    "prose": {"num_format": "@", "text_wrap": True},
    "plain": {},
    "count": {"num_format": "#,##0"},
    "score": {"num_format": "0.000"},
    "ratio": {"num_format": "0.0%"},
    # For a ratio that one decimal would round to 0% or 100%.
    "fine": {"num_format": "0.0#####%"},
    "signed": {"num_format": "+0.0%;-0.0%;0.0%"},
    "date": {"num_format": "yyyy-mm-dd"},
    "right": {"num_format": "#,##0", "bg_color": "#DCE8F7"},
    "wrong": {"num_format": "#,##0", "bg_color": "#FBE0D5"},
    "note": {"italic": True},
    "heading": {"bold": True, "bg_color": "#1B2433", "font_color": "#FFFFFF", "valign": "bottom"},
}
_STYLES["upright"] = _STYLES["heading"] | {"rotation": 90, "align": "center"}


@dataclass(frozen=True)
class SheetColumn:
    title: str
    style: str = "count"
    least_width: float = 12

    @property
    def width(self) -> float:
        """With room for the title in any language, and for the filter's button."""
        return max(self.least_width, min(len(self.title) + 4, 40))


@dataclass(frozen=True)
class DropDown(SheetColumn):
    """A column for the reader to fill in. Other values may be typed too."""

    choices: str = ""  # a range of cells
    hint: str = ""


def capped(shown: int, count: int) -> str:
    """The note above a sheet that lacks some of its rows."""
    note = gettext("This sheet is capped: it holds the first %(shown)s of %(total)s rows.")
    return note % {"shown": thousands(shown), "total": thousands(count)} if shown < count else ""


class Sheets:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._format = cache(
            lambda style, align: book.add_format({"valign": "top", "align": align} | _STYLES[style])
        )

    def facts(self, name: str, rows: Iterable[tuple[str, Any, str]]) -> None:
        """A label, a value and the value's style on each row."""
        sheet = self._sheet(
            name, [SheetColumn(gettext("Item"), "text", 38), SheetColumn(gettext("Value"), "text", 68)]
        )
        for row, (label, value, style) in enumerate(rows, 1):
            self._write(sheet, row, 0, label, "text")
            self._write(sheet, row, 1, value, style, "left")

    def table(
        self, name: str, columns: Sequence[SheetColumn], rows: Iterable[Sequence[Any]], note: str = ""
    ) -> None:
        top = row = 1 if note else 0
        sheet = self._sheet(name, columns, top)
        if note:
            self._write(sheet, 0, 0, str(note), "note")
        for row, values in enumerate(rows, top + 1):
            for at, value in enumerate(values):
                self._write(sheet, row, at, value, columns[at].style)
        sheet.autofilter(top, 0, row, len(columns) - 1)
        for at, column in enumerate(columns):
            if isinstance(column, DropDown) and row > top:
                # As text, or a spreadsheet would make a date of a category called 3-4.
                sheet.set_column(at, at, column.width, self._format(column.style, "general"))
                hint = column.hint[:_LONGEST_HINT]  # with a longer one there would be no drop-down
                rule = {"validate": "list", "source": column.choices, "input_message": hint}
                sheet.data_validation(top + 1, at, row, at, rule | {"show_error": False})

    def hidden(self, name: str, columns: Sequence[Sequence[str]]) -> None:
        sheet = self._book.add_worksheet(name)
        sheet.hide()
        for at, cells in enumerate(columns):
            for row, text in enumerate(cells):
                self._write(sheet, row, at, text, "text")

    def matrix(
        self,
        name: str,
        corner: str,
        rows: list[str],
        columns: list[str],
        counts: Mapping[tuple[int, int], int],
    ) -> None:
        """Add a sheet of counts. Zeros stay blank: at 5,000 categories there would be 25 million of them."""
        sheet = self._sheet(name, [SheetColumn(corner, "text", 36)])
        sheet.set_row(0, min(220, 24 + 6 * max(map(len, columns))))
        sheet.set_column(1, len(columns), 3 + len(f"{max(counts.values()):,}"))
        for at, title in enumerate(columns, 1):
            self._write(sheet, 0, at, title, "upright")
        for row, title in enumerate(rows, 1):
            self._write(sheet, row, 0, title, "text")
        for (row, at), count in counts.items():
            self._write(sheet, row + 1, at + 1, count, "right" if row == at else "wrong")
        sheet.autofilter(0, 0, len(rows), len(columns))

    def _sheet(self, name: str, columns: Sequence[SheetColumn], top: int = 0) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(top + 1, 1)
        for at, column in enumerate(columns):
            sheet.set_column(at, at, column.width)
            self._write(sheet, top, at, column.title, "heading")
        return sheet

    def _write(self, sheet: Any, row: int, at: int, value: Any, style: str, align: str = "general") -> None:
        if value is None or value == "":
            return
        if not isinstance(value, str):
            if style == "ratio" and (0 < abs(value) < 0.0005 or 0.9995 <= value < 1):
                style = "fine"
            sheet.write(row, at, value, self._format(style, align))
        else:
            write_text(sheet, row, at, value, self._format(style, align))
