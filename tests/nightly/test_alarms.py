"""Staged incidents, in none of which a broken model may read OK."""

import datetime as dt
import json
import os
import random
import shutil

import pytest

from etalon_reports import nightly
from etalon_reports.archive.erase import erase
from etalon_reports.archive.scorer import Scorer
from etalon_reports.evaluation.result import Result
from etalon_reports.report import headline
from tests.nightly.scene import BROKEN, SECRET, A, B, C, answers, body, status, statuses, table, verbatims

ETALON = "models/shop/etalons/main.csv"
SIGNED = {"by": "Ann Lee", "reason": "The cheaper model is good enough."}


def labelled(sizes, batch=""):
    """Rows of (text, category), with so many of each category."""
    return [(f"{SECRET} {batch} {name} {i}", name) for name, size in sizes.items() for i in range(size)]


def four(n=1000, batch=""):
    return labelled(dict.fromkeys("ABCD", n // 4), batch)


def said(rows, right, seed=0, **own):
    """Exactly the share `right` of each category is right, or its `own` share. One seed errs on the same rows."""
    by_category = {}
    for text, category in rows:
        by_category.setdefault(category, []).append(text)
    chance, found = random.Random(seed), []
    for category, texts in by_category.items():
        others = [name for name in by_category if name != category and name not in own]
        hits = set(chance.sample(texts, len(texts))[: round(own.get(category, right) * len(texts))])
        found += [(t, category if t in hits else others[i % len(others)]) for i, t in enumerate(texts)]
    return table(found)


def scored(content, score=lambda i: 0.9):
    header, *lines = content.decode().splitlines()
    return "\n".join([f"{header},SCORE", *(f"{line},{score(i)}" for i, line in enumerate(lines))]).encode()


def side_by_side(rows, right, seed=0, text=True):
    lines = said(rows, right, seed).decode().splitlines()[1:]
    both = [
        f"{line.rpartition(',')[0]},{row[1]},{line.rpartition(',')[2]}"
        for line, row in zip(lines, rows, strict=True)
    ]
    lines = ["TEXT,CATEGORY,PREDICTED", *both]
    return "\n".join(line if text else line.partition(",")[2] for line in lines)


def alarms(scene, index=-1):
    return {(each["kind"], each["name"], each["against"]) for each in scene.result(index)["alarms"]}


def page_1(scene):
    return headline(Result.from_json(json.dumps(scene.result()).encode()))


def first_reason(scene):
    """The line under the first series' name in the newest mail."""
    return body(scene.outbox()[-1]).splitlines()[3].strip()


@pytest.fixture
def rows(scene):
    scene.write(ETALON, table(four()))
    return four()


def test_a_fall_lasts_until_the_model_is_back(scene, rows):
    nights = [scene.night(said(rows, right, seed)) for seed, right in enumerate((0.91, 0.72, 0.70, 0.91))]
    assert list(map(status, nights)) == ["OK", "worse", "worse", "OK"]
    assert scene.result(2)["comparison"]["baseline"]["name"] == "2026-03-10.csv"
    assert "first record" in body(scene.outbox()[0]) and "first record" not in body(scene.outbox()[1])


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


def test_a_slow_slide_is_caught_against_the_best(scene, rows):
    nights = [status(scene.night(said(rows, 0.9 - week / 200, seed=week))) for week in range(13)]
    assert nights[0] == "OK" and set(nights[9:]) == {"worse"}
    assert ("overall", None, "best") in alarms(scene)
    assert "the best, 2026-03-10.csv (10 March 2026)" in first_reason(scene)


def test_one_dead_category_of_77_leads_though_the_rest_improve(scene):
    rows = labelled({f"c{number}": 38 for number in range(77)})
    scene.write(ETALON, table(rows))
    scene.settings("fail_if_worse = true")
    scene.night(said(rows, 0.79, c7=0.79))
    night = scene.night(said(rows, 0.85, c7=0))
    assert (status(night), night.failed, scene.result()["comparison"]["verdict"]) == (
        "failed gate",
        True,
        "better",
    )
    assert page_1(scene).startswith("Failed gate. c7 is no longer found") and first_reason(scene).startswith(
        "c7 "
    )


def test_a_small_category_that_is_never_found_any_more(scene):
    rows = labelled({f"c{number}": 40 for number in range(76)} | {"Rare": 9})
    scene.write(ETALON, table(rows))
    nights = [scene.night(said(rows, 0.8, Rare=found / 9)) for found in (9, 4, 0)]
    assert list(map(status, nights)) == ["OK", "OK", "worse"]
    assert page_1(scene).startswith("Worse. Rare ") and first_reason(scene).startswith("Rare ")


def test_a_category_that_slides_is_held_to_its_own_best(scene):
    rows = labelled({"A": 500, "B": 500, "C": 500, "Churn": 100})
    scene.write(ETALON, table(rows))
    for step, right in enumerate((0.9, 0.75, 0.6, 0.45)):
        night = scene.night(said(rows, 0.8 + step / 25, Churn=right))
    assert (status(night), scene.result()["comparison"]["verdict"]) == ("worse", "better")
    assert ("category", "Churn", "best") in alarms(scene)


def test_a_missed_target_does_not_switch_the_watch_off(scene, rows):
    scene.settings('[categories."A"]\nmin_recall = 0.99')
    assert [status(scene.night(said(rows, 0.9, seed))) for seed in (1, 2)] == ["failed gate"] * 2
    assert status(scene.night(table((text, "A") for text, _ in rows))) == "worse"


def test_a_harmful_setting_is_an_alarm_that_names_it(scene, rows):
    scene.night(scored(said(rows, 0.89), lambda i: 0.995 if i % 8 == 0 else 0.9))
    scene.settings("threshold = 0.99")
    assert status(scene.run()) == "worse" and ("overall", None, "best") in alarms(scene)
    assert "threshold went from none to 0.99" in first_reason(scene) and "threshold" in page_1(scene)
    scene.settings("")
    assert status(scene.run()) == "OK"


def test_one_language_lost_names_the_slice(scene):
    rows = four(2400)
    language = {text: "it" if i % 20 == 0 else ("de", "fr")[i % 2] for i, (text, _) in enumerate(rows)}
    scene.write(ETALON, "TEXT,CATEGORY,LANG\n" + "".join(f"{t},{c},{language[t]}\n" for t, c in rows))
    scene.settings('slice = "LANG"')
    italian, rest = ([row for row in rows if (language[row[0]] == "it") is side] for side in (True, False))
    for others, own in ((0.71, 0.71), (0.735, 0.24)):
        night = scene.night(said(rest, others) + said(italian, own).partition(b"\n")[2])
    assert abs(scene.result()["comparison"]["weighted_f1_change"]) < 0.005
    assert status(night) == "worse" and first_reason(scene).startswith("The slice it fell")


def test_equally_good_versions_seldom_raise_an_alarm(scene, rows):
    def version(seed):
        chance = random.Random(seed)
        return table((t, c if chance.random() < 0.85 else chance.choice("ABCD")) for t, c in rows)

    assert [status(scene.night(version(seed))) for seed in range(30)].count("worse") <= 3


@pytest.mark.parametrize("text", [True, False])
def test_fresh_samples_are_one_series_compared_unpaired(scene, text):
    shutil.rmtree(scene.path("models/shop/etalons"))
    nights = []
    for week, right in enumerate((0.9, 0.89, 0.66, 0.76, 0.88)):
        scene.write(
            f"models/shop/samples/{scene.today}.csv", side_by_side(four(600, week), right, week, text)
        )
        nights.append(statuses(scene.run()))
        scene.wait(6)
    assert nights == [{"shop/samples": word} for word in ("OK", "OK", "worse", "worse", "OK")]
    assert scene.result(2)["comparison"]["paired"] is False and "unpaired" in page_1(scene)
    assert "etalon changed" not in body(scene.outbox()[-1])
    assert scene.audit(rescore=True).damage == []


def test_an_unpaired_alarm_lasts_until_half_of_the_fall_is_regained(scene):
    nights = []
    for week, (n, right) in enumerate(((600, 0.9), (600, 0.7), (16, 0.75), (40, 0.7), (40, 0.9))):
        content = side_by_side(four(n, week), right, week)
        scene.write(f"models/shop/samples/{scene.today}.csv", content)
        nights.append(statuses(scene.run())["shop/samples"])
    assert nights == ["OK", "worse", "worse", "worse", "OK"]
    assert {alarm["test"] for alarm in scene.result(2)["alarms"] if alarm["kind"] == "overall"} == {"held"}


@pytest.mark.parametrize("match", ["text", "row"])
def test_fresh_samples_by_overwriting_the_etalon(scene, match):
    scene.settings(f'match = "{match}"')
    nights = []
    for week, right in enumerate((0.9, 0.89, 0.66)):
        rows = four(600, week)
        rows = rows[week * 150 :] + rows[: week * 150]
        scene.write(ETALON, table(rows))
        nights.append(status(scene.night(said(rows, right, week))))
    assert nights == ["OK", "OK", "worse"] and scene.result()["comparison"]["paired"] is False


def test_missing_rows_are_misses_in_the_comparison(score):
    rows = four()
    whole = said(rows, 0.9).splitlines(keepends=True)
    part = b"".join(line for i, line in enumerate(whole) if i % 100 < 91)
    outcome = score(table(rows), part, "--fail-if-worse", baseline=b"".join(whole))
    assert (outcome.status, outcome.result["comparison"]["n"]) == (1, 1000)
    assert "Failed gate. The predictions are incomplete" in outcome.output


def test_a_new_threshold_that_the_old_file_cannot_take(scene, rows):
    scene.night(said(rows, 0.95))
    scene.settings("threshold = 0.3")
    assert status(scene.night(scored(said(rows, 0.5)))) == "worse"
    assert scene.result()["comparison"]["paired"] and scene.audit(rescore=True).damage == []


def test_a_pinned_baseline_does_not_hide_a_fall_from_the_best(scene, rows):
    scene.settings('baseline = "2026-03-10.csv"')
    assert [status(scene.night(said(rows, right))) for right in (0.7, 0.94, 0.74)] == ["OK", "OK", "worse"]
    assert scene.result()["comparison"]["verdict"] == "better" and ("overall", None, "best") in alarms(scene)


@pytest.mark.parametrize("other", ["app", "web"])
@pytest.mark.parametrize(("covered", "expected"), [(15, "OK"), (20, "failed"), (170, "failed")])
def test_a_shared_file_that_is_cut_short_fails_the_other_series(scene, other, covered, expected):
    """The other etalon holds half of the first, and 200 verbatims of its own."""
    scene.write(f"models/shop/etalons/{other}.csv", table(verbatims(100) + verbatims(topic="app")))
    scene.night(table(answers(C) + answers(C, topic="app")))
    night = scene.night(
        table(answers(C, slip=19) + answers(C, covered - 1, "app") + answers(C, topic="app")[-1:])
    )
    # With 170, it has just 90% of the whole etalon, and scores as incomplete.
    assert statuses(night) == {
        "shop/main": "OK",
        f"shop/{other}": "incomplete" if covered == 170 else expected,
    }


@pytest.mark.parametrize("same_night", [False, True])
def test_a_file_stamped_in_the_future_hides_nothing(scene, same_night):
    scene.settings("settle_seconds = 0")
    scene.predict(C, "good.csv")
    ahead = (scene.now() + dt.timedelta(400)).timestamp()
    os.utime(scene.path("models/shop/predictions/good.csv"), (ahead, ahead))
    if not same_night:
        scene.run()
    assert status(scene.night(A, "bad.csv")) == "worse"
    shutil.rmtree(scene.path("state"))
    assert status(scene.run()) == "worse"


def test_v10_is_newer_than_v9(scene):
    scene.predict(A, "v10.csv")
    night = scene.night(C, "v9.csv")
    assert (status(night), night.standings[0].record.predictions.name) == ("worse", "v10.csv")


@pytest.mark.parametrize("model", ["shop", None])
@pytest.mark.parametrize(
    ("heading", "advice"),
    [
        ("[etalons.mian]\nmin_weighted_f1", "Did you mean main?"),
        ("[etalons.quite-another]\nmin_weighted_f1", "Did you mean main?"),
        ('[categories."Prize"]\nmin_recall', "Did you mean Price?"),
    ],
)
def test_a_gate_under_a_heading_that_names_nothing_fails(scene, model, heading, advice):
    scene.settings(f"{heading} = 0.99", model=model)
    night = scene.night(C)
    assert statuses(night)["shop/main"] == "failed" and advice in night.account()


def test_a_heading_for_another_model_is_no_slip(scene):
    scene.write("models/app/etalons/mail.csv", table(four(40)))
    scene.predict(said(four(40), 0.9), model="app")
    scene.settings("[etalons.mail]\nmin_weighted_f1 = 0.5\n[categories.A]\nmin_recall = 0.5", model=None)
    assert set(statuses(scene.night(C)).values()) == {"OK"}
    assert [target["met"] for target in scene.result()["targets"]] == [None]


def test_a_renamed_etalon_keeps_its_series_and_its_gate(scene):
    scene.settings("[etalons.main]\nmin_weighted_f1 = 0.9")
    scene.night(C)
    scene.night(B)
    scene.path(ETALON).rename(scene.path("models/shop/etalons/main-v2.csv"))
    night = scene.run()
    assert (statuses(night), night.records) == ({"shop/main-v2": "failed gate"}, [])
    scene.settings("")
    assert statuses(scene.night(B, slip=19)) == {"shop/main-v2": "worse"}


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


def test_verify_compares_with_a_baseline_that_was_only_just_pinned(scene):
    scene.night(C, "first.csv")
    scene.night(C, "second.csv", slip=19)
    scene.settings('baseline = "first.csv"')
    scene.predict(B, "third.csv")
    nightly.verify(scene.store, "shop")
    scene.run()
    on_demand, nightly_one = (scene.result(index) for index in (-2, -1))
    assert on_demand["series"]["on_demand"] and on_demand["comparison"]["baseline"]["name"] == "first.csv"
    assert on_demand["comparison"] == nightly_one["comparison"]


@pytest.mark.parametrize("name", ["empty.csv", "shop-2.csv"])
def test_an_empty_file_is_cleared_by_the_good_one_after_it(scene, name):
    scene.etalon("app.csv", topic="app")
    scene.predict(C, "app-1.csv", topic="app")
    scene.night(C, "shop-1.csv")
    assert statuses(scene.night(b"", name))["shop/main"] == "failed"
    assert set(statuses(scene.night(C, "shop-3.csv", slip=19)).values()) == {"OK"}


def test_a_good_file_for_one_etalon_does_not_clear_the_others_empty_one(scene):
    scene.etalon("app.csv", topic="app")
    scene.predict(C, "app-1.csv", topic="app")
    scene.night(C, "shop-1.csv")
    scene.predict(b"", "app-2.csv")
    assert statuses(scene.night(C, "shop-2.csv", slip=19)) == {"shop/app": "failed", "shop/main": "OK"}


def test_a_file_that_crashes_the_reader_fails_by_name(scene, monkeypatch):
    load = Scorer.load

    def crash(self, inputs, settings):
        if inputs["predictions"].name == "odd.csv":
            raise RecursionError(SECRET)
        return load(self, inputs, settings)

    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "load", crash)
        night = scene.night(C, "odd.csv")
        assert status(night) == "failed" and "odd.csv could not be read" in night.account()
        assert SECRET not in night.account()
        assert status(scene.night(C, slip=19)) == "OK"
    assert len(scene.run().records) == 1


def test_a_model_can_unset_the_stores_threshold(scene):
    scene.settings("threshold = 0.5", model=None)
    assert status(scene.night(C)) == "failed"
    scene.settings('threshold = "none"')
    assert status(scene.run()) == "OK"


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


def test_a_late_file_that_changes_the_alarms_has_the_newest_scored_again(scene):
    scene.night(B, "2026-03-09.csv")
    assert status(scene.night(C, "2026-03-01.csv")) == "worse"
    assert ("overall", None, "baseline") in alarms(scene) and scene.history()[-2]["superseded"]


def test_a_perfect_score_never_becomes_the_best(scene):
    scene.night(C)
    scene.night(table(reversed(verbatims())))
    assert [scene.result(index)["series"]["is_best"] for index in (0, 1)] == [True, False]


def test_the_best_survives_an_erasure(scene, rows):
    scene.night(said(rows, 0.9), "latest.csv")
    erase(scene.store, scene.today)
    assert status(scene.night(said(rows, 0.885), "latest.csv")) == "worse"


def joined(first, *others):
    return first + b"".join(other.partition(b"\n")[2] for other in others)


@pytest.fixture
def sample(scene):
    """Plays a night with one more sample, and gives the status."""
    scene.path(ETALON).unlink()

    def night(content):
        scene.write(f"models/shop/samples/{scene.today}.csv", content)
        return status(scene.run())

    return night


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


def test_accepted_predictions_are_never_worse_than_themselves(scene):
    old, new = four(400), four(800, "new")
    scene.write(ETALON, table(old))
    for right in (0.95, 0.85):
        scene.night(joined(said(old, right), said(new, 0.6)))
    nightly.accept(scene.store, "shop", **SIGNED)
    scene.write(ETALON, table(old + new))
    assert status(scene.run()) == "OK" and not scene.result()["alarms"]
    assert scene.audit(rescore=True).damage == []


def test_a_sample_that_adds_bad_verbatims_to_the_last_one(sample):
    first, more = (side_by_side(four(600, week), right) for week, right in enumerate((0.9, 0.3)))
    assert [sample(first), sample(first + "\n" + more.partition("\n")[2])] == ["OK", "worse"]


def test_a_lucky_handful_does_not_become_the_best(sample):
    sample(side_by_side(four(600), 0.9))
    assert sample(side_by_side(four(12, "few"), 1) + "\nmore,A,B") == "OK"
    assert sample(side_by_side(four(600, "later"), 0.76)) == "worse"


def test_a_sample_that_lacks_the_fallen_category_has_not_recovered(sample):
    rest = side_by_side(labelled({"B": 300, "C": 300}), 0.9)
    for week, found in enumerate((36, 4)):
        rare = "".join(f"\n{week} {i},A,{'A' if i < found else 'B'}" for i in range(40))
        sample(rest.replace(SECRET, str(week)) + rare)
    assert sample(rest) == "worse"


def test_a_sample_stamped_in_the_future_hides_none_beside_it(scene, sample):
    scene.settings("settle_seconds = 0")
    scene.write("models/shop/samples/north.csv", side_by_side(four(600), 0.9))
    ahead = (scene.now() + dt.timedelta(400)).timestamp()
    os.utime(scene.path("models/shop/samples/north.csv"), (ahead, ahead))
    assert sample(side_by_side(four(600, "south"), 0.5)) == "worse"


def test_a_harmful_setting_after_nothing_but_perfect_scores(scene, rows):
    for low in (0.9, 0.8):
        scene.night(scored(said(rows, 1), lambda i, low=low: low if i % 10 else 0.995))
    scene.settings("threshold = 0.99")
    assert status(scene.run()) == "worse"


@pytest.mark.parametrize("then", ['baseline = "keywords.csv"', ""])
def test_a_rollback_to_what_is_or_was_pinned_is_not_accepted(scene, rows, then):
    scene.write("models/shop/keywords.csv", said(rows, 0.6))
    scene.settings('baseline = "keywords.csv"')
    scene.night(said(rows, 0.94))
    scene.settings(then)
    if not then:
        scene.path("models/shop/keywords.csv").unlink()
    assert status(scene.night(said(rows, 0.6))) == "worse"


def test_a_pin_that_clears_an_alarm_is_told(scene):
    scene.night(C)
    scene.night(A, "bad.csv")
    scene.settings('baseline = "bad.csv"')
    scene.run()
    assert "pinned bad.csv" in first_reason(scene) and "pinned bad.csv" in scene.audit().account()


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
