"""Score a Hugging Face pipeline's output as it comes. It needs transformers and torch.

Run it as: python examples/hugging_face.py ETALON.csv
The file has the columns TEXT and CATEGORY, with the categories positive and negative.
"""

import sys

import pandas as pd
from transformers import pipeline

import etalon_reports

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

etalon = pd.read_csv(sys.argv[1], dtype=str, na_filter=False)
answers = pipeline("text-classification", model=MODEL)(list(etalon.TEXT), top_k=None, truncation=True)

# The answers carry no text, so they are matched by position. POSITIVE and positive are one
# category; a model that says LABEL_0 would need rename={"LABEL_0": "negative", ...}.
report = etalon_reports.evaluate(etalon, answers, match="row", model=MODEL)
report.save("report")
print(report.to_frame()[["name", "total", "precision", "recall", "f1"]])
