"""Which files count, what their dates are, and what happens when they move."""

import datetime as dt
import os
import shutil
import threading
import time

import pytest

from etalon_reports import nightly
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.scorer import Scorer
from etalon_reports.errors import InputError
from etalon_reports.nightly.folders import date_in
from etalon_reports.settings import stem
from tests.nightly.scene import BROKEN, A, B, C, answers, body, status, statuses, table, verbatims

PREDICTIONS = "models/shop/predictions"


def move(scene, old, new):
    scene.path(f"{PREDICTIONS}/{old}").replace(scene.path(f"{PREDICTIONS}/{new}"))


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("run_2026-03-01_vs_2026-01-01.csv", dt.date(2026, 3, 1)),
        ("2026-13-45_2026-02-28T10.csv", dt.date(2026, 2, 28)),
        ("12026-03-011.csv", None),
    ],
)
def test_the_first_real_date_in_a_name_counts(name, day):
    assert date_in(name) == day


@pytest.mark.parametrize(
    ("name", "etalon"),
    [("main.csv", "main"), ("main.CSV.gz", "main"), ("v1.2.xlsx", "v1.2"), ("main", "main")],
)
def test_an_etalon_is_known_by_its_stem(name, etalon):
    assert stem(name) == etalon


def test_hidden_lock_and_part_files_are_ignored_and_no_file_is_changed(scene):
    scene.predict(C)
    for name in (".hidden.csv", "~$open.xlsx", "upload.csv.part", "x.crdownload", "README.md", ".old/a.csv"):
        scene.predict(BROKEN, name)

    def files():
        return {
            p: (p.stat().st_mtime, p.read_bytes()) for p in scene.path("models").rglob("*") if p.is_file()
        }

    before = files()
    assert not scene.run().failed
    assert files() == before


def test_a_renamed_file_is_not_new(scene):
    scene.night(A, "first.csv")
    scene.night(C, "second.csv")
    move(scene, "first.csv", "2026-03-12.csv")
    assert not scene.run().records
    move(scene, "2026-03-12.csv", "old.csv")
    scene.touch(f"{PREDICTIONS}/old.csv")
    assert not scene.run().records


def test_rotating_latest_to_previous_adds_only_the_new_content(scene):
    scene.night(C, "latest.csv")
    for wrong in (B, A):
        move(scene, "latest.csv", "previous.csv")
        scene.predict(wrong, "latest.csv")
        scene.touch(f"{PREDICTIONS}/previous.csv")
        night = scene.run()
    assert (status(night), len(scene.history())) == ("worse", 3)


def test_older_content_moved_over_the_newest_is_a_rollback(scene):
    scene.night(A, "old.csv")
    scene.night(C, "latest.csv")
    move(scene, "old.csv", "latest.csv")
    assert status(scene.run()) == "worse"


def test_an_overwrite_that_keeps_size_and_time_is_seen(scene):
    scene.night(C, "latest.csv")
    path = scene.path(f"{PREDICTIONS}/latest.csv")
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b",Price", b",Staff"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert status(scene.run()) == "worse"


def test_a_link_is_followed(scene, tmp_path):
    scene.write("elsewhere.csv", table(answers(C)))
    scene.path(PREDICTIONS).mkdir()
    scene.path(f"{PREDICTIONS}/latest.csv").symlink_to(scene.path("elsewhere.csv"))
    scene.run()
    scene.write("elsewhere.csv", table(answers(A)))
    assert status(scene.run()) == "worse"


def test_a_file_dated_in_the_future_hides_nothing(scene):
    scene.night(C)
    scene.night(C, "2026-09-11.csv", slip=19)
    assert status(scene.night(A)) == "worse"
    scene.night(C, slip=18)
    scene.wait(30)
    assert status(scene.run()) == "stale"


def test_a_file_that_is_being_written_is_waited_for(scene):
    scene.settings("settle_seconds = 1")
    scene.predict(C, n=100)
    path = scene.path(f"{PREDICTIONS}/{scene.today}.csv")
    path.touch()
    writer = threading.Timer(0.3, path.write_bytes, [table(answers(C))])
    writer.start()
    night = scene.run()
    assert (status(night), len(scene.history())) == ("OK", 1)
    assert time.time() - path.stat().st_mtime >= 1


def test_a_file_that_changes_while_it_is_read_is_read_again(scene, monkeypatch):
    scene.predict(C, "latest.csv")
    take, pending = LocalCopies.take, [A]

    def overwrite_after(self, path):
        digest = take(self, path)
        if path.endswith("latest.csv") and pending:
            scene.predict(pending.pop(), "latest.csv")
        return digest

    monkeypatch.setattr(LocalCopies, "take", overwrite_after)
    scene.run()
    assert (len(scene.history()), scene.result()["summary"]["accuracy"]) == (1, 0.5)
    assert not scene.audit(rescore=True).damage


def test_a_backfill_larger_than_the_room_for_copies_is_scored(scene, monkeypatch):
    monkeypatch.setattr("etalon_reports.archive.copies._ROOM", 1)
    for day, wrong in enumerate((A, B, C), start=1):
        scene.predict(wrong, f"2026-03-0{day}.csv")
    scene.run()
    assert [scene.result(index)["summary"]["accuracy"] for index in range(3)] == [0.5, 0.75, 0.95]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("models/shop/new.csv", "Tables belong in"),
        ("models/shop/prediction/new.csv", "Did you mean predictions/?"),
        ("models/shop/predictions/march/new.csv", "Move its files up"),
        ("models/shop/settings.toml.txt", "settings in settings.toml"),
        ("models/new.csv", "Files belong in"),
        ("models/shop/etalons/main.tsv", "are both the etalon main"),
        ("models/other/predictions/new.csv", "holds no etalon"),
    ],
)
def test_a_misplaced_file_fails(scene, path, advice):
    scene.night(C)
    scene.write(path, table(answers(A)))
    night = scene.run()
    assert night.standings[0].status == "failed" and advice in night.account()


def test_a_gate_under_a_misspelt_etalon_fails(scene):
    scene.settings("[etalons.mian]\nmin_weighted_f1 = 0.99")
    night = scene.night(C)
    assert statuses(night)["shop/main"] == "failed" and "Did you mean main?" in night.account()


@pytest.mark.parametrize(
    ("folder", "expected"), [("models/shop", "stale"), ("models/shop/etalons", "failed")]
)
def test_a_removed_model_or_etalon_is_not_ok(scene, folder, expected):
    scene.settings('recipients = "a@example.org"')
    scene.night(C)
    shutil.rmtree(scene.path(folder))
    assert status(scene.run()) == expected
    assert [mail["To"] for mail in scene.outbox()] == ["a@example.org"] * 2


def test_removing_a_regression_does_not_undo_it(scene):
    scene.night(C)
    scene.night(A, "bad.csv")
    scene.path(f"{PREDICTIONS}/bad.csv").unlink()
    assert status(scene.run()) == "worse"


def test_a_broken_file_among_good_ones_fails_that_night_only(scene):
    scene.predict(BROKEN, "2026-03-01.csv")
    first = scene.night(C)
    assert (status(first), first.failed, scene.run().failed) == ("OK", True, False)
    assert "2026-03-01.csv" in first.account() and "2026-03-01.csv" in body(scene.outbox()[0])


def test_a_cut_off_upload_fails_the_etalon_it_was_meant_for(scene):
    scene.etalon("app.csv", topic="app")
    scene.night(table(answers(C) + answers(C, topic="app")))
    assert statuses(scene.night(C, n=100)) == {"shop/main": "failed", "shop/app": "OK"}


def test_a_failure_is_tried_again_only_when_something_changes(scene, monkeypatch):
    scene.predict(C, "2026-03-01.csv", n=150)
    scene.run()
    tried, evaluate = [], Scorer.load

    def spy(self, inputs, *rest):
        tried.append(inputs["predictions"].name)
        return evaluate(self, inputs, *rest)

    monkeypatch.setattr(Scorer, "load", spy)
    scene.night(C, "2026-03-02.csv")
    scene.settings("min_coverage = 0.7")
    scene.run()
    assert tried == ["2026-03-02.csv", "2026-03-01.csv"] and len(scene.history()) == 2


def test_a_broken_etalon_fails_until_it_is_restored(scene):
    scene.night(C)
    scene.write("models/shop/etalons/main.csv", BROKEN)
    assert status(scene.run()) == "failed"
    scene.etalon()
    assert (status(scene.run()), len(scene.history())) == ("OK", 1)


def test_a_new_or_corrected_etalon_scores_only_the_newest(scene):
    scene.night(A)
    scene.night(C)
    scene.etalon("part.csv", n=100)
    scene.etalon(n=180)
    scene.run()
    assert sorted((row["date"], row["n"]) for row in scene.history()) == [
        *[("2026-03-10", 200), ("2026-03-11", 100), ("2026-03-11", 180), ("2026-03-11", 200)]
    ]


def test_the_training_file_is_the_newest_no_later_than_the_predictions(scene):
    for day, seen in (("01", 10), ("05", 20), ("20", 30)):
        scene.write(
            f"models/shop/training/2026-03-{day}.csv", table(verbatims(seen) + verbatims(topic="past"))
        )
    scene.predict(A, "2026-03-04.csv")
    scene.night(C, "2026-03-05.csv")
    assert [row["n"] for row in scene.history()] == [190, 180]
    assert scene.manifest()["inputs"]["baseline_training"]["name"] == "2026-03-01.csv"


def test_approving_a_regression_accepts_it(scene):
    scene.settings("fail_if_worse = true")
    scene.night(C)
    assert status(scene.night(B, "v2.csv")) == "failed gate"
    scene.settings('fail_if_worse = true\nbaseline = "v2.csv"')
    assert status(scene.run()) == "OK"
    assert status(scene.night(A)) == "failed gate"


def test_a_missing_baseline_fails_and_one_beside_the_folders_is_found(scene):
    scene.settings('baseline = "approved.csv"')
    assert status(scene.night(B)) == "failed"
    scene.write("models/shop/approved.csv", table(answers(C)))
    assert status(scene.run()) == "worse"


def test_an_upgrade_and_a_lost_state_rescore_nothing(scene, monkeypatch):
    for wrong in (A, C, A):
        scene.night(wrong, "latest.csv")
    monkeypatch.setattr("etalon_reports.archive.chain.__version__", "9.0")
    shutil.rmtree(scene.path("state"))
    scene.touch(f"{PREDICTIONS}/latest.csv")
    assert (status(scene.run()), len(scene.history())) == ("worse", 3)


def test_a_store_with_no_model_is_an_error(tmp_path):
    (tmp_path / "models").mkdir()
    with pytest.raises(InputError, match="has no model"):
        nightly.run(nightly.Store(tmp_path))


def test_a_missing_setting_is_named_as_the_store_spells_it_and_the_backlog_then_scores(scene):
    scene.write("models/shop/etalons/main.csv", table((text, f"{topic}|Shop") for text, topic in verbatims()))
    scene.night(C)
    assert "give multi_topic = true. If the mark" in scene.night(B).account()
    scene.settings("multi_topic = true")
    assert (status(scene.run()), len(scene.history())) == ("worse", 2)
