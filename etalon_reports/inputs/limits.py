"""Limits, set well above real use. docs/inputs.md states them."""

MB = 2**20

CATEGORIES = 5_000
COLUMNS = CATEGORIES + 100
SLICES = 200
TEXT_BYTES = MB
ROW_BYTES = 8 * MB
FILE_BYTES = 10 * 2**30
# These load whole.
WORKBOOK_BYTES = 500 * MB
WORKBOOK_CELLS = 30_000_000
JSON_BYTES = 250 * MB
JSON_DEPTH = 100
# A sheet that is mostly empty may reach this far.
SPARSE_CELLS = 2_000_000
# A Parquet file may unpack to this many times its size, and any to SMALL_PARQUET_BYTES.
PARQUET_GROWTH = 2_000
SMALL_PARQUET_BYTES = 256 * MB
# The encoding is told from this much of a file.
DETECTED_BYTES = 16 * MB


def size(limit: int) -> str:
    return f"{limit // 2**30} GB" if limit >= 2**30 else f"{limit // MB} MB"
