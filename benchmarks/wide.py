"""Time every feature at its usual size and at ten times that, through each interface that offers it."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import dags, model, stores
from benchmarks.cases import CASES, Case
from benchmarks.commands import COMMANDS, Runner
from benchmarks.corpus import Corpus
from benchmarks.measure import Cost, Failed, measure, median, race
from benchmarks.places import OURS, scratch

# "run" is the night without Airflow.
INTERFACES = ["cli", "api", "run", "dag"]
INPUTS = {
    "usual": Corpus(3_000, 77),
    "long": Corpus(3_000, 77, "long"),
    "non-latin": Corpus(3_000, 77, "non-latin"),
    "duplicates": Corpus(3_000, 77, "duplicates"),
    "1000-categories": Corpus(3_000, 1_000),
}
# Unless asked otherwise, the unusual inputs go only through these rows, and only on the command line.
ON_EVERY_INPUT = ("everything", "everything-multi-topic", "split")
_PLACES_IN_STORE = {
    "etalon": "etalons/main",
    "training": "training/training",
    "baseline": "predictions/2024-01-01",
    "predictions": "predictions/2024-01-02",
    "traffic": "traffic/2024-01-03",
}
Models = dict[str, tuple[Case, Corpus]]


def table(rows: list[str], inputs: list[str] | None, through: list[str], repeats: int) -> Iterator[list[str]]:
    """The heading, then a line for each feature, input and interface."""
    yield ["feature", "input", "through", "usual size", "ten times", "growth"]
    with model.served() as url:
        cases = CASES | {"endpoint": replace(CASES["endpoint"], predict=url)}
        for row in rows:
            runners = _runners(cases[row]) if row in cases else COMMANDS[row]
            for kind in inputs or (INPUTS if row in ON_EVERY_INPUT else ["usual"]):
                for interface in through if inputs or kind == "usual" else {"cli"} & set(through):
                    if interface in runners:
                        sizes = {str(corpus): partial(runners[interface], corpus) for corpus in _sizes(kind)}
                        yield _line(row, kind, interface, *race(sizes, repeats).values())
        if "dag" in through:
            in_dag = {row: cases[row] for row in rows if row in cases and "dag" in cases[row].through}
            yield from _dag_lines(in_dag, inputs or ["usual"], repeats)


def _sizes(kind: str) -> tuple[Corpus, Corpus]:
    usual = INPUTS[kind]
    return usual, replace(usual, rows=10 * usual.rows)


def _line(row: str, kind: str, interface: str, usual: Cost, large: Cost) -> list[str]:
    def shown(cost: Cost) -> str:
        return f"{cost}, CPU {cost.cpu_seconds:.2f} s" if cost.cpu_seconds else f"{cost.seconds:.2f} s"

    return [row, kind, interface, shown(usual), shown(large), f"{large.seconds / usual.seconds:.1f}×"]


def _runners(case: Case) -> dict[str, Runner]:
    runners = {"cli": _cli, "api": _api, "run": _run}
    return {name: partial(run, case) for name, run in runners.items() if name in case.through}


def _cli(case: Case, corpus: Corpus) -> Cost:
    arguments, out = case.arguments(corpus), scratch("wide")
    files = dict.fromkeys(arguments.pop(role) for role in ("etalon", "predictions") if role in arguments)
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in arguments.items()
    ]
    cost = measure(OURS, "evaluate", *files, *options, "--format", case.formats, "--out", out)
    _check(out / "result.json", case, corpus)
    return cost


def _api(case: Case, corpus: Corpus) -> Cost:
    out = scratch("wide")
    request = {
        "arguments": case.arguments(corpus),
        "as_dataframes": list(case.files(corpus)) if case.dataframes else [],
        "out": out,
        "formats": case.formats.split(","),
    }
    cost = measure(sys.executable, "-m", "benchmarks.call_api", json.dumps(request, default=str))
    _check(out / "result.json", case, corpus)
    return cost


def _run(case: Case, corpus: Corpus) -> Cost:
    models = {"model": (case, corpus)}
    store, predictors = _store(models)
    cost = measure("env", f"ETALON_REPORTS_PREDICTORS={predictors}", OURS, "run", store)
    _check_store(store, models)
    return cost


def _dag_lines(cases: dict[str, Case], kinds: list[str], repeats: int) -> Iterator[list[str]]:
    """Each case and size is a model, and all share one night, since Airflow is slow to start."""
    models = {
        f"{row}_{corpus}": (case, corpus)
        for row, case in cases.items()
        for kind in kinds
        for corpus in _sizes(kind)
    }
    nights = [_dag_night(models) for _ in range(repeats) if models]
    for row in cases:
        for kind in kinds:
            costs = (median([night[f"{row}_{corpus}"] for night in nights]) for corpus in _sizes(kind))
            yield _line(row, kind, "dag", *costs)


def _dag_night(models: Models) -> dict[str, Cost]:
    store, predictors = _store(models)
    costs = dags.night(store, predictors)
    _check_store(store, models)
    return costs


def _store(models: Models) -> tuple[Path, Path]:
    """A new store, and the file that names its models to call. A baseline or traffic makes a second record."""
    store, predictors, tables = stores.empty("wide-store"), scratch("wide") / "predictors.toml", []
    for name, (case, corpus) in models.items():
        files = {
            _PLACES_IN_STORE[role] + "".join(file.suffixes): file for role, file in case.files(corpus).items()
        }
        stores.add_model(store, name, files, case.settings)
        if case.predict:
            tables.append(f'["{name}"]\npredict = "{case.predict}"\n')
    predictors.write_text("".join(tables))
    return store, predictors


def _check_store(store: Path, models: Models) -> None:
    for name, (case, corpus) in models.items():
        _check(max(store.glob(f"archive/models/{name}/records/*/result.json")), case, corpus)


def _check(file: Path, case: Case, corpus: Corpus) -> None:
    """Raise Failed unless this result.json shows that the work was done."""
    result = json.loads(file.read_bytes())
    if result["n"] != corpus.verbatims or result["data"]["missing_predictions"]:
        raise Failed(f"Not every verbatim of {corpus} was scored. See {file}")
    if case.fills and not result[case.fills]:
        raise Failed(f"{file} has no {case.fills}.")
