"""Sequences in which a worse model, a broken file or a damaged archive could pass for OK."""

import datetime as dt
import shutil

import pytest

from etalon_reports.archive.erase import erase
from tests.nightly.scene import BROKEN, A, C, status, statuses

PREDICTIONS = "models/shop/predictions"


@pytest.fixture
def gated(scene):
    scene.settings("fail_if_worse = true")
    return scene


def test_an_approved_baseline_that_cannot_be_read(scene):
    scene.write("models/shop/approved/v1.csv", BROKEN)
    scene.settings('baseline = "approved/v1.csv"')
    scene.night(C)
    assert status(scene.night(A)) == "worse"


def test_an_erased_baseline_does_not_open_the_gate(gated):
    gated.night(C, "latest.csv")
    gated.night(A, "latest.csv")
    erase(gated.store, dt.date(2026, 4, 1))
    gated.settings("fail_if_worse = true\nhigh = 0.8")
    assert status(gated.run()) == "failed gate"
    gated.settings("fail_if_worse = true")
    for slip in (18, 19):
        assert status(gated.night(A, "latest.csv", slip=slip)) == "failed gate"
    assert status(gated.night(C, "latest.csv", slip=19)) == "OK"


def test_a_better_file_that_arrives_late_shows_the_fall_after_it(gated):
    gated.night(A, "2026-03-01.csv")
    gated.night(A, "2026-03-09.csv", slip=19)
    assert status(gated.night(C, "2026-03-05.csv")) == "failed gate"
    assert status(gated.night(A, slip=18)) == "failed gate"


def test_a_rollback_while_old_files_are_pruned(scene):
    scene.night(A, "run1.csv")
    scene.night(C, "run2.csv")
    scene.path(f"{PREDICTIONS}/run1.csv").unlink()
    assert status(scene.night(A, "run3.csv")) == "worse"


@pytest.mark.parametrize(("then", "expected"), [(BROKEN, "failed"), (A, "failed gate")])
def test_what_follows_a_file_dated_next_month(gated, then, expected):
    gated.night(C, "2026-04-10.csv")
    assert status(gated.night(then)) == expected


def test_a_mistyped_year_is_not_recorded(scene):
    assert (status(scene.night(C, "2062-03-10.csv")), scene.history()) == ("failed", [])


def test_a_model_may_be_called_license(scene):
    scene.etalon(model="license")
    assert statuses(scene.night(BROKEN, model="license"))["license/main"] == "failed"


def test_a_night_does_not_cover_up_a_lost_record(scene):
    scene.night(C)
    scene.night(A)
    shutil.rmtree(scene.path(scene.history()[-1]["folder"]))
    scene.path("archive/models/shop/chain/000002.json").unlink()
    assert status(scene.run()) == "failed"
    assert scene.audit().damage


def test_a_cleared_failure_is_not_told_again(scene):
    scene.night(C, n=100)
    scene.night(C)
    scene.settings("min_coverage = 0.8")
    assert (scene.run().failed, len(scene.outbox())) == (False, 2)


def test_a_broken_link_does_not_stop_the_other_files(scene):
    scene.predict(C)
    scene.path(f"{PREDICTIONS}/old.csv").symlink_to("gone.csv")
    night = scene.run()
    assert (status(night), len(night.records), "link to a file" in night.account()) == ("failed", 1, True)


def test_the_stores_multi_topic_defaults_spare_a_single_topic_model(scene):
    scene.settings('empty = "no-topic"\ncategories_count = 3', model=None)
    assert status(scene.night(C)) == "OK"
