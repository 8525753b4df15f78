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
training = pd.read_csv("data/training.csv", dtype=str, na_filter=False)


def train_and_score(examples: pd.DataFrame, **options: object) -> etalon_reports.Report:
    topics = examples.CATEGORY.str.replace(r"\s*\|\s*", "|", regex=True).str.get_dummies("|")
    model = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=5)))
    model.fit(examples.TEXT, topics)
    options |= {"training": training, "multi_topic": True, "empty": "no-topic"}
    return etalon_reports.evaluate("data/etalon.csv", predict=model, classes=topics.columns, **options)


first = train_and_score(training.sample(frac=0.2, random_state=0))
first.save("first", ["json"])
best = first.tuning
assert best, "predictions with scores are always tuned"
print(f"Weighted F1 is {first.summary.weighted_f1:.1%}; tuned, it would be about {best.weighted_f1:.1%}.")

tuned = {"threshold": best.threshold, "categories_count": best.categories_count}
retrained = train_and_score(training, baseline="first/predictions.csv", fail_if_worse=True, **tuned)
retrained.save("report")
assert retrained.comparison
print(f"Retrained: {retrained.summary.weighted_f1:.1%}, which is {retrained.comparison.verdict}.")
sys.exit(1 if retrained.failed_gates else 0)
