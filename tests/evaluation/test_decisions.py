"""Comparison, gates, what to fix, etalon health, slices and the examples behind them."""

import pandas as pd
import pytest

from etalon_reports import evaluate
from etalon_reports.evaluation.result import Fix, Result, Shortfall

ETALON = pd.DataFrame(
    {"TEXT": [f"text {at}" for at in range(105)], "CATEGORY": [*"a" * 50, *"b" * 50, *"c" * 5]}
)


def wrong(rows, said="b"):
    return ETALON.assign(CATEGORY=ETALON.CATEGORY.mask(ETALON.index.isin(rows), said))


def csv(frame):
    return frame.to_csv(index=False)


def test_verdicts():
    good, bad = wrong([0, 1]), wrong(range(1, 21))
    worse = evaluate(ETALON, bad, baseline=good).comparison
    assert (worse.verdict, worse.fixed, worse.broken) == ("worse", 1, 19)
    assert [c.name for c in worse.categories if c.clear] == ["a", "b"]
    assert evaluate(ETALON, good, baseline=bad).comparison.verdict == "better"
    same = evaluate(ETALON, good, baseline=good).comparison
    assert (same.verdict, same.p_value, same.weighted_f1_change) == ("no_clear_change", 1, 0)


def test_a_comparison_is_on_what_the_baseline_answers_and_neither_learned():
    files = {"baseline": wrong([0])[:60], "training": ETALON[10:20]}
    comparison = evaluate(ETALON, wrong([0]), **files, min_coverage=0.5).comparison
    assert (comparison.n, comparison.weighted_f1_change) == (50, 0)


def test_a_thin_baseline_cannot_open_a_gate(score):
    score(csv(ETALON), csv(wrong(range(30))), "--fail-if-worse", baseline=csv(ETALON[40:])).refused(
        "baseline"
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--min-weighted-f1 0.9", 1),
        ("--min-weighted-f1 0.7", 0),
        ("--min-category-f1 0.75", 0),  # a has exactly 2·30 / (2·30 + 20); c has too few to count
        ("--min-category-f1 0.76", 1),
        ("--fail-if-worse", 1),
    ],
)
def test_gates_set_the_exit_status(score, options, status):
    outcome = score(
        csv(ETALON), csv(wrong([*range(20), *range(100, 105)])), options, baseline=csv(wrong([0]))
    )
    assert (outcome.status, [gate["passed"] for gate in outcome.result["gates"]]) == (status, [not status])


def test_what_to_fix_first():
    # a: F1 60/80, weight 50. b: F1 100/120, weight 50.
    assert evaluate(ETALON, wrong(range(20))).findings.fix_first == (
        Fix("a", pytest.approx(50 / 105 * (1 / 4 + 1 / 6)), "misses", "b", 20),
        Fix("b", pytest.approx(50 / 105 * (1 / 4 + 1 / 6)), "takes", "a", 20),
    )
    assert evaluate(ETALON, wrong(range(3), "")).findings.fix_first[0].other is None


def test_health():
    learned = [("a", f"learned {at}") for at in range(600)] + [("b", "text 60"), ("d", "Text, 61!")]
    health = evaluate(
        ETALON, wrong([60], "a"), training=pd.DataFrame(learned, columns=["CATEGORY", "TEXT"])
    ).health
    assert (health.near_copies, health.not_tested, health.not_trained) == (1, ("d",), ("c",))
    assert health.short == (Shortfall("a", training=600, etalon=50, add=70),)
    assert health.weighted_f1_with_seen == pytest.approx((50 * 100 / 101 + 50 * 98 / 99 + 5) / 105)


def test_an_etalon_that_was_mostly_trained_on_is_refused(score):
    score(csv(ETALON), csv(wrong([0])), training=csv(ETALON[:53])).refused("53 of the 105", "training.csv")


def test_slices():
    etalon = ETALON.assign(channel=["Web"] * 9 + ["web "] + ["app"] * 90 + [None] * 5)
    parts = evaluate(etalon, wrong(range(5)), slice="Channel").slices
    assert [(part.name, part.n, part.weighted_f1) for part in parts] == [
        ("app", 90, 1),
        ("Web", 10, pytest.approx(2 / 3)),
        (None, 5, 1),
    ]


def test_mistakes_put_likely_label_errors_first():
    etalon = pd.DataFrame({"TEXT": ["close", "right", "far", "blank"], "CATEGORY": ["a", "b", "a", None]})
    scores = pd.DataFrame({"TEXT": ["close", "right", "far"], "a": [0.8, 0, 0.1], "b": [0.9, 1, 0.7]})
    examples = evaluate(etalon, scores).examples
    assert [(e.row, e.text, e.actual, e.predicted, e.score, e.margin) for e in examples.mistakes(5)] == [
        (4, "far", ("a",), ("b",), 0.7, pytest.approx(0.6)),
        (2, "close", ("a",), ("b",), 0.9, pytest.approx(0.1)),
    ]
    assert [(e.row, e.reason) for e in examples.left_out(5)] == [(5, "unlabelled")]


def test_a_sample_favours_the_mistakes_but_shows_right_answers_too():
    sample = evaluate(ETALON, wrong(range(20))).examples.sample(10)
    assert sorted(e.actual[0] + e.predicted[0] for e in sample) == ["aa"] * 2 + ["ab"] * 5 + ["bb"] * 2 + [
        "cc"
    ]


def test_a_result_reads_back_from_its_json():
    report = evaluate(
        ETALON, wrong([0]).assign(SCORE=0.5), baseline=wrong([1]).assign(SCORE=0.5), min_category_f1=1
    )
    assert Result.from_json(report.to_json()).parts() == report.parts()
