"""pandas with scikit-learn on wide scores, at the one threshold 0.5. Arguments: ETALON PREDICTIONS OUT."""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.peers.figures import save_figures

etalon, predictions, out = sys.argv[1:]
scores = pd.read_csv(predictions, engine="pyarrow")
names = scores.columns.drop("TEXT")
both = pd.read_csv(etalon, engine="pyarrow").merge(scores, on="TEXT")
# Split each distinct set of topics once.
codes, sets = pd.factorize(both["CATEGORY"])
actual = pd.Series(sets).str.get_dummies(" | ").reindex(columns=names, fill_value=0).to_numpy(bool)[codes]
predicted = both[names].to_numpy() >= 0.5
precision, recall, f1, total = precision_recall_fscore_support(actual, predicted, zero_division=0)
table = pd.DataFrame({"precision": precision, "recall": recall, "f1": f1, "total": total}, names)
table.to_csv(f"{out}/categories.csv")
accuracy = (actual == predicted).all(axis=1).mean()
save_figures(out, len(both), weighted_f1=np.average(f1, weights=total), accuracy=accuracy)
