"""What the store remembers between nights, and what it can lose."""

import shutil

from etalon_reports import nightly
from etalon_reports.archive.erase import erase
from tests.nightly.incidents import said
from tests.nightly.scene import BROKEN, A, B, C, body, status, statuses


def test_lost_state_scores_nothing_again_and_mails_no_history(scene):
    scene.predict(BROKEN, "2026-03-01.csv")
    for wrong in (C, A, 2, B):
        scene.night(wrong)
    scene.etalon("part.csv", n=100)
    before = (statuses(scene.run()), scene.history())
    for folder in ("state", "outbox"):
        shutil.rmtree(scene.path(folder))
    assert statuses(nightly.survey(scene.store)) != {} and not (night := scene.run()).failed
    assert (statuses(night), scene.history(), night.records) == (*before, [])
    (mail,) = scene.outbox()
    assert "Also" not in body(mail) and "new records" not in body(mail)


def test_recipients_are_reminded_once_a_week(scene):
    scene.settings("stale_after_days = 99")
    scene.night(C)
    scene.night(A)
    for _ in range(15):
        scene.run()
    assert [mail["Subject"] for mail in scene.outbox()[1:]] == [
        f"Etalon {day} Mar: 1 worse – shop: Weighted F1 fell from 95.0% to 50.3%" for day in (11, 18, 25)
    ]


def test_the_best_survives_an_erasure(scene, rows):
    scene.night(said(rows, 0.9), "latest.csv")
    erase(scene.store, scene.today)
    assert status(scene.night(said(rows, 0.885), "latest.csv")) == "worse"
