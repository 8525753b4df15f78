"""A corrected etalon keeps the shape that it had."""

import json
from pathlib import Path

import pandas as pd
import pytest

import etalon_reports

ANSWERS = "TEXT,PREDICTED\nsoup,Wifi\nfan,Wifi\nnet,Wifi\n"


@pytest.mark.parametrize(
    ("etalon", "options", "expected"),
    [
        pytest.param(
            "TEXT,CATEGORY\nsoup,Food\nfan,Room\nsoup,Room\nnet,Wifi\n",
            "",
            ["soup,Food,was: Food | Room", "fan,Room,was: Room", "fan,Food,was: Room", "fan,Wifi,was: Room"],
            id="a row for each topic",
        ),
        pytest.param(
            "TEXT,Topic,Topic 2\nsoup,Food,Room\nfan,Room,\nnet,Wifi,\n",
            "",
            ["soup,Food,,was: Food | Room", "fan,Food,Room|Wifi,was: Room"],
            id="several columns",
        ),
        pytest.param(
            "TEXT,Food,Room,Wifi\nsoup,1,1,0\nfan,0,1,0\nnet,0,0,1\n",
            "",
            ["soup,1,0,0,was: Food | Room", "fan,1,1,1,was: Room"],
            id="0 and 1",
        ),
        pytest.param(
            "TEXT,Food,Room,Wifi\nsoup,x,x,\nfan,,x,\nnet,,,x\n",
            "",
            ["soup,x,,,was: Food | Room", "fan,x,x,x,was: Room"],
            id="crosses",
        ),
        pytest.param(
            "TEXT,CATEGORY\nsoup,Food;Room\nfan,Room\nnet,Wifi\n",
            "--separator ';'",
            ["soup,Food,was: Food ; Room", "fan,Food;Room;Wifi,was: Room"],
            id="another separator",
        ),
        pytest.param(
            "id,text,label,Comments\n1,soup,Food#Room,\n2,fan,Room,\n3,net,Wifi,\n",
            "",
            ["1,soup,Food,,was: Food | Room", "2,fan,Food#Room#Wifi,,was: Room"],
            id="doccano",
        ),
        pytest.param(
            "note,TEXT,mine\na,soup,Food|Room\nb,fan,Room\nc,net,Wifi\n",
            "--category-column mine --ignore-column note",
            ["a,soup,Food,was: Food | Room", "b,fan,Food|Room|Wifi,was: Room"],
            id="named and ignored columns",
        ),
        pytest.param(
            "TEXT,label,rater,answer\nsoup,Food,a,accept\nsoup,Room,b,accept\nfan,Food,a,reject\nfan,Room,b,accept\n"
            "net,Wifi,a,accept\n",
            "",
            [
                *("soup,Food,a,accept,was: Food | Room", "soup,Food,b,accept,was: Food | Room"),
                *("fan,Food,a,reject,", "fan,Food|Room|Wifi,b,accept,was: Room"),
            ],
            id="labellers",
        ),
    ],
)
def test_several_topics(desk, etalon, options, expected):
    desk.write(etalon_csv=etalon, predictions_csv=ANSWERS)
    desk.evaluate(f"etalon.csv predictions.csv --multi-topic {options}")
    desk.fill({"soup": "Food", "fan": (";" if ";" in options else " | ").join(["Wifi", "Room", "Food"])})
    desk.corrected()
    assert desk.lines()[0] == etalon.splitlines()[0] + ",ETALON_REVIEW" and desk.lines()[1:-1] == expected
    outcome = desk.evaluate(f"new.csv predictions.csv --multi-topic {options}")
    assert outcome.counts == {"Food": [0, 1, 0, 2], "Room": [0, 2, 0, 1], "Wifi": [2, 0, 1, 0]}
    # Before, Wifi had 1 hit of 3 said, so F1 0.5, and one of the four labels.
    assert outcome.result["corrections"] == pytest.approx({"changed": 2, "former_weighted_f1": 0.125})


def test_json_keeps_its_lists_and_numbers(desk):
    labels = {"soup": ["Food", "Room"], "fan": ["Room"], "net": ["Wifi"]}
    records = [{"id": at, "text": text, "labels": own} for at, (text, own) in enumerate(labels.items())]
    desk.write(etalon_json=json.dumps(records), predictions_csv=ANSWERS)
    desk.evaluate("etalon.json predictions.csv --multi-topic")
    desk.fill({"fan": "no topic"})
    assert "no-topic" in desk.corrected("etalon.json filled.xlsx --out new.json")
    reviews = [{"ETALON_REVIEW": ""}, {"labels": [], "ETALON_REVIEW": "was: Room"}, {"ETALON_REVIEW": ""}]
    assert json.loads(Path("new.json").read_text()) == [a | b for a, b in zip(records, reviews, strict=True)]


def test_renamed_categories_keep_the_etalons_own_names(desk):
    desk.write(
        etalon_csv="TEXT,CATEGORY\nsoup,Meals\nfan,Room\nnet,WLAN\n",
        predictions_csv=ANSWERS,
        settings_toml='[rename]\nMeals = "Food"\nWLAN = "Wifi"\n',
    )
    desk.evaluate("etalon.csv predictions.csv --settings settings.toml")
    desk.fill({"soup": "model is right", "fan": "Food"})
    desk.corrected()
    assert desk.lines()[1:3] == ["soup,WLAN,was: Meals", "fan,Meals,was: Room"]
    result = desk.evaluate("new.csv predictions.csv --settings settings.toml").result
    assert result["corrections"] == pytest.approx({"changed": 2, "former_weighted_f1": 0.5 / 3})


def test_several_sheets_stay_several(desk):
    with pd.ExcelWriter("etalon.xlsx") as book:
        pd.DataFrame({"TEXT": ["soup"], "CATEGORY": ["Food"]}).to_excel(book, sheet_name="de", index=False)
        pd.DataFrame({"TEXT": ["fan", "net"], "CATEGORY": ["Room", "Wifi"]}).to_excel(
            book, sheet_name="fr", index=False
        )
    desk.write(predictions_csv=ANSWERS)
    desk.evaluate("etalon.xlsx predictions.csv --sheet de --sheet fr")
    desk.fill({"fan": "Food"})
    desk.corrected("etalon.xlsx filled.xlsx --out new.xlsx")
    sheets = pd.read_excel("new.xlsx", sheet_name=None, engine="openpyxl", keep_default_na=False)
    assert {title: sheet.values.tolist() for title, sheet in sheets.items()} == {
        "de": [["soup", "Food", ""]],
        "fr": [["fan", "Food", "was: Room"], ["net", "Wifi", ""]],
    }


def test_with_no_text_a_verbatim_is_found_by_its_id(desk):
    desk.write(etalon_csv="ID,CATEGORY\n07,Food\n8,Room\n", predictions_csv="ID,PREDICTED\n07,Room\n8,Room\n")
    desk.evaluate()
    desk.fill({"07": "model is right"}, by="ID")
    desk.write(etalon_csv="ID,CATEGORY\n8,Room\n07,Food\n")
    desk.corrected()
    assert desk.lines()[1:] == ["8,Room,", "07,Room,was: Food"]


def test_with_neither_text_nor_id_only_the_same_file_will_do(desk):
    desk.write(etalon_csv="CATEGORY,PREDICTED\nFood,Room\nFood,Food\nRoom,Food\nRoom,#N/A\n")
    desk.evaluate("etalon.csv --min-coverage 0.5")
    desk.fill({2: "leave out", 4: "model is right"}, by="Row")
    desk.corrected()
    assert desk.lines()[1:] == ["Food,Food,", "Food,Food,was: Room", "Room,#N/A,"]
    desk.correct("new.csv filled.xlsx --out other.csv").refused("known by their rows")


@pytest.mark.parametrize("arguments", ["new.csv", "new.csv new_copy.csv", "etalon.csv new.csv"])
def test_the_review_column_is_not_taken_for_answers(desk, arguments):
    desk.write(etalon_csv="TEXT,CATEGORY,p_0,p_1\nsoup,0,0.2,0.8\nfan,1,0.7,0.3\nnet,1,0.1,0.9\n")
    before = desk.evaluate("etalon.csv").counts
    desk.fill({"soup": "label is right", "fan": "label is right"})
    desk.corrected()
    Path("new_copy.csv").write_bytes(Path("new.csv").read_bytes())
    assert desk.evaluate(arguments).counts == before == {"0": [0, 1, 1, 1], "1": [1, 0, 1, 1]}


def test_a_review_far_down_is_not_taken_for_a_column_of_0s_and_1s(desk):
    rows = [(f"verbatim {i}", i % 2, 1 - i % 2, "confirmed" * (i == 50_500)) for i in range(51_000)]
    etalon = pd.DataFrame(rows, columns=["TEXT", "Food", "Room", "ETALON_REVIEW"])
    report = etalon_reports.evaluate(etalon, etalon[["TEXT"]].assign(PREDICTED="Food"))
    assert [(c.name, c.total) for c in report.categories] == [("Food", 25_500), ("Room", 25_500)]


def test_label_studios_full_export(desk):
    tasks = [
        {
            "data": {"text": text},
            "annotations": [
                {"result": [{"from_name": "topic", "type": "choices", "value": {"choices": [label]}}]}
            ],
        }
        for text, label in [("soup", "Food"), ("fan", "Room"), ("net", "Wifi")]
    ]
    desk.write(etalon_json=json.dumps(tasks), predictions_csv=ANSWERS)
    desk.evaluate("etalon.json predictions.csv")
    desk.fill({"fan": "model is right"})
    assert "fewer categories" in desk.corrected("etalon.json filled.xlsx --out new.json")
    assert etalon_reports.evaluate("new.json", "predictions.csv").named["Wifi"].total == 2


def test_lists_of_one_topic_stay_lists(desk):
    rows = [
        {"text": "soup", "label": ["Food"]},
        {"text": "fan", "label": ["Room"]},
        {"text": "net", "label": ["Wifi"]},
    ]
    desk.write(etalon_jsonl="\n".join(map(json.dumps, rows)), predictions_csv=ANSWERS)
    desk.evaluate("etalon.jsonl predictions.csv --multi-topic")
    desk.fill({"fan": "Food"})
    desk.corrected("etalon.jsonl filled.xlsx --out new.jsonl")
    assert list(pd.read_json("new.jsonl", lines=True).label) == [["Food"], ["Food"], ["Wifi"]]
