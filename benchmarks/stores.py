"""Synthetic stores."""

import datetime as dt
import json
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.forms import FORMS
from benchmarks.places import OURS, cached, scratch

MODELS = 12
# Fresh copies are not waited for, and a store does not turn stale in the cache.
_SETTINGS = "settle_seconds = 0\nstale_after_days = 100000\n"


def empty(name: str) -> Path:
    store = scratch(name)
    _begin(store)
    return store


def busy_night() -> Path:
    """100 predictions files of 3,000 × 77, none of them scored yet."""
    return cached("stores/busy-night", lambda store: fill(store, Corpus(3_000, 77), 100))


def add_model(store: Path, name: str, files: Mapping[str, Path], settings: Mapping[str, object]) -> None:
    """`files` are copied to their keys, which are paths inside the model's folder."""
    model = store / "models" / name
    for place, file in files.items():
        (model / place).parent.mkdir(parents=True, exist_ok=True)
        (model / place).write_bytes(file.read_bytes())
    (model / "settings.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )


def scores(store: Path) -> dict[tuple[str, str], float]:
    """The archived weighted F1, by model and predictions file."""
    records = json.loads(subprocess.check_output([OURS, "history", store, "--json"]))
    return {(record["model"], record["predictions"]): record["weighted_f1"] for record in records}


def _begin(store: Path) -> None:
    (store / "models").mkdir(parents=True)
    (store / "settings.toml").write_text(_SETTINGS)


def fill(store: Path, like: Corpus, count: int) -> None:
    """Deal `count` predictions files, one a day, among the models."""
    _begin(store)
    for number in range(MODELS):
        corpus, model = replace(like, first=number * like.rows), store / f"models/model-{number:02}"
        (model / "etalons").mkdir(parents=True)
        (model / "predictions").mkdir()
        FORMS["csv"](corpus.etalon(), model / "etalons/main.csv")
        for day in range(len(range(number, count, MODELS))):
            date = dt.date(2024, 1, 1) + dt.timedelta(day)
            FORMS["csv"](corpus.predictions(version=day), model / f"predictions/{date}.csv")
