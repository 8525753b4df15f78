"""Shares in unlabelled traffic."""

import numpy as np
import pandas as pd
import pytest

from etalon_reports import InputError
from etalon_reports.arrays import pair
from etalon_reports.evaluation.one_off import evaluate_files
from etalon_reports.inputs.source import Source
from etalon_reports.report.page import print_page
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.shares import Tally, corrected_shares
from etalon_reports.settings import make_settings

# The model finds 80% of a, and 90% of b.
CELLS = [("a", "a")] * 80 + [("a", "b")] * 20 + [("b", "b")] * 90 + [("b", "a")] * 10
ETALON = pd.DataFrame(CELLS, columns=["CATEGORY", "PREDICTED"]).assign(
    TEXT=[f"t {i}" for i in range(200)], SCORE=np.linspace(0.6, 1, 200)
)


def evaluated(traffic, etalon=ETALON, **options):
    return evaluate_files(make_settings(options), Source(etalon), traffic=Source(traffic))


def counts(traffic, **options):
    found = evaluated(traffic, **options)[0].traffic
    return found.n, {share.name: share.count for share in found.shares}


def test_two_categories_give_the_rogan_gladen_estimate():
    """31% counted is (0.31 − 0.1) / (0.8 − 0.1) = 30%, and its variance is the textbook's."""
    result, _ = evaluated(pd.DataFrame({"PREDICTED": ["a"] * 310 + ["b"] * 690}))
    b, a = result.traffic.shares
    error = np.sqrt(0.31 * 0.69 / 1000 + 0.3**2 * 0.8 * 0.2 / 100 + 0.7**2 * 0.9 * 0.1 / 100) / 0.7
    assert (a.counted, a.corrected, b.corrected) == pytest.approx((0.31, 0.3, 0.7))
    assert a.interval == pytest.approx((0.3 - 1.96 * error, 0.3 + 1.96 * error), abs=1e-4)
    assert "the count holds" in print_page(result, 1)


TEXTS = ["ok", "ok", "late", "ok", "dear"]
WIDE = pd.DataFrame({"TEXT": TEXTS, "a": [0.9, 0.9, 0.3, 0.9, 0.4], "b": [0.1, 0.1, 0.7, 0.1, 0.6]})
MELTED = WIDE.assign(ID=range(5)).melt(["ID", "TEXT"], var_name="PREDICTED", value_name="SCORE")
LONG = MELTED.sort_values("ID", kind="stable")


@pytest.mark.parametrize(
    "traffic",
    [
        WIDE,
        WIDE.drop(columns="TEXT"),
        LONG,
        LONG.drop(columns="ID"),
        LONG.drop(columns="TEXT"),
        LONG[LONG.SCORE > 0.5],
        LONG[LONG.SCORE > 0.5][["PREDICTED"]],
    ],
)
@pytest.mark.parametrize("multi_topic", [False, True])
def test_every_shape_counts_each_text_with_its_repeats(traffic, multi_topic):
    assert counts(traffic, multi_topic=multi_topic) == (5, {"a": 3, "b": 2})


def test_a_text_may_lie_across_two_batches(tmp_path):
    three = pd.DataFrame({"PREDICTED": ["a", "c", "b"] * 200_001, "SCORE": [0.2, 0.1, 0.7] * 200_001})
    three.assign(ID=np.arange(len(three)) // 3).to_csv(tmp_path / "long.csv", index=False)
    assert counts(tmp_path / "long.csv") == (200_001, {"a": 0, "b": 200_001})


def test_the_threshold_and_the_fallback_apply():
    assert counts(WIDE, threshold=0.65, fallback="unsure") == (5, {"a": 3, "b": 1, "unsure": 1})
    assert counts(WIDE, categories={"a": {"threshold": 0.95}}) == (5, {"a": 0, "b": 5})


@pytest.mark.parametrize(
    ("traffic", "cause"), [(MELTED, "stand apart"), (pd.DataFrame({"PREDICTED": [*"xxa"]}), "this model's")]
)
def test_what_cannot_be_counted_is_refused(traffic, cause):
    with pytest.raises(InputError, match=cause):
        evaluated(traffic)


@pytest.mark.parametrize(("unsure", "unlike"), [(210, False), (260, True)])
def test_traffic_that_is_unlike_the_etalon_gets_no_corrected_shares(unsure, unlike):
    traffic = pd.DataFrame({"PREDICTED": "a", "SCORE": [0.55] * unsure + [0.9] * (1000 - unsure)})
    result, _ = evaluated(traffic)
    assert (result.traffic.unlike_etalon, result.traffic.shares[0].corrected is None) == (unlike, unlike)
    assert ("no longer represents" in print_page(result, 1, page_count=1)) == unlike


def test_no_traffic_text_is_in_the_result():
    result, _ = evaluated(pd.DataFrame({"TEXT": ["ring Kim", "x", "y"], "PREDICTED": ["ring Kim", "a", "b"]}))
    assert b"Kim" not in result.to_json()


def test_corrected_shares_of_real_emotions_are_nearer_the_truth(shared):
    """The comments are the population. Each draw takes an etalon from it, and traffic with other shares."""
    folder = shared / "data/goemotions"
    labels, scores = (
        pd.read_csv(folder / name, keep_default_na=False) for name in ("test.csv", "pred_wide.csv.gz")
    )
    labels.columns = list(map(str.upper, labels.columns))
    truth = labels.CATEGORY.str.get_dummies("|")
    actual = truth.to_numpy(bool)
    said = (
        scores.drop_duplicates(scores.columns[0])
        .set_index(scores.columns[0])
        .loc[labels.TEXT, truth.columns]
        .to_numpy()
        >= 0.5
    )
    rng, errors, covered = np.random.default_rng(1), [], []
    for _ in range(40):
        etalon = rng.choice(len(actual), 3000)
        weights = np.exp(actual @ rng.normal(0, 0.7, actual.shape[1]))
        traffic = rng.choice(len(actual), 20_000, p=weights / weights.sum())
        pairs = Pairs.join(
            *(pair(*np.nonzero(side[etalon])) for side in (actual, said)), np.ones(3000, bool), 28
        )
        tally = Tally.beside(pairs)
        tally.add(pair(*np.nonzero(said[traffic])), traffic.size)
        corrected, error = (figure[tally.usable] for figure in corrected_shares(pairs, tally))
        true, counted = (side[traffic].mean(axis=0)[tally.usable] for side in (actual, said))
        errors.append([np.abs(counted - true).mean(), np.abs(corrected.clip(0, 1) - true).mean()])
        covered.append(np.mean(np.abs(corrected - true) <= 1.96 * error))
    as_counted, as_corrected = np.mean(errors, axis=0)
    assert as_corrected <= as_counted / 2 and np.mean(covered) >= 0.9
