"""Seeded random models, scored by us and by scikit-learn after a plain selection in Python."""

import random
from dataclasses import replace

import pandas as pd
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from etalon_reports import evaluate


def make(seed, multi_topic):
    rng = random.Random(seed)
    names = [f"c{at}" for at in range(rng.randint(2, 8))]
    truth = {f"text {at}": [name] for at, name in enumerate(names)}
    for at in range(len(names), rng.randint(40, 120)):
        truth[f"text {at}"] = rng.sample(names, rng.randint(0, 2) if multi_topic else 1)
    # One decimal, so that scores tie with each other and with the threshold.
    scores = {
        text: {
            name: round(0.1 + 0.6 * rng.random() + 0.3 * (name in labels), 1) for name in [*names, "extra"]
        }
        for text, labels in list(truth.items())[rng.randint(0, 3) :]
    }
    options = {
        "multi_topic": multi_topic,
        "threshold": rng.choice([None, 0.3, 0.6, 0.7]),
        "categories_count": rng.choice([None, 1, 2, 7]) if multi_topic else None,
        "fallback": rng.choice([None, "c0"]),
        "beta": rng.choice([0.5, 1, 2]),
        "empty": "no-topic" if multi_topic else None,
    }
    etalon = pd.DataFrame({"TEXT": list(truth), "CATEGORY": ["|".join(labels) for labels in truth.values()]})
    wide = pd.DataFrame(scores).T.rename_axis("TEXT").reset_index()
    return truth, scores, options, etalon, wide


def chosen(scores, threshold, count, fallback):
    if scores is None:
        return []
    kept = sorted(
        (name for name in scores if scores[name] >= (threshold or 0)), key=lambda n: (-scores[n], n)
    )
    return kept[:count] or ([fallback] if fallback else [])


def matrices(truth, scores, threshold, count, fallback):
    said = [chosen(scores.get(text), threshold, count, fallback) for text in truth]
    binarizer = MultiLabelBinarizer().fit([*truth.values(), *said])
    return binarizer.classes_, binarizer.transform(truth.values()), binarizer.transform(said)


@pytest.mark.parametrize("multi_topic", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_figures_agree(seed, multi_topic):
    truth, scores, options, etalon, wide = make(seed, multi_topic)
    threshold, count, beta = options["threshold"], options["categories_count"], options["beta"]
    if not multi_topic:
        count = 1
    elif threshold is None and count is None:
        threshold = 0.5
    names, actual, said = matrices(truth, scores, threshold, count, options["fallback"])

    result = evaluate(etalon, wide, **options)

    tables = metrics.multilabel_confusion_matrix(actual, said)
    assert {c.name: [c.tn, c.fp, c.fn, c.tp] for c in result.categories} == {
        name: table.ravel().tolist() for name, table in zip(names, tables, strict=True)
    }
    precision, recall, f_beta, _ = metrics.precision_recall_fscore_support(
        actual, said, beta=beta, average="weighted", zero_division=0
    )
    assert vars(result.summary) == pytest.approx(
        {
            f"{average}_f1": metrics.f1_score(actual, said, average=average, zero_division=0)
            for average in ("weighted", "macro", "micro")
        }
        | {"accuracy": metrics.accuracy_score(actual, said), "weighted_f_beta": f_beta}
        | {"weighted_precision": precision, "weighted_recall": recall}
    )
    for setting in random.Random(seed).sample(result.tuning.grid, 5):
        _, actual, said = matrices(
            truth, scores, setting.threshold, setting.categories_count, options["fallback"]
        )
        assert setting.weighted_f1 == pytest.approx(
            metrics.f1_score(actual, said, average="weighted", zero_division=0)
        )


@pytest.mark.parametrize("multi_topic", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_order_and_shape_change_nothing(seed, multi_topic):
    _, _, options, etalon, wide = make(seed, multi_topic)
    long = wide.melt("TEXT", var_name="CATEGORY", value_name="SCORE")

    def shuffled(frame):
        return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)

    first = evaluate(etalon, wide, **options)
    for predictions in (wide, long):
        again = evaluate(shuffled(etalon), shuffled(predictions), **options)
        assert replace(again, date=first.date).to_json() == first.to_json()


@pytest.mark.parametrize("seed", range(5))
def test_matrix_agrees(seed):
    truth, scores, _, etalon, wide = make(seed, multi_topic=False)
    said = [next(iter(chosen(scores.get(text), 0.7, 1, None)), "nothing") for text in truth]
    expected = pd.Series(zip(etalon.CATEGORY, said, strict=True)).value_counts().to_dict()
    cells = evaluate(etalon, wide, threshold=0.7).confusion
    assert {(cell.actual, cell.predicted or "nothing"): cell.count for cell in cells} == expected
