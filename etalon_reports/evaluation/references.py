"""What an evaluation is compared with. `evaluate` has a baseline; a store adds the bests."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from etalon_reports.evaluation.result import Alarm, Earlier, Kind, Result
from etalon_reports.scoring.estimate import Estimate

if TYPE_CHECKING:
    from etalon_reports.evaluation.sheet import AnswerSheet

_FEWEST_TO_RECOVER = 5


@dataclass(frozen=True)
class Reference:
    """Earlier predictions. Nothing of theirs is read until it is needed."""

    earlier: Earlier
    # The forms of their answers, the cheapest first. The one that pairs most is used.
    sheets: Callable[[], Iterable["AnswerSheet"]]
    # Their own figures, for an unpaired comparison. A file that has no record has none.
    result: Callable[[], Result] | None = None


@dataclass(frozen=True)
class Part:
    """How the whole, a category or a slice stood in one evaluation."""

    kind: Kind
    name: str | None
    estimate: Estimate
    total: int
    found: int = 0  # a category's true positives


@dataclass(frozen=True)
class References:
    baseline: Reference | None = None
    best: Reference | None = None
    earlier_records: int = 1  # since the last acceptance: each was a chance of a lucky best
    # By `part_key`, each with the number of the record that it is from.
    own_bests: Mapping[str, tuple[Part, int]] = field(default_factory=dict)
    most_found: Mapping[str, tuple[Part, int]] = field(default_factory=dict)
    record: Callable[[int], Reference] | None = None
    # Each evaluation is a sample, whose new verbatims must count even where old ones pair.
    fresh: bool = False
    last_alarms: tuple[Alarm, ...] = ()


def parts(result: Result) -> dict[str, Part]:
    """The whole, and each category and slice that has labelled verbatims."""
    whole = Estimate(result.summary.weighted_f1, result.intervals.weighted_f1[0], result.n)
    found = [Part("overall", None, whole, result.n)]
    found += [
        Part("category", c.name, Estimate(c.f1, c.f1_interval[0], c.total + c.fp), c.total, c.tp)
        for c in result.categories
        if c.total
    ]
    found += [
        Part("slice", s.name, Estimate(s.weighted_f1, s.interval[0], s.n), s.n)
        for s in result.slices or ()
        if s.weighted_f1 is not None and s.interval
    ]
    return {part_key(result, part.kind, part.name): part for part in found}


def has_shrunk(alarm: Alarm, part: Part | None) -> bool:
    """Whether the alarm's part has lost over half of its verbatims, so that a test may miss the same fall."""
    return part is None or part.total < alarm.n / 2


def is_gone(alarm: Alarm, part: Part | None) -> bool:
    """Whether too little is left of the alarm's part to show that it has recovered."""
    return part is None or (has_shrunk(alarm, part) and part.total < _FEWEST_TO_RECOVER)


def part_key(result: Result, kind: Kind, name: str | None) -> str:
    """A key that is the same for the same part in any record. Slices by another column are other parts."""
    return f"{kind}/{result.settings.slice if kind == 'slice' else ''}/{name or ''}".casefold()
