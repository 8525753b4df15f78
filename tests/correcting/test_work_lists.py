import zipfile
from pathlib import Path

import fsspec
import openpyxl
import pandas as pd
import pytest

import etalon_reports


def test_decision_is_a_drop_down_beside_the_etalons_own_columns(hotel):
    assert [(row["ID"], row["language"]) for row in hotel.rows()] == [
        ("02", "en"),
        ("03", "de"),
        ("04", "fr"),
    ]
    book = openpyxl.load_workbook("report/report.xlsx")
    (rule,) = book["Mistakes"].data_validations.dataValidation
    sheet, cells = rule.formula1.split("!")
    assert (rule.type, str(rule.sqref)) == ("list", "G2:G4")
    choices = [cell.value for (cell,) in book[sheet.strip("'")][cells]]
    assert choices == ["label is right", "model is right", "leave out", "Food", "Room", "Staff"]


def test_an_etalons_column_does_not_pass_for_the_decision(desk):
    desk.write(etalon_csv="TEXT,CATEGORY,PREDICTED,decision\nsoup,Food,Room,leave out\nfan,Room,Room,x\n")
    desk.evaluate("etalon.csv")
    assert list(desk.rows()[0].items())[6:] == [("Decision", None), ("decision (etalon)", "leave out")]


def test_near_copies_can_be_left_out_and_training_conflicts_are_listed(hotel):
    hotel.write(training_csv="TEXT,CATEGORY\nbad tea,Food\nCold soup!,Room\nno lift,Room\nbad tea,Staff\n")
    hotel.evaluate("etalon.csv predictions.csv --training training.csv")
    (copy,) = hotel.rows("Near-copies")
    headings = ("Row", "Text", "Training row", "Training text", "Training label")
    assert [copy[heading] for heading in headings] == [2, "cold soup", 3, "Cold soup!", "Room"]
    assert hotel.rows("Training conflicts") == [
        {"Training rows": "2, 5", "Text": "bad tea", "Categories": "Food | Staff"}
    ]
    hotel.fill({"cold soup": "leave out"}, sheet="Near-copies")
    assert "1 left out" in hotel.corrected() and len(hotel.lines()) == 4


@pytest.fixture(scope="module")
def large():
    """More than one batch, with its one mistake in the last row."""
    rows = [(i, f"verbatim {i} {'x' * 400}", "A", "A" if i < 59_999 else "B", f"l{i}") for i in range(60_000)]
    return pd.DataFrame(rows, columns=["ID", "TEXT", "CATEGORY", "PREDICTED", "language"]).to_csv(index=False)


def test_a_large_etalon_is_read_again_for_its_columns(desk, large):
    desk.write(etalon_csv=large)
    desk.evaluate("etalon.csv")
    assert desk.rows()[0]["language"] == "l59999"


def test_a_large_etalon_is_unpacked_again(desk, large):
    with zipfile.ZipFile("etalon.zip", "w") as archive:
        archive.writestr("etalon.csv", large)
    desk.evaluate("etalon.zip")
    assert desk.rows()[0]["language"] == "l59999"


def test_a_large_etalon_is_fetched_again(desk, large):
    memory = fsspec.filesystem("memory")
    memory.pipe("/large.csv", large.encode())
    desk.evaluate("memory://large.csv")
    memory.rm("/large.csv")
    assert desk.rows()[0]["language"] == "l59999"


@pytest.mark.parametrize("is_gone", [False, True])
def test_the_columns_of_an_etalon_that_has_changed_since_are_not_shown(desk, large, caplog, is_gone):
    desk.write(etalon_csv=large)
    report = etalon_reports.evaluate("etalon.csv")
    desk.write(etalon_csv=large.replace("verbatim 59999", "another"))
    if is_gone:
        Path("etalon.csv").unlink()
    report.save("report", ["xlsx"])
    assert list(desk.rows()[0].items())[7:] == [("ID", "59999")] and "cannot be read again" in caplog.text
