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


def answers(**counts):
    labels = [name.replace("blank", "") for name, count in counts.items() for _ in range(count)]
    return pd.DataFrame({"PREDICTED": labels}).sample(frac=1, random_state=0)


def test_an_empty_row_is_a_text_with_no_topic(tmp_path):
    traffic = answers(a=30, b=20, blank=50)
    (tmp_path / "t.csv").write_text("PREDICTED\n" + "".join(f"{label}\n" for label in traffic.PREDICTED))
    for form in (traffic, tmp_path / "t.csv", [[label] * bool(label) for label in traffic.PREDICTED]):
        assert counts(form, multi_topic=True) == (100, {"a": 30, "b": 20})


@pytest.mark.parametrize("lost", ["blank", "ERROR", "#N/A", "renamed"])
def test_answers_that_went_astray_stop_the_correction(lost):
    result, _ = evaluated(answers(a=300, b=400, **{lost: 300}))
    found = result.traffic
    assert (found.unlike_in, found.no_category, found.shares[0].corrected) == ("answers", 0.3, None)
    assert "failed on 30% of the production texts" in print_page(result, 1)


def test_counts_that_no_mix_explains_stop_the_correction():
    """The model says a of 10% to 80% of any mix."""
    large = pd.concat([ETALON] * 10).assign(TEXT=[f"t {i}" for i in range(2000)])
    assert evaluated(answers(a=990, b=10), large)[0].traffic.unlike_in == "counts"
    assert evaluated(answers(a=790, b=210), large)[0].traffic.unlike_in is None


def test_missing_predictions_do_not_inflate_the_shares():
    predictions = Source(ETALON[ETALON.index % 10 > 0][["TEXT", "PREDICTED"]])
    etalon, traffic = Source(ETALON[["TEXT", "CATEGORY"]]), Source(answers(a=310, b=690))
    result, _ = evaluate_files(make_settings({"min_coverage": 0.9}), etalon, predictions, traffic=traffic)
    assert [share.corrected for share in result.traffic.shares] == pytest.approx([0.7, 0.3])


MANY = pd.concat([LONG] * 40).assign(ID=np.arange(400) // 2)


def test_only_a_column_that_tells_texts_apart_joins_rows():
    assert counts(MANY.assign(ID=range(400))) == (200, {"a": 120, "b": 80})
    assert counts(answers(a=120, b=80).assign(TEXT="[redacted]", SCORE=0.9)) == (200, {"a": 120, "b": 80})
    assert evaluated(answers(a=5))[0].traffic.shares[0].advice == "unknown"


@pytest.mark.parametrize(
    ("traffic", "options", "cause"),
    [
        (MANY[["PREDICTED", "SCORE"]], {}, "nothing tells the texts apart"),
        (MANY.assign(SCORE=MANY.SCORE * 100), {}, "one scale"),
        (WIDE.rename(columns={"b": "bee"}), {}, "no column for b"),
        (answers(a=300, b=700), {"threshold": 0.7}, "gives none to 25%"),
        (answers(blank=50).assign(ID=range(50)), {}, "no category of the etalon"),
    ],
)
def test_traffic_under_another_rule_is_refused(traffic, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluated(traffic, **options)
