"""Every way to save a table gives the result of the clean CSV file."""

import bz2
import csv
import functools
import gzip
import http.server
import io
import lzma
import random
import tarfile
import threading
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from etalon_reports import InputError, evaluate
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms import open_table, unpack
from etalon_reports.inputs.source import Source
from etalon_reports.settings import Settings

TEXTS = [
    "Le café était froid, et l’accueil très désagréable",
    'La chambre dite "supérieure" coûte 90 € ; hélas',
    "Première ligne\ndeuxième ligne",
    "Réservé à côté de la fenêtre | merci",
    "1234",
]
ETALON = pd.DataFrame({"CATEGORY": ["Qualité", "Prix", "7", "Qualité", "Prix"], "TEXT": TEXTS})
LABELS = pd.DataFrame({"TEXT": TEXTS, "CATEGORY": ["Qualité", "Qualité", "7", "Prix", "Prix"]})
WIDE = pd.DataFrame(
    {
        "TEXT": TEXTS,
        "Qualité": [0.7, 0.8, 0.1, 0.2, 0],
        "Prix": [0.2, 0.1, 0.2, 0.65, 1],
        "7": [0.1, 0.1, 0.7, 0.1, 0],
    }
)
SHAPES = {
    "labels": (LABELS, ""),
    "long": (WIDE.melt("TEXT", var_name="CATEGORY", value_name="SCORE"), "--threshold 0.7"),
    "wide": (WIDE, "--threshold 0.7"),
    "side by side": (
        ETALON.assign(PREDICTED=LABELS.CATEGORY, SCORE=[0.7, 0.8, 0.7, 0.65, 1]),
        "--threshold 0.7",
    ),
}


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def buffered(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def numeric(frame):
    """As a spreadsheet stores what looks like a number."""
    return frame.astype(object).map(lambda cell: int(cell) if str(cell).isdigit() else cell)


def workbook(frame, engine):
    def write(buffer):
        with pd.ExcelWriter(buffer, engine=engine) as book:
            pd.DataFrame({"Read me": ["Exported on Monday"]}).to_excel(book, sheet_name="About", index=False)
            numeric(frame).to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)

    return buffered(write)


def old_workbook(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([frame.columns, *numeric(frame).to_numpy()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    return buffered(book.save)


def zipped(content):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("table", content)
            archive.writestr("__MACOSX/._table", "x")

    return buffered(write)


def tarred(content):
    def write(buffer):
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            member = tarfile.TarInfo("./output/table")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    return buffered(write)


def spaced(frame):
    rows = [['"' + str(cell).replace('"', '""') + '"' for cell in row] for row in frame.to_numpy()]
    return "\n".join(map(", ".join, [frame.columns, *rows]))


FORMS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "pipes": lambda f: text(f, sep="|"),
    "CRLF": lambda f: text(f).replace("\n", "\r\n"),
    "CR": lambda f: text(f).replace("\n", "\r"),
    "CR CR LF": lambda f: text(f, lineterminator="\r\r\n"),
    "no last line ending": lambda f: text(f).rstrip(),
    "all quoted, with a mark": lambda f: text(f, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "backslashes": lambda f: text(f).replace('""', '\\"'),
    "spaces after commas": spaced,
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "UTF-16 with no mark": lambda f: text(f).encode("utf-16-be"),
    "Windows-1252": lambda f: text(f).encode("cp1252"),
    "sep line": lambda f: "sep=^\n" + text(f, sep="^"),
    "titles": lambda f: 'Feedback, March\n"Made by\nthe team"\nComments\n\n' + text(f),
    "empty rows": lambda f: "\n,,\n" + text(f[:2]) + "\n,\n  \n" + text(f[2:], header=False) + "\n\n",
    "repeated header": lambda f: text(f[:2]) + "\ufeff" + text(f[2:]),
    "header in lower case": lambda f: text(
        f.rename(columns=lambda name: f" {name.lower()}" if name.isupper() else name)
    ),
    "columns reversed": lambda f: text(f.iloc[:, ::-1]),
    "extra columns": lambda f: text(f.assign(comment="seen", latency_ms=31, user_id=1), index=True),
    "trailing separators": lambda f: text(f, lineterminator=",\r\n").replace(",\r\n", "\r\n", 1),
    "xlsx": lambda f: workbook(f, "openpyxl"),
    "ods": lambda f: workbook(f, "odf"),
    "xls": old_workbook,
    "parquet": lambda f: f.to_parquet(),
    "parquet, compact types": lambda f: f.astype(
        {name: "float32" if kind.kind == "f" else "category" for name, kind in f.dtypes.items()}
    ).to_parquet(),
    "JSON Lines": lambda f: f.to_json(orient="records", lines=True),
    **{
        f"JSON by {orient}": functools.partial(pd.DataFrame.to_json, orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zstd": lambda f: pa.compress(text(f).encode(), "zstd", asbytes=True),
    "zip": lambda f: zipped(text(f)),
    "tar": lambda f: tarred(text(f).encode()),
    "zipped workbook": lambda f: zipped(workbook(f, "openpyxl")),
    "gzipped parquet": lambda f: gzip.compress(f.to_parquet()),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_result(score, form):
    for shape, (frame, options) in SHAPES.items():
        frames = (frame, None) if shape == "side by side" else (ETALON, frame)
        clean, saved = (
            score(*(f if f is None else save(f) for f in frames), options) for save in (text, FORMS[form])
        )
        assert clean.counts["Qualité"] == [1, 2, 1, 1]
        assert saved.figures == clean.figures, shape


def test_urls(tmp_path, score):
    expected = score(text(ETALON), text(LABELS)).result
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        try:
            report = evaluate(f"{base}/etalon.csv?token=secret", (tmp_path / "predictions.csv").as_uri())
            with pytest.raises(InputError, match=r"^gone\.csv could not be fetched: there is no such file"):
                evaluate(f"{base}/gone.csv?token=secret")
        finally:
            server.shutdown()
    assert [vars(file) for file in report.files] == expected["files"]
    assert vars(report.summary) == expected["summary"]


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1250", "Obsługa była bardzo miła, ale żółta pościel źle pachniała"),
        ("cp1251", "Очень долго ждали заказ, и суп был холодным"),
        ("cp1252", "it’s £5 – far too much"),
        ("cp932", "注文した料理がなかなか来なくて、スープも冷めていました"),
    ],
)
def test_one_late_line_in_a_code_page_is_read_rightly_or_refused(score, encoding, sentence):
    rows = "CATEGORY,TEXT\n" + "".join(f"a,{at} {'x' * 1000}\n" for at in range(5000)) + f'b,"{sentence}"\n'
    outcome = score(rows.encode(encoding), rows)
    if encoding != "cp1252":  # one line is too little to tell the others by
        outcome.refused("etalon.csv", "--encoding")
        outcome = score(rows.encode(encoding), rows, f"--encoding {encoding}")
    assert outcome.counts["b"] == [1, 5000, 0, 0]


def test_utf_8_whose_first_accent_straddles_a_block(score):
    start = "CATEGORY,TEXT\n" + "".join(f"a,{at} {'x' * 1000}\n" for at in range(4100)) + "b,"
    rows = start + "x" * (unpack.BLOCK - len(start) - 1) + "é\n"
    assert score(rows, rows.encode("utf-16")).counts["b"] == [1, 4100, 0, 0]


def test_an_accent_past_the_part_that_tells_the_encoding(score, monkeypatch):
    monkeypatch.setattr(limits, "DETECTED_BYTES", 100)
    rows = "CATEGORY,TEXT\n" + "".join(f"a,plain {at}\n" for at in range(50)) + "b,café\n"
    score(rows.encode("cp1252"), rows.encode("utf-8-sig")).refused("etalon.csv", "--encoding")
    assert score(rows.encode("cp1252"), rows.encode("utf-8-sig"), "--encoding cp1252").counts["b"][0] == 1


def test_a_wrong_guess_at_a_code_page_is_never_a_lower_score(score):
    rows = "CATEGORY,TEXT\n" + "".join(f"a,plain {at}\n" for at in range(50)) + "b,so ¤¦¨ odd\n"
    score(rows.encode("cp850"), rows).refused("etalon.csv", "--encoding")
    assert score(rows.encode("cp850"), rows, "--encoding cp850").counts["b"] == [1, 50, 0, 0]


def test_tabs_with_no_quoting(score):
    outcome = score(
        'CATEGORY\tTEXT\na\t"Great" view\nb\t"so far\n', 'TEXT,CATEGORY\n"""Great"" view",a\n"""so far",a\n'
    )
    assert outcome.counts == {"a": [1, 0, 1, 0], "b": [0, 1, 0, 1]}


def test_merged_cells_and_hidden_sheets(score):
    book = openpyxl.Workbook()
    for row in [("CATEGORY", "TEXT"), ("a", "one"), (None, "two"), ("b", "three")]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    copy = book.copy_worksheet(book.active)
    predictions = "TEXT,CATEGORY\none,a\ntwo,a\nthree,a\n"
    score(buffered(book.save), predictions).refused("Sheet and Sheet Copy")
    copy.sheet_state = "hidden"
    assert score(buffered(book.save), predictions).counts["a"] == [2, 0, 1, 0]


CELLS = st.text(st.sampled_from("ab é,;\t|\"\n\r\\'€"), max_size=12)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=30),
    delimiter=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block=st.sampled_from([128, 131, 4096]),
)
def test_random_tables_read_back_equal(tmp_path_factory, rows, delimiter, ending, quoting, encoding, block):
    rows = [[f"{at}{first}", *rest] for at, (first, *rest) in enumerate(rows)]
    lines = []
    for row in [["ID", "TEXT", "CATEGORY"], *rows]:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + ending)
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes("".join(lines).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpack, "BLOCK", block)  # so that rows, quotes and characters straddle blocks
        with open_table(Source(path), Settings()) as (table, _):
            batches = list(table)
    assert [[c[at].as_py() for c in b.cells] for b in batches for at in range(b.rows.size)] == rows
    assert [row for batch in batches for row in batch.rows] == list(range(2, len(rows) + 2))


@pytest.mark.parametrize("seed", range(4))
def test_random_and_damaged_bytes_give_a_clean_error(score, seed):
    rng = random.Random(seed)
    for _ in range(15):
        score(rng.randbytes(rng.choice([1, 7, 300, 5000])), text(LABELS)).refused("etalon.csv")
    for save in FORMS.values():
        content = save(WIDE)
        damaged = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(3):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        Path("damaged").write_bytes(damaged[: rng.choice([None, rng.randrange(len(damaged))])])
        assert score(text(ETALON), Path("damaged")).status in (0, 2)
