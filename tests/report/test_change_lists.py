import io

import openpyxl
import pandas as pd

import etalon_reports
from etalon_reports.report import render, workbook


def sheets_of(result):
    book = openpyxl.load_workbook(io.BytesIO(workbook.write_workbook(result, result.examples)))
    return {sheet.title: list(sheet.values) for sheet in book}


def test_changed_verbatims_are_listed_with_the_label_and_both_answers(changed):
    sheets = sheets_of(changed)
    assert sheets["Broken"] == [
        ("Row", "Text", "Actual", "Baseline", "Now"),
        *((i + 2, f"verbatim-Price-Price-Staff-{i}", "Price", "Price", "Staff") for i in range(30)),
    ]
    assert [row[2:] for row in sheets["Fixed"][1:]] == [("Shop", "Price", "Shop")] * 2
    assert [row[2:] for row in sheets["Wrong in a new way"][1:]] == [("Shop", "(invalid answers)", "Staff")]


def test_a_capped_list_says_so(changed, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 5)
    note, _, *rows = sheets_of(changed)["Broken"]
    assert "5 of 30" in note[0] and len(rows) == 5


def test_only_what_the_baseline_answers_can_be_broken():
    etalon = pd.DataFrame({"TEXT": list("abcd"), "CATEGORY": ["X|Y", "X", "Y", "Y"]})
    before = pd.DataFrame({"TEXT": list("abd"), "PREDICTED": ["X|Y", "X", "Y"]})
    now = pd.DataFrame({"TEXT": list("acd"), "PREDICTED": ["X", "X", "Y"]})
    sheets = sheets_of(
        etalon_reports.evaluate(etalon, now, baseline=before, multi_topic=True, min_coverage=0.5)
    )
    assert [row[1:] for row in sheets["Broken"][1:]] == [
        ("a", "X | Y", "X | Y", "X"),
        ("b", "X", "X", "(missing prediction)"),
    ]
    assert "Fixed" not in sheets


def test_with_no_baseline_there_are_no_such_sheets(shop):
    assert not {"Broken", "Fixed"} & set(sheets_of(shop))


def test_changed_verbatims_stay_out_of_the_other_files(changed):
    assert not any(
        b"verbatim-" in file for file in render(changed, changed.examples, ["json", "md"]).values()
    )
