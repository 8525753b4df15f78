"""The next evaluation into a folder whose workbook someone has worked in."""

from pathlib import Path


def workbooks():
    return sorted(path.name for path in Path("report").glob("*.xlsx"))


def test_an_untouched_workbook_is_replaced(hotel):
    assert "kept" not in hotel.evaluate("etalon.csv predictions.csv --beta 2").output
    assert workbooks() == ["report.xlsx"]


def test_each_rounds_decisions_are_kept(hotel):
    for number, decision in enumerate(["leave out", "Staff"], 1):
        hotel.fill({"stale bread": decision})
        Path("filled.xlsx").replace("report/report.xlsx")
        assert f"kept as report-edited-{number}.xlsx" in hotel.evaluate().output
    decisions = [hotel.rows(file=f"report/{name}")[0]["Decision"] for name in workbooks()]
    assert decisions == ["leave out", "Staff", None]


def test_a_workbook_that_cannot_be_read_is_kept(hotel):
    with_password = b"\xd0\xcf\x11\xe0 and the rest"
    Path("report/report.xlsx").write_bytes(with_password)
    hotel.evaluate()
    assert Path("report/report-edited-1.xlsx").read_bytes() == with_password and len(hotel.rows()) == 3
