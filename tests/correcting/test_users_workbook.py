"""An etalon in a workbook that holds more than its table."""

import datetime as dt
from pathlib import Path

import openpyxl
import xlsxwriter


def test_the_original_is_untouched_and_every_cell_of_the_table_is_carried_over(desk):
    with xlsxwriter.Workbook("etalon.xlsx") as book:
        sheet = book.add_worksheet("Labels")
        sheet.write_row(0, 0, ["TEXT", "CATEGORY", "zip", "paid", "day", "length"])
        sheet.write_row(1, 0, ["soup", "Food", "007", 12.5])
        sheet.write(1, 4, dt.date(2026, 3, 1), book.add_format({"num_format": "dd.mm.yy"}))
        sheet.write_formula(1, 5, "=LEN(A2)", None, 4)
        sheet.write_row(2, 0, ["fan", "Room", None, None, None, None, None, "under no heading"])
        sheet.write_row(3, 0, ["not labelled yet"])
        sheet.write_row(4, 0, [None, None, "no text"])
        sheet.set_column(2, 2, None, None, {"hidden": True})
        book.add_worksheet("Notes").write(0, 0, "ask Ann")
    original = Path("etalon.xlsx").read_bytes()
    desk.write(predictions_csv="TEXT,PREDICTED\nsoup,Food\nfan,Food\n")
    desk.evaluate("etalon.xlsx predictions.csv")
    desk.fill({"fan": "model is right"})

    desk.correct("etalon.xlsx filled.xlsx --out etalon.xlsx").refused("never overwritten")
    desk.correct("etalon.xlsx filled.xlsx --out s3://bucket/new.xlsx").refused("not a URL")
    assert "Keep etalon.xlsx" in desk.corrected("etalon.xlsx filled.xlsx --out new.xlsx")
    assert Path("etalon.xlsx").read_bytes() == original
    rows = [[cell for cell in row if cell] for row in openpyxl.load_workbook("new.xlsx").active.values]
    assert rows[1:] == [
        ["soup", "Food", "007", "12.5", "2026-03-01", 4],
        ["fan", "Food", "under no heading", "was: Room"],
        ["not labelled yet"],
        ["no text"],
    ]
