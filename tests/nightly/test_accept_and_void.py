"""What accepting or voiding a record does to the alarms."""

from etalon_reports import nightly
from tests.nightly.incidents import ETALON, SIGNED, four, joined, said
from tests.nightly.scene import body, status, table


def test_an_accepted_fall_is_ok_and_a_further_one_is_worse(anywhere):
    scene, rows = anywhere, four()
    scene.write(ETALON, table(rows))
    for seed, right in enumerate((0.91, 0.72, 0.70)):
        scene.night(said(rows, right, seed))
    before = scene.result()
    assert "Ann Lee accepted 2026-03-12.csv" in nightly.accept(scene.store, "shop", **SIGNED)
    night = scene.run()
    assert (status(night), night.records, scene.result()) == ("OK", [], before)
    for shown in (
        night.account(),
        body(scene.outbox()[-1]),
        scene.audit().account(),
        scene.read("archive/index.html").decode(),
    ):
        assert "Ann Lee accepted" in shown and SIGNED["reason"] in shown
    assert scene.history()[-1]["accepted"] == {**SIGNED, "at": "2026-03-13T02:00:00+00:00"}
    assert status(scene.night(said(rows, 0.70, 3))) == "OK"
    assert status(scene.night(said(rows, 0.55, 4))) == "worse"
    assert scene.audit(rescore=True).damage == []


def test_voiding_a_wrong_file_clears_the_record_after_it(scene, rows):
    for seed, right in enumerate((0.9, 0.99, 0.9)):
        night = scene.night(said(rows, right, seed))
    wrong = scene.history()[1]["folder"]
    assert status(night) == "worse"
    nightly.void(scene.store, wrong, by="Ann Lee", reason="It was a copy of the labels.")
    assert status(nightly.survey(scene.store)) == "OK" and len(scene.history()) == 3
    assert status(scene.run()) == "OK"
    assert [(row["outcome"], row["superseded"]) for row in scene.history()[2:]] == [
        ("worse", True),
        ("no clear change", False),
    ]
    assert scene.history()[1]["voided"]["by"] == "Ann Lee" and len(scene.result()["series"]["trend"]) == 1
    assert [row["date"] for row in scene.history(as_of="2026-03-11")] == ["2026-03-10"]
    for shown in (
        body(scene.outbox()[-1]),
        scene.audit().account(),
        scene.read("archive/index.html").decode(),
    ):
        assert "Ann Lee voided" in shown and "a copy of the labels" in shown
    assert not scene.run().records
    assert len(scene.night(said(rows, 0.99, 1)).records) == 1


def test_accepted_predictions_are_never_worse_than_themselves(scene):
    old, new = four(400), four(800, "new")
    scene.write(ETALON, table(old))
    for right in (0.95, 0.85):
        scene.night(joined(said(old, right), said(new, 0.6)))
    nightly.accept(scene.store, "shop", **SIGNED)
    scene.write(ETALON, table(old + new))
    assert status(scene.run()) == "OK" and not scene.result()["alarms"]
    assert scene.audit(rescore=True).damage == []
