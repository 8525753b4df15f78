"""The threshold for a precision target, and thresholds for single categories."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from etalon_reports import InputError, evaluate
from etalon_reports.report.handoff import threshold_lines
from etalon_reports.report.page import print_page


def confident(n, seed=0):
    """An answer is right as often as its score says."""
    rng = np.random.default_rng(seed)
    score, actual = rng.beta(5, 1, n).round(3), rng.integers(0, 3, n)
    said = np.where(rng.random(n) < score, actual, (actual + 1) % 3)
    names = np.array([*"abc"])
    return pd.DataFrame(
        {
            "TEXT": [f"t {i}" for i in range(n)],
            "CATEGORY": names[actual],
            "PREDICTED": names[said],
            "SCORE": score,
        }
    )


def lowest_precision(table, threshold):
    right = (table.CATEGORY == table.PREDICTED)[threshold <= table.SCORE]
    return stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson").low


def test_it_is_the_lowest_percentile_whose_whole_interval_reaches_the_target():
    table = confident(2000)
    report = evaluate(table, target_precision=0.9)
    found = report.handoff
    holding = [
        t for t in np.percentile(table.SCORE, range(100), method="lower") if lowest_precision(table, t) >= 0.9
    ]
    assert (found.threshold, found.automated) == (min(holding), (min(holding) <= table.SCORE).mean())
    assert report.tuning is None and f"set the threshold to {found.threshold}" in print_page(report, 1)
    applied = evaluate(table, target_precision=0.9, threshold=found.threshold, fallback="unsure")
    assert (applied.handoff.in_use.automated, applied.handoff.in_use.precision) == (
        found.automated,
        found.precision,
    )
    assert "Where unsure is only the fallback, a human must check it" in print_page(applied, 1)
    assert "handed off" in print_page(evaluate(table, target_precision=0.9, threshold=found.threshold), 1)


def test_too_few_verbatims_to_prove_it():
    """With no mistake, the Wilson interval reaches 95% from z² · 0.95 / 0.05 = 73 verbatims on."""
    table = confident(40).assign(PREDICTED=lambda rows: rows.CATEGORY)
    report = evaluate(table, target_precision=0.95)
    assert (report.handoff.threshold, report.handoff.more_needed) == (None, 33)
    assert "about 33 more verbatims" in print_page(report, 1)
    hopeless = evaluate(table.assign(PREDICTED="a", SCORE=0.5), target_precision=0.95)
    assert "No threshold gives 95% precision" in print_page(hopeless, 1)


def test_it_needs_scores_and_a_fraction():
    with pytest.raises(InputError, match="needs scores"):
        evaluate(confident(9).drop(columns="SCORE"), target_precision=0.9)
    with pytest.raises(InputError, match="write 80% as 0"):
        evaluate(confident(9), target_precision=95)


def wide(n, names, seed):
    rng = np.random.default_rng(seed)
    scores = pd.DataFrame(rng.random((n, len(names))).round(4) ** 2, columns=names)
    return rng, scores, [f"t {i}" for i in range(n)]


def test_the_lines_for_multi_topic_give_what_they_promise(tmp_path):
    names = ['say "hi"', "b", "noise"]
    rng, scores, texts = wide(3000, names, 1)
    truth = (rng.random(scores.shape) < scores).assign(noise=rng.random(3000) < 0.3)
    etalon = pd.DataFrame(
        {"TEXT": texts, "CATEGORY": ["|".join(truth.columns[row]) for row in truth.to_numpy()]}
    )
    files, options = (etalon, scores.assign(TEXT=texts)), {"multi_topic": True, "empty": "no-topic"}
    report = evaluate(*files, **options, target_precision=0.8)
    advised = {c.name: c for c in report.handoff.categories}
    assert advised["noise"].threshold is None and "No threshold holds for" in print_page(report, 1)
    applied = evaluate(*files, **options, **tomllib.loads("\n".join(threshold_lines(report))))
    for category in (c for c in applied.categories if c.name != "noise"):
        assert (category.precision, category.recall) == (
            advised[category.name].precision,
            advised[category.name].recall,
        )
        assert category.precision_interval[0] >= 0.8
    given = scores >= [advised[name].threshold or 0.5 for name in names]
    automated = given.any(axis=1) & ~given.noise
    right = (given & truth)[automated].sum().sum() / given[automated].sum().sum()
    assert (report.handoff.automated, report.handoff.precision) == pytest.approx((automated.mean(), right))


def test_the_markdown_has_the_advice_and_a_main_topic_takes_no_threshold(tmp_path):
    table = confident(500)
    evaluate(table, target_precision=0.8).save(tmp_path, formats=["md"])
    assert "For 80% precision, set the threshold to" in (tmp_path / "report.md").read_text()
    with pytest.raises(InputError, match="main topic"):
        evaluate(table, rename={"a": "Tech > a"}, categories={"Tech": {"threshold": 0.9}})


@pytest.mark.parametrize("general", [None, 0.3])
@pytest.mark.parametrize("count", [1, 2, 6, None])
def test_own_thresholds_go_through_the_one_selection_rule(general, count):
    names = [*"abcdefgh"]
    rng, scores, texts = wide(300, names, 2)
    actual, own = rng.choice(names, 300), {"a": 0.01, "b": 0.95, "c": 0.9, "d": 0.8}
    limit = 0.5 if general is None and count is None else general or 0
    passing = scores.where(scores >= pd.Series({name: own.get(name, limit) for name in names}))
    said = passing.rank(axis=1, ascending=False, method="first") <= (count or 8)
    report = evaluate(
        pd.DataFrame({"TEXT": texts, "CATEGORY": actual}),
        scores.assign(TEXT=texts),
        multi_topic=count != 1,
        threshold=general,
        categories_count=count,
        categories={name.upper(): {"threshold": value} for name, value in own.items()},
    )
    assert report.summary.weighted_f1 == pytest.approx(
        f1_score(pd.get_dummies(actual), said, average="weighted", zero_division=0)
    )


def test_a_threshold_from_700_real_verbatims_holds_on_the_rest(shared):
    folder = shared / "data/banking77"
    etalon, predictions = (pd.read_csv(folder / name) for name in ("test.csv", "pred_v3.csv"))
    etalon.columns, predictions.columns = (
        list(map(str.upper, frame.columns)) for frame in (etalon, predictions)
    )
    both = etalon.merge(predictions.rename(columns={"CATEGORY": "PREDICTED"}), on="TEXT").drop_duplicates(
        "TEXT"
    )
    held, automated = [], []
    for seed in range(100):
        chosen = both.sample(700, random_state=seed)
        rest = both.drop(chosen.index)
        answered = rest[evaluate(chosen, target_precision=0.95).handoff.threshold <= rest.SCORE]
        held.append((answered.CATEGORY == answered.PREDICTED).mean() >= 0.95)
        automated.append(len(answered) / len(rest))
    assert sum(held) >= 95 and np.mean(automated) >= 0.75
