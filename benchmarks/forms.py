"""Save a table in each form that people bring. The keys are the files' endings."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import xlwt


def _xls(table: pa.Table, path: Path) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for column, (name, values) in enumerate(table.to_pydict().items()):
        for row, value in enumerate([name, *values]):
            sheet.write(row, column, value)
    book.save(path)


def _fasttext(table: pa.Table, path: Path) -> None:
    lines = (f"__label__{row['CATEGORY']} {row['TEXT']}\n" for row in table.to_pylist())
    path.write_text("".join(lines), encoding="utf-8")


def _csv(**options: object) -> Callable[[pa.Table, Path], object]:
    return lambda table, path: table.to_pandas().to_csv(path, index=False, **options)


def _spreadsheet(table: pa.Table, path: Path) -> None:
    table.to_pandas().to_excel(path, index=False)


FORMS: dict[str, Callable[[pa.Table, Path], object]] = {
    "csv": _csv(),
    "csv.gz": _csv(),
    "tsv": _csv(sep="\t"),
    "cp1252.csv": _csv(sep=";", decimal=",", encoding="cp1252", errors="replace", lineterminator="\r\n"),
    "utf16.csv": _csv(sep="\t", encoding="utf-16"),
    "xlsx": _spreadsheet,
    "xls": _xls,
    "ods": _spreadsheet,
    "parquet": pyarrow.parquet.write_table,
    "json": lambda table, path: table.to_pandas().to_json(path, orient="records"),
    "jsonl": lambda table, path: table.to_pandas().to_json(path, orient="records", lines=True),
    "fasttext.txt": _fasttext,
}
