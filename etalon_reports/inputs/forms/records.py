"""Records (dicts with lists and dicts inside, as in JSON) laid flat as a Table. A nested field is named by its path."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.table import BATCH_ROWS, ITEM, OWN_SCORE, Batch, Table

Fields = dict[str, Any]
NESTED = (list, dict, tuple, set, np.ndarray)
Blocks = Callable[[], Iterable[Sequence[Fields]]]
# Of a list of records, this many become columns. Tokens and spans would make thousands.
_FIRST_ITEMS = 5


def from_blocks(name: str, blocks: Blocks, first_row: int = 1) -> Table:
    columns = column_names(blocks)
    if not columns:
        raise InputError(f"{name} holds no records. Check that it was saved whole.")

    def batches() -> Iterator[Batch]:
        row = first_row
        for records in blocks():
            cells = [strings([record.get(column) for record in records]) for column in columns]
            yield Batch(np.arange(row, row + len(records)), cells)
            row += len(records)

    return Table(name, list(map(str, columns)), batches, header_row=first_row - 1, has_lists=True)


def column_names(blocks: Blocks) -> list[Any]:
    """The keys that become columns. All the records are read, as a key may first show in the last one."""
    keys = dict.fromkeys(chain.from_iterable(chain.from_iterable(blocks())))
    paths = [key for key in keys if isinstance(key, str) and "." in key]
    # A field that is null in some records and nested in the others is no column itself.
    hollow = {path[:at] for path in paths for at, mark in enumerate(path) if mark == "."} & keys.keys()
    for records in blocks() if hollow else ():
        hollow = {key for key in hollow if not any(record.get(key) for record in records)}
        if not hollow:
            break
    # Nor are the keys of a field that has other keys in every record.
    sizes = Counter(path.partition(".")[0] for path in paths)
    endless = {path for path in paths if sizes[path.partition(".")[0]] > limits.CATEGORIES}
    return [key for key in keys if key not in hollow and key not in endless]


def from_list(name: str, records: Sequence[Any], first_row: int = 1) -> Table:
    blocks = [flatten(records[start : start + BATCH_ROWS]) for start in range(0, len(records), BATCH_ROWS)]
    return from_blocks(name, lambda: blocks, first_row)


def strings(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string(), from_pandas=True).fill_null("")
    except (pa.ArrowException, UnicodeError):
        if (scores := _as_scores(values)) is not None:
            return scores.cast(pa.string()).fill_null("")
        # Half an emoji, left by a tool that cut a text short, cannot be written in UTF-8.
        return pa.array([_cell(value).encode(errors="replace") for value in values], pa.string())


def _as_scores(values: Sequence[Any]) -> pa.Array | None:
    """The values as numbers, if they are floats from 0 to 1 and not just those two. Arrow spells them faster."""
    if set(map(type, values)) not in ({float}, {np.float64}, {np.float32}):
        return None
    numbers = np.array(values)
    are_scores = ((numbers > 0) & (numbers < 1)).any() and not ((numbers < 0) | (numbers > 1)).any()
    return pa.array(numbers, from_pandas=True) if are_scores else None


def _cell(value: Any, depth: int = 0) -> str:
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return _cell(value["choices"], depth + 1) if "choices" in value else json.dumps(value, default=str)
    if isinstance(value, NESTED):
        return ITEM.join([_cell(item, depth + 1) for item in value])
    return (
        "" if value is None or (isinstance(value, float | np.floating) and math.isnan(value)) else str(value)
    )


def flatten(records: Sequence[Any]) -> Sequence[Fields]:
    """The records with each nested field under its path, as in intent.name."""
    if set(map(type, records)) == {dict}:
        kinds = set(map(type, chain.from_iterable(map(dict.values, records))))
        if kinds.isdisjoint(NESTED):
            return records
    return [_flat_record(record) for record in records]


def _flat_record(record: Any) -> Fields:
    flat: Fields = {}
    for key, value in record.items() if isinstance(record, dict) else [("PREDICTED", record)]:
        _add(flat, key, value, 0)
    return flat


def _add(flat: Fields, path: Any, value: Any, depth: int) -> None:
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    if not isinstance(value, NESTED):
        flat[path] = _cell(value)
        return
    fields: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, dict):
        fields = value.items()
    if scored := _scored(value):
        flat[path], flat[f"{path}{OWN_SCORE}"] = scored
    elif isinstance(value, dict):
        if "choices" in value and not _holds_records(value["choices"]):  # Label Studio's several labels
            flat[path] = _cell(value)
    elif _holds_records(value):
        flat[path], fields = _cell(value), enumerate(islice(value, _FIRST_ITEMS))
    else:
        flat[path] = _cell(value)
    for key, inner in fields:
        _add(flat, f"{path}.{key}", inner, depth + 1)


def _holds_records(value: Any) -> bool:
    return isinstance(value, NESTED) and len(value) > 0 and all(isinstance(item, dict) for item in value)


def _scored(value: Any) -> tuple[str, str] | None:
    """Labels with their scores, under the keys that Hugging Face, Comprehend and Azure use."""
    items = [value] if isinstance(value, dict) else value
    if not _holds_records(items):
        return None
    for label, score in (("label", "score"), ("Name", "Score"), ("category", "confidenceScore")):
        if all(label in item and score in item for item in items):
            return _cell([item[label] for item in items]), _cell([item[score] for item in items])
    return None
