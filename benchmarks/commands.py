"""The commands other than `evaluate` that the wide benchmark times."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import openpyxl

from benchmarks import dags
from benchmarks.archives import archived
from benchmarks.corpus import Corpus
from benchmarks.measure import Cost, measure
from benchmarks.places import OURS, cached, scratch

Runner = Callable[[Corpus], Cost]
_CANDIDATES = ("predictions", "baseline", "wide")


def _split(corpus: Corpus) -> Cost:
    return measure(OURS, "split", corpus.file("training"), "--out", scratch("split"))


def _compare(corpus: Corpus) -> Cost:
    files = map(corpus.file, ("etalon", *_CANDIDATES))
    return measure(OURS, "compare", *files, "--out", scratch("compare"))


def _compare_in_python(corpus: Corpus) -> Cost:
    etalon, candidates = str(corpus.file("etalon")), {name: str(corpus.file(name)) for name in _CANDIDATES}
    return _in_python(f"compare({etalon!r}, {candidates!r}).save({str(scratch('compare'))!r})")


def _in_python(call: str) -> Cost:
    return measure(sys.executable, "-c", f"import etalon_reports; etalon_reports.{call}")


def _correct(form: str, corpus: Corpus) -> Cost:
    """Correct the etalon with a decision on every mistake."""
    etalon = corpus.file("etalon", form)

    def fill_in(workbook: Path) -> None:
        report = scratch("correct")
        measure(OURS, "evaluate", etalon, corpus.file("predictions"), "--format", "xlsx", "--out", report)
        book = openpyxl.load_workbook(report / "report.xlsx")
        headings, *rows = book["Mistakes"].rows
        column = [cell.value for cell in headings].index("Decision")
        for number, row in enumerate(rows):
            row[column].value = ("model is right", "label is right", "leave out")[number % 3]
        book.save(workbook)

    workbook = cached(f"{corpus}/decisions-on-{form}.xlsx", fill_in)
    return measure(OURS, "correct", etalon, workbook, "--out", scratch("correct") / f"new.{form}")


def _archive(corpus: Corpus) -> Path:
    """A store of 500 records at the usual size."""
    return archived(corpus.rows // 6)


def _small_archive(corpus: Corpus) -> Path:
    """A store of 50 records at the usual size, for commands that open every record's files."""
    return archived(corpus.rows // 60)


def _copy_to_change(corpus: Corpus) -> Path:
    """A copy of the small archive. A night is run on it, which notes the copied files' new times."""
    store = scratch("changed", _small_archive(corpus))
    measure(OURS, "run", store)
    return store


def _index(corpus: Corpus) -> Cost:
    store = _archive(corpus)
    (store / "archive/index.html").unlink()
    return measure(OURS, "run", store)


def _accept(corpus: Corpus) -> Cost:
    return measure(OURS, "accept", _copy_to_change(corpus), "model-00", "--by", "me", "--reason", "timing")


def _accept_in_dag(corpus: Corpus) -> Cost:
    return dags.decide(_copy_to_change(corpus), json.dumps({"model": "model-00", "reason": "timing"}))


def _review(corpus: Corpus) -> Cost:
    period = "--from", "2024-01-01", "--to", "2025-12-31"
    return measure(OURS, "review", _archive(corpus), *period, "--out", scratch("review"))


def _export(corpus: Corpus) -> Cost:
    return measure(OURS, "export", _small_archive(corpus), "--out", scratch("export") / "pack.zip")


def _audit_pack(corpus: Corpus) -> Cost:
    store = _small_archive(corpus)
    pack = cached(f"packs/{store.name}.zip", lambda path: measure(OURS, "export", store, "--out", path))
    return measure(OURS, "audit", pack, "--rescore")


def _erase(corpus: Corpus) -> Cost:
    """Erase three verbatims of one model."""
    store, wanted = _copy_to_change(corpus), scratch("erase") / "wanted.csv"
    lines = (store / "models/model-00/etalons/main.csv").read_bytes().splitlines(keepends=True)
    wanted.write_bytes(b"".join(lines[:4]))
    return measure(OURS, "erase", store, "--verbatims", wanted, "--yes")


# For each row of the table, its runners by interface.
COMMANDS: dict[str, dict[str, Runner]] = {
    "split": {"cli": _split},
    "compare": {"cli": _compare, "api": _compare_in_python},
    "correct": {"cli": partial(_correct, "csv")},
    "correct-xlsx": {"cli": partial(_correct, "xlsx")},
    "status": {"cli": lambda corpus: measure(OURS, "status", _archive(corpus))},
    "history": {
        "cli": lambda corpus: measure(OURS, "history", _archive(corpus), "--json"),
        "api": lambda corpus: _in_python(f"history({str(_archive(corpus))!r})"),
    },
    "index": {"cli": _index},
    "review": {"cli": _review},
    "audit": {"cli": lambda corpus: measure(OURS, "audit", _archive(corpus))},
    "rescore": {"cli": lambda corpus: measure(OURS, "audit", _small_archive(corpus), "--rescore")},
    "accept": {"cli": _accept, "dag": _accept_in_dag},
    "export": {"cli": _export},
    "pack-audit": {"cli": _audit_pack},
    "erase-verbatims": {"cli": _erase},
}
