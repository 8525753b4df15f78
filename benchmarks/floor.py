"""What our libraries alone cost: import them, hash both files, parse them, and hash each text.

Nothing is checked, normalised, matched, scored or written. Arguments: ETALON PREDICTIONS.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
from pyarrow import csv
from xxhash import xxh3_64_intdigest

from etalon_reports.cli import do_without_pandas
from etalon_reports.inputs.source import sha256_of

do_without_pandas()
for library in ("jinja2", "pyarrow.compute", "pydantic.main"):
    import_module(library)
chardet.detect("café".encode())
kept = []
with ThreadPoolExecutor(1) as hashing:
    hashing.map(sha256_of, map(Path, sys.argv[1:]))
    for path in sys.argv[1:]:
        for batch in csv.open_csv(
            path, csv.ReadOptions(block_size=2**22), csv.ParseOptions(newlines_in_values=True)
        ):
            texts = batch["TEXT"].view(pa.binary()).to_numpy(zero_copy_only=False)
            keys = np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts))
            kept.append((keys, batch if path == sys.argv[1] else None))
