"""`status`, `accept` and `void`."""

import json
import shutil

import pytest

from etalon_reports import nightly
from etalon_reports.errors import InputError
from tests.nightly.scene import BROKEN, A, B, C, body, status, statuses

SIGNED = {"by": "Ann", "reason": "Known"}


@pytest.fixture
def fallen(scene):
    scene.night(C)
    scene.night(B)
    return scene


def test_the_commands(fallen, command):
    def run(name, *arguments):
        return command(name, fallen.location, *arguments)

    fallen.predict(A)
    worse = run("status")
    assert worse.status == 1 and "The last night ran on 11 March 2026 at 02:00 UTC." in worse.output
    assert "no night has scored yet" in worse.output and len(fallen.history()) == 2
    (row,) = json.loads(run("status", "--json").output)
    assert (row["model"], row["etalon"], row["status"]) == ("shop", "main", "worse")
    assert row["reasons"][0].startswith("Weighted F1 fell from 95.0% to ")

    older, newest = (row["folder"] for row in fallen.history())
    run("accept", "shop", "--record", older, "--by", "Ann", "--reason", "Known").refused(
        "The newest record", newest
    )
    run("accept", "shpo", "--by", "Ann", "--reason", "Known").refused("Known: shop")
    run("accept", "shop", "--by", " ", "--reason", "Known").refused("`by`")
    run("void", "archive/nothing", "--by", "Ann", "--reason", "Known").refused("has no record")
    accepted = run("accept", "shop", "--record", newest, "--by", "Ann", "--reason", "=Known")
    assert accepted.status == 0 and newest in accepted.output and run("status").status == 0
    assert (
        "accepted by Ann (=Known)" in run("history").output and ": =Known" in run("history", "--csv").output
    )
    assert run("void", newest, "--by", "Bob", "--reason", "Wrong file").status == 0
    run("void", newest, "--by", "Bob", "--reason", "Again").refused("already voided by Bob")
    assert run("audit", "--rescore").status == 0


def test_accepting_clears_the_alarm_and_its_gate_but_no_other(fallen):
    fallen.settings("fail_if_worse = true")
    assert fallen.run().failed
    nightly.accept(fallen.store, "shop", **SIGNED)
    assert not fallen.run().failed
    fallen.settings("fail_if_worse = true\n[categories.price]\nmin_recall = 0.8")
    night = fallen.run()
    assert (
        status(night) == "failed gate" and "Price misses its target: its recall is 75.0%" in night.account()
    )


def test_an_acceptance_holds_through_rescoring_but_not_through_a_harmful_setting(fallen):
    nightly.accept(fallen.store, "shop", **SIGNED)
    fallen.etalon(n=180)
    night = fallen.run()
    assert (status(night), len(night.records)) == ("OK", 1) and "Ann accepted" in night.account()
    fallen.settings('[rename]\nPrice = "Staff"\nStaff = "Price"')
    assert status(fallen.run()) == "worse"


def test_an_acceptance_moves_a_pin(fallen):
    fallen.settings('baseline = "2026-03-10.csv"')
    fallen.run()
    nightly.accept(fallen.store, "shop", **SIGNED)
    assert status(fallen.night(B, slip=19)) == "OK"


def test_voiding_an_accepted_record_takes_its_acceptance_back(fallen):
    nightly.accept(fallen.store, "shop", **SIGNED)
    fallen.night(B, slip=19)
    nightly.void(fallen.store, fallen.history()[1]["folder"], **SIGNED)
    assert status(fallen.run()) == "worse"


def test_a_voided_rescoring_is_not_made_again_and_is_not_ok(scene):
    scene.night(C)
    scene.settings('[rename]\nPrice = "Staff"\nStaff = "Price"')
    scene.run()
    assert "still count" in nightly.void(scene.store, scene.history()[-1]["folder"], **SIGNED)
    night = scene.run()
    assert (status(night), night.records) == ("waiting", [])


def test_a_series_that_has_left_keeps_its_status_until_it_is_retired(fallen):
    fallen.settings("fail_if_worse = true")
    fallen.etalon("app.csv", topic="app")
    fallen.night(C, topic="app")
    fallen.path("models/shop/etalons/main.csv").unlink()
    assert statuses(fallen.run()) == {"shop/main": "failed gate", "shop/app": "OK"}
    with pytest.raises(InputError, match="Name the etalon"):
        nightly.accept(fallen.store, "shop", **SIGNED)
    nightly.accept(fallen.store, "shop", "main.csv", **SIGNED)
    assert statuses(fallen.run()) == {"shop/app": "OK"}
    assert "Ann retired the series" in body(fallen.outbox()[-1])
    fallen.wait(7)
    assert not fallen.run().deliveries and "Ann retired" in fallen.read("archive/index.html").decode()


def test_the_last_model_can_be_retired(fallen):
    shutil.rmtree(fallen.path("models/shop"))
    nightly.accept(fallen.store, "shop", **SIGNED)
    assert fallen.run().account().startswith("no series")


def test_status_knows_of_a_crash_and_of_a_file_that_lost_state_forgot(scene):
    scene.night(C)
    nightly.deliver(scene.store, crashed=["shop"])
    assert status(nightly.survey(scene.store)) == "failed"
    scene.night(BROKEN)
    shutil.rmtree(scene.path("state"))
    assert status(nightly.survey(scene.store)) == "failed"


def test_a_name_and_a_reason_stay_text(fallen):
    nightly.accept(fallen.store, "shop", by="<b>Ann", reason="<script>x</script>\n{{7*7}}")
    fallen.run()
    for page in (fallen.read("archive/index.html").decode(), body(fallen.outbox()[-1], "html")):
        assert "<b>Ann" not in page and "<script>" not in page and "&lt;/script&gt; {{7*7}}" in page
