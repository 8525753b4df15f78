"""Sequences of nights that could end with "OK" over a model that got worse."""

import hashlib
import shutil

import pytest
from sklearn.metrics import f1_score

from tests.nightly.scene import BROKEN, A, B, C, answers, body, status, statuses, table, verbatims
from tests.servers import free_port


def digest(wrong):
    return hashlib.sha256(table(answers(wrong))).hexdigest()


def baseline(scene, index=-1):
    return scene.manifest(index)["inputs"]["baseline"]


def test_a_first_night_scores_archives_and_mails(anywhere):
    night = anywhere.night(B)
    actual, predicted = ([category for _, category in rows] for rows in (verbatims(), answers(B)))
    (row,) = anywhere.history()
    assert row["weighted_f1"] == pytest.approx(f1_score(actual, predicted, average="weighted"))
    assert (row["model"], row["etalon"], row["date"], row["n"]) == ("shop", "main", "2026-03-10", 200)
    assert (status(night), night.failed) == ("OK", False)
    assert [mail["Subject"] for mail in anywhere.outbox()] == ["Etalon 10 Mar: 1 OK"]
    assert f"{row['folder']}/report.pdf" in night.account()


def test_nothing_follows_when_files_are_left_touched_or_copied(scene, stage, tmp_path):
    scene.night(A, "first.csv")
    scene.night(C, "second.csv")
    before = scene.history()
    scene.run()
    for name in ("predictions/second.csv", "predictions/first.csv", "etalons/main.csv"):
        scene.touch(f"models/shop/{name}")
    scene.run()
    shutil.copytree(scene.path(), tmp_path / "copy", copy_function=shutil.copyfile)
    copy = stage(tmp_path / "copy")
    copy.today = scene.today
    for path in copy.path("models").rglob("*.csv"):
        copy.touch(path)
    copy.run()
    assert scene.history() == copy.history() == before
    assert len(scene.outbox()) == len(copy.outbox()) == 2


def test_an_overwritten_file_is_compared_with_its_archived_content(anywhere):
    anywhere.night(C, "latest.csv")
    assert status(anywhere.night(B, "latest.csv")) == "worse"
    assert baseline(anywhere)["sha256"] == digest(C)


def test_a_rollback_is_new(anywhere):
    nights = [anywhere.night(wrong, "latest.csv") for wrong in (A, C, A)]
    assert [row["verdict"] for row in anywhere.history()] == [None, "better", "worse"]
    assert status(nights[-1]) == "worse"


def test_the_same_bytes_under_new_dates_keep_the_series_fresh(scene):
    for _ in range(4):
        night = scene.night(C)
        scene.wait(9)
    assert (len(scene.history()), status(night), len(scene.outbox())) == (1, "OK", 1)
    scene.wait(10)
    assert status(scene.run()) == "stale"


def test_a_late_file_takes_its_place_by_date(scene):
    scene.night(C, "2026-03-01.csv")
    scene.night(B, "2026-03-09.csv")
    night = scene.night(A, "2026-02-20.csv")
    assert [row["date"] for row in scene.history()] == ["2026-02-20", "2026-03-01", "2026-03-09"]
    assert (status(night), night.standings[0].record.predictions.name) == ("worse", "2026-03-09.csv")


def test_each_etalon_has_its_own_series(scene):
    scene.etalon("app.csv", topic="app")
    for shop, app in ((C, A), (B, B)):
        scene.predict(shop, f"shop-{scene.today}.csv")
        night = scene.night(app, f"app-{scene.today}.csv", topic="app")
    assert statuses(night) == {"shop/main": "worse", "shop/app": "OK"}
    assert [baseline(scene, index)["name"] for index in (2, 3)] == [
        "shop-2026-03-10.csv",
        "app-2026-03-10.csv",
    ]
    assert not night.failed


def test_the_etalon_that_is_no_longer_covered_turns_stale(scene):
    scene.etalon("app.csv", topic="app")
    scene.night(table(answers(C) + answers(C, topic="app")))
    for slip in (17, 18, 19):
        scene.wait(5)
        night = scene.night(C, slip=slip)
    assert statuses(night) == {"shop/app": "stale", "shop/main": "OK"}


def test_an_etalon_that_nothing_covers_waits_and_is_mailed_once(scene):
    scene.night(C)
    scene.etalon("app.csv", topic="app")
    nights = [scene.run(), scene.run()]
    assert [(statuses(night)["shop/app"], night.failed) for night in nights] == [("waiting", False)] * 2
    assert [mail["Subject"] for mail in scene.outbox()[1:]] == [
        "Etalon 11 Mar: 1 waiting, 1 OK – shop: No predictions cover this etalon yet."
    ]


def test_a_grown_etalon_waits_for_predictions_that_cover_it(scene):
    scene.night(C)
    scene.etalon(n=216)
    assert (status(scene.run()), len(scene.history())) == ("waiting", 1)
    assert status(scene.night(B, n=216)) == "worse"
    assert (len(scene.history()), scene.result()["n"], scene.result()["comparison"]["n"]) == (2, 216, 200)


def test_a_whole_upload_is_not_better_than_its_own_first_part(scene):
    assert status(scene.night(C, "latest.csv", n=184)) == "incomplete"
    assert status(scene.night(C, "latest.csv")) == "OK"
    assert scene.result()["comparison"]["verdict"] == "no_clear_change"


def test_a_half_finished_upload_does_not_hide_a_regression(scene):
    scene.night(C, "latest.csv")
    scene.night(A, "latest.csv", n=184)
    assert status(scene.night(A, "latest.csv")) == "worse"


def test_a_failed_version_is_no_baseline(scene):
    scene.settings("fail_if_worse = true")
    scene.night(C)
    scene.predict(A, "2026-03-11-first.csv")
    night = scene.night(A, "2026-03-11-second.csv", slip=19)
    assert (status(night), night.failed) == ("failed gate", True)
    assert [baseline(scene, index)["sha256"] for index in (1, 2)] == [digest(C)] * 2
    assert [scene.result(index)["gates"][0]["passed"] for index in (0, 1, 2)] == [None, False, False]
    for kind in ("plain", "html"):
        assert all(name in body(scene.outbox()[-1], kind) for name in ("11-first.csv", "11-second.csv"))


def test_a_new_gate_needs_no_rescoring(scene):
    scene.night(B)
    scene.settings("min_weighted_f1 = 0.9")
    night = scene.run()
    assert (status(night), night.failed, len(scene.history())) == ("failed gate", True, 1)
    assert "the gate asks for 90%" in body(scene.outbox()[1])
    assert scene.run().failed and len(scene.outbox()) == 2


def test_the_approved_baseline_is_pinned(scene):
    scene.settings('baseline = "approved.csv"')
    scene.night(C, "approved.csv")
    scene.night(A, "approved.csv")
    assert status(scene.night(B)) == "worse"
    assert [baseline(scene, index)["sha256"] for index in (1, 2)] == [digest(C)] * 2


def test_a_changed_threshold_scores_only_the_newest_again(scene):
    def scored(wrong):
        rows = (
            f"{text},{category},{0.4 if i % 10 == 9 else 0.9}\n"
            for i, (text, category) in enumerate(answers(wrong))
        )
        return ("TEXT,CATEGORY,SCORE\n" + "".join(rows)).encode()

    scene.night(scored(C))
    scene.night(scored(B))
    scene.settings("threshold = 0.5")
    assert status(scene.run()) == "worse"
    assert [row["superseded"] for row in scene.history()] == [False, True, False]
    assert (scene.result()["settings"]["threshold"], scene.result()["summary"]["accuracy"]) == (0.5, 0.65)
    assert not scene.run().records


def test_an_undated_training_file_scores_the_newest_again(scene):
    scene.night(A)
    scene.night(C)
    scene.write("models/shop/training/train.csv", table(verbatims(10) + verbatims(topic="past")))
    scene.run()
    assert [(row["n"], row["superseded"]) for row in scene.history()] == [
        (200, False),
        (200, True),
        (190, False),
    ]


def test_a_broken_file_is_mailed_once_and_fails_until_a_good_one(scene):
    scene.night(C)
    week = [scene.night(BROKEN), *(scene.run() for _ in range(6))]
    assert {(status(night), night.failed) for night in week} == {("failed", True)}
    assert len(scene.outbox()) == 2 and "2026-03-11.csv" in body(scene.outbox()[1])
    night = scene.night(C, slip=19)
    assert (status(night), night.failed, len(scene.outbox())) == ("OK", False, 3)


def test_broken_settings_fail_only_their_model(scene):
    scene.etalon(model="app")
    scene.predict(C, model="app")
    scene.settings("treshold = 0.5")
    night = scene.night(C)
    assert statuses(night) == {"shop/main": "failed", "app/main": "OK"}
    assert "Did you mean threshold?" in night.account()
    scene.settings("")
    assert statuses(scene.run()) == {"shop/main": "OK", "app/main": "OK"}


def test_the_news_of_nights_without_a_server_arrives_once(scene, smtp, monkeypatch):
    scene.settings('recipients = ["a@example.org"]')
    monkeypatch.setenv("ETALON_REPORTS_SMTP_URL", f"smtp+plain://127.0.0.1:{free_port()}")
    scene.predict(C, "2026-03-08.csv")
    down = [scene.night(A, "2026-03-09.csv"), scene.night(BROKEN, "latest.csv")]
    assert [(night.failed, night.mail_owed) for night in down] == [(True, True)] * 2
    inbox = smtp()
    assert not scene.night(C, "latest.csv", slip=19).failed
    scene.run()
    (mail,) = inbox.to("a@example.org")
    assert "3 new records" in body(mail)
    assert "2026-03-09.csv (9 Mar, 50." in body(mail) and "Also failed: latest.csv" in body(mail)
