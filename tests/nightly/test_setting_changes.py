"""Settings that change, or that name nothing."""

import pytest

from tests.nightly.incidents import alarms, first_reason, four, page_1, said, scored
from tests.nightly.scene import C, status, statuses, table


def test_a_harmful_setting_is_an_alarm_that_names_it(scene, rows):
    scene.night(scored(said(rows, 0.89), lambda i: 0.995 if i % 8 == 0 else 0.9))
    scene.settings("threshold = 0.99")
    assert status(scene.run()) == "worse" and ("overall", None, "best") in alarms(scene)
    assert "threshold went from none to 0.99" in first_reason(scene) and "threshold" in page_1(scene)
    scene.settings("")
    assert status(scene.run()) == "OK"


def test_a_new_threshold_that_the_old_file_cannot_take(scene, rows):
    scene.night(said(rows, 0.95))
    scene.settings("threshold = 0.3")
    assert status(scene.night(scored(said(rows, 0.5)))) == "worse"
    assert scene.result()["comparison"]["paired"] and scene.audit(rescore=True).damage == []


@pytest.mark.parametrize("model", ["shop", None])
@pytest.mark.parametrize(
    ("heading", "advice"),
    [
        ("[etalons.mian]\nmin_weighted_f1", "Did you mean main?"),
        ("[etalons.quite-another]\nmin_weighted_f1", "Did you mean main?"),
        ('[categories."Prize"]\nmin_recall', "Did you mean Price?"),
    ],
)
def test_a_gate_under_a_heading_that_names_nothing_fails(scene, model, heading, advice):
    scene.settings(f"{heading} = 0.99", model=model)
    night = scene.night(C)
    assert statuses(night)["shop/main"] == "failed" and advice in night.account()


@pytest.mark.parametrize("setting", ["stale_after_days = 2", "alarm_drop = 0.05", 'baseline = "v1.csv"'])
def test_any_setting_of_the_store_under_a_heading_that_names_nothing_fails(scene, setting):
    scene.settings(f"[etalons.quite-another]\n{setting}", model=None)
    night = scene.night(C)
    assert status(night) == "failed" and "Did you mean main?" in night.account()


def test_a_heading_for_another_model_is_no_slip(scene):
    scene.write("models/app/etalons/mail.csv", table(four(40)))
    scene.predict(said(four(40), 0.9), model="app")
    scene.settings("[etalons.mail]\nmin_weighted_f1 = 0.5\n[categories.A]\nmin_recall = 0.5", model=None)
    assert set(statuses(scene.night(C)).values()) == {"OK"}
    assert [target["met"] for target in scene.result()["targets"]] == [None]


def test_a_model_can_unset_the_stores_threshold(scene):
    scene.settings("threshold = 0.5", model=None)
    assert status(scene.night(C)) == "failed"
    scene.settings('threshold = "none"')
    assert status(scene.run()) == "OK"


def test_a_harmful_setting_after_nothing_but_perfect_scores(scene, rows):
    for low in (0.9, 0.8):
        scene.night(scored(said(rows, 1), lambda i, low=low: low if i % 10 else 0.995))
    scene.settings("threshold = 0.99")
    assert status(scene.run()) == "worse"
