import io

import openpyxl
import pandas as pd
import pytest

import etalon_reports
from etalon_reports.report import workbook


def book(result):
    return openpyxl.load_workbook(io.BytesIO(workbook.write_workbook(result, result.examples)))


def test_figures_are_numbers_under_frozen_filterable_headings(shop):
    sheets = book(shop)
    assert sheets.sheetnames[:5] == ["Summary", "Categories", "Matrix", "Mistakes", "Left out"]
    assert dict(sheets["Summary"].values)["Accuracy"] == pytest.approx(0.8)
    price = next(row for row in sheets["Categories"].values if row[0] == "Price")
    assert price[1:10] == pytest.approx((20, 0.4, 16, 24, 6, 4, 16 / 22, 0.8, 32 / 42))
    for name in ("Categories", "Matrix", "Mistakes"):
        assert sheets[name].freeze_panes == "B2" and sheets[name].auto_filter.ref.startswith("A1:")


def test_the_matrix_is_whole(shop, topics):
    assert list(book(shop)["Matrix"].values) == [
        ("ACTUAL × PREDICTED", "Price", "Shop", "Staff"),
        ("Price", 16, 1, 3),
        ("Shop", None, 10, None),
        ("Staff", 6, None, 14),
    ]
    assert list(book(topics)["Matrix"].values)[1:3] == [("Price", "yes", 12, 3), ("Price", "no", 0, 4)]


def test_likely_label_errors_head_the_work_list():
    etalon = pd.DataFrame({"TEXT": ["close", "right", "far", "unsure"], "CATEGORY": ["A", "B", "A", ""]})
    scores = pd.DataFrame({"TEXT": ["close", "right", "far"], "A": [0.45, 0.2, 0.1], "B": [0.55, 0.8, 0.9]})
    sheets = book(etalon_reports.evaluate(etalon, scores))
    assert list(sheets["Mistakes"].values) == [
        ("Row", "Text", "Actual", "Predicted", "Score", "Margin", "Decision"),
        (4, "far", "A", "B", 0.9, pytest.approx(0.8), None),
        (2, "close", "A", "B", 0.55, pytest.approx(0.1), None),
    ]
    assert list(sheets["Left out"].values)[1:] == [(5, "unsure", None, "unlabelled")]


def test_a_capped_sheet_says_so(shop, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 4)
    note, _, *rows = book(shop)["Mistakes"].values
    assert "first 4 of 10" in note[0] and len(rows) == 4


def test_no_text_becomes_a_formula_a_link_or_markup(awkward):
    sheets = book(awkward)
    cells = [cell for sheet in sheets for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    texts = {row[0]: row[1] for row in sheets["Mistakes"].values}
    assert (texts[2], texts[5]) == ("=1+1", "<r><t>&</r>")
    assert texts[6] == "😀" * 16_383 + "…"


def test_a_ratio_near_100_percent_is_not_shown_rounded_to_it(score):
    rows = [(f"verbatim-{i}", "A" if i else "B", "A") for i in range(4000)]
    formats = {label.value: value.number_format for label, value in book(score(rows))["Summary"].iter_rows()}
    assert (formats["Macro F1"], formats["Accuracy"]) == ("0.0%", "0.0#####%")


def test_what_the_pdf_may_shorten_has_a_sheet(fullest):
    assert {"Change", "Threshold", "Slices"} <= set(book(fullest).sheetnames)
