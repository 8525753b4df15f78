"""Records (dicts with lists and dicts inside, as in JSON) laid flat as a Table."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs.columns import is_usual
from etalon_reports.inputs.table import BATCH_ROWS, ITEM, OWN_SCORE, Batch, Table

Record = dict[str, Any]
_NESTED = (list, dict, tuple, set, np.ndarray)


def from_blocks(name: str, blocks: Callable[[], Iterable[Sequence[Record]]], first_row: int = 1) -> Table:
    """The flat blocks are gone through once for the columns: a key may first show in the last record."""
    columns = list(dict.fromkeys(chain.from_iterable(chain.from_iterable(blocks()))))
    if not columns:
        raise InputError(f"{name} holds no records. Check that it was saved whole.")

    def batches() -> Iterator[Batch]:
        row = first_row
        for records in blocks():
            cells = [strings([record.get(column) for record in records]) for column in columns]
            yield Batch(np.arange(row, row + len(records)), cells)
            row += len(records)

    return Table(name, list(map(str, columns)), batches, header_row=first_row - 1)


def from_list(name: str, records: Sequence[Any], first_row: int = 1) -> Table:
    blocks = [flatten(records[start : start + BATCH_ROWS]) for start in range(0, len(records), BATCH_ROWS)]
    return from_blocks(name, lambda: blocks, first_row)


def strings(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string(), from_pandas=True).fill_null("")
    except (pa.ArrowException, UnicodeError):
        # Half an emoji, left by a tool that cut a text short, cannot be written in UTF-8.
        return pa.array([_cell(value).encode(errors="replace") for value in values], pa.string())


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return _cell(value["choices"]) if "choices" in value else json.dumps(value, default=str)
    if isinstance(value, _NESTED):
        return ITEM.join(map(_cell, value))
    return (
        "" if value is None or (isinstance(value, float | np.floating) and math.isnan(value)) else str(value)
    )


def flatten(records: Sequence[Any]) -> Sequence[Record]:
    if set(map(type, records)) == {dict}:
        kinds = set(map(type, chain.from_iterable(map(dict.values, records))))
        if kinds.isdisjoint(_NESTED):
            return records
    return [_flat_record(record) for record in records]


def _flat_record(record: Any) -> Record:
    flat: Record = {}
    for key, value in record.items() if isinstance(record, dict) else [("PREDICTED", record)]:
        if scored := _scored(value):
            flat[key], flat[f"{key}{OWN_SCORE}"] = scored
        elif isinstance(value, dict) and is_usual(str(key), "score"):
            flat |= {f"score_{category}": _cell(score) for category, score in value.items()}
        else:
            flat[key] = _cell(value)
    return flat


def _scored(value: Any) -> tuple[str, str] | None:
    """Labels with their scores, under the keys that Hugging Face, Comprehend and Azure use."""
    items = [value] if isinstance(value, dict) else value
    if not isinstance(items, _NESTED) or not len(items) or not all(isinstance(i, dict) for i in items):
        return None
    for label, score in (("label", "score"), ("Name", "Score"), ("category", "confidenceScore")):
        if all(label in item and score in item for item in items):
            return _cell([item[label] for item in items]), _cell([item[score] for item in items])
    return None
