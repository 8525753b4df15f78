"""A workbook in another language, there and back."""

import re
from pathlib import Path

import openpyxl
import pytest
from babel.messages import pofile

from etalon_reports import languages, settings
from etalon_reports.correcting import words


def test_a_german_workbook_is_filled_in_and_applied(hotel):
    hotel.evaluate("etalon.csv predictions.csv --language de")
    book = openpyxl.load_workbook("report/report.xlsx")
    sheet = book["Fehler"]
    headings = [sheet[f"{column}1"].value for column in "ABCDG"]
    assert headings == ["Zeile", "Text", "Tatsächlich", "Vorhergesagt", "Entscheidung"]
    offered = [book["etalon-reports"][f"A{row}"].value for row in (1, 2, 3)]
    assert offered == ["Label stimmt", "Modell hat recht", "weglassen"]
    sheet["G2"], sheet["G3"], sheet["G4"] = offered
    book.save("filled.xlsx")
    hotel.corrected()
    assert hotel.lines()[2:] == ["02,Room,stale bread,en,confirmed", "03,Food,noisy fan,de,was: Room"]


@pytest.fixture
def dutch(tmp_path, monkeypatch):
    entries = [
        ("sheet", "Summary", "Samenvatting"),
        ("sheet", "Mistakes", "Fouten"),
        ("read by correct", "Decision", "Besluit"),
        ("read by correct", "leave out", "weglaten"),
    ]
    (tmp_path / "nl.po").write_text(
        "".join('msgctxt "{}"\nmsgid "{}"\nmsgstr "{}"\n\n'.format(*e) for e in entries)
    )
    caches = languages.translations, words.words_in, words.in_every_language, words._terms
    for module in (settings, languages):
        monkeypatch.setattr(module, "LANGUAGES_FOLDER", tmp_path)
    for cached in caches:
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


def test_another_language_is_one_new_file(hotel, dutch):
    hotel.evaluate("etalon.csv predictions.csv --language nl")
    book = openpyxl.load_workbook("report/report.xlsx")
    assert (book.sheetnames[0], book["Fouten"]["G1"].value) == ("Samenvatting", "Besluit")
    book["Fouten"]["G2"] = "weglaten"
    book.save("filled.xlsx")
    assert "1 left out" in hotel.corrected()


@pytest.mark.parametrize("path", sorted(settings.LANGUAGES_FOLDER.glob("*.po")), ids=lambda path: path.stem)
def test_translations_fit_a_workbook(path: Path):
    with path.open("rb") as file:
        names = [each.string or each.id for each in pofile.read_po(file) if each.context == "sheet"]
    assert names and len(set(map(str.casefold, names))) == len(names)
    assert [name for name in names if not re.fullmatch(r"(?!')[^][:*?/\\]{1,31}(?<!')", name)] == []
    own = vars(words.words_in(path.stem))
    assert [words.term_of(word) for word in own.values()] == list(own)
