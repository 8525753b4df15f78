"""Time every feature at its usual size and at ten times that, through the CLI, the API and the DAG."""

import json
import sqlite3
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import stores
from benchmarks.archives import archived
from benchmarks.cases import CASES, Case
from benchmarks.corpus import Corpus
from benchmarks.measure import Cost, Failed, measure, race
from benchmarks.places import NIGHTLY, OURS, ROOT, scratch

INTERFACES = ["cli", "api", "dag"]
INPUTS = {
    "usual": Corpus(3_000, 77),
    "long": Corpus(3_000, 77, "long"),
    "non-latin": Corpus(3_000, 77, "non-latin"),
    "duplicates": Corpus(3_000, 77, "duplicates"),
    "1000-categories": Corpus(3_000, 1_000),
}
# Unless asked otherwise, the unusual inputs go only through the rows that use the most features.
ON_EVERY_INPUT = ("everything", "everything-multi-topic", "split")
SCALES = (1, 10)


def _split(corpus: Corpus) -> Cost:
    return measure(OURS, "split", corpus.file("training"), "--out", scratch("split"))


def _on_archive(command: str, *options: str, share: int = 6) -> Callable[[Corpus], Cost]:
    return lambda corpus: measure(OURS, command, archived(corpus.rows // share), *options)


def _index(corpus: Corpus) -> Cost:
    store = archived(corpus.rows // 6)
    (store / "archive/index.html").unlink()
    return measure(OURS, "run", store)


# These grow with the archive: 500 and 5,000 records, or 50 and 500 when each is scored again.
COMMANDS: dict[str, Callable[[Corpus], Cost]] = {
    "split": _split,
    "history": _on_archive("history", "--json"),
    "audit": _on_archive("audit"),
    "rescore": _on_archive("audit", "--rescore", share=60),
    "index": _index,
}


def table(rows: list[str], inputs: list[str] | None, through: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["feature", "input", "through", "usual size", "ten times", "growth"]
    chosen = [
        (row, kind, [replace(INPUTS[kind], rows=INPUTS[kind].rows * scale) for scale in SCALES])
        for row in rows
        for kind in inputs or (INPUTS if row in ON_EVERY_INPUT else ["usual"])
    ]
    for row, kind, corpora in chosen:
        for interface, runner in _runners(row).items():
            if interface in through:
                usual, large = race(
                    {str(corpus): partial(runner, corpus) for corpus in corpora}, repeats
                ).values()
                yield [row, kind, interface, str(usual), str(large), f"{large.seconds / usual.seconds:.1f}×"]

    in_dag = [choice for choice in chosen if choice[0] in CASES and "dag" in CASES[choice[0]].through]
    if in_dag and "dag" in through:
        models = {f"{row}_{corpus}": (CASES[row], corpus) for row, _, corpora in in_dag for corpus in corpora}
        nights = [_dag(models) for _ in range(repeats)]
        for row, kind, corpora in in_dag:
            short, long = (
                statistics.median(night[f"{row}_{corpus}"] for night in nights) for corpus in corpora
            )
            yield [row, kind, "dag task", f"{short:.2f} s", f"{long:.2f} s", f"{long / short:.1f}×"]


def _runners(row: str) -> dict[str, Callable[[Corpus], Cost]]:
    if row in COMMANDS:
        return {"cli": COMMANDS[row]}
    case = CASES[row]
    return {name: partial(run, case) for name, run in (("cli", _cli), ("api", _api)) if name in case.through}


def _cli(case: Case, corpus: Corpus) -> Cost:
    files, out = case.files(corpus), scratch("wide")
    positional = dict.fromkeys([files.pop("etalon"), files.pop("predictions")])
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in (files | case.settings).items()
    ]
    cost = measure(OURS, "evaluate", *positional, *options, "--format", case.formats, "--out", out)
    _check(out, corpus)
    return cost


def _api(case: Case, corpus: Corpus) -> Cost:
    out = scratch("wide")
    request = vars(case) | {"files": case.files(corpus), "out": out, "formats": case.formats.split(",")}
    cost = measure(sys.executable, "-m", "benchmarks.call_api", json.dumps(request, default=str))
    _check(out, corpus)
    return cost


def _check(out: Path, corpus: Corpus) -> None:
    result = json.loads((out / "result.json").read_bytes())
    if result["n"] != corpus.verbatims or result["data"]["missing_predictions"]:
        raise Failed(f"Not every verbatim of {corpus} was scored. See {out}")


def _dag(models: dict[str, tuple[Case, Corpus]]) -> dict[str, float]:
    """Each model's seconds, by Airflow's own clock, in one night. With a baseline it makes two records."""
    places = {
        "etalon": "etalons/main",
        "training": "training/training",
        "baseline": "predictions/2024-01-01",
        "predictions": "predictions/2024-01-02",
    }
    store = stores.empty("wide-dag")
    for name, (case, corpus) in models.items():
        files = {places[role] + "".join(file.suffixes): file for role, file in case.files(corpus).items()}
        stores.add_model(store, name, files, case.settings)
    measure(NIGHTLY, store)
    with closing(sqlite3.connect(ROOT / ".local/airflow/airflow.db")) as database:
        query = (
            "select rendered_map_index, duration from task_instance where task_id = 'score' order by end_date"
        )
        return dict(database.execute(query))
