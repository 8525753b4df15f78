import json
import shutil
from pathlib import Path

import pytest

from tests.nightly.scene import A, attachments, body, status, statuses

# Written by release 0.1.0. Never make it again.
FIXTURE = Path(__file__).with_name("format-1.zip")


@pytest.fixture
def old(scene):
    shutil.unpack_archive(FIXTURE, scene.path())
    return scene


def test_it_lists_and_passes_the_audit(old):
    assert [(row["date"], row["n"], row["superseded"], row["on_demand"]) for row in old.history()] == [
        ("2026-03-10", 200, False, False),
        ("2026-03-11", 200, False, False),
        ("2026-03-11", 180, False, True),
        ("2026-03-12", 200, True, False),
        ("2026-03-12", 180, False, False),
    ]
    found = old.audit(rescore=True)
    assert (found.damage, found.records, found.rescored) == ([], 5, 4)


def test_a_night_continues_it(old):
    old.wait(5)
    old.settings('baseline = "2026-03-11.csv"\nmin_weighted_f1 = 0.9')
    assert status(old.run()) == "failed gate"
    # Its newest record is scored again, because it now has alarms on categories too.
    assert len(old.history()) == 6 and "category" in {alarm["kind"] for alarm in old.result()["alarms"]}
    old.night(A)
    assert old.result()["comparison"]["verdict"] == "worse"
    assert old.audit().damage == []


def test_a_fall_that_the_first_release_forgot_is_worse_after_the_upgrade(upgraded):
    before = {row["model"]: row["status"] for row in json.loads(upgraded.command("status", "--json").stdout)}
    assert before["shop"] == "worse" and len(upgraded.history()) == 6
    night = upgraded.run()
    assert statuses(night) == {"shop/main": "worse", "app/main": "OK"}
    assert ([record.model for record in night.records], night.failed) == (["shop"], False)
    assert upgraded.result()["comparison"]["baseline"]["name"] == "2026-03-10.csv"
    (mail,) = upgraded.outbox()
    assert list(attachments(mail)) == ["shop_main_2026-03-12.pdf"] and "Also" not in body(mail)
    assert not upgraded.run().deliveries


def test_a_difference_that_new_rules_make_is_a_note(upgraded):
    """The app's second file lacks ten predictions, which the comparison now counts as misses."""
    found = upgraded.audit(rescore=True)
    assert (found.damage, found.rescored) == ([], 6)
    assert ["rules have changed" in note and "/app/" in note for note in found.notes] == [True]
