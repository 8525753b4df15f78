"""A Parquet file, or a folder of them as Spark and pandas write it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms import frames, parts, records
from etalon_reports.inputs.source import too_large
from etalon_reports.inputs.table import Batch, Table
from etalon_reports.settings import Settings

# About what a row takes in memory beside its text.
_ROW_BYTES = 100


def read(name: str, path: Path) -> Table:
    with _explained(name):
        most = max(limits.SMALL_PARQUET_BYTES, limits.PARQUET_GROWTH * path.stat().st_size)
        metadata = pq.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        has_too_many_repeats = most < limits.FILE_BYTES and _grows_past(most, path, metadata, groups)
    if sum(group.total_byte_size for group in groups) > limits.FILE_BYTES:
        raise too_large(name, limits.FILE_BYTES)
    if has_too_many_repeats:
        raise too_large(name, most, "It repeats a few values very many times. Remove the repeats.")

    def blocks() -> Iterator[pa.RecordBatch]:
        with _explained(name), pq.ParquetFile(path, pre_buffer=False, buffer_size=limits.MB) as file:
            for block in file.iter_batches(frames.batch_rows(len(schema)), use_threads=False):
                block.validate(full=True)
                yield block

    if any("struct<" in str(kind) for kind in schema.types):
        return records.from_blocks(
            name, lambda: (records.flatten(block.to_pylist()) for block in blocks()), first_row=2
        )

    def batches() -> Iterator[Batch]:
        row = 2
        for block in blocks():
            yield Batch(np.arange(row, row + len(block)), list(map(frames.as_cells, block.columns)))
            row += len(block)

    return Table(name, schema.names, batches, has_lists=any(map(pa.types.is_nested, schema.types)))


def read_folder(name: str, folder: Path, settings: Settings) -> Table:
    """The parts in the order of their numbers. A folder called key=value gives its rows a column."""
    files = [file.relative_to(folder) for file in folder.rglob("*.parquet") if file.is_file()]
    files = [file for file in files if not any(step.startswith((".", "_")) for step in file.parts)]
    if not files:
        raise InputError(f"{name} is a folder with no .parquet files in it. Give the path of a file.")
    files.sort(key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file)))
    tables = [parts.Piece(read(f"{name}/{file}", folder / file), _partition(file)) for file in files]
    table = parts.join(name, tables, settings)
    table.ordered = not any(part.constants for part in tables)
    return table


def _partition(file: Path) -> dict[str, str]:
    steps = (step.partition("=") for step in file.parent.parts if "=" in step)
    return {key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, _, value in steps}


def _grows_past(most: int, path: Path, metadata: pq.FileMetaData, groups: list[pq.RowGroupMetaData]) -> bool:
    """Would the file take over `most` bytes in memory?

    Parquet stores a repeated value once, so a few bytes can ask for all the memory there is.
    """
    size = 0
    for group in groups:
        values = max((group.column(at).num_values for at in range(group.num_columns)), default=0)
        size += group.total_byte_size + _ROW_BYTES * values
    if size > most:
        return True
    with pq.ParquetFile(path, read_dictionary=[column.path for column in metadata.schema]) as file:
        for at in range(len(groups)):
            columns = file.read_row_group(at, use_threads=False).columns
            size += sum(_repeated_bytes(chunk) for column in columns for chunk in column.chunks)
    return size > most


def _repeated_bytes(values: pa.Array) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_repeated_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _repeated_bytes(values.values)
    if not pa.types.is_dictionary(values.type):
        return 0
    return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{name} is not a whole Parquet file. Save or upload it again.") from None
