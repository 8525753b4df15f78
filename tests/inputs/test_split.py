import random
from pathlib import Path

import pandas as pd
import pytest

SIZES = {"big": 100, "middle": 22, "pair": 2, "lone": 1}
LABELLED = pd.DataFrame(
    [(f'"{name}", no. {at}\nend', "007", name) for name, size in SIZES.items() for at in range(size)],
    columns=["text", "shop", "label"],
)


@pytest.fixture
def split(command):
    def run(frame, *options, out="out"):
        frame.to_csv("all.csv", index=False, sep=";")
        outcome = command("split", "all.csv", "--out", out, *options)
        assert outcome.status == 0, outcome.output
        return *(
            pd.read_csv(f"{out}/{side}.csv", dtype=str) for side in ("training", "etalon")
        ), outcome.output

    return run


def test_each_category_gets_its_share_and_nothing_is_lost(split):
    training, etalon, output = split(LABELLED)
    assert etalon.label.value_counts().to_dict() == {"big": 20, "middle": 4, "pair": 1}
    assert sorted(pd.concat([training, etalon]).to_numpy().tolist()) == sorted(LABELLED.to_numpy().tolist())
    assert list(training.columns) == list(etalon.columns) == ["text", "shop", "label"]
    assert "on one side only: lone" in output
    assert "18.2%" in output


def test_copies_of_a_verbatim_stay_together(split):
    training, etalon, _ = split(pd.concat([LABELLED, LABELLED.assign(text=" " + LABELLED.text)]))
    assert len(etalon) == 50
    assert not set(training.text.str.strip()) & set(etalon.text.str.strip())


def test_the_seed_decides_and_the_order_of_rows_does_not(split):
    first = set(split(LABELLED, out="a")[1].text)
    assert set(split(LABELLED[::-1], out="b")[1].text) == first
    assert set(split(LABELLED, "--seed", "1", out="c")[1].text) != first


def test_multi_topic(split):
    rng = random.Random(0)
    chances = {"a": 0.5, "b": 0.3, "c": 0.1, "d": 0.02}
    labels = ["|".join(name for name in chances if rng.random() < chances[name]) for _ in range(1000)]
    frame = pd.DataFrame({"TEXT": [f"text {at}" for at in range(1000)], "CATEGORY": labels})
    _, etalon, _ = split(frame, "--multi-topic", "--etalon-share", "0.3")
    for name in chances:
        assert etalon.CATEGORY.str.contains(name).sum() == pytest.approx(
            0.3 * frame.CATEGORY.str.contains(name).sum(), abs=1
        )
    assert len(etalon) == pytest.approx(300, abs=10)


def test_a_swapped_row_is_not_printed(split):
    swapped = pd.DataFrame([("big", "007", "Call Jane Doe")], columns=LABELLED.columns)
    output = split(pd.concat([LABELLED, swapped]))[2]
    assert ("Jane" in output, "unrecognised (row 127)" in output) == (False, True)


def test_no_file_is_overwritten(command):
    LABELLED.to_csv("etalon.csv", index=False)
    before = Path("etalon.csv").read_bytes()
    command("split", "etalon.csv", "--out", ".").refused("already exists")
    assert (Path("etalon.csv").read_bytes(), Path("training.csv").exists()) == (before, False)
