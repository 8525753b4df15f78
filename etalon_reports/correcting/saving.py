"""The corrected table as a file, in the form that the file's ending names."""

import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.correcting.rewriting import Rewriter
from etalon_reports.errors import InputError
from etalon_reports.inputs.table import ITEM, NO_ANSWER, Table
from etalon_reports.inputs.writing import csv_writer, joined, write_sheets

ENDINGS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")
_WITH_LISTS = (".jsonl", ".json", ".parquet")
# Only what a spreadsheet gives back digit for digit: 007 stays text.
_WHOLE_NUMBER = r"^(|0|-?[1-9]\d{0,14})$"


def save(
    batches: Iterable[list[pa.Array]], rewriter: Rewriter, source: Table, separator: str, path: Path
) -> None:
    """Write the rewriter's batches to `path`. `source` is the table that they came from."""
    ending = path.suffix.lower()
    if ending in _WITH_LISTS and len(set(rewriter.columns)) < len(rewriter.columns):
        raise InputError(
            f"{source.name} has columns of the same name, which {ending} cannot hold. Write .csv."
        )
    schema = pa.schema([(name, pa.string()) for name in rewriter.columns])

    def prepared(at: int, cells: pa.Array) -> pa.Array:
        if at == rewriter.text_column:
            return cells
        cells = pc.if_else(pc.equal(cells, NO_ANSWER), "#N/A", cells)  # a missing prediction stays missing
        if source.has_lists and ending not in _WITH_LISTS:
            return joined(cells, separator, at in (*rewriter.label_columns, rewriter.topic_column))
        return cells

    parts = (
        pa.record_batch([prepared(at, cells) for at, cells in enumerate(batch)], schema=schema)
        for batch in batches
    )
    if ending in (".csv", ".tsv"):
        with path.open("wb") as file, csv_writer(file, schema, "," if ending == ".csv" else "\t") as writer:
            for part in parts:
                writer.write(part)
        return
    columns = pa.Table.from_batches(parts, schema).columns
    may_be_list = source.has_lists and ending in _WITH_LISTS
    lists = rewriter.label_columns if rewriter.is_multi_topic else []
    typed = [
        cells if at == rewriter.text_column else _typed(cells, may_be_list, at in lists)
        for at, cells in enumerate(columns)
    ]
    table = pa.table(typed, names=rewriter.columns)
    if ending == ".xlsx":
        write_sheets(_sheets(table, source), path)
    elif ending == ".parquet":
        from pyarrow import parquet

        parquet.write_table(table, path)
    else:
        _write_json(table, path, one_a_line=ending == ".jsonl")


def _typed(cells: pa.ChunkedArray, may_be_list: bool, is_list: bool) -> pa.ChunkedArray:
    """The column as whole numbers or as lists, if it holds those. Reading had made text of every cell."""
    filled = pc.if_else(pc.equal(cells, ""), None, cells)
    if filled.null_count < len(cells) and pc.all(pc.match_substring_regex(cells, _WHOLE_NUMBER)).as_py():
        return filled.cast(pa.int64())
    if may_be_list and (is_list or pc.any(pc.match_substring(cells, ITEM)).as_py()):
        return pc.split_pattern(filled, ITEM).fill_null([])
    return cells


def _sheets(table: pa.Table, source: Table) -> dict[str, pa.Table]:
    """The tables by sheet. Sheets that were read as one are parted again, so the same settings read them."""
    if not source.sheets:
        return {"Etalon": table}
    at = max(at for at, name in enumerate(table.column_names) if name == "sheet")
    titles, rest = table.column(at).cast(pa.string()), table.remove_column(at)
    return {title: rest.filter(pc.equal(titles, title)) for title in source.sheets}


def _write_json(table: pa.Table, path: Path, *, one_a_line: bool) -> None:
    with path.open("w", encoding="utf-8") as file:
        if one_a_line:
            for batch in table.to_batches():
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist())
        else:
            json.dump(table.to_pylist(), file, ensure_ascii=False, indent=1)
