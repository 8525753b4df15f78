import json
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from sklearn.metrics import f1_score

from etalon_reports import compare
from etalon_reports.evaluation.ranking import name_files
from etalon_reports.scoring.holm import holm

TRUTH = np.array(["Food", "Room", "Staff"] * 100)
ETALON = pd.DataFrame({"TEXT": [f"private {i}" for i in range(300)], "CATEGORY": TRUTH})


def wrong_on(rows):
    return ETALON[["TEXT"]].assign(PREDICTED=np.where(np.isin(range(300), rows), "Absent", TRUTH))


def test_holm():
    # R: p.adjust(c(0.01, 0.04, 0.03, 0.005), "holm")
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_command_ranks_and_shows_where_models_differ(command):
    models = {
        "weak": wrong_on(range(1, 180, 3)),
        "<b>best": wrong_on(range(9)),
        "close": wrong_on(range(5, 16)),
    }
    for name, table in {"etalon": ETALON, **models}.items():
        table.to_csv(f"{name}.csv", index=False)
    outcome = command("compare", "etalon.csv", *(f"{name}.csv" for name in models), "--out", "out")
    assert (outcome.status, "No clear winner" in outcome.output) == (0, True)
    ranking = json.loads(Path("out/ranking.json").read_bytes())
    assert [(m["name"], m["tied_with_best"]) for m in ranking["models"]] == [
        *(("<b>best", True), ("close", True), ("weak", False))
    ]
    for model in ranking["models"]:
        expected = f1_score(TRUTH, models[model["name"]].PREDICTED, average="weighted", zero_division=0)
        assert model["interval"][0] < model["weighted_f1"] < model["interval"][1]
        assert model["weighted_f1"] == pytest.approx(expected)
    assert [(c["name"], c["differs"]) for c in ranking["categories"]] == [("Room", [False, False, True])]
    printed = pypdfium2.PdfDocument("out/ranking.pdf")[0].get_textpage().get_text_range()
    assert "<b>best" in printed
    for text in (Path(f"out/ranking.{ending}").read_text() for ending in ("html", "md")):
        assert ("<b>" in text, "private" in text, "Room" in text) == (False, False, True)


def test_skipping_the_hard_verbatims_wins_nothing():
    ranking = compare(ETALON, {"skips": wrong_on([])[25:], "tries": wrong_on([0, 1, 2])})
    assert [(m.name, m.tied_with_best, m.incomplete) for m in ranking.models] == [
        *(("tries", True, False), ("skips", False, True))
    ]


def test_equal_models_are_seldom_parted():
    random = np.random.default_rng(0)
    parted = 0
    for _ in range(40):
        models = {name: wrong_on(np.flatnonzero(random.random(300) < 0.2)) for name in "abc"}
        parted += not all(model.tied_with_best for model in compare(ETALON, models).models)
    assert parted <= 6


def test_a_bad_candidate_is_named(command):
    ETALON.to_csv("etalon.csv", index=False)
    wrong_on([1]).to_csv("whole.csv", index=False)
    wrong_on([1])[:9].to_csv("part.csv", index=False)
    command("compare", "etalon.csv", "whole.csv", "part.csv").refused("part cannot be ranked")
    command("compare", "etalon.csv", "whole.csv").refused("two models or more")


def test_files_of_one_name_stay_apart():
    assert list(name_files(["a/p.csv", "b/p.csv"])) == ["a/p.csv", "b/p.csv"]
    assert list(name_files(["https://h/s3cret/p.csv", "https://h/b/p.csv?k"])) == ["p.csv (1)", "p.csv (2)"]
