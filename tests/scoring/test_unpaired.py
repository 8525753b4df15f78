"""The unpaired tests against SciPy, and the alarm rules in seeded simulations."""

import numpy as np
import pytest
from scipy import stats

from etalon_reports.scoring import compare, intervals
from etalon_reports.scoring.estimate import Estimate
from tests.scoring.test_statistics import SHARES, model, pairs_of


def sample(rng, n, skill):
    actual = rng.choice(6, n, p=SHARES)
    pairs = pairs_of(actual, model(rng, actual, skill))
    return pairs, Estimate(pairs.counts.weighted_f1, intervals.weighted_f1_interval(pairs)[0], n)


def test_the_variance_is_recovered_from_the_archived_interval():
    rng = np.random.default_rng(1)
    (one, new), (other, old) = sample(rng, 600, 0.8), sample(rng, 300, 0.9)
    error = np.sqrt(sum(intervals.variance(intervals.influence(pairs)) for pairs in (one, other)))
    found = compare.unpaired_test(new, old)
    assert found.standard_error == pytest.approx(error)
    assert found.p_value == pytest.approx(2 * stats.norm.sf(abs(new.f1 - old.f1) / error))


@pytest.mark.parametrize("n", [1, 2, 3, 4, 9])
def test_all_right_against_all_wrong_is_fishers_exact_test(n):
    found = compare.unpaired_test(Estimate(0, 0, n), Estimate(1, 0.3, n))
    assert found.p_value == pytest.approx(stats.fisher_exact([[n, 0], [0, n]]).pvalue)


def test_a_categorys_test_is_the_chi_squared_test():
    """TP 30 with 20 mistakes has an F1 of 60 / 80; TP 54 with 6 has 108 / 114."""
    expected = stats.chi2_contingency([[30, 20], [54, 6]], correction=False).pvalue
    assert compare.unpaired_category_p(Estimate(60 / 80, 0, 50), Estimate(108 / 114, 0, 60)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("skill", "least", "most"), [(0.85, 0.01, 0.045), (0.72, 0.98, 1)])
def test_fresh_samples_seldom_cry_wolf_and_catch_a_fall(skill, least, most):
    rng = np.random.default_rng(2)
    tests = [compare.unpaired_test(sample(rng, 600, skill)[1], sample(rng, 600, 0.85)[1]) for _ in range(600)]
    assert least <= np.mean([test.p_value < 0.05 and test.change < 0 for test in tests]) <= most


def test_benjamini_hochberg_is_scipys():
    rng = np.random.default_rng(3)
    for _ in range(50):
        p_values = rng.random(12) ** 4
        assert (
            compare.benjamini_hochberg(p_values) == (stats.false_discovery_control(p_values) <= 0.05)
        ).all()
