"""From one labelled file to a release decision.

Run it as: python examples/scikit_learn.py LABELLED.csv
The file has the columns TEXT and CATEGORY, with several topics joined by |.
"""

import subprocess
import sys

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import etalon_reports

split = [sys.executable, "-m", "etalon_reports", "split", sys.argv[1], "--out", "data", "--multi-topic"]
subprocess.run(split, check=True)
# By default pandas would read a text or a category such as "None" as missing.
training, etalon = (
    pd.read_csv(f"data/{name}.csv", dtype=str, na_filter=False) for name in ("training", "etalon")
)


def train_and_predict(examples: pd.DataFrame) -> pd.DataFrame:
    topics = examples.CATEGORY.str.replace(r"\s*\|\s*", "|", regex=True).str.get_dummies("|")
    model = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=5)))
    model.fit(examples.TEXT, topics)
    return pd.DataFrame(model.predict_proba(etalon.TEXT), columns=topics.columns).assign(TEXT=etalon.TEXT)


def score(predictions: pd.DataFrame, **options: object) -> etalon_reports.Report:
    return etalon_reports.evaluate(
        etalon, predictions, training=training, multi_topic=True, empty="no-topic", **options
    )


first = train_and_predict(training.sample(frac=0.2, random_state=0))
report = score(first)
best = report.tuning
assert best, "predictions with scores are always tuned"
print(f"Weighted F1 is {report.summary.weighted_f1:.1%}; with threshold {best.threshold} and")
print(f"count {best.categories_count} it would be about {best.weighted_f1:.1%}.")

retrained = score(
    train_and_predict(training),
    baseline=first,
    threshold=best.threshold,
    categories_count=best.categories_count,
    fail_if_worse=True,
)
retrained.save("report")
assert retrained.comparison
print(f"Retrained: {retrained.summary.weighted_f1:.1%}, which is {retrained.comparison.verdict}.")
sys.exit(1 if retrained.failed_gates else 0)
