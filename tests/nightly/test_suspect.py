"""What no fall shows: a first record that is broken, a copy of the labels, and a file that hides under last year."""

import random

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from etalon_reports import evaluate, nightly
from tests.nightly.incidents import ETALON, SIGNED, first_reason, labelled, page_1, said
from tests.nightly.scene import BROKEN, body, status, table


@pytest.mark.parametrize("right", [0, 0.25])
def test_a_first_record_that_is_no_better_than_guessing(scene, rows, right):
    assert status(scene.night(said(rows, right))) == "suspect"
    assert first_reason(scene) == "The model is hardly better than guessing."
    assert page_1(scene).startswith("Suspect. The model is hardly better than guessing.")
    assert status(scene.night(said(rows, 0.6))) == "OK"


def test_always_giving_the_commonest_answer_is_guessing_however_high_the_score(scene):
    rows = labelled({"Fine": 950, "Churn": 50})
    scene.write(ETALON, table(rows))
    assert status(scene.night(table((text, "Fine") for text, _ in rows))) == "suspect"
    assert scene.result()["summary"]["weighted_f1"] > 0.9


@pytest.mark.parametrize("seed", range(20))
def test_guessing_is_a_kappa_under_a_tenth(seed):
    chance = random.Random(seed)
    actual = chance.choices("ABC", [6, 3, 1], k=200)
    answers = [label if chance.random() < 0.1 else chance.choice("ABC") for label in actual]
    report = evaluate(pd.DataFrame({"CATEGORY": actual, "PREDICTED": answers}))
    assert report.status == ("suspect" if cohen_kappa_score(actual, answers) < 0.1 else "OK")


def test_too_few_verbatims_prove_no_guessing():
    assert evaluate(pd.DataFrame({"CATEGORY": [*"A" * 50, *"B" * 9], "PREDICTED": "A"})).status == "OK"


def test_a_first_record_whose_answers_are_mostly_empty(scene, rows):
    blanks = [(text, label if at % 5 < 2 else "") for at, (text, label) in enumerate(rows)]
    assert status(scene.night(table(blanks))) == "incomplete"
    assert "600 of 1,000" in first_reason(scene)


def test_a_copy_of_the_labels_is_suspect_and_no_baseline(scene, rows):
    scene.night(said(rows, 0.9))
    assert status(scene.night(table(rows[1:] + rows[:1]))) == "suspect"
    assert status(scene.night(table(rows[::-1]))) == "suspect"
    assert status(scene.night(said(rows, 0.9, 1))) == "OK"


def test_a_perfect_score_that_a_person_accepted_stays_ok_but_another_sign_does_not(scene, rows):
    assert status(scene.night(table(rows[1:] + rows[:1]))) == "suspect"
    nightly.accept(scene.store, "shop", **SIGNED)
    assert status(nightly.survey(scene.store)) == "OK"
    assert status(scene.night(table(rows[::-1]))) == "OK"
    scene.write("models/shop/training/all.csv", table(row for row in rows if row[1] == "D"))
    assert status(scene.run()) == "suspect"


def test_shifted_numbers(scene):
    rows = labelled(dict.fromkeys("12345678", 20))
    scene.write(ETALON, table(rows))
    assert status(scene.night(table((text, str(int(label) - 1)) for text, label in rows))) == "suspect"
    assert "shifted" in first_reason(scene)


@pytest.mark.parametrize("left", [0, 9])
def test_a_training_file_cannot_take_a_category_out_of_the_test(scene, left):
    rows = labelled({"A": 400, "B": 400, "Churn": 60})
    scene.write(ETALON, table(rows))
    scene.write("models/shop/training/all.csv", table(rows[800 + left :]))
    assert status(scene.night(said(rows, 0.9, Churn=0))) == "suspect"
    assert first_reason(scene).startswith("Hardly tested: Churn.")


def test_a_late_file_is_named_in_the_mail_once(scene, rows):
    scene.night(said(rows, 0.9))
    assert status(scene.night(said(rows, 0.88, 1), "2026-02-01.csv")) == "OK"
    assert "2026-02-01.csv came after 2026-03-10.csv" in body(scene.outbox()[-1])
    scene.night(said(rows, 0.9, 2))
    assert "came after" not in body(scene.outbox()[-1])


@pytest.mark.parametrize(("remedy", "then"), [("rename", "worse"), ("void", "OK"), ("accept", "OK")])
def test_a_broken_model_cannot_hide_under_last_year(scene, rows, remedy, then):
    scene.night(said(rows, 0.9))
    night = scene.night(said(rows, 0.6), "2025-03-11.csv")
    assert status(night) == status(scene.run()) == "suspect"
    if remedy == "rename":
        folder = scene.path("models/shop/predictions")
        (folder / "2025-03-11.csv").rename(folder / "2026-03-11.csv")
    elif remedy == "void":
        nightly.void(scene.store, night.records[0].folder, **SIGNED)
    else:
        nightly.accept(scene.store, "shop", **SIGNED)
    assert status(scene.run()) == then


def test_a_years_history_that_is_copied_in_at_once_is_not_late(scene, rows):
    scene.predict(said(rows, 0.9), "2026-03-09.csv")
    assert status(scene.night(said(rows, 0.8), "2025-03-10.csv")) == "OK"
    assert "came after" not in body(scene.outbox()[-1])


def test_an_unreadable_file_cannot_hide_under_last_year(scene, rows):
    scene.night(said(rows, 0.9))
    assert status(scene.night(BROKEN, "2025-03-11.csv")) == "failed"
    assert status(scene.night(said(rows, 0.9, 1))) == "OK"


def test_pinning_a_dummy_does_not_excuse_guessing(scene, rows):
    scene.settings('baseline = "majority.csv"')
    scene.night(table((text, "A") for text, _ in rows), "majority.csv")
    assert status(scene.night(said(rows, 0.25))) == "suspect"


def test_a_doubt_is_told_beside_a_fall_so_that_nobody_accepts_it_unseen(scene, rows):
    scene.night(said(rows, 0.9))
    scene.write("models/shop/training/all.csv", table(row for row in rows if row[1] == "D"))
    night = scene.night(said(rows, 0.8))
    assert status(night) == "worse" and "Hardly tested: D." in body(scene.outbox()[-1])


def test_empty_and_invalid_answers_add_up(scene, rows):
    kinds = ["", "", "Sorry but I cannot help with that request today.", "Sorry but I cannot help with that."]
    answers = [(text, [*kinds, label][at % 5]) for at, (text, label) in enumerate(rows)]
    assert status(scene.night(table(answers))) == "incomplete"
    assert "800 of 1,000" in first_reason(scene)


def test_a_copy_of_the_labels_that_lacks_a_row(scene, rows):
    assert status(scene.night(table(rows[1:]))) == "suspect"


def test_one_answer_for_all_in_multi_topic_where_every_verbatim_has_one_topic():
    frame = pd.DataFrame({"CATEGORY": ["Hotel|Food", "Hotel|Room"] * 50, "PREDICTED": "Hotel|Food"})
    assert evaluate(frame, multi_topic=True).status == "suspect"


def test_correcting_a_label_does_not_clear_a_copy_of_the_labels(scene, rows):
    scene.night(table(rows[::-1]))
    scene.write(ETALON, table([(rows[0][0], "B"), *rows[1:]]))
    assert status(scene.run()) == "suspect"
    nightly.accept(scene.store, "shop", **SIGNED)
    assert status(scene.run()) == "OK"


def test_an_older_model_cannot_come_back_under_last_year(scene, rows):
    scene.night(said(rows, 0.7))
    scene.night(said(rows, 0.9))
    assert status(scene.night(said(rows, 0.7), "2025-03-12.csv")) == "suspect"
    folder = scene.path("models/shop/predictions")
    (folder / "2025-03-12.csv").rename(folder / "2026-03-12.csv")
    assert status(scene.run()) == "worse"


def test_a_screen_for_a_rare_category_is_not_guessing():
    actual = ["Fraud"] * 20 + ["Fine"] * 3980
    answers = ["Fine"] * 2 + ["Fraud"] * (18 + 398) + ["Fine"] * 3582
    assert cohen_kappa_score(actual, answers) < 0.1
    assert evaluate(pd.DataFrame({"CATEGORY": actual, "PREDICTED": answers})).status == "OK"


def test_a_category_that_is_renamed_in_the_etalon_alone(scene, rows):
    scene.night(said(rows, 0.9))
    scene.write(ETALON, table(rows).replace(b",D", b",Delivery"))
    assert status(scene.run()) == "suspect"
    assert first_reason(scene) == "The model calls Delivery “D”, which is not in the etalon."
    scene.settings('[rename]\nD = "Delivery"')
    assert status(scene.run()) == "OK"
