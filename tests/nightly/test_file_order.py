"""Which file is the newest."""

import datetime as dt
import os
import shutil

import pytest

from tests.nightly.incidents import alarms
from tests.nightly.scene import A, B, C, status


@pytest.mark.parametrize("same_night", [False, True])
def test_a_file_stamped_in_the_future_hides_nothing(scene, same_night):
    scene.settings("settle_seconds = 0")
    scene.predict(C, "good.csv")
    ahead = (scene.now() + dt.timedelta(400)).timestamp()
    os.utime(scene.path("models/shop/predictions/good.csv"), (ahead, ahead))
    if not same_night:
        scene.run()
    assert status(scene.night(A, "bad.csv")) == "worse"
    shutil.rmtree(scene.path("state"))
    assert status(scene.run()) == "worse"


def test_v10_is_newer_than_v9(scene):
    scene.predict(A, "v10.csv")
    night = scene.night(C, "v9.csv")
    assert (status(night), night.standings[0].record.predictions.name) == ("worse", "v10.csv")


def test_a_late_file_that_changes_the_alarms_has_the_newest_scored_again(scene):
    scene.night(B, "2026-03-09.csv")
    assert status(scene.night(C, "2026-03-01.csv")) == "worse"
    assert ("overall", None, "baseline") in alarms(scene) and scene.history()[-2]["superseded"]
