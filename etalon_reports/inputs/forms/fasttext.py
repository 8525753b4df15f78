"""fastText's lines: labelled texts, and the output of predict and predict-prob."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import Flags
from etalon_reports.inputs.forms.text import Text
from etalon_reports.inputs.table import ITEM, Batch, Table, flags

PREFIX = "__label__"


def read(text: Text) -> Table:
    lines = [line for line in text.head[:100_000].splitlines()[:-1] or text.head.splitlines() if line.strip()]
    if all(re.fullmatch(rb"(\s*__label__\S++)+\s*", line) for line in lines):
        columns = ["PREDICTED"]
    elif all(re.fullmatch(rb"(\s*__label__\S++ +[\d.e+-]++)+\s*", line) for line in lines):
        columns = ["PREDICTED", "SCORE"]
    else:
        columns = ["CATEGORY", "TEXT"]

    def batches() -> Iterator[Batch]:
        row = 1
        for block in text.lines():
            words = pc.ascii_split_whitespace(
                pc.ascii_trim_whitespace(pa.array(block.splitlines(), pa.string()))
            )
            is_label = flags(pc.starts_with(words.values, PREFIX))
            labels = pc.replace_substring(_join(words, is_label, ITEM), PREFIX, "")
            rest = _join(words, ~is_label, ITEM if "SCORE" in columns else " ")
            yield Batch(np.arange(row, row + len(words)), [labels, rest][: len(columns)])
            row += len(words)

    return Table(text.name, columns, batches, header_row=0)


def _join(words: pa.ListArray, wanted: Flags, glue: str) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(wanted)])[words.offsets.to_numpy()]
    return pc.binary_join(pa.ListArray.from_arrays(offsets, words.values.filter(wanted)), glue)
