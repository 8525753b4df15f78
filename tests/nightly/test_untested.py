"""Taking a part out of the etalon ends neither its alarm nor its gate. Only a person's decision does."""

import shutil

import pytest

from etalon_reports import nightly
from tests.nightly.incidents import ETALON, SIGNED, labelled, page_1, said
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


def test_a_fall_of_another_category_from_the_same_figure_is_no_renaming(scene):
    def falling(rows, name, seed):
        def answer(at, label):
            return "A" if (label == name and at % 10 < 6) or (label == "B" and at % 50 == seed) else label

        return table((text, answer(at, label)) for at, (text, label) in enumerate(rows))

    rows = labelled(dict.fromkeys("ABCD", 250))
    scene.write(ETALON, table(rows))
    scene.night(falling(rows, None, 0))
    scene.night(falling(rows, "D", 0))
    scene.write(ETALON, table(rows[:750]))
    scene.night(falling(rows[:750], "C", 0))
    night = scene.night(falling(rows[:750], None, 1))
    assert status(night) == "worse" and "D is no longer tested" in night.account()


def test_cutting_a_category_to_too_few_does_not_pass_its_gate(churn):
    churn.settings("min_category_f1 = 0.7")
    churn.night(said(ROWS, 0.9, Churn=0.3))
    for kept in (9, 0):
        churn.write(ETALON, table(ROWS[: 800 + kept]))
        night = churn.run()
        assert status(night) == "failed gate" and "Churn is no longer tested" in night.account()


@pytest.mark.parametrize("kept", [2, 12])
@pytest.mark.parametrize("by_training", [False, True])
def test_an_alarm_outlasts_most_of_its_category(churn, kept, by_training):
    churn.night(said(ROWS, 0.9, Churn=0.9))
    assert status(churn.night(said(ROWS, 0.9, Churn=0.4))) == "worse"
    if by_training:
        churn.write("models/shop/training/all.csv", table(ROWS[800 + kept :]))
    else:
        churn.write(ETALON, table(ROWS[: 800 + kept]))
    assert status(churn.run()) == status(churn.night(said(ROWS, 0.9, 1, Churn=0.2))) == "worse"
    recovered = churn.night(said(ROWS, 0.9, 2, Churn=1))
    assert status(recovered) == ("worse" if kept == 2 else "OK")


@pytest.mark.parametrize(("found", "then"), [(0.9, "OK"), (0.4, "worse")])
@pytest.mark.parametrize("in_settings", [False, True])
def test_an_alarm_follows_its_category_to_a_new_name(churn, in_settings, found, then):
    churn.night(said(ROWS, 0.9, Churn=0.9))
    churn.night(said(ROWS, 0.9, Churn=0.4))
    answers = said(ROWS, 0.9, 1, Churn=found)
    if in_settings:
        churn.settings('[rename]\nChurn = "Leaving"')
    else:
        churn.write(ETALON, table(ROWS).replace(b",Churn", b",Leaving"))
        answers = answers.replace(b",Churn", b",Leaving")
    night = churn.night(answers)
    assert status(night) == then and "no longer test" not in night.account()


@pytest.mark.parametrize("gate", [TARGET, "min_category_f1 = 0.7"])
def test_page_1_and_the_history_agree_that_a_gate_is_no_longer_checked(churn, gate):
    churn.settings(gate)
    churn.night(said(ROWS, 0.9, Churn=0.3))
    churn.write(ETALON, table(REST))
    for seed in (1, 2):
        assert status(churn.night(said(REST, 0.9, seed))) == churn.history()[-1]["outcome"] == "failed gate"
        assert page_1(churn).startswith("Failed gate. Churn is no longer tested")
    nightly.accept(churn.store, "shop", **SIGNED)
    assert status(churn.night(said(REST, 0.9, 3))) == "OK" and "Churn" not in page_1(churn)
