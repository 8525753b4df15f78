"""Evidently's classification report, as HTML. Arguments: ETALON PREDICTIONS OUT."""

import os
import sys

os.environ["DO_NOT_TRACK"] = "1"

import pandas as pd
from evidently import DataDefinition, Dataset, MulticlassClassification, Report
from evidently.presets import ClassificationPreset

from benchmarks.peers.figures import save_figures
from benchmarks.peers.joined import joined

etalon, predictions, out = sys.argv[1:]
actual, predicted, names = joined(etalon, predictions)
task = MulticlassClassification(target="actual", prediction_labels="predicted", labels=dict(enumerate(names)))
definition = DataDefinition(classification=[task], categorical_columns=["actual", "predicted"])
dataset = Dataset.from_pandas(pd.DataFrame({"actual": actual, "predicted": predicted}), definition)
snapshot = Report([ClassificationPreset()]).run(dataset)
snapshot.save_html(f"{out}/report.html")
values = {metric["metric_name"].partition("(")[0]: metric["value"] for metric in snapshot.dict()["metrics"]}
save_figures(out, len(actual), macro_f1=values["F1Score"], accuracy=values["Accuracy"])
