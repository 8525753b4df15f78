import datetime as dt

import pytest

from etalon_reports.report import numbers


@pytest.mark.parametrize(
    ("ratio", "shown"),
    [
        *((0.8693, "86.9%"), (1.0, "100%"), (0.0, "0%"), (-0.0, "0%"), (None, "–")),
        *((0.9999, "99.99%"), (0.999999, ">99.99%"), (0.0001, "0.01%"), (1e-7, "<0.01%")),
    ],
)
def test_only_all_and_nothing_read_as_100_and_0(ratio, shown):
    assert numbers.percent(ratio) == shown


@pytest.mark.parametrize(
    ("difference", "shown"), [(-0.02137, "−2.1"), (0.05, "+5.0"), (-0.0001, "0.0"), (None, "–")]
)
def test_a_change_has_a_sign_unless_it_is_zero(difference, shown):
    assert numbers.change(difference) == shown


def test_a_figure_just_under_its_limit_does_not_look_equal_to_it():
    assert numbers.percent_beside(0.79996, 0.8) == "79.996%"
    assert numbers.percent_beside(0.75, 0.8) == "75.0%"


def test_settings_read_as_people_write_them():
    assert [numbers.set_percent(ratio) for ratio in (0.7, 0.825, 0.07)] == ["70%", "82.5%", "7%"]
    assert [numbers.threshold(t) for t in (None, 0.1 + 0.2, -0.0, -1.5)] == ["none", "0.3", "0", "−1.5"]


def test_plurals_and_dates():
    assert numbers.plural(1, "verbatim") == "1 verbatim"
    assert numbers.plural(3072, "category", "categories") == "3,072 categories"
    assert numbers.long_date(dt.date(2027, 1, 2)) == "2 January 2027"
    assert numbers.short_date(dt.date(2026, 12, 19)) == "19 Dec"
