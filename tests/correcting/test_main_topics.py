"""An etalon that has its main topics in a column."""

import json
from pathlib import Path

import pytest

HEADER = "TEXT,CATEGORY,MAIN,PREDICTED\n"
ROWS = "soup,Food,Dining,Bed\nfan,Noise,Room,Bed\nsheets,Bed,Room,Bed\nwine,Bar,Dining,Bar\nhm,Other,,Other\n"


def decide(desk, decisions, rows=ROWS, options=""):
    desk.write(etalon_csv=HEADER + rows)
    desk.evaluate(f"etalon.csv --group-column MAIN {options}")
    desk.fill(decisions)


@pytest.mark.parametrize(
    ("decision", "cells"),
    [
        ("model is right", "Bed,Room"),
        ("bar", "Bar,Dining"),
        ("Other", "Other,"),
        ("Bed | Noise", "Bed|Noise,Room"),
        ("Bed | Food", "Bed|Food,Room|Dining"),
        ("no topic", ","),
    ],
)
def test_a_changed_label_takes_its_main_topic(desk, decision, cells):
    decide(desk, {"soup": decision}, options="--multi-topic --empty no-topic")
    desk.corrected()
    assert desk.lines()[1] == f"soup,{cells},Bed,was: Food"
    desk.evaluate("new.csv --group-column MAIN --multi-topic --empty no-topic")


def test_the_main_topic_is_found_through_a_renaming(desk):
    desk.write(settings_toml='[rename]\nBed = "Sleep"\nNoise = "Sleep"\n')
    decide(desk, {"soup": "model is right"}, options="--settings settings.toml")
    desk.corrected()
    assert desk.lines()[1] == "soup,Sleep,Room,Bed,was: Food"


def test_a_further_row_of_a_verbatim_has_its_own_main_topic(desk):
    decide(desk, {"soup": "Bar | Food | Noise"}, "soup,Bar,Dining,Bed\n" + ROWS, "--multi-topic")
    desk.corrected()
    assert [line.split(",")[1:3] for line in desk.lines()[1:4]] == [
        ["Bar", "Dining"],
        ["Food", "Dining"],
        ["Noise", "Room"],
    ]


@pytest.mark.parametrize(("decision", "named"), [("Spa", "Spa"), ("Bed | Other", "Other")])
def test_a_main_topic_is_never_guessed(desk, decision, named):
    decide(desk, {"soup": decision}, options="--multi-topic")
    outcome = desk.correct("etalon.csv filled.xlsx --out new.csv --extra-category Spa")
    assert outcome.status == 2 and f'"{named}" has no main topic' in outcome.output
    assert not Path("new.csv").exists()


def test_a_new_category_may_bring_its_main_topic_in_its_name(desk):
    decide(desk, {"soup": "Spa > Pool"})
    desk.corrected("etalon.csv filled.xlsx --out new.csv --extra-category 'Spa > Pool'")
    assert desk.lines()[1] == "soup,Spa > Pool,Spa,Bed,was: Food"


def test_listed_main_topics_stay_in_step(desk):
    rows = [("soup", ["Food", "Bar"], ["Dining"]), ("fan", ["Noise"], ["Room"])]
    records = ({"TEXT": t, "CATEGORY": c, "MAIN": m, "PREDICTED": ["Noise"]} for t, c, m in rows)
    desk.write(etalon_jsonl="\n".join(map(json.dumps, records)))
    desk.evaluate("etalon.jsonl --group-column MAIN --multi-topic")
    desk.fill({"soup": "Noise | Food"})
    desk.corrected("etalon.jsonl filled.xlsx --out new.jsonl")
    soup = json.loads(Path("new.jsonl").read_text().splitlines()[0])
    assert (soup["CATEGORY"], soup["MAIN"]) == (["Food", "Noise"], ["Dining", "Room"])
