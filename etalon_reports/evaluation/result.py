"""The Result: everything that result.json holds and the PDF is drawn from. It holds no verbatim.

Ratios are fractions from 0 to 1, and None where they are 0/0.
"""

import datetime as dt
from dataclasses import dataclass, fields
from typing import Any, Literal

import pydantic_core

FORMAT = 1
# A category with a smaller Total has too few examples to say.
ENOUGH_EXAMPLES = 10
# With a larger share of predictions missing, an evaluation is incomplete.
MOST_MISSING = 0.01

Interval = tuple[float, float]
Verdict = Literal["better", "worse", "no_clear_change"]
Role = Literal["etalon", "predictions", "training", "baseline", "baseline_training"]


@dataclass(frozen=True)
class File:
    role: Role
    name: str
    sha256: str | None  # None for a DataFrame


@dataclass(frozen=True)
class Applied:
    """The settings as they were applied, with the mode's defaults filled in."""

    multi_topic: bool
    threshold: float | None
    categories_count: int | None
    beta: float
    high: float
    fallback: str | None
    separator: str
    empty: str | None
    match: Literal["text", "id", "row"] | None  # None when one file holds both sides
    min_coverage: float
    slice: str | None
    rename: dict[str, str]


@dataclass(frozen=True)
class Summary:
    weighted_f1: float
    macro_f1: float
    micro_f1: float
    accuracy: float
    weighted_precision: float
    weighted_recall: float
    weighted_f_beta: float


@dataclass(frozen=True)
class Intervals:
    weighted_f1: Interval


@dataclass(frozen=True)
class Category:
    name: str
    total: int
    percent: float
    tp: int
    tn: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float
    f_beta: float
    quadrant: str | None  # {high,low}_recall_{high,low}_precision; None when Total is 0
    precision_interval: Interval | None
    recall_interval: Interval | None
    f1_interval: Interval

    @property
    def too_few(self) -> bool:
        return self.total < ENOUGH_EXAMPLES


@dataclass(frozen=True)
class Cell:
    actual: str
    predicted: str | None  # None is "no prediction"
    count: int


@dataclass(frozen=True)
class Merge:
    """Spellings that were read as one category."""

    name: str
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class Data:
    """etalon_rows − no_text − merged_rows − unlabelled − conflicting − seen_in_training = n."""

    etalon_rows: int
    no_text: int
    merged_rows: int  # further rows of a verbatim: duplicates, or its other topics
    unlabelled: int
    conflicting: int
    seen_in_training: int | None
    missing_predictions: int
    unmatched_predictions: int
    abstained: int  # answered, but with no category
    conflicting_predictions: int  # single-topic, several unscored answers: the commonest was taken
    merged_names: tuple[Merge, ...]


@dataclass(frozen=True)
class Fix:
    """A category that costs weighted F1, and its main cause."""

    name: str
    cost: float  # the weighted F1 that a perfect F1 here would add
    cause: Literal["misses", "takes"]  # misses its own (FN), or takes in others' (FP)
    other: str | None  # where most misses go, or most intruders belong; None for "no category"
    other_count: int


@dataclass(frozen=True)
class Findings:
    fix_first: tuple[Fix, ...]  # at most five, the costliest first
    majority_accuracy: float  # of always giving the commonest answer
    accuracy_misleads: bool
    perfect: bool  # no mistake at all: were the answers scored against themselves?


@dataclass(frozen=True)
class CategoryChange:
    name: str
    baseline_f1: float
    f1: float
    change: float
    clear: bool  # more than chance explains, allowing for the number of categories


@dataclass(frozen=True)
class Comparison:
    """Measured on the n verbatims that both files answer and neither model trained on."""

    n: int
    weighted_f1_change: float
    p_value: float
    verdict: Verdict
    weighted_f1: float
    baseline_weighted_f1: float
    standard_error: float
    interval: Interval  # of the change
    fixed: int
    broken: int
    categories: tuple[CategoryChange, ...]


@dataclass(frozen=True)
class Setting:
    """The figures at one Threshold and Categories Count; None is "no limit"."""

    threshold: float | None
    categories_count: int | None
    weighted_precision: float
    weighted_recall: float
    weighted_f1: float
    weighted_f_beta: float


@dataclass(frozen=True)
class Tuning:
    """The setting with the best weighted F-beta, and its cross-fitted (honest) scores."""

    threshold: float | None
    categories_count: int | None
    weighted_f1: float
    weighted_f_beta: float
    grid: tuple[Setting, ...]  # every count × threshold tried, on the whole etalon; has the one in use


@dataclass(frozen=True)
class Gate:
    name: Literal["min_weighted_f1", "min_category_f1", "fail_if_worse"]
    passed: bool | None  # None: not compared, or no category has enough examples
    limit: float | None
    value: float | None  # the weighted F1, the lowest category F1, or the change
    categories: tuple[str, ...]  # those under min_category_f1, the worst first


@dataclass(frozen=True)
class Slice:
    name: str | None  # None for an empty cell
    n: int
    weighted_f1: float | None  # None when its verbatims have no topic
    interval: Interval | None


@dataclass(frozen=True)
class Shortfall:
    """A category tested on well under the advised 20% of its training examples."""

    name: str
    training: int
    etalon: int
    add: int


@dataclass(frozen=True)
class Health:
    training_verbatims: int
    near_copies: int  # differ from a training verbatim only in case or punctuation; still scored
    weighted_f1_with_seen: float  # had the verbatims seen in training been scored too
    not_tested: tuple[str, ...]
    not_trained: tuple[str, ...]
    short: tuple[Shortfall, ...]  # the largest shortfall first


@dataclass(frozen=True)
class TrendPoint:
    date: dt.date
    weighted_f1: float
    interval: Interval
    rules_changed: bool = False  # the etalon or the settings differ from the point before


@dataclass(frozen=True)
class Series:
    """What the store knows about an evaluation's place in its series."""

    trend: tuple[TrendPoint, ...] = ()  # the earlier points, oldest first, without this evaluation
    changed: tuple[Literal["predictions", "etalon", "training", "settings"], ...] = ()
    not_compared: str | None = None  # why a baseline that exists could not be used
    on_demand: bool = False


@dataclass(frozen=True)
class Result:
    format: int
    version: str
    model: str
    etalon_title: str
    date: dt.date
    files: tuple[File, ...]
    settings: Applied
    n: int
    summary: Summary
    intervals: Intervals
    categories: tuple[Category, ...]  # by name
    confusion: tuple[Cell, ...] | None  # single-topic: every non-zero cell
    mixups: tuple[Cell, ...] | None  # multi-topic: the commonest "missed A, said B", commonest first
    data: Data
    findings: Findings
    comparison: Comparison | None
    tuning: Tuning | None
    gates: tuple[Gate, ...]
    slices: tuple[Slice, ...] | None
    health: Health | None
    series: Series | None

    @property
    def incomplete(self) -> bool:
        return self.data.missing_predictions > MOST_MISSING * self.n

    @property
    def failed_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if gate.passed is False)

    def file(self, role: Role) -> File | None:
        return next((file for file in self.files if file.role == role), None)

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Result)}

    def to_json(self) -> bytes:
        return pydantic_core.to_json(self.parts(), indent=1) + b"\n"

    @staticmethod
    def from_json(content: bytes) -> "Result":
        from pydantic import TypeAdapter

        return TypeAdapter(Result).validate_json(content)
