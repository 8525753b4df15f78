"""An etalon that is corrected, grown, cut or renamed hides no fall."""

import pytest

from tests.nightly.incidents import ETALON, first_reason, four, joined, labelled, page_1, said, scored
from tests.nightly.scene import B, C, body, status, statuses, table


def test_a_renamed_etalon_keeps_its_series_and_its_gate(scene):
    scene.settings("[etalons.main]\nmin_weighted_f1 = 0.9")
    scene.night(C)
    scene.night(B)
    scene.path(ETALON).rename(scene.path("models/shop/etalons/main-v2.csv"))
    night = scene.run()
    assert (statuses(night), night.records) == ({"shop/main-v2": "failed gate"}, [])
    scene.settings("")
    assert statuses(scene.night(B, slip=19)) == {"shop/main-v2": "worse"}


def test_corrected_labels_and_a_new_threshold_are_told_with_the_former_figure(scene, rows):
    content = scored(said(rows, 0.9))
    scene.night(content)
    model_said = dict(line.split(",")[:2] for line in content.decode().splitlines())
    mistakes = [text for text, label in rows if model_said[text] != label][:60]
    scene.write(
        ETALON, table((text, model_said[text] if text in mistakes else label) for text, label in rows)
    )
    assert status(scene.run()) == "OK"
    told = "The etalon changed: 60 labels changed. Before that, weighted F1 was 90.0%."
    assert (
        told in body(scene.outbox()[-1])
        and told in page_1(scene)
        and told in scene.read("archive/index.html").decode()
    )
    assert "made on 11 March 2026" in scene.read(scene.history()[-1]["folder"] + "/report.html").decode()
    scene.settings("threshold = 0.5")
    scene.run()
    assert "threshold went from none to 0.5. Before that, weighted F1 was 96.0%." in body(scene.outbox()[-1])


def test_corrected_labels_are_no_fall_of_the_model(scene, rows):
    scene.night(said(rows, 0.95))
    scene.write(ETALON, table((text, "B" if i < 150 else label) for i, (text, label) in enumerate(rows)))
    assert status(scene.run()) == "OK"


def test_a_category_that_is_renamed_in_the_etalon_hides_no_fall(scene, rows):
    scene.night(said(rows, 0.9))
    renamed = [(text, {"A": "Apples"}.get(label, label)) for text, label in rows]
    scene.write(ETALON, table(renamed))
    assert status(scene.night(said(renamed, 0.78))) == "worse"
    assert scene.result()["comparison"]["baseline_weighted_f1"] == pytest.approx(0.9, abs=0.001)


def test_a_record_under_wrong_labels_does_not_stay_the_best(scene):
    true = four()
    wrong = [(text, "B" if i < 150 else label) for i, (text, label) in enumerate(true)]
    scene.write(ETALON, table(wrong))
    scene.night(said(true, 0.92))
    assert status(scene.night(said(wrong, 0.92, 1))) == "OK"
    scene.write(ETALON, table(true))
    assert [status(scene.run()), status(scene.night(said(wrong, 0.92, 2)))] == ["worse"] * 2


def test_an_etalon_that_is_cut_short_for_a_night_clears_no_alarm(scene, rows):
    bad = said(rows, 0.75, 1)
    scene.night(said(rows, 0.91))
    scene.night(bad)
    scene.write(
        ETALON, table([row for row in rows if f"{row[0]},{row[1]}\n".encode() in bad][::37] + rows[:4])
    )
    assert status(scene.run()) == "OK"
    scene.write(ETALON, table(rows))
    assert [status(scene.run()), status(scene.night(said(rows, 0.75, 2)))] == ["worse"] * 2


def test_a_fall_in_verbatims_that_the_etalon_has_just_gained(scene):
    old, new = four(600), four(400, "new")
    scene.write(ETALON, table(old))
    scene.night(joined(said(old, 0.9), said(new, 0.9)))
    scene.write(ETALON, table(old + new))
    assert status(scene.night(joined(said(old, 0.9, 1), said(new, 0.2)))) == "worse"
    assert scene.audit(rescore=True).damage == []


def test_renaming_a_category_that_slid_clears_no_alarm(scene):
    rows = labelled({"Returns": 60, "B": 900, "C": 900})
    scene.write(ETALON, table(rows))
    for step, right in enumerate((0.9, 0.7, 0.55)):
        scene.night(said(rows, 0.8 + step * 0.03, Returns=right))
    scene.settings('[rename]\nReturns = "Refunds"')
    assert status(scene.run()) == "worse" and first_reason(scene).startswith("Refunds fell")


def test_an_etalon_that_is_copied_and_then_removed_is_renamed(scene):
    scene.settings("[etalons.main]\nmin_weighted_f1 = 0.9")
    scene.night(C)
    scene.night(B)
    scene.etalon("main-v2.csv")
    scene.run()
    scene.path(ETALON).unlink()
    assert statuses(scene.run()) == {"shop/main-v2": "failed gate"}
    mails = len(scene.outbox())
    scene.path("models/shop/etalons/main-v2.csv").rename(scene.path("models/shop/etalons/v3.csv"))
    assert statuses(scene.run()) == {"shop/v3": "failed gate"} and len(scene.outbox()) == mails
