"""A baseline that the settings pin."""

import pytest

from etalon_reports import nightly
from tests.nightly.incidents import alarms, first_reason, said
from tests.nightly.scene import BROKEN, A, B, C, status


def test_a_pinned_baseline_does_not_hide_a_fall_from_the_best(scene, rows):
    scene.settings('baseline = "2026-03-10.csv"')
    assert [status(scene.night(said(rows, right))) for right in (0.7, 0.94, 0.74)] == ["OK", "OK", "worse"]
    assert scene.result()["comparison"]["verdict"] == "better" and ("overall", None, "best") in alarms(scene)


def test_verify_compares_with_a_baseline_that_was_only_just_pinned(scene):
    scene.night(C, "first.csv")
    scene.night(C, "second.csv", slip=19)
    scene.settings('baseline = "first.csv"')
    scene.predict(B, "third.csv")
    nightly.verify(scene.store, "shop")
    scene.run()
    on_demand, nightly_one = (scene.result(index) for index in (-2, -1))
    assert on_demand["series"]["on_demand"] and on_demand["comparison"]["baseline"]["name"] == "first.csv"
    assert on_demand["comparison"] == nightly_one["comparison"]


@pytest.mark.parametrize("then", ['baseline = "keywords.csv"', ""])
def test_a_rollback_to_what_is_or_was_pinned_is_not_accepted(scene, rows, then):
    scene.write("models/shop/keywords.csv", said(rows, 0.6))
    scene.settings('baseline = "keywords.csv"')
    scene.night(said(rows, 0.94))
    scene.settings(then)
    if not then:
        scene.path("models/shop/keywords.csv").unlink()
    assert status(scene.night(said(rows, 0.6))) == "worse"


def test_a_pin_that_clears_an_alarm_is_told(scene):
    scene.night(C)
    scene.night(A, "bad.csv")
    scene.settings('baseline = "bad.csv"')
    scene.run()
    assert "pinned bad.csv" in first_reason(scene) and "pinned bad.csv" in scene.audit().account()


@pytest.mark.parametrize("decision", ["accept", "unpin"])
def test_a_model_that_was_not_compared_with_its_pinned_baseline_is_not_ok(scene, decision):
    scene.write("models/shop/v1.csv", BROKEN)
    scene.settings('baseline = "v1.csv"')
    assert status(scene.night(A)) == "waiting"
    assert first_reason(scene).startswith("The pinned baseline could not be used: v1.csv")
    if decision == "accept":
        nightly.accept(scene.store, "shop", by="Ann", reason="Checked")
    else:
        scene.settings("")
        scene.path("models/shop/v1.csv").unlink()
    assert status(scene.run()) == "OK"
