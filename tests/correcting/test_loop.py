"""From the first report to the next."""

import random
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import etalon_reports
from etalon_reports.report import render

NAMES = ["Food", "Room", "Staff", "Wifi"]


def weighted_f1(actual, predicted):
    binary = MultiLabelBinarizer(classes=NAMES).fit_transform
    sides = (binary([cell.split("|") for cell in side]) for side in (actual, predicted))
    return f1_score(*sides, average="weighted")


@pytest.mark.parametrize("multi_topic", [False, True])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_planted_labels_are_corrected_and_the_next_report_gives_both_figures(desk, multi_topic, ending):
    chance = random.Random(1)

    def labels(besides=None):
        drawn = "|".join(sorted(chance.sample(NAMES, chance.randint(1, 1 + multi_topic))))
        return labels(besides) if drawn == besides else drawn

    texts, truth = [f"verbatim {i}" for i in range(120)], [labels() for _ in range(120)]
    planted = [labels(right) if i < 12 else right for i, right in enumerate(truth)]
    answers = [labels(right) if 8 <= i < 30 else right for i, right in enumerate(truth)]
    etalon = pd.DataFrame({"ID": range(120), "TEXT": texts, "CATEGORY": planted})
    save = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel}[ending]
    save(etalon, f"etalon.{ending}", index=False)
    pd.DataFrame({"TEXT": texts, "PREDICTED": answers}).to_csv("predictions.csv", index=False)
    mode = "--multi-topic" * multi_topic
    assert desk.evaluate(f"etalon.{ending} predictions.csv {mode}").result["corrections"] is None

    disputed = [i for i in range(25) if planted[i] != answers[i]]
    words = [
        {answers[i]: "model is right", planted[i]: "label is right"}.get(truth[i], truth[i]) for i in disputed
    ]
    desk.fill({texts[i]: word for i, word in zip(disputed, words, strict=True)})
    save(etalon[::-1], f"etalon.{ending}", index=False)
    output = desk.corrected(f"etalon.{ending} filled.xlsx --out new.{ending}")

    now = [truth[i] if i in disputed else planted[i] for i in range(120)]
    changed = sum(i < 12 for i in disputed)
    assert changed >= 8 and f"{changed} labels changed, 13 confirmed, 0 left out" in output
    new = (pd.read_csv("new.csv") if ending == "csv" else pd.read_excel("new.xlsx", engine="openpyxl"))[::-1]
    assert list(new) == ["ID", "TEXT", "CATEGORY", "ETALON_REVIEW"] and list(new.CATEGORY) == now
    result = desk.evaluate(f"new.{ending} predictions.csv {mode}").result
    assert result["summary"]["weighted_f1"] == pytest.approx(weighted_f1(now, answers))
    assert result["corrections"] == pytest.approx(
        {"changed": changed, "former_weighted_f1": weighted_f1(planted, answers)}
    )
    rows = desk.rows()
    assert {row["Text"] for row in rows[:5]} == set(texts[25:30])
    assert all(row["ETALON_REVIEW"] for row in rows[5:]) and len(rows) >= 18


def test_each_decision_and_a_second_round(hotel):
    hotel.fill({"stale bread": "Model is right ", "noisy fan": "label is right", "thin walls": "room"})
    assert "2 labels changed, 1 confirmed, 0 left out" in hotel.corrected()
    assert hotel.lines()[2:] == [
        "02,Food,stale bread,en,was: Room",
        "03,Room,noisy fan,de,confirmed",
        "04,Room,thin walls,fr,was: Staff",
    ]
    result = hotel.evaluate("new.csv predictions.csv").result
    assert [category["name"] for category in result["categories"]] == ["Food", "Room"]
    # Before, only Food had hits: 1 of 4 said, so F1 0.4, with a quarter of the weight.
    assert result["corrections"] == pytest.approx({"changed": 2, "former_weighted_f1": 0.1})
    report = etalon_reports.evaluate("new.csv", "predictions.csv")
    page = render(report, report.examples, ["html"])["report.html"].decode()
    assert "2 verbatims were corrected" in page and "former labels, weighted F1 is 10.0%" in page

    assert (
        hotel.corrected("new.csv filled.xlsx --out again.csv") and hotel.lines("again.csv") == hotel.lines()
    )
    hotel.fill({"noisy fan": "leave out", "thin walls": "Food"})
    hotel.corrected("new.csv filled.xlsx --out third.csv")
    assert hotel.lines("third.csv") == [
        "ID,CATEGORY,TEXT,language,ETALON_REVIEW",
        "01,Food,cold soup,en,",
        "02,Food,stale bread,en,was: Room",
        "04,Food,thin walls,fr,was: Staff",
    ]


def test_a_sorted_filtered_and_rearranged_sheet(hotel):
    def rearrange(book):
        headings, *rows = (row[::-1] for row in book["Mistakes"].values)
        book["Mistakes"].delete_rows(1, 10)
        for row in (["My notes"], headings, *rows[::-1]):
            book["Mistakes"].append(row)
        book["Mistakes"].row_dimensions[3].hidden = True

    hotel.fill({"thin walls": "Room"}, edit=rearrange)
    hotel.corrected()
    assert hotel.lines()[4] == "04,Room,thin walls,fr,was: Staff"


@pytest.mark.parametrize(
    ("sheet", "text", "decision", "words"),
    [
        ("Fehler", "Text", "Entscheidung", ["Modell hat recht", "Label stimmt", "weglassen"]),
        ("Erreurs", "Texte", "Décision", ["le modele a raison", "l'étiquette est juste", "Exclure"]),
        ("Errori", "Testo", "Decisione", ["il modello ha ragione", "l’etichetta è giusta", "escludere"]),
    ],
)
def test_other_languages(hotel, sheet, text, decision, words):
    def translate(book):
        book["Mistakes"]["B1"], book["Mistakes"]["G1"] = text, decision
        book["Mistakes"].title = sheet

    hotel.fill(dict(zip(["stale bread", "noisy fan", "thin walls"], words, strict=True)), edit=translate)
    assert "1 label changed, 1 confirmed, 1 left out" in hotel.corrected()


AWKWARD = [
    "=1+1",
    "007",
    "1e5",
    " two\r\nlines\t",
    "a _x000D_ b",
    "bell\x07",
    "<r>&</r>",
    "'x",
    'a "b", c',
    "TRUE",
]


def awkward_round(desk, texts):
    labels = ["3-4", *["Room"] * len(texts)]
    pd.DataFrame({"TEXT": ["plain", *texts], "CATEGORY": labels, "PREDICTED": "3-4"}).to_csv(
        "etalon.csv", index=False
    )
    desk.evaluate("etalon.csv")
    desk.fill(dict.fromkeys(range(3, 3 + len(texts)), "3-4"), by="Row")


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_texts_stay_text_and_read_back_unchanged(desk, ending):
    awkward_round(desk, AWKWARD)
    desk.corrected(f"etalon.csv filled.xlsx --out new.{ending}")
    read = {
        "csv": pd.read_csv,
        "tsv": lambda file: pd.read_csv(file, sep="\t"),
        "xlsx": lambda file: pd.read_excel(file, engine="calamine"),
        "json": pd.read_json,
        "jsonl": lambda file: pd.read_json(file, lines=True),
        "parquet": pd.read_parquet,
    }
    new = read[ending](f"new.{ending}")
    assert list(new.TEXT) == ["plain", *AWKWARD] and set(new.CATEGORY) == {"3-4"}


def test_a_text_cut_at_excels_limit_is_found_and_kept_whole(desk):
    awkward_round(desk, ["😀" * 20_000])
    desk.corrected()
    assert list(pd.read_csv("new.csv").iloc[1][:2]) == ["😀" * 20_000, "3-4"]
    desk.correct("etalon.csv filled.xlsx --out new.xlsx").refused("Row 3 does not fit")
    awkward_round(desk, ["x" * 40_000, "x" * 40_001])
    assert "2 labels changed" in desk.corrected("etalon.csv filled.xlsx --out other.csv")
    pd.read_csv("etalon.csv")[::-1].to_csv("sorted.csv", index=False)
    desk.correct("sorted.csv filled.xlsx --out third.csv").refused("row 2", "2 verbatims look like this")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_a_workbook_that_libreoffice_saved(desk, ending):
    awkward_round(desk, [*AWKWARD, "long " * 8000])
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", "saved", "filled.xlsx"]
    subprocess.run(convert, check=True, capture_output=True, timeout=120)
    assert "11 labels changed" in desk.corrected(f"etalon.csv saved/filled.{ending} --out new.csv")
