"""pandas with scikit-learn: category table and confusion matrix. Arguments: ETALON PREDICTIONS OUT."""

import sys

import pandas as pd
from sklearn.metrics import classification_report, confusion_matrix

from benchmarks.peers.figures import save_figures
from benchmarks.peers.joined import joined

etalon, predictions, out = sys.argv[1:]
actual, predicted, names = joined(etalon, predictions)
report = classification_report(actual, predicted, target_names=names, output_dict=True, zero_division=0)
pd.DataFrame(report).T.to_csv(f"{out}/categories.csv")
pd.DataFrame(confusion_matrix(actual, predicted), names, names).to_csv(f"{out}/confusion.csv")
save_figures(out, len(actual), weighted_f1=report["weighted avg"]["f1-score"], accuracy=report["accuracy"])
