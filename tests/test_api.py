import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import etalon_reports

ETALON = pd.DataFrame({"CATEGORY": [1, 1, 2, None], "TEXT": ["one", "two", "three", "four"]})


@pytest.mark.parametrize(
    ("predictions", "options"),
    [
        (pd.DataFrame({"TEXT": ["three", "two", "one"], "label": [2, "2", 1.0]}), {}),
        (
            pd.DataFrame(
                {1: [0.9, 0.1, 0.2], 2: [0.1, 0.9, 0.8]}, pd.Index(["one", "two", "three"], name="text")
            ),
            {},
        ),
        (pd.DataFrame({"TEXT": ["one", "two", "three"], "labels": [[1], [2], (2,)]}), {}),
        (pd.Series([1, 2, 2, None], dtype="Int64"), {"match": "row"}),
        (ETALON.assign(PREDICTED=[1, 2, 2, 2], raw=[{"label": 1, "score": 1}] * 4), {}),
        (
            ETALON.assign(label=[[1], [2], [2], []], score=np.float32(0.7))[["TEXT", "label", "score"]],
            {"threshold": 0.7},
        ),
        (np.array([1, 2, 2, 1]), {"match": "row"}),
        (
            [{"label": label, "score": np.float32(0.7)} for label in "1221"],
            {"match": "row", "threshold": 0.7},
        ),
    ],
)
def test_data_in_memory(predictions, options):
    before = ETALON.copy()
    table = etalon_reports.evaluate(ETALON, predictions, **options).to_frame()
    assert table[["name", "tp", "tn", "fp", "fn"]].to_numpy().tolist() == [
        ["1", 1, 1, 0, 1],
        ["2", 1, 1, 1, 0],
    ]
    pd.testing.assert_frame_equal(ETALON, before)


def test_save_and_show(tmp_path):
    report = etalon_reports.evaluate(ETALON.assign(PREDICTED=[1, 2, 2, 1]), model="tiny")
    assert (
        {path.name for path in report.save(tmp_path / "new")}
        == set(os.listdir(tmp_path / "new"))
        == {*("report.html", "report.pdf", "report.xlsx", "result.json")}
    )
    saved = json.loads((tmp_path / "new/result.json").read_bytes())
    assert saved["summary"]["weighted_f1"] == report.summary.weighted_f1 == pytest.approx(2 / 3)
    assert "66.7%" in report._repr_html_()
    assert "three" not in repr(report)


def test_a_misspelt_keyword():
    with pytest.raises(etalon_reports.InputError, match="Did you mean multi_topic"):
        etalon_reports.evaluate(ETALON, ETALON, multitopic=True)


def test_the_command_prints_the_table_in_any_locale(tmp_path):
    (tmp_path / "both.csv").write_text("CATEGORY,PREDICTED\nЦена,Цена\nb\x1b[2J,Цена\n", encoding="utf-8")
    arguments = [sys.executable, "-m", "etalon_reports", "evaluate", "both.csv", "--format", "json,xlsx"]
    done = subprocess.run(
        arguments, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"Weighted F1 Average  33.3%" in done.stdout
    assert b"\x1b" not in done.stdout


def test_an_output_at_a_url_is_refused_without_its_secret(command):
    Path("e.csv").write_text("TEXT,CATEGORY,PREDICTED\na,x,x\nb,x,y\n")
    for name in ("evaluate", "split"):
        assert "s3cret" not in command(name, "e.csv", "--out", "s3://key:s3cret@bucket/a").refused(
            "not a URL"
        )
    assert not list(Path().glob("s3*"))
