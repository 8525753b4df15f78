"""Tables whose columns have types: DataFrames, and the columns of Parquet files."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.errors import InputError
from etalon_reports.inputs.forms import records, tools
from etalon_reports.inputs.table import BATCH_ROWS, Batch, Table

_BATCH_CELLS = 1_000_000


def read_memory(name: str, data: Any) -> Table:
    """A DataFrame, or a model's answers as they come: a list, an array or a Series."""
    import pandas as pd

    def plain(values: Any) -> list[Any]:
        return list(values.astype(object).where(values.notna(), None))

    if isinstance(data, list | tuple | pd.Series) or (isinstance(data, np.ndarray) and data.ndim == 1):
        return tools.from_results(
            name, plain(data) if isinstance(data, pd.Series) else list(data), first_row=2
        )
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"{name} cannot be read. Give a path, a URL or a pandas DataFrame.")
    named = [level for level in data.index.names if level is not None and level not in data.columns]
    columns: list[tuple[str, Any]] = []
    has_lists = False
    for title, values in (data.reset_index(named) if named else data).items():
        kinds = set(map(type, values)) if values.dtype == object else set()
        has_lists |= not kinds.isdisjoint(records.NESTED)
        if not kinds.isdisjoint({dict, list}):
            flat = records.flatten([{title: value} for value in plain(values)])
            columns += pd.DataFrame(flat, columns=records.column_names(partial(iter, [flat]))).items()
        else:
            columns.append((title, values))

    def array(values: Any) -> pa.Array:
        try:
            cells = pa.array(values, from_pandas=True)
        except (pa.ArrowException, UnicodeError, OverflowError):  # mixed types
            return records.strings(plain(values))
        return as_cells(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)

    def batches() -> Iterator[Batch]:
        rows, size = np.arange(len(data)) + 2, batch_rows(len(columns))
        for part in (slice(start, start + size) for start in range(0, len(data), size) if columns):
            yield Batch(rows[part], [array(values.iloc[part]) for _, values in columns])

    return Table(name, [str(title).strip() for title, _ in columns], batches, has_lists=has_lists)


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1) + 1)


def as_cells(array: pa.Array) -> pa.Array:
    if pa.types.is_float64(array.type):
        return pc.if_else(pc.is_nan(array), None, array)
    if pa.types.is_float32(array.type):
        # By way of its digits: widened directly, 0.7 falls just under a threshold of 0.7.
        return as_cells(array.cast(pa.string()).cast(pa.float64()))
    try:
        return array.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # lists, mostly
        return records.strings(array.to_pylist())
