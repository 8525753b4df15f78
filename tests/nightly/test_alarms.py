"""Falls of the whole, a category or a slice, in none of which a broken model may read OK."""

import random

from tests.nightly.incidents import ETALON, alarms, first_reason, four, labelled, page_1, said
from tests.nightly.scene import C, body, status, table, verbatims


def test_a_fall_lasts_until_the_model_is_back(scene, rows):
    nights = [scene.night(said(rows, right, seed)) for seed, right in enumerate((0.91, 0.72, 0.70, 0.91))]
    assert list(map(status, nights)) == ["OK", "worse", "worse", "OK"]
    assert scene.result(2)["comparison"]["baseline"]["name"] == "2026-03-10.csv"
    assert "first record" in body(scene.outbox()[0]) and "first record" not in body(scene.outbox()[1])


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


def test_missing_rows_are_misses_in_the_comparison(score):
    rows = four()
    whole = said(rows, 0.9).splitlines(keepends=True)
    part = b"".join(line for i, line in enumerate(whole) if i % 100 < 91)
    outcome = score(table(rows), part, "--fail-if-worse", baseline=b"".join(whole))
    assert (outcome.status, outcome.result["comparison"]["n"]) == (1, 1000)
    assert "Failed gate. The predictions are incomplete" in outcome.output


def test_a_perfect_score_never_becomes_the_best(scene):
    scene.night(C)
    scene.night(table(reversed(verbatims())))
    assert [scene.result(index)["series"]["is_best"] for index in (0, 1)] == [True, False]
