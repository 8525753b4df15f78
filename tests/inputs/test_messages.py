"""Bad input gets a message that names the cause and the way out, and quotes no verbatim."""

import gzip
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = [
    ("Food", "The soup, sadly, was cold"),
    ("Food", "Stale bread at café 9"),
    ("Room", "A noisy fan all night"),
]


def table(header="CATEGORY,TEXT", row='{0},"{1}"', change=str):
    return "\n".join(
        [header, *(row.format(label, change(text), at) for at, (label, text) in enumerate(ROWS)), ""]
    )


GOOD, WITH_IDS = table(), {"header": "CATEGORY,TEXT,ID", "row": '{0},"{1}",{2}'}
SCORED = table("CATEGORY,TEXT,SCORE", '{0},"{1}",0.{2}5')
CASES = {
    "lower-cased": (GOOD, table(change=str.lower), "", ["letter case"]),
    "cut short": (GOOD, table(change=lambda text: text[:12] + "..."), "", ["cut short"]),
    "no punctuation": (GOOD, table(change=lambda text: text.replace(" ", " - ")), "", ["punctuation"]),
    "garbled": (GOOD, table(change=lambda text: text.encode().decode("cp1252")), "", ["garbled"]),
    "IDs would do": (table(**WITH_IDS), table(**WITH_IDS, change=len), "", ["--match id"]),
    "no-topic rows left out": (GOOD + ",Hello\n", GOOD, "--multi-topic --empty no-topic", ["no topic"]),
    "swapped etalon": (table("TEXT,CATEGORY"), GOOD, "", ["etalon.csv", "swapped"]),
    "swapped predictions": (GOOD, table("TEXT,CATEGORY"), "", ["predictions.csv", "swapped"]),
    "no header": (table(""), GOOD, "", ["etalon.csv", "header row is missing"]),
    "no header, and a category called text": ("text,noisy fan\n" + table(""), GOOD, "", ["etalon.csv"]),
    "header sorted into the rows": ("Food,cold soup\n" + GOOD, GOOD, "", ["header is in row 2"]),
    "header again, reordered": (GOOD + "TEXT,CATEGORY\n", GOOD, "", ["row 5", "another order"]),
    "empty": ("\n", GOOD, "", ["etalon.csv is empty"]),
    "header alone": (GOOD, "TEXT,CATEGORY", "", ["predictions.csv", "no rows"]),
    "two text columns": (GOOD, table("label,text,verbatim"), "", ["text and verbatim", "--text-column"]),
    "misspelt column": (GOOD, GOOD, "--category-column CATEGROY", ["Did you mean CATEGORY?"]),
    "too many fields": (
        GOOD + '\nRoom,"two\nlines"\nRoom,soup, again\n',
        GOOD,
        "",
        ["etalon.csv, row 7", "3 fields"],
    ),
    "unclosed quotation mark": (GOOD + 'Room,"soup\nRoom,fan\n', GOOD, "", ["row 5", "quotation mark"]),
    "closed by a later row's": (GOOD + 'Room,"soup\nRoom,"a fan"\n', GOOD, "", ["row 5", "quotation mark"]),
    "mixed encodings": (
        (GOOD + "Room,é\n" * 600).encode() + b"Room,caf\xe9 soup\n",
        GOOD,
        "",
        ["etalon.csv", "UTF-8", "--encoding"],
    ),
    "cut-off gzip": (GOOD, gzip.compress(GOOD.encode())[:-9], "", ["predictions.csv", "cut short"]),
    "broken JSON line": (GOOD, '{"text": "soup", "label": "a"}\n{"text": "soup\n', "", ["line 2", "JSON"]),
    "pipes": (GOOD + "Food|Room,soup\n", GOOD, "", ["row 5", "--multi-topic"]),
    "many conflicts": (GOOD + table("", 'Pool,"{1}"'), GOOD, "", ["--multi-topic"]),
    "many unscored answers": (GOOD, table(row='Food|Room,"{1}"'), "", ["predictions.csv", "--multi-topic"]),
    "another separator": (GOOD + "Food;Room,soup\n", GOOD, "--multi-topic", ["row 5", "--separator ';'"]),
    "placeholders": (GOOD, table(row='LABEL_{2},"{1}"'), "", ["LABEL_0", "[rename]"]),
    "placeholder columns": (
        GOOD,
        table("TEXT,LABEL_0,LABEL_1", '"{1}",0.3,0.7'),
        "",
        ["LABEL_1", "[rename]"],
    ),
    "answers under an odd name": (
        GOOD,
        table("CATEGORY,TEXT,v2", '{0},"{1}",Room'),
        "",
        ["v2", "--predicted-column"],
    ),
    "scores under odd names": (
        GOOD,
        table("CATEGORY,TEXT,0,1", '{0},"{1}",0.3,0.7'),
        "",
        ["--predicted-column"],
    ),
    "a copy, under a threshold": (
        GOOD,
        table("CATEGORY,TEXT,v2,score", '{0},"{1}",Room,0.{2}'),
        "--threshold 0.1",
        ["v2"],
    ),
    "true labels as 0 and 1": (
        GOOD,
        table("PREDICTED,TEXT,Food,Room", 'Room,"{1}",1,0'),
        "--threshold 0.5",
        ["no scores"],
    ),
    "two scores of a category": (
        GOOD,
        table("TEXT,Food,predicted_Food", '"{1}",1,0'),
        "",
        ["Food and predicted_Food"],
    ),
    "vectors": (table(row='"[1, 0, 0]","{1}"'), GOOD, "--multi-topic", ["row 2", "vector"]),
    "garbled names": (
        "CATEGORY,TEXT\nHygiène,a\n",
        "TEXT,CATEGORY\na,Hygiène\n".encode("cp850"),
        "",
        ["--encoding"],
    ),
    "rows inside a text": (
        'CATEGORY\tTEXT\na\t"soup\nb\tfan\nb\tis 32"\nb\t"a ""view"""\nb\t"no ""view"""\n',
        GOOD,
        "",
        ["row 2", "quotation mark"],
    ),
    "IDs in another order": (
        table(**WITH_IDS),
        "ID,pred\n1,a\n0,a\n2,a\n",
        "--match row",
        ["row 2", "same order"],
    ),
    "true labels in another order": (
        GOOD,
        "y_true,y_pred\nRoom,Room\nFood,Food\nFood,Food\n",
        "--match row",
        ["same order"],
    ),
    "IDs of other texts": (
        table(**WITH_IDS),
        table(**WITH_IDS).replace(",0", ",2", 1),
        "--match id",
        ["same IDs"],
    ),
    "header alone, by row": (GOOD, "TEXT,pred", "--match row", ["no rows"]),
    "a text in the header": (GOOD.replace("TEXT", "TEXT,soup") + "a,soup\n", GOOD, "--slice x", ["column 3"]),
    "misspelt fallback": (GOOD, SCORED, "--fallback Fod", ["Did you mean Food?"]),
    "only the truth": (GOOD, table("y_true,text"), "", ["--predicted-column"]),
    "no predictions": (GOOD, None, "", ["no predictions"]),
    "the etalon twice": (GOOD, Path("etalon.csv"), "", ["no predictions"]),
    "one column for both": (GOOD, None, "--predicted-column CATEGORY", ["no predictions"]),
    "records in cells": (
        GOOD,
        table(row="\"[{{'label': 'Food', 'score': 0.1}}, {{'label': 'Room', 'score': 0.9}}]\",\"{1}\""),
        "",
        ["row 2", "JSON"],
    ),
    "a word for a score": (
        GOOD,
        SCORED.replace("0.15", "high"),
        "--threshold 0.1",
        ["row 3", "not a number"],
    ),
    "a missing score": (GOOD, SCORED.replace("0.15", ""), "--threshold 0.1", ["row 3", "no score"]),
    "percentages": (GOOD, SCORED.replace(",0.", ","), "--multi-topic", ["--threshold", "percentages"]),
    "a threshold in percent": (GOOD, SCORED, "--threshold 50", ["0.5"]),
    "a threshold without scores": (GOOD, GOOD, "--threshold 0.5", ["predictions.csv", "no scores"]),
    "a count without scores": (GOOD, GOOD, "--multi-topic --categories-count 2", ["no scores"]),
    "a count in single-topic": (GOOD, SCORED, "--categories-count 2", ["does nothing", "--multi-topic"]),
    "no-topic in single-topic": (GOOD, GOOD, "--empty no-topic", ["does nothing"]),
    "a gate without a baseline": (GOOD, GOOD, "--fail-if-worse", ["--baseline"]),
    "a gate in percent": (GOOD, GOOD, "--min-weighted-f1 80", ["min_weighted_f1", "0.8"]),
    "unequal rows": (GOOD, "PREDICTED\nFood\n", "--match row", ["has 3 rows", "has 1"]),
    "rows in another order": (
        GOOD,
        "CATEGORY,TEXT\n" + "".join(GOOD.splitlines(True)[:0:-1]),
        "--match row",
        ["same order"],
    ),
    "one ID for two texts": (
        table("CATEGORY,TEXT,ID", '{0},"{1}",7'),
        "ID,CATEGORY\n7,Food\n",
        "",
        ["ID", "row 2"],
    ),
    "slice by text": (GOOD, GOOD, "--slice text", ["--slice"]),
    "no such file": (Path("nowhere.csv"), GOOD, "", ["nowhere.csv does not exist"]),
    "a folder": (Path("."), GOOD, "", ["folder", ".parquet"]),
    "deep JSON": ('[{"text": ' + "[" * 600 + "]" * 600 + "}]", GOOD, "", ["nested too deeply"]),
    "deep JSON Lines": (('{"a": ' * 600 + "1" + "}" * 600 + "\n") * 2, GOOD, "", ["nested too deeply"]),
    "texts as the keys of JSON": (GOOD, '{"cold soup": "Food", "noisy": "Room"}', "", ["column 2"]),
    "no header, and a category called label": ("label,cold soup\n" + table(""), GOOD, "", ["column 2"]),
    "real headers": (
        table("Level 1,Verbatim,Nr.", '{0}x,"{1}",{2}') + "Foodx,tea,4",
        GOOD,
        "",
        ["Level 1", "Nr."],
    ),
    "an error for a label": (GOOD + "#N/A,soup\n", GOOD, "", ["row 5", "#N/A"]),
    "misspelt sheet": (GOOD, GOOD, "--sheet Deutsch", ["Deutsch", "--sheet"]),
    "misspelt column to ignore": (GOOD, SCORED, "--ignore-column SCROE", ["Did you mean SCORE?"]),
    "no such format": (GOOD, GOOD, "--format docx", ["docx", "xlsx"]),
    "out is a file": (GOOD, GOOD, "--out etalon.csv", ["cannot be written"]),
}


@pytest.mark.parametrize("case", CASES)
def test_message(score, case):
    etalon, predictions, options, words = CASES[case]
    message = score(etalon, predictions, options).refused(*words).lower()
    assert not [word for word in ("soup", "bread", "noisy") if word in message]


def bomb(start, filling):
    """About 16 GB in a few megabytes: gzip members may simply follow one another."""
    return gzip.compress(start) + gzip.compress(filling * (2**24 // len(filling))) * 1000


def far_cell(cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[cell] = "TEXT", "stray"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def far_ods_cell():
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f'<table:table-row>{cell}</table:table-row><table:table-row table:number-rows-repeated="999998"/>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="25"/>{cell}</table:table-row>'
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    return buffer.getvalue()


def repeated_parquet(text, rows):
    cells = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])
    table = pa.table({"CATEGORY": cells, "TEXT": cells})
    pq.write_table(
        table, buffer := io.BytesIO(), compression="zstd", store_schema=False, write_statistics=False
    )
    return buffer.getvalue()


def huge_workbook():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", "")
        with archive.open("xl/sharedStrings.xml", "w") as part:
            part.writelines([b" " * 2**20] * 501)
    return buffer.getvalue()


TOO_MUCH = {
    "categories": (
        lambda: ("CATEGORY,TEXT\n" + "".join(f"c{at},text {at}\n" for at in range(200_000))).encode(),
        "5,000",
    ),
    "columns": (lambda: ("CATEGORY,TEXT," + ",".join(map(str, range(9000)))).encode(), "5,000"),
    "one text": (lambda: b"CATEGORY,TEXT\na," + b"x" * 2**21, "1 MB"),
    "one line": (lambda: bomb(b"CATEGORY,TEXT\na,", b"x"), "1 MB"),
    "one open quotation": (lambda: bomb(b'CATEGORY,TEXT\na,"', b"x\n"), "quotation mark"),
    "unpacked": (lambda: bomb(b"CATEGORY,TEXT\n", b"a," + b"x" * 60 + b"\n"), "10 GB"),
    "JSON": (lambda: gzip.compress(b'[{"a":') + gzip.compress(b" " * 2**24) * 20, "250 MB"),
    "workbook": (huge_workbook, "500 MB"),
    "cells": (lambda: far_cell("XFD1000000"), "XFD1000000"),
    "empty cells": (lambda: far_cell("Z1000000"), "Z1000000"),
    "empty cells in OpenDocument": (far_ods_cell, "Z1000000"),
    "repeated rows": (lambda: repeated_parquet("a", 20_000_000), "256 MB"),
    "repeated texts": (lambda: repeated_parquet("a" * 500_000, 5000), "256 MB"),
}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from etalon_reports.cli import main
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps on memory differ elsewhere")
@pytest.mark.parametrize("what", TOO_MUCH)
def test_past_a_limit_the_refusal_is_cheap(tmp_path, what):
    content, limit = TOO_MUCH[what]
    (tmp_path / "big").write_bytes(content())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, "evaluate", "big"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, limit in done.stderr) == (2, True), done.stderr
