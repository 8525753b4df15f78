"""The next step for each kind of problem, and the figures that it rests on."""

import dataclasses
import datetime as dt

import pandas as pd
import pytest

import etalon_reports
from etalon_reports.evaluation.result import Earlier, SettingChange
from etalon_reports.report.category_table import category_table
from etalon_reports.report.pdf import draw_pdf
from etalon_reports.report.verdict import next_step
from tests.report.test_page import compared, words
from tests.report.test_pdf import pages


def rows(*cells):
    """From (actual, predicted, how many)."""
    return [(f"verbatim-{a}-{p}-{i}", a, p) for a, p, count in cells for i in range(count)]


def step(result):
    return next_step(result).removeprefix("Next step. ")


def with_alarms_changed(result, **changes):
    return dataclasses.replace(result, alarms=tuple(dataclasses.replace(a, **changes) for a in result.alarms))


def test_a_category_that_fell_is_traced_to_where_it_goes(changed):
    alarms = tuple(alarm for alarm in changed.alarms if alarm.name == "Price")
    assert step(dataclasses.replace(changed, alarms=alarms)) == (
        "Go back to the earlier version (baseline (DataFrame)), or find out why Price now goes to Staff. "
        "The workbook lists the 30 verbatims that broke."
    )


def test_an_overall_fall_asks_what_changed():
    assert step(compared(range(40), range(20))).endswith(
        "or find out what has changed since. The workbook lists the 20 verbatims that broke."
    )


def test_a_fall_against_the_best_names_its_day_and_not_the_baselines_list():
    best = Earlier("best.csv", dt.date(2026, 12, 5))
    result = with_alarms_changed(compared(range(40), range(20)), against="best", earlier=best)
    assert (
        step(result)
        == "Go back to the earlier version (5 December 2026), or find out what has changed since."
    )


def test_a_fall_after_a_new_setting_names_the_setting(changed):
    earlier = Earlier("best.csv", settings=(SettingChange(name="threshold", before=0.5, now=0.9),))
    assert step(with_alarms_changed(changed, earlier=earlier)).startswith("Undo the change to threshold,")


def test_a_fall_comes_before_the_gate_that_it_fails():
    assert step(compared(range(40), range(20), min_weighted_f1=0.85)).startswith("Go back")


def test_a_missed_target_is_about_its_category_and_not_the_costliest(score):
    cells = rows(
        ("A", "A", 200), ("A", "B", 30), ("B", "B", 200), ("C", "C", 5), ("C", "D", 6), ("D", "D", 50)
    )
    assert step(score(cells)).endswith("tell A from B.")
    assert step(score(cells, min_weighted_f1=0.99)).endswith("tell A from B.")
    assert step(score(cells, min_category_f1=0.7)).endswith("tell C from D.")


@pytest.mark.parametrize(
    ("misses", "expected"),
    [(True, "add more varied training examples of X."), (False, "that resemble X but are not.")],
)
def test_scattered_mistakes_name_no_second_category(score, misses, expected):
    wrong = [("X", name, 2) if misses else (name, "X", 2) for name in "ABCDE"]
    assert step(score(rows(*wrong, *((name, name, 20) for name in "ABCDEX")))).endswith(expected)


def test_missing_predictions_are_asked_for():
    table = pd.DataFrame(rows(("A", "A", 50), ("B", "B", 50)), columns=["TEXT", "CATEGORY", "PREDICTED"])
    result = etalon_reports.evaluate(table[["TEXT", "CATEGORY"]], table[["TEXT", "PREDICTED"]][5:])
    assert step(result).startswith("Get the missing predictions")


def test_invalid_answers_are_to_be_renamed(shop):
    result = dataclasses.replace(shop, data=dataclasses.replace(shop.data, invalid_predictions=30))
    assert step(result).endswith("under [rename].")


def test_shifted_numbers_come_before_any_fall(changed):
    result = dataclasses.replace(changed, findings=dataclasses.replace(changed.findings, shift=1))
    assert "from 0 and the other from 1" in step(result)


def test_a_doubtful_test_is_mended_before_the_model(score):
    assert "no copy of the etalon" in step(score(rows(("A", "A", 20), ("B", "B", 20))))
    assert step(score(rows(("A", "A", 3), ("A", "B", 1), ("B", "B", 3)))).endswith("each category has 10.")


def test_a_better_threshold_comes_before_training(score):
    scored = [(*row, 0.35 if i % 2 else 0.95) for i, row in enumerate(rows(("A", "A", 99), ("B", "B", 99)))]
    assert step(score(scored, threshold=0.5)).startswith("Before you retrain, try --threshold")


def test_a_precision_target_gets_its_threshold(score):
    sure = [(*row, 0.9) for row in rows(("A", "A", 100), ("B", "B", 100))]
    unsure = [(*row, 0.4) for row in rows(("A", "B", 40))]
    assert step(score(sure + unsure, target_precision=0.95)).startswith(
        "For 95% precision, set the threshold"
    )


def test_a_cost_counts_what_the_other_categories_gain_too(shop):
    now = (20 * 32 / 42 + 20 * 28 / 37 + 10 * 20 / 21) / 50
    # Every mistake involves Price. With Staff put right, one Price still goes to Shop.
    # With Shop put right, Price has TP 17, FP 6 and FN 3, and Staff is as it was.
    after = {
        "Price": 1,
        "Staff": (20 * 38 / 39 + 20 + 10 * 20 / 21) / 50,
        "Shop": (20 * 34 / 43 + 20 * 28 / 37 + 10) / 50,
    }
    costs = {fix.name: fix.cost for fix in shop.findings.fix_first}
    assert costs == pytest.approx({name: f1 - now for name, f1 in after.items()})
    assert "6 belong to Staff. 20.2 76.2%" in words(shop)


def test_joined_cells_hold_the_same_figures_as_single_ones(score, synthetic_rows):
    names = [f"topic{i:02}" for i in range(41)]
    # Figures of every length, and a precision of 0/0 that cannot be lined up by spaces.
    extra = rows(("large", "large", 1200), ("large", "topic00", 100), ("never", "topic01", 12))
    result = score(synthetic_rows(names) + extra)
    assert any(cell.span > 1 for cell in category_table(result, printed=True).rows[0].cells)
    text = " ".join(pages(draw_pdf(result)))
    assert "large 1,300 72.1% 1,200 504 0 100 100% 92.3% 96.0%" in text
    assert "never 12 0.7% 0 1,792 0 12 – 0% 0%" in text
    for row in category_table(result, printed=False).rows:
        assert " ".join([row.category.name, *(cell.text for cell in row.cells)]) in text


def test_a_fall_is_listed_once_when_the_baseline_is_also_the_best(changed):
    def listing(**changes):
        again = [dataclasses.replace(alarm, against="best", **changes) for alarm in changed.alarms]
        return words(dataclasses.replace(changed, alarms=(*changed.alarms, *again)))

    assert "Price Baseline: " in listing() and "Best: " not in listing()
    assert "Price Best: other.csv" in listing(earlier=Earlier("other.csv"))


def test_page_1_says_a_count_bias_once(changed):
    first = words(changed).partition("Alarms")[0]
    assert first.count("too low") == first.count("too high") == 1
    assert "miscounts 2 categories. Price, Staff." in first
