"""What the workbook library does not tell before it loads a sheet: its reach, and formulas with no value."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from etalon_reports.inputs import limits

_FILLED_CELL = rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]{1,3})(\d{1,9})"([^>/]*)>'
_FORMULA = _FILLED_CELL + rb"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([ /][^>]*|)>")


@dataclass
class SheetFacts:
    size: int  # in bytes, unpacked
    height: int = 0
    width: int = 0
    uncalculated: list[tuple[int, int]] = field(default_factory=list)  # row and column, from 0


def survey_excel(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    book = archive.read("xl/workbook.xml")
    member = _member(archive, book, sheet)
    survey = SheetFacts(archive.getinfo(member).file_size)
    # A program that cannot calculate writes no value, or writes 0 and asks for a calculation on opening.
    placeholder = b"0" if re.search(rb'fullCalcOnLoad="(1|true)"', book) else b""
    for block in _blocks(archive, member, b"row>"):
        if cells := re.findall(_FILLED_CELL, block):
            letters, rows, _ = zip(*cells, strict=True)
            survey.width = max(survey.width, *map(_column_number, set(letters)))
            survey.height = max(survey.height, *map(int, rows))
        for column, row, attributes, value in (
            re.findall(_FORMULA, block) if b"<f" in block or b":f" in block else ()
        ):
            if value in (b"", placeholder) and b't="str"' not in attributes:
                survey.uncalculated.append((int(row) - 1, _column_number(column) - 1))
    return survey


def survey_ods(archive: zipfile.ZipFile) -> SheetFacts:
    """All sheets as one, since they load together."""
    survey = SheetFacts(archive.getinfo("content.xml").file_size)
    row = column = 0
    for block in _blocks(archive, "content.xml", b">"):
        for tag, attributes in _ODS_TAG.findall(block):
            repeated = re.search(rb'-repeated="(\d{1,12})"', attributes)
            count = int(repeated[1]) if repeated else 1
            if tag == b"table":
                row = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes:
                    survey.height, survey.width = max(survey.height, row), max(survey.width, column)
    return survey


def _member(archive: zipfile.ZipFile, book: bytes, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = {
        entry.get("name"): entry.attrib for entry in ElementTree.fromstring(book).findall(".//{*}sheet")
    }
    link = {name.rpartition("}")[2]: value for name, value in entries[sheet].items()}["id"]
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _blocks(archive: zipfile.ZipFile, member: str, ending: bytes) -> Iterator[bytes]:
    rest = b""
    with archive.open(member) as file:
        while block := file.read(4 * limits.MB):
            whole, found, rest = (rest + block).rpartition(ending)
            yield whole + found


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
