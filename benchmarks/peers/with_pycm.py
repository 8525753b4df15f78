"""PyCM's HTML report. Arguments: ETALON PREDICTIONS OUT."""

import sys

import numpy as np
from pycm import ConfusionMatrix

from benchmarks.peers.figures import save_figures
from benchmarks.peers.joined import joined

etalon, predictions, out = sys.argv[1:]
actual, predicted, names = joined(etalon, predictions)
# Given the vectors, PyCM would count them in a Python loop.
counts = np.bincount(actual * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
matrix = ConfusionMatrix(matrix=counts, classes=names)
saved = matrix.save_html(f"{out}/report")
assert saved["Status"], saved
save_figures(out, len(actual), weighted_f1=matrix.weighted_average("F1"), accuracy=matrix.Overall_ACC)
