"""Our speed and memory targets: a function for each row, which races its entrants and gives the ratios."""

import json
import math
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from benchmarks import stores
from benchmarks.archives import archived
from benchmarks.corpus import Corpus
from benchmarks.measure import Cost, Failed, measure, race
from benchmarks.places import HOME, NIGHTLY, OURS, PEERS_PYTHON, first_release, scratch

SMALL = Corpus(3_000, 77)
QUICK_FORMATS = ("--format", "html,json")


@dataclass(frozen=True)
class Ratio:
    name: str
    value: float
    bound: Literal["at least", "at most"]
    target: float

    def __str__(self) -> str:
        met = self.value >= self.target if self.bound == "at least" else self.value <= self.target
        return f"{self.name}: {self.value:.2f}× ({self.bound} {self.target:g}×, {'met' if met else 'MISSED'})"


Outcome = tuple[dict[str, Cost], list[Ratio]]


def million(repeats: int) -> Outcome:
    """1,000,000 × 50, to HTML and JSON"""
    costs = _against(["pycm", "sklearn"], Corpus(1_000_000, 50), QUICK_FORMATS, repeats)
    ours, peers = costs["ours"], [costs["pycm"], costs["sklearn"]]
    return costs, [
        Ratio("speed against the faster", min(peer.seconds for peer in peers) / ours.seconds, "at least", 2),
        Ratio(
            "memory against the leaner",
            ours.megabytes / min(peer.megabytes for peer in peers),
            "at most",
            0.5,
        ),
    ]


def small(repeats: int) -> Outcome:
    """3,000 × 77, to HTML and JSON"""
    costs = _against(["pycm", "evidently"], SMALL, QUICK_FORMATS, repeats)
    return costs, [_speed(costs, "pycm", 1), _speed(costs, "evidently", 7)]


def formats(repeats: int) -> Outcome:
    """3,000 × 77, all four formats, against HTML alone"""
    costs = _against(["evidently"], SMALL, (), repeats)
    return costs, [_speed(costs, "evidently", 3)]


def multi_topic(repeats: int) -> Outcome:
    """Multi-topic, 200,000 × 50 wide scores with tuning, against one threshold"""
    corpus = Corpus(200_000, 50, multi_topic=True)
    costs = _against(["sklearn_multi_topic"], corpus, (*QUICK_FORMATS, "--multi-topic"), repeats)
    if _result("ours")["tuning"] is None:
        raise Failed("Our result has no tuning.")
    return costs, [_speed(costs, "sklearn_multi_topic", 2)]


def haystack(repeats: int) -> Outcome:
    """A 3,000-row etalon against 10 million predictions"""
    files = {f"{count} million": SMALL.predictions_among(count * 1_000_000) for count in (1, 10)}
    etalon = SMALL.file("etalon")
    costs = race(
        {name: partial(_ours, name, etalon, file, *QUICK_FORMATS) for name, file in files.items()}, repeats
    )
    _agree(*costs)
    return costs, [
        Ratio("memory", costs["10 million"].megabytes / costs["1 million"].megabytes, "at most", 1.5)
    ]


def traffic(repeats: int) -> Outcome:
    """10 million rows of traffic against 1 million"""
    files = {f"{count} million": SMALL.predictions_among(count * 1_000_000) for count in (1, 10)}
    costs = race(
        {
            name: partial(_ours, name, *_files(SMALL), "--traffic", file, *QUICK_FORMATS)
            for name, file in files.items()
        },
        repeats,
    )
    if _result("10 million")["traffic"]["n"] != 10_000_000:
        raise Failed("Not all of the traffic was counted.")
    return costs, [
        Ratio("memory", costs["10 million"].megabytes / costs["1 million"].megabytes, "at most", 1.2)
    ]


def ranking(repeats: int) -> Outcome:
    """`compare` of five models against one `evaluate`"""
    models = (stores.busy_night() / "models/model-00").glob("*/*.csv")
    etalon, *versions = sorted(models)[:6]
    runners: dict[str, Callable[[], Cost]] = {
        "compare": lambda: measure(OURS, "compare", etalon, *versions, "--out", scratch("compare")),
        "evaluate": partial(_ours, "ours", etalon, versions[0]),
    }
    costs = race(runners, repeats)
    return costs, [Ratio("time", costs["compare"].seconds / costs["evaluate"].seconds, "at most", 1.5)]


def large_pdf(repeats: int) -> Outcome:
    """A PDF of 1,000 categories, against 0.1.0"""
    arguments = (*_files(Corpus(3_000, 1_000)), "--format", "pdf,json")
    runners: dict[str, Callable[[], Cost]] = {
        "ours": partial(_ours, "ours", *arguments),
        "0.1.0": lambda: measure(*first_release(), "evaluate", *arguments, "--out", scratch("0.1.0")),
    }
    costs = race(runners, repeats)
    _agree("ours", "0.1.0")
    memory = costs["ours"].megabytes / costs["0.1.0"].megabytes
    return costs, [_speed(costs, "0.1.0", 2), Ratio("memory", memory, "at most", 0.5)]


def pdf(repeats: int) -> Outcome:
    """A PDF of 151 categories against 77"""
    runners = {
        f"{corpus.categories} categories": partial(_ours, "ours", *_files(corpus), "--format", "pdf")
        for corpus in (SMALL, Corpus(3_000, 151))
    }
    costs = race(runners, repeats)
    return costs, [
        Ratio("time", costs["151 categories"].seconds / costs["77 categories"].seconds, "at most", 2)
    ]


def night(repeats: int) -> Outcome:
    """A night of 12 models with 100 new files, by `run`"""
    store = stores.busy_night()
    model = store / "models/model-00"
    files = sorted(model.glob("predictions/*"))

    def one_by_one() -> Cost:
        """The same work, baselines included. The models are alike, so one model's commands stand for all."""
        baselines = [(), *(("--baseline", file) for file in files)]
        costs = [
            _ours(file.name, model / "etalons/main.csv", file, *baseline)
            for file, baseline in zip(files, baselines, strict=False)
        ]
        return Cost(100 * statistics.mean(c.seconds for c in costs), max(c.megabytes for c in costs))

    commands = f"100 commands (scaled from {len(files)})"
    runners = {
        "ours": lambda: measure(OURS, "run", scratch("run", store)),
        "0.1.0": lambda: measure(*first_release(), "run", scratch("0.1.0", store)),
        commands: one_by_one,
    }
    costs = race(runners, repeats)
    scores = stores.scores(HOME / "scratch/run")
    alone = {(model.name, file.name): _result(file.name)["summary"]["weighted_f1"] for file in files}
    if len(scores) != 100 or not alone.items() <= scores.items():
        raise Failed("`run` and `evaluate` disagree.")
    return costs, [_speed(costs, commands, 2), _speed(costs, "0.1.0", 1.5)]


def dag(repeats: int) -> Outcome:
    """The same night through the DAG, one task at a time"""
    store = stores.busy_night()
    # A quiet night on a small store costs little but Airflow's start and its first and last tasks.
    start = partial(measure, NIGHTLY, archived(stores.MODELS))
    start()  # the first call may have to set Airflow up
    runners: dict[str, Callable[[], Cost]] = {
        "run": lambda: measure(OURS, "run", scratch("run", store), "--workers", "1"),
        "DAG": lambda: measure(NIGHTLY, scratch("dag", store)),
        "Airflow's start": start,
    }
    costs = race(runners, repeats)
    if stores.scores(HOME / "scratch/run") != stores.scores(HOME / "scratch/dag"):
        raise Failed("`run` and the DAG disagree.")
    beyond = costs["DAG"].seconds - costs["Airflow's start"].seconds
    return costs, [Ratio("time beyond the start", beyond / costs["run"].seconds, "at most", 1.3)]


def archive(repeats: int) -> Outcome:
    """A night with nothing new, and `history`, on 5,000 records against 500"""
    runners = {
        f"{command}, {records:,}": partial(measure, OURS, command, archived(records))
        for command in ("run", "history")
        for records in (500, 5_000)
    }
    costs = race(runners, repeats)
    return costs, [
        Ratio(command, costs[f"{command}, 5,000"].seconds / costs[f"{command}, 500"].seconds, "at most", 3)
        for command in ("run", "history")
    ]


def s3(repeats: int) -> Outcome:
    """A night with nothing new on S3"""
    from benchmarks.s3 import quiet_night

    cost, downloads = quiet_night(repeats)
    return {"run": cost}, [Ratio("downloads of an unchanged file", downloads, "at most", 0)]


ROWS: dict[str, Callable[[int], Outcome]] = {
    row.__name__: row
    for row in (
        *(million, small, formats, multi_topic, haystack, traffic, ranking),
        *(pdf, large_pdf, night, dag, archive, s3),
    )
}


def _against(peers: list[str], corpus: Corpus, options: tuple[str, ...], repeats: int) -> dict[str, Cost]:
    files = _files(corpus)
    runners = {"ours": partial(_ours, "ours", *files, *options)}
    if corpus is not SMALL:
        runners["floor"] = partial(measure, sys.executable, "-m", "benchmarks.floor", *files)
    costs = race(runners | {peer: partial(_peer, peer, *files) for peer in peers}, repeats)
    for peer in peers:
        _agree("ours", peer)
    return costs


def _files(corpus: Corpus) -> tuple[Path, Path]:
    return corpus.file("etalon"), corpus.file("predictions")


def _ours(out: str, *arguments: object) -> Cost:
    return measure(OURS, "evaluate", *arguments, "--out", scratch(out))


def _peer(name: str, etalon: Path, predictions: Path) -> Cost:
    return measure(PEERS_PYTHON, "-m", f"benchmarks.peers.with_{name}", etalon, predictions, scratch(name))


def _result(out: str) -> Any:
    return json.loads((HOME / "scratch" / out / "result.json").read_bytes())


def _agree(ours: str, other: str) -> None:
    mine, theirs = ({"n": result["n"], **result["summary"]} for result in map(_result, (ours, other)))
    for figure, value in theirs.items():
        if not math.isclose(mine[figure], value, rel_tol=1e-9):
            raise Failed(f"{figure} is {mine[figure]} by {ours}, but {value} by {other}.")


def _speed(costs: dict[str, Cost], peer: str, target: float) -> Ratio:
    return Ratio(f"speed against {peer}", costs[peer].seconds / costs["ours"].seconds, "at least", target)
