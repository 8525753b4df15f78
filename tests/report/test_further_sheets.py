"""The sheets that main topics, traffic and a precision target add."""

import io
import random
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import etalon_reports
from etalon_reports.report.workbook import write_workbook

# The model finds 80% of Tea and 90% of Bed. It is unsure of just its mistakes.
CELLS = [("Tea", "Tea")] * 80 + [("Tea", "Bed")] * 20 + [("Bed", "Bed")] * 90 + [("Bed", "Tea")] * 10
ETALON = pd.DataFrame(
    [(f"labelled {at}", own, said, 0.9 if own == said else 0.6) for at, (own, said) in enumerate(CELLS)],
    columns=["TEXT", "CATEGORY", "PREDICTED", "SCORE"],
)
TOPICS = {"Tea": "Dining > Tea", "Bed": "Room > Bed"}


def rows(sheet, etalon=ETALON, **options):
    report = etalon_reports.evaluate(etalon, **options)
    return list(openpyxl.load_workbook(io.BytesIO(write_workbook(report, report.examples)))[sheet].values)


def test_categories_end_with_count_bias_and_main_topic():
    assert [row[-2:] for row in rows("Categories", rename=TOPICS)] == [
        ("Count bias", "Main topic"),
        (pytest.approx(-0.1), "Dining"),
        (pytest.approx(0.1), "Room"),
    ]
    assert rows("Categories")[0][-2:] == ("Quadrant", "Count bias")


def test_main_topics_have_the_figures_of_categories():
    headings, *topics = rows("Main topics", rename={"Tea": "Hotel > Tea", "Bed": "Hotel > Bed"})
    assert headings[:4] == ("Main topic", "Total", "Percent", "TP")
    assert [topic[:7] for topic in topics] == [("Hotel", 200, 1, 200, 0, 0, 0)]


def test_shares_are_counted_and_corrected():
    traffic = pd.DataFrame({"PREDICTED": ["Tea"] * 310 + ["Bed"] * 690})
    shares = rows("Shares", traffic=traffic, rename=TOPICS)
    assert [share[:3] for share in shares[1:]] == [
        ("Room", "Main topic", 690),
        ("Dining", "Main topic", 310),
        ("Room > Bed", "Category", 690),
        ("Dining > Tea", "Category", 310),
    ]
    counted, corrected, low, high, advice = shares[-1][3:]
    assert (counted, corrected) == pytest.approx((0.31, (0.31 - 0.1) / (0.8 - 0.1)))
    assert low < 0.3 < high and advice == "the count holds"


def test_shares_say_why_unlike_traffic_is_not_corrected():
    traffic = pd.DataFrame({"PREDICTED": ["Tea"] * 100, "SCORE": 0.3})
    assert rows("Shares", traffic=traffic)[1][3:] == (1, None, None, None, "the traffic is unlike the etalon")


def test_hand_off_has_the_curve_or_each_categorys_threshold():
    assert rows("Hand-off", target_precision=0.9) == [
        ("Threshold", "Automated", "Precision"),
        (0.6, 1, 0.85),
        (0.9, 0.85, 1),
    ]
    assert dict(rows("Summary", target_precision=0.9))["Hand-off threshold"] == 0.9
    assert rows("Hand-off", target_precision=0.9, multi_topic=True) == [
        ("Category", "Threshold", "Precision", "Recall"),
        ("Bed", 0.9, 1, 0.9),
        ("Tea", 0.9, 1, 0.8),
    ]


def test_the_least_sure_traffic_is_listed_to_label_and_nowhere_else(command):
    fresh = [(f"=fresh {at}", "Bed" if at % 3 else "Tea", (500 + at) / 1000) for at in range(300)]
    traffic = [*fresh, *((f"labelled {at}", "Tea", 0.1) for at in range(5))]
    random.Random(0).shuffle(traffic)
    pd.DataFrame(traffic, columns=["TEXT", "PREDICTED", "SCORE"]).to_csv("traffic.csv", index=False)
    ETALON.to_csv("etalon.csv", index=False)
    outcome = command("evaluate", "etalon.csv", "--traffic", "traffic.csv", "--format", "html,xlsx,json,md")
    book = openpyxl.load_workbook("report/report.xlsx")
    assert list(book["To label"].values) == [
        ("Text", "Category", "Model said", "Score"),
        *((text, None, said, score) for text, said, score in fresh[:200]),
    ]
    assert book["To label"]["A2"].data_type == "s"
    (rule,) = book["To label"].data_validations.dataValidation
    sheet, cells = rule.formula1.split("!")
    assert str(rule.sqref) == "B2:B201"
    assert [cell.value for (cell,) in book[sheet.strip("'")][cells]] == ["Bed", "Tea"]
    others = [Path("report", name).read_text() for name in ("report.html", "report.md", "result.json")]
    others += [str(list(sheet.values)) for sheet in book if sheet.title != "To label"]
    assert not any("fresh " in other for other in [*others, outcome.output])
