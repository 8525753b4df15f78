"""Taking a part out of the etalon ends neither its alarm nor its gate. Only a person's decision does."""

import shutil

import pytest

from etalon_reports import nightly
from tests.nightly.incidents import ETALON, SIGNED, labelled, said
from tests.nightly.scene import status, table

ROWS = labelled({"A": 400, "B": 400, "Churn": 60})
REST = [row for row in ROWS if row[1] != "Churn"]
TARGET = "[categories.Churn]\nmin_recall = 0.8"


@pytest.fixture
def churn(scene):
    scene.write(ETALON, table(ROWS))
    return scene


@pytest.mark.parametrize("with_new_predictions", [False, True])
@pytest.mark.parametrize("found", [0.4, 0])
def test_an_alarm_outlasts_its_category_until_it_is_accepted(churn, found, with_new_predictions):
    churn.night(said(ROWS, 0.9, Churn=0.9))
    assert status(churn.night(said(ROWS, 0.9, Churn=found))) == "worse"
    churn.write(ETALON, table(REST))
    night = churn.night(said(REST, 0.9, 1)) if with_new_predictions else churn.run()
    assert status(night) == "worse" and "Churn is no longer tested" in night.account()
    assert [alarm["name"] for alarm in churn.result()["alarms"]][:1] == ["Churn"]
    shutil.rmtree(churn.path("state"))
    assert not churn.run().records
    assert status(churn.night(said(REST, 0.9, 2))) == "worse"
    nightly.accept(churn.store, "shop", **SIGNED)
    assert status(churn.night(said(REST, 0.9, 3))) == "OK"


def test_an_alarm_ends_when_its_category_is_back_and_has_recovered(churn):
    for found in (0.9, 0.4):
        churn.night(said(ROWS, 0.9, Churn=found))
    churn.write(ETALON, table(REST))
    churn.run()
    churn.write(ETALON, table(ROWS))
    assert status(churn.night(said(ROWS, 0.9, 1, Churn=0.9))) == "OK"


def test_a_category_that_had_recovered_may_leave(churn):
    for seed, found in enumerate((0.9, 0, 0.9)):
        churn.night(said(ROWS, 0.9, seed, Churn=found))
    churn.write(ETALON, table(REST))
    assert status(churn.run()) == "OK"


@pytest.mark.parametrize("gate", [TARGET, "min_category_f1 = 0.8"])
@pytest.mark.parametrize("decision", ["accept", "remove the gate"])
def test_a_missed_gate_outlasts_its_category(churn, gate, decision):
    churn.settings(gate)
    assert status(churn.night(said(ROWS, 0.9, Churn=0.4))) == "failed gate"
    churn.write(ETALON, table(REST))
    night = churn.run()
    assert status(night) == "failed gate" and "Churn is no longer tested" in night.account()
    assert status(churn.night(said(REST, 0.9, 1))) == "failed gate"
    if decision == "accept":
        nightly.accept(churn.store, "shop", **SIGNED)
    else:
        churn.settings("")
    assert status(churn.run()) == "OK"


def test_a_target_that_was_met_must_still_be_checked(churn):
    churn.settings(TARGET, model=None)
    assert status(churn.night(said(ROWS, 0.9))) == "OK"
    churn.write(ETALON, table(REST))
    assert status(churn.run()) == "failed gate"


def test_a_target_for_one_etalon_must_name_a_category_of_that_etalon(churn):
    churn.write("models/shop/etalons/app.csv", table(REST))
    churn.settings("[etalons.app.categories.Churn]\nmin_recall = 0.8")
    assert "names no category" in churn.night(said(ROWS, 0.9, Churn=0.9)).account()


def test_an_alarm_outlasts_its_slice(scene):
    language = {text: "de" if i % 10 else "it" for i, (text, _) in enumerate(REST)}
    scene.write(ETALON, "TEXT,CATEGORY,LANG\n" + "".join(f"{t},{c},{language[t]}\n" for t, c in REST))
    scene.settings('slice = "LANG"')
    german, italian = ([row for row in REST if language[row[0]] == name] for name in ("de", "it"))
    for others, own in ((0.8, 0.8), (0.87, 0.3)):
        scene.night(said(german, others) + said(italian, own).partition(b"\n")[2])
    scene.write(ETALON, "TEXT,CATEGORY,LANG\n" + "".join(f"{t},{c},de\n" for t, c in german))
    assert status(scene.run()) == "worse"
