"""Alarms, targets and "incomplete" in one evaluation."""

import pandas as pd
import pytest
from scipy import stats

from etalon_reports import InputError, evaluate
from etalon_reports.report import render


def etalon(**sizes):
    return pd.DataFrame(
        [(f"{name} {at}", name) for name, size in sizes.items() for at in range(size)],
        columns=["TEXT", "CATEGORY"],
    )


def missing(table, **misses):
    """The first so many of each category get no category."""
    nth = table.groupby("CATEGORY").cumcount()
    return table.assign(PREDICTED=table.CATEGORY.mask(nth < table.CATEGORY.map(misses), "")).drop(
        columns="CATEGORY"
    )


def fallen(report, kind):
    return sorted(alarm.name for alarm in report.alarms if alarm.kind == kind)


def test_several_falls_bear_each_other_out():
    """Each has z = √7, so p = 0.008: under 4 × 5% / 10 (Benjamini–Hochberg), but over 5% / 10 (Bonferroni)."""
    table = etalon(**dict.fromkeys("abcdefghij", 14))
    assert fallen(
        evaluate(table, missing(table, a=7, b=7, c=7, d=7), baseline=missing(table)), "category"
    ) == [*"abcd"]
    assert fallen(evaluate(table, missing(table, a=7), baseline=missing(table)), "category") == []


def test_so_do_several_slices():
    """Eight changes in one direction have p = 2 / 2⁸ = 0.008."""
    table = etalon(**dict.fromkeys("abcdefghij", 14))
    table = table.assign(SHOP=table.CATEGORY.str.upper())
    for misses, expected in (({"a": 8, "b": 8, "c": 8}, [*"ABC"]), ({"a": 8}, [])):
        report = evaluate(table, missing(table, **misses), baseline=missing(table), slice="SHOP")
        assert fallen(report, "slice") == expected


@pytest.mark.parametrize(("drop", "expected"), [(None, ["a"]), (0.21, []), (0.1, ["a", "b"])])
def test_a_category_must_fall_by_alarm_drop(drop, expected):
    """a has 2·200 / (2·200 + 100) = 80%, and b 2·240 / (2·240 + 60) = 89%."""
    table = etalon(a=300, b=300, c=300)
    report = evaluate(table, missing(table, a=100, b=60), baseline=missing(table), alarm_drop=drop)
    assert fallen(report, "category") == expected


@pytest.mark.parametrize(("size", "status"), [(5, 1), (4, 0)])
def test_a_category_that_is_no_longer_found_fails_the_gate_though_the_whole_is_better(score, size, status):
    table = etalon(rare=size, **dict.fromkeys("abcdefghij", 50))
    old, new = missing(table, a=20, b=20), missing(table, rare=size)
    files = [frame.to_csv(index=False) for frame in (table, new, old)]
    outcome = score(*files[:2], "--fail-if-worse", baseline=files[2])
    assert (outcome.status, outcome.result["comparison"]["verdict"]) == (status, "better")
    assert ("Failed gate. rare is no longer found" in outcome.output) == bool(status)


@pytest.mark.parametrize(("lacking", "incomplete"), [(10, False), (11, True)])
def test_over_one_in_a_hundred_missing_is_incomplete(lacking, incomplete):
    table = etalon(a=500, b=500)
    assert evaluate(table, missing(table, a=50)[lacking:]).incomplete is incomplete


def test_targets_are_met_missed_or_too_few_to_prove():
    table = etalon(big=200, small=10, weak=100, silent=3)
    limits = {
        "Big": {"min_recall": 0.9},
        "small": {"min_recall": 0.9},
        "weak": {"min_f1": 0.9},
        "silent": {"min_precision": 0.5},
    }
    report = evaluate(table, missing(table, big=5, small=1, weak=50, silent=3), categories=limits)
    assert stats.binomtest(195, 200).proportion_ci(method="wilson").low > 0.9
    assert [(t.category, t.value, t.met, t.proven) for t in report.targets] == [
        ("big", 0.975, True, True),
        ("small", 0.9, True, False),
        ("weak", pytest.approx(2 / 3), False, False),
        ("silent", None, False, False),
    ]
    assert [gate.categories for gate in report.failed_gates] == [("weak",), ("silent",)]
    page = render(report, report.examples, ["html"])["report.html"].decode()
    assert [
        page.count(f">{word}</td>") for word in ("✓ met", "met, but too few to prove", "✗ target missed")
    ] == [
        1,
        1,
        2,
    ]


def test_a_target_for_no_category_is_an_error_with_the_nearest():
    table = etalon(Price=5, Staff=5)
    with pytest.raises(InputError, match=r"Did you mean Price\?"):
        evaluate(table, missing(table), categories={"Prize": {"min_f1": 0.5}})
    with pytest.raises(InputError, match="min_recal is none of these"):
        evaluate(table, missing(table), categories={"Price": {"min_recal": 0.5}})
    assert evaluate(table, missing(table)).targets is None
