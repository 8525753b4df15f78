"""A file that is overwritten with the same answers is an edited copy, and no new delivery."""

import shutil

import pytest

from etalon_reports.archive.verbatims.erase import Search
from tests.nightly.incidents import ETALON, four, said, scored, side_by_side
from tests.nightly.scene import BROKEN, SECRET, A, C, answers, status, table, verbatims

GONE = f"{SECRET} 20 on the shop"
CLEANINGS = {
    "row removed": lambda rows: table(row for row in rows if row[0] != GONE),
    "text replaced": lambda rows: table(("removed" if text == GONE else text, name) for text, name in rows),
}


@pytest.fixture
def silent(scene):
    """A model whose only delivery, latest.csv, is 21 days old."""
    scene.night(C, "latest.csv")
    scene.wait(20)
    assert status(scene.run()) == "stale"
    return scene


@pytest.mark.parametrize("cleaning", CLEANINGS)
@pytest.mark.parametrize("etalon_too", [True, False])
def test_cleaning_the_newest_file_after_an_erasure_ends_no_silence(silent, tmp_path, cleaning, etalon_too):
    clean = CLEANINGS[cleaning]
    (tmp_path / "request.csv").write_text(f"TEXT\n{GONE}\n")
    Search(silent.store, str(tmp_path / "request.csv")).erase()
    if etalon_too:
        silent.write(ETALON, clean(verbatims()))
    night = silent.night(clean(answers(C)), "latest.csv")
    assert status(night) == "stale" and "since 10 March 2026" in night.account()
    shutil.rmtree(silent.path("state"))
    assert status(silent.run()) == "stale"
    assert silent.audit(rescore=True).damage == []
    assert status(silent.night(clean(answers(C, slip=19)), "latest.csv")) == "OK"


def test_saving_the_newest_file_again_ends_no_silence(silent):
    for content in (table(answers(C)).replace(b"\n", b"\r\n"), table(reversed(answers(C)))):
        night = silent.night(content, "latest.csv")
        assert status(night) == "stale" and "put the date in its name" in night.account()
    assert [row["superseded"] for row in silent.history()] == [True, True, False]
    assert silent.history(as_of="2026-03-15") == silent.history()


def test_touching_a_file_or_correcting_the_etalon_ends_no_silence(silent):
    silent.touch("models/shop/predictions/latest.csv")
    assert status(silent.run()) == "stale"
    silent.write(ETALON, table([(verbatims()[0][0], "Staff"), *verbatims()[1:]]))
    night = silent.run()
    assert (status(night), len(night.records)) == ("stale", 1)


def test_saving_an_older_file_again_hides_no_fall(scene):
    scene.night(C, "svm.csv")
    scene.night(A, "bert.csv")
    night = scene.night(table(reversed(answers(C))), "svm.csv")
    assert status(night) == "failed" and "give it a new name" in night.account()
    scene.path("models/shop/predictions/svm.csv").unlink()
    assert status(scene.run()) == "worse"


def test_saving_a_file_again_clears_no_failure_that_came_after_it(scene):
    scene.night(C, "svm.csv")
    scene.night(BROKEN, "bert.csv")
    assert status(scene.night(table(reversed(answers(C))), "svm.csv")) == "failed"


def test_an_older_file_with_a_date_in_its_name_may_be_saved_again(scene):
    scene.night(C)
    scene.night(A)
    assert status(scene.night(table(reversed(answers(C))), "2026-03-10.csv")) == "worse"


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("names", [("north", "south"), ("2026-03-10", "2026-03-11")])
def test_a_corrected_sample_counts_once_and_keeps_its_place(scene, names, text):
    scene.path(ETALON).unlink()
    good, bad = (f"models/shop/samples/{name}.csv" for name in names)
    first = side_by_side(four(600), 0.9, text=text)
    scene.write(good, first)
    scene.run()
    scene.write(bad, side_by_side(four(600, "later"), 0.6, text=text))
    scene.run()
    scene.write(good, first.replace("A,B\n", "B,B\n", 3))
    night = scene.run()
    counted = night.standings[0].series.counted
    assert (status(night), [record.predictions.name[:-4] for record in counted]) == ("worse", list(names))
    assert counted[0].figures.weighted_f1 == pytest.approx(543 / 600, abs=0.001)
    assert scene.audit(rescore=True).damage == []


@pytest.mark.parametrize("is_erased", [False, True])
def test_a_change_of_settings_does_not_make_a_resaved_file_the_newest(scene, rows, is_erased):
    good = scored(said(rows, 0.9), lambda at: 0.3 if at == 7 else 0.9)
    scene.night(good, "v1.csv")
    scene.night(scored(said(rows, 0.5)), "v2.csv")
    scene.settings("threshold = 0.5")
    scene.run()
    if is_erased:
        scene.path("archive/inputs/" + scene.manifest(0)["inputs"]["predictions"]["sha256"]).unlink()
    night = scene.night(good.replace(b"\n", b"\r\n"), "v1.csv")
    assert status(night) == "failed" and "If you only edited it" in night.account()
