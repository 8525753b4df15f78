"""Whatever is in a file, the readers give a result or an InputError."""

import io
import json
import random
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from etalon_reports import InputError, evaluate

SEEDS = range(4)
TEXTS = [
    "the soup was cold again",
    "a noisy fan all night",
    "no signal in the bedroom",
    "stale bread at breakfast",
]
NAMES = ["Food", "Room", "Wifi"]
HEADINGS = [
    *(
        "text",
        "label",
        "Topic 2",
        "predicted",
        "pred_2",
        "score",
        "score_2",
        "id",
        "annotator",
        "answer",
        "y_true",
    ),
    *(
        "Food",
        "Room",
        "Wifi",
        "prob_Food",
        "cats.Room",
        "temperature",
        "Kategorie",
        "Comments",
        "",
        "intent.name",
    ),
]
KEYS = [
    *HEADINGS,
    "data",
    "annotations",
    "result",
    "value",
    "choices",
    "documents",
    "errors",
    "File",
    "Line",
    "\ud83d",
]
ODD = [
    "",
    " ",
    "0",
    "1",
    "0.5",
    "-3.2",
    "1e999",
    "nan",
    "80%",
    "#N/A",
    "=A1",
    "reject",
    "accept",
    "[",
    "[]",
    "['a', 'b']",
]
ODD += ['"', "Food|Room", "a#b", "x\ny,z", "é", "{}", "true", "0.2|0.3", "9" * 30, "²"]
OPTIONS = {
    **{"multi_topic": True, "threshold": 0.5, "match": "row", "empty": "unlabelled"},
    **{"category_column": ["label", "Food"], "ignore_column": "id", "extra_category": "Wifi", "slice": "id"},
    **{"sheet": "Sheet", "fallback": "Food", "predicted_column": "score", "categories_count": 1},
}


def column(rng, heading, size):
    if heading == "text":
        values = TEXTS[:size]
    elif heading in ("label", "predicted", "Topic 2", "Kategorie"):
        values = rng.choices(rng.choice([NAMES, NAMES, "01"]), k=size)
    else:
        values = rng.choices(rng.choice(["01", ["0.1", "0.7", "0.9"], ["-2.5", "3.5"], NAMES, ODD]), k=size)
    return [rng.choice(ODD) if rng.random() < 0.05 else value for value in values]


def nested(rng, depth=0):
    kind = rng.randrange(4 if depth < 4 else 2)
    if kind < 2:
        return rng.choice([*ODD, *NAMES, None, 1, 0.5, True])
    items = [nested(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {rng.choice(KEYS): item for item in items}


def as_json(rng, frame):
    shapes = [
        lambda record: record | {rng.choice(KEYS): nested(rng)},
        lambda record: {
            "data": record,
            "annotations": [{"result": [{"value": {"choices": nested(rng)}}]}, nested(rng)],
        },
        lambda record: {"documents": [{"id": nested(rng), "class": nested(rng)}], "errors": [nested(rng)]},
        lambda record: nested(rng),
    ]
    records = list(map(rng.choices(shapes, [6, 1, 1, 1])[0], frame.to_dict("records")))
    return rng.choice([json.dumps(records), "\n".join(map(json.dumps, records))]).encode()


def as_workbook(rng, frame):
    book = openpyxl.Workbook()
    for row in [frame.columns, *frame.to_numpy()]:
        book.active.append(list(row))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_csv(rng, frame):
    return frame.to_csv(index=False, sep=rng.choice(",;\t"), header=rng.random() < 0.9).encode()


def random_file(rng, name, size):
    usual = [heading for heading in ("text", "label") if rng.random() < 0.8]
    headings = dict.fromkeys(usual + rng.sample(HEADINGS, rng.randint(1, 4)) + NAMES * (rng.random() < 0.3))
    frame = pd.DataFrame({heading: column(rng, heading, size) for heading in headings})
    save = rng.choice([as_csv, as_csv, as_json, as_json, as_workbook, lambda _, frame: frame.to_parquet()])
    content = bytearray(save(rng, frame))
    if rng.random() < 0.1:
        content.insert(rng.randrange(len(content) + 1), rng.choice(b'"\n,\t{\0\xe9'))
    Path(name).write_bytes(content)
    return name


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_only_results_or_clear_errors(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, results = random.Random(seed), 0
    for _ in range(150):
        size = rng.choice([1, 4, 4])
        files = [random_file(rng, name, size) for name in ("etalon", "predictions")[: rng.choice([1, 2, 2])]]
        if len(files) == 2 and rng.random() < 0.6:  # so that the predictions are reached
            labels = rng.choices(rng.choice([NAMES, NAMES, "01"]), k=size)
            pd.DataFrame({"id": range(size), "text": TEXTS[:size], "label": labels}).to_csv(
                "etalon", index=False
            )
        options = dict(rng.sample(sorted(OPTIONS.items()), rng.choice([0, 0, 1, 2])))
        try:
            report = evaluate(*files, min_coverage=0.2, **options | {"multi_topic": rng.random() < 0.5})
        except InputError as error:
            assert not [text for text in TEXTS if text in str(error)]
        else:
            assert 0 <= report.summary.weighted_f1 <= 1
            results += 1
    assert results > 3
