"""The Result: everything that result.json holds and the PDF is drawn from. It holds no verbatim.

Ratios are fractions from 0 to 1, and None where they are 0/0.
"""

import datetime as dt
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal

import pydantic_core

from etalon_reports.evaluation.corrections import Corrections

FORMAT = 1
# Goes up when the same inputs may give other figures or alarms. Each record says which rules made it.
RULES = 3
# A category with a smaller Total has too few examples to say.
ENOUGH_EXAMPLES = 10
# With a larger share of predictions missing, an evaluation is incomplete.
MOST_MISSING = 0.01
# A count that is off by this share of itself is worth a word.
LARGE_BIAS = 0.1

Interval = tuple[float, float]
Direction = Literal["better", "worse", "no_clear_change"]
FileRole = Literal["etalon", "predictions", "training", "baseline", "baseline_training", "traffic"]
WhatChanged = Literal["predictions", "etalon", "training", "settings"]
Kind = Literal["overall", "category", "slice"]
Measure = Literal["recall", "precision", "f1"]


@dataclass(frozen=True)
class File:
    role: FileRole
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
    category_thresholds: dict[str, float] | None = None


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
    count_bias: float | None = None  # −0.3: the model counts 30% too few. None when Total is 0
    group: str | None = None  # its main topic

    @property
    def miscounted(self) -> bool:
        """Whether its count bias is large, and more than chance explains (McNemar's test)."""
        large = not self.too_few and abs(self.count_bias or 0) >= LARGE_BIAS
        return large and (self.fp - self.fn) ** 2 > 3.84 * (self.fp + self.fn)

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
    invalid_predictions: int = 0  # verbatims with an answer that is no category
    restyled_predictions: int = 0  # answers that were a category in quotation marks, a wrapper or the like
    disputed: int = 0  # verbatims on which labellers disagree
    disputed_rows: tuple[int, ...] = ()  # the first of them


@dataclass(frozen=True)
class Fix:
    """A category that costs weighted F1, and its main cause."""

    name: str
    cost: float  # the weighted F1 that putting all of its mistakes right would add
    cause: Literal["misses", "takes"]  # misses its own (FN), or takes in others' (FP)
    other: str | None  # where most misses go, or most intruders belong; None for "no category"
    other_count: int


@dataclass(frozen=True)
class Findings:
    fix_first: tuple[Fix, ...]  # at most five, the costliest first
    majority_accuracy: float  # of always giving the commonest answer
    accuracy_misleads: bool
    perfect: bool  # no mistake at all: were the answers scored against themselves?
    shift: int | None = None  # for numbered categories: adding this to each answer would make most right


@dataclass(frozen=True)
class CategoryChange:
    name: str
    baseline_f1: float
    f1: float
    change: float
    clear: bool  # more than chance explains, allowing for the number of categories


@dataclass(frozen=True)
class SettingChange:
    name: str
    before: Any
    now: Any


@dataclass(frozen=True)
class Earlier:
    """The predictions that an evaluation is compared with."""

    name: str
    date: dt.date | None = None
    record: int | None = None  # its number in the model's chain
    settings: tuple[SettingChange, ...] = ()  # how its answers' settings differ from this evaluation's


@dataclass(frozen=True)
class Alarm:
    """A fall that one test found. The figures are F1, weighted for the whole and for a slice."""

    kind: Kind
    name: str | None  # None for the whole, and for the slice of empty cells
    against: Literal["baseline", "best"]
    before: float
    now: float
    # "held": no test fires any more, but too little of an unpaired fall is regained.
    test: Literal["paired", "unpaired", "never_found", "held"]
    earlier: Earlier
    clears_at: float | None = None  # halfway back up from the lowest point; None for a paired test
    n: int = 0  # the part's labelled verbatims when the test fired


@dataclass(frozen=True)
class Comparison:
    """Paired: on the n verbatims that the baseline answers and neither model trained on. Else on each one's own."""

    n: int
    weighted_f1_change: float
    p_value: float
    verdict: Direction
    weighted_f1: float
    baseline_weighted_f1: float
    standard_error: float
    interval: Interval  # of the change
    fixed: int | None  # None when unpaired
    broken: int | None
    categories: tuple[CategoryChange, ...]
    paired: bool = True
    baseline: Earlier | None = None


@dataclass(frozen=True)
class GridPoint:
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
    grid: tuple[GridPoint, ...]  # every count × threshold tried, on the whole etalon; has the one in use


@dataclass(frozen=True)
class Gate:
    name: str  # of its setting
    passed: bool | None  # None when there was nothing to judge
    limit: float | None
    value: float | None  # the figure that is held to the limit, or for fail_if_worse the change
    categories: tuple[str, ...]  # a target's own, or those under min_category_f1, the worst first


@dataclass(frozen=True)
class Target:
    category: str
    measure: Measure
    limit: float
    value: float | None
    met: bool | None  # None when this evaluation lacks the category
    proven: bool  # the whole interval is at or above the limit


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
    # The categories that are left with too few examples, because most of theirs are in the training file.
    mostly_seen: tuple[str, ...] = ()


@dataclass(frozen=True)
class Groups:
    """The figures of the main topics."""

    summary: Summary
    categories: tuple[Category, ...]
    right_group_wrong_category: int  # verbatims with a mistake, but with the right main topics
    wrong: int  # all verbatims with a mistake


@dataclass(frozen=True)
class Automation:
    threshold: float | None
    automated: float  # the share of verbatims that get an answer; the rest are handed off
    precision: float | None  # of those answers


@dataclass(frozen=True)
class CategoryThreshold:
    name: str
    threshold: float | None  # None, like the figures, where none holds
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Handoff:
    """The lowest threshold that holds the precision target, and what it gives. None where there is none."""

    target: float
    threshold: float | None
    automated: float | None
    precision: float | None
    in_use: Automation
    curve: tuple[Automation, ...] = ()
    more_needed: int | None = None  # verbatims that the etalon lacks to prove a threshold
    categories: tuple[CategoryThreshold, ...] | None = None  # in multi-topic, in place of `threshold`
    fallback: str | None = None  # the answer under the threshold, which counts as handed off


@dataclass(frozen=True)
class Share:
    name: str
    count: int
    counted: float
    corrected: float | None  # None with too few true positives, or in traffic that is unlike the etalon
    interval: Interval | None

    @property
    def advice(self) -> Literal["holds", "correct", "unknown"]:
        if self.interval is None:
            return "unknown"
        return "holds" if self.interval[0] - 1e-9 <= self.counted <= self.interval[1] + 1e-9 else "correct"


@dataclass(frozen=True)
class Traffic:
    n: int
    unlike_etalon: bool
    low_scores: float | None  # the share of its top scores under the etalon's tenth percentile
    shares: tuple[Share, ...]  # the largest first
    groups: tuple[Share, ...] | None
    no_category: float = 0  # the share of texts that failed, or got no category of the etalon
    unlike_in: Literal["answers", "scores", "counts"] | None = None


@dataclass(frozen=True)
class TrendPoint:
    date: dt.date
    weighted_f1: float
    interval: Interval
    rules_changed: bool = False  # the etalon or the settings differ from the point before


@dataclass(frozen=True)
class Former:
    """The record before a change of etalon, training file or settings."""

    weighted_f1: float
    settings: tuple[SettingChange, ...]
    # Counts of verbatims. None where the two etalons cannot be matched.
    relabelled: int | None = None
    added: int | None = None
    removed: int | None = None
    lost: tuple[str, ...] = ()  # the categories that the etalon no longer has


@dataclass(frozen=True)
class SeriesFacts:
    """What the store knows about an evaluation's place in its series."""

    trend: tuple[TrendPoint, ...] = ()  # the earlier points, oldest first, without this evaluation
    changed: tuple[WhatChanged, ...] = ()
    not_compared: str | None = None  # why the pinned baseline could not be used
    on_demand: bool = False
    pinned: bool = False  # these predictions are the pinned baseline
    is_best: bool = False  # later records are held to this one
    former: Former | None = None
    untested: tuple[str, ...] = ()  # the categories whose gate can no longer be checked
    made_on: dt.date | None = None
    record: int | None = None  # its number in the model's chain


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
    series: SeriesFacts | None
    alarms: tuple[Alarm, ...] = ()  # the gravest first
    targets: tuple[Target, ...] | None = None
    corrections: Corrections | None = None
    groups: Groups | None = None
    handoff: Handoff | None = None
    traffic: Traffic | None = None

    @property
    def named(self) -> dict[str, Category]:
        """All that a target can name. A main topic comes before a category of the same name."""
        return {
            each.name: each for each in (*self.categories, *(self.groups.categories if self.groups else ()))
        }

    @property
    def judged(self) -> tuple[str, ...]:
        """The categories that have enough examples."""
        return tuple(category.name for category in self.categories if not category.too_few)

    @property
    def unchecked_targets(self) -> tuple[str, ...]:
        """The categories that have a target, and no figure to hold to it."""
        return tuple(target.category for target in self.targets or () if target.met is None)

    @property
    def incomplete(self) -> bool:
        return is_incomplete(self.data.missing_predictions, self.n)

    @property
    def failed_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if gate.passed is False)

    def file(self, role: FileRole) -> File | None:
        return next((file for file in self.files if file.role == role), None)

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Result)}

    def to_json(self) -> bytes:
        return pydantic_core.to_json(self.parts(), indent=1) + b"\n"

    @staticmethod
    def from_json(content: bytes) -> "Result":
        return _reader().validate_json(content)


def is_incomplete(missing: int, n: int) -> bool:
    return missing > MOST_MISSING * n


@cache
def _reader() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Result)
