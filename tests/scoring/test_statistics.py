"""The intervals and tests against SciPy, a jackknife, and seeded simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from etalon_reports import evaluate
from etalon_reports.arrays import pair
from etalon_reports.scoring import compare, intervals
from etalon_reports.scoring.pairs import Pairs

SHARES = np.array([0.4, 0.25, 0.15, 0.1, 0.06, 0.04])


def pairs_of(actual, said, categories=6):
    at = np.arange(actual.size)
    return Pairs.join(pair(at, actual), pair(at, said), np.ones(actual.size, bool), categories)


def model(rng, actual, skill, categories=6):
    return np.where(rng.random(actual.size) < skill, actual, rng.integers(0, categories, actual.size))


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (3, 5), (17, 40), (40, 40)])
def test_wilson(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert intervals.wilson(np.array(hits / n), np.array(n)) == pytest.approx([expected.low, expected.high])


def test_variance_is_the_jackknifes():
    rng = np.random.default_rng(1)
    actual = rng.choice(6, 400, p=SHARES)
    said = model(rng, actual, 0.7)
    without = [f1_score(np.delete(actual, at), np.delete(said, at), average="weighted") for at in range(400)]
    variance = intervals.variance(intervals.influence(pairs_of(actual, said)))
    assert variance == pytest.approx(399 * np.var(without), rel=0.03)


@pytest.mark.parametrize("n", [60, 1000])
def test_intervals_cover_the_truth(n):
    rng = np.random.default_rng(n)
    tp, said = SHARES * (0.75 + 0.25 / 6), SHARES * 0.75 + 0.25 / 6
    true_f1 = 2 * tp / (SHARES + said)
    overall, each = [], []
    for _ in range(600):
        actual = rng.choice(6, n, p=SHARES)
        pairs = pairs_of(actual, model(rng, actual, 0.75))
        low, high = intervals.weighted_f1_interval(pairs)
        overall.append(low <= true_f1 @ SHARES <= high)
        ends = intervals.f1_intervals(pairs.counts)
        each.append((ends[:, 0] <= true_f1) & (true_f1 <= ends[:, 1]))
    assert 0.92 <= np.mean(overall) <= 0.98
    assert np.mean(each, axis=0).min() >= 0.92


def test_equal_models_seldom_raise_an_alarm():
    rng = np.random.default_rng(2)
    overall, any_category = [], []
    for _ in range(500):
        actual = rng.integers(0, 30, 1200)
        new, old = (pairs_of(actual, model(rng, actual, 0.8, 30), 30) for _ in range(2))
        overall.append(compare.paired_test(new, old).p_value < 0.05)
        any_category.append(compare.clearly_moved(new, old).any())
    assert 0.025 <= np.mean(overall) <= 0.075
    assert np.mean(any_category) <= 0.05


def test_a_category_that_collapses_is_flagged():
    rng = np.random.default_rng(3)
    actual = rng.integers(0, 6, 1200)
    before = model(rng, actual, 0.9)
    after = np.where(before == 2, 3, before)
    moved = compare.clearly_moved(pairs_of(actual, after), pairs_of(actual, before))
    assert np.flatnonzero(moved).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("n", "broken", "clear"), [(2, 2, False), (200, 5, False), (200, 6, True), (20, 20, True)]
)
def test_a_verdict_needs_more_than_a_handful_of_changes(n, broken, clear):
    actual = np.arange(n) % 2
    said = np.where(np.arange(n) < broken, 1 - actual, actual)
    p_value = compare.paired_test(pairs_of(actual, said), pairs_of(actual, actual)).p_value
    assert p_value >= stats.binomtest(0, broken).pvalue - 1e-12
    assert (p_value < 0.05) is clear


def test_cross_fitting_takes_the_luck_out_of_tuning():
    luck = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        truth = rng.random((60, 5)) < 0.3
        texts = [f"{seed} {at}" for at in range(60)]
        labels = ["|".join(np.array(list("abcde"))[row]) for row in truth]
        scores = pd.DataFrame(0.3 * truth + 0.7 * rng.random(truth.shape), columns=list("abcde")).assign(
            TEXT=texts
        )
        etalon = pd.DataFrame({"TEXT": texts, "CATEGORY": labels})
        tuning = evaluate(etalon, scores, multi_topic=True, empty="no-topic").tuning
        best = max(tuning.grid, key=lambda setting: setting.weighted_f1)
        assert (tuning.threshold, tuning.categories_count) in [
            (s.threshold, s.categories_count)
            for s in tuning.grid
            if s.weighted_f1 == pytest.approx(best.weighted_f1)
        ]
        luck.append(best.weighted_f1 - tuning.weighted_f1)
    assert 0.005 < np.mean(luck) < 0.06
