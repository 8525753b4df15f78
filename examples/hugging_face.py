"""Score a Hugging Face pipeline. It needs transformers and torch.

Run it as: python examples/hugging_face.py ETALON.csv
The file has the columns TEXT and CATEGORY, with the categories positive and negative.
"""

import sys

from transformers import pipeline

import etalon_reports

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

# POSITIVE and positive are one category; a model that says LABEL_0 needs rename={"LABEL_0": "negative", ...}.
report = etalon_reports.evaluate(sys.argv[1], predict=pipeline("text-classification", MODEL), model=MODEL)
report.save("report")
print(report.to_frame()[["name", "total", "precision", "recall", "f1"]])
