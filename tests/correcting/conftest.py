import shlex
from pathlib import Path

import openpyxl
import pytest


class Desk:
    """A person's round: evaluate, fill in a copy of the workbook, correct."""

    def __init__(self, command):
        self.command = command

    def write(self, **files):
        for name, content in files.items():
            Path(name.replace("_", ".")).write_bytes(content.encode())

    def evaluate(self, arguments="etalon.csv predictions.csv"):
        outcome = self.command("evaluate", *shlex.split(arguments), "--format", "xlsx,json")
        assert outcome.status == 0, outcome.output
        return outcome

    def rows(self, sheet="Mistakes", file="report/report.xlsx"):
        headings, *rows = openpyxl.load_workbook(file)[sheet].values
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def fill(self, decisions, by="Text", sheet="Mistakes", edit=None):
        book = openpyxl.load_workbook("report/report.xlsx")
        headings = [cell.value for cell in book[sheet][1]]
        rows = {row[headings.index(by)].value: row for row in book[sheet].iter_rows(min_row=2)}
        for key, decision in decisions.items():
            rows[key][headings.index("Decision")].value = decision
        if edit:
            edit(book)
        book.save("filled.xlsx")

    def correct(self, arguments="etalon.csv filled.xlsx --out new.csv"):
        return self.command("correct", *shlex.split(arguments))

    def corrected(self, arguments="etalon.csv filled.xlsx --out new.csv"):
        outcome = self.correct(arguments)
        assert outcome.status == 0, outcome.output
        return outcome.output

    def lines(self, file="new.csv"):
        return Path(file).read_text(encoding="utf-8").replace('"', "").splitlines()


@pytest.fixture
def desk(command):
    return Desk(command)


@pytest.fixture
def hotel(desk):
    """The model says Food to everything, so it disagrees on three verbatims."""
    desk.write(
        etalon_csv="ID,CATEGORY,TEXT,language\n01,Food,cold soup,en\n02,Room,stale bread,en\n"
        "03,Room,noisy fan,de\n04,Staff,thin walls,fr\n",
        predictions_csv="TEXT,PREDICTED,SCORE\ncold soup,Food,0.9\nstale bread,Food,0.8\nnoisy fan,Food,0.7\n"
        "thin walls,Food,0.6\n",
    )
    desk.evaluate()
    return desk
