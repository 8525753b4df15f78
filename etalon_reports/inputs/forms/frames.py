"""Tables whose columns have types: Parquet files and DataFrames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms import records, tools
from etalon_reports.inputs.source import too_large
from etalon_reports.inputs.table import BATCH_ROWS, Batch, Table

_BATCH_CELLS = 1_000_000


def read_parquet(name: str, path: Path) -> Table:
    import pyarrow.parquet as pq

    damaged = InputError(f"{name} is not a whole Parquet file. Save or upload it again.")
    try:
        metadata = pq.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError, ValueError):
        raise damaged from None
    if (
        sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        > limits.FILE_BYTES
    ):
        raise too_large(name, limits.FILE_BYTES)

    def blocks() -> Iterator[pa.RecordBatch]:
        try:
            with pq.ParquetFile(path, pre_buffer=False, buffer_size=limits.MB) as file:
                for block in file.iter_batches(_batch_rows(len(schema)), use_threads=False):
                    block.validate(full=True)
                    yield block
        except (pa.ArrowException, OSError, ValueError):
            raise damaged from None

    if any("struct<" in str(kind) for kind in schema.types):
        return records.from_blocks(
            name, lambda: (records.flatten(block.to_pylist()) for block in blocks()), first_row=2
        )

    def batches() -> Iterator[Batch]:
        row = 2
        for block in blocks():
            yield Batch(np.arange(row, row + len(block)), [_column(column) for column in block.columns])
            row += len(block)

    return Table(name, schema.names, batches)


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
    for title, values in (data.reset_index(named) if named else data).items():
        if values.dtype == object and not {dict, list}.isdisjoint(map(type, values)):
            flat = pd.DataFrame(records.flatten([{title: value} for value in plain(values)]))
            columns += flat.items()
        else:
            columns.append((title, values))

    def array(values: Any) -> pa.Array:
        try:
            cells = pa.array(values, from_pandas=True)
        except (pa.ArrowException, UnicodeError, OverflowError):  # mixed types
            return records.strings(plain(values))
        return _column(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)

    def batches() -> Iterator[Batch]:
        rows, size = np.arange(len(data)) + 2, _batch_rows(len(columns))
        for part in (slice(start, start + size) for start in range(0, len(data), size) if columns):
            yield Batch(rows[part], [array(values.iloc[part]) for _, values in columns])

    return Table(name, [str(title).strip() for title, _ in columns], batches)


def _batch_rows(width: int) -> int:
    return min(BATCH_ROWS, _BATCH_CELLS // max(width, 1) + 1)


def _column(array: pa.Array) -> pa.Array:
    if pa.types.is_float64(array.type):
        return pc.if_else(pc.is_nan(array), None, array)
    if pa.types.is_float32(array.type):
        # By way of its digits: widened directly, 0.7 falls just under a threshold of 0.7.
        return _column(array.cast(pa.string()).cast(pa.float64()))
    try:
        return array.cast(pa.string()).fill_null("")
    except pa.ArrowException:  # lists, mostly
        return records.strings(array.to_pylist())
