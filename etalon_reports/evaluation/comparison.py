"""How an evaluation differs from earlier predictions, and which differences chance cannot explain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from etalon_reports.arrays import marked
from etalon_reports.evaluation.references import Part, Reference, part_key, parts
from etalon_reports.evaluation.result import CategoryChange, Comparison, Direction, Earlier, Kind, Result
from etalon_reports.evaluation.sheet import AnswerSheet, align
from etalon_reports.scoring import compare
from etalon_reports.scoring.estimate import Estimate
from etalon_reports.scoring.intervals import Z, f1_intervals, weighted_f1_interval
from etalon_reports.scoring.pairs import Pairs


@dataclass(frozen=True)
class Move:
    now: Part
    before: Part
    clear: bool  # allowing for the number of parts of its kind

    @property
    def fall(self) -> float:
        return self.before.estimate.f1 - self.now.estimate.f1


@dataclass(frozen=True)
class Paired:
    """Both on the same verbatims, under the same labels."""

    sheet: AnswerSheet
    new: Pairs
    old: Pairs
    names: list[str]  # by code: the sheet's, then the earlier sheet's
    test: Literal["paired"] = "paired"

    @cached_property
    def overall(self) -> tuple[Move, compare.Difference]:
        difference = compare.paired_test(self.new, self.old)
        now, before = _weighted("overall", None, self.new), _weighted("overall", None, self.old)
        return Move(now, before, difference.p_value < compare.LEVEL), difference

    @cached_property
    def categories(self) -> list[Move]:
        clear = compare.clearly_moved(self.new, self.old)[self.new.counts.total > 0].tolist()
        return list(map(Move, self._categories(self.new), self._categories(self.old), clear))

    @cached_property
    def slices(self) -> list[Move]:
        now, before, p_values = [], [], []
        for name, verbatims in self.sheet.slices.items():
            new, old = (side.within(marked(verbatims, side.scored.size)) for side in (self.new, self.old))
            if new.actual.any():
                now.append(_weighted("slice", name, new))
                before.append(_weighted("slice", name, old))
                p_values.append(compare.paired_test(new, old).p_value)
        return _moves(now, before, p_values)

    def _categories(self, side: Pairs) -> list[Part]:
        counts = side.counts
        tested = np.flatnonzero(counts.total)
        columns = counts.f1, f1_intervals(counts)[:, 0], counts.total + counts.fp, counts.total, counts.tp
        rows = zip(tested, *(column[tested].tolist() for column in columns), strict=True)
        return [
            Part("category", self.sheet.names[at], Estimate(f1, low, size), total, found)
            for at, f1, low, size, total, found in rows
        ]


@dataclass(frozen=True)
class Unpaired:
    """Each on its own verbatims, from its figures alone."""

    new: dict[str, Part]
    old: dict[str, Part]
    test: Literal["unpaired"] = "unpaired"

    @cached_property
    def overall(self) -> tuple[Move, compare.Difference]:
        (move,) = self._of("overall")
        return move, compare.unpaired_test(move.now.estimate, move.before.estimate)

    @cached_property
    def categories(self) -> list[Move]:
        return self._of("category")

    @cached_property
    def slices(self) -> list[Move]:
        return self._of("slice")

    def _of(self, kind: Kind) -> list[Move]:
        shared = [key for key, part in self.new.items() if part.kind == kind and key in self.old]
        now, before = ([side[key] for key in shared] for side in (self.new, self.old))
        return _moves(now, before, list(map(unpaired_p, now, before)))


Contrast = Paired | Unpaired


def contrast(result: Result, sheet: AnswerSheet | None, reference: Reference) -> Contrast | None:
    """Compare with the reference: paired where half of the verbatims are in common. None if there is no way."""
    paired = None
    if sheet:
        for old in reference.sheets():
            found = Paired(sheet, *align(sheet, old), [*sheet.names, *old.names])
            paired = found if not paired or found.new.n > paired.new.n else paired
            if paired.new.n == result.n:
                break
    if paired and paired.new.n >= (result.n / 2 if reference.result else 1):
        return paired
    return unpaired(result, reference)


def unpaired(result: Result, reference: Reference) -> Unpaired | None:
    return Unpaired(parts(result), parts(reference.result())) if reference.result else None


def moves_by_key(result: Result, compared: Contrast) -> dict[str, Move]:
    moves = (*compared.categories, *compared.slices)
    return {part_key(result, move.now.kind, move.now.name): move for move in moves}


def unpaired_p(now: Part, before: Part) -> float:
    if now.kind == "category":
        return compare.unpaired_category_p(now.estimate, before.estimate)
    return compare.unpaired_test(now.estimate, before.estimate).p_value


def comparison(compared: Contrast, baseline: Earlier) -> Comparison:
    move, difference = compared.overall
    verdict: Direction = "no_clear_change" if not move.clear else "worse" if move.fall > 0 else "better"
    ends = [difference.change + side * Z * difference.standard_error for side in (-1, 1)]
    if not move.clear:  # too few verbatims changed for the interval to rule out 0
        ends.append(0.0)
    fixed = broken = None
    if isinstance(compared, Paired):
        fixed = int(np.count_nonzero(compared.old.wrong & ~compared.new.wrong))
        broken = int(np.count_nonzero(compared.new.wrong & ~compared.old.wrong))
    return Comparison(
        n=move.now.total,
        weighted_f1_change=difference.change,
        p_value=difference.p_value,
        verdict=verdict,
        weighted_f1=move.now.estimate.f1,
        baseline_weighted_f1=move.before.estimate.f1,
        standard_error=difference.standard_error,
        interval=(min(ends), max(ends)),
        fixed=fixed,
        broken=broken,
        categories=tuple(
            CategoryChange(c.now.name or "", c.before.estimate.f1, c.now.estimate.f1, 0 - c.fall, c.clear)
            for c in compared.categories
        ),
        paired=isinstance(compared, Paired),
        baseline=baseline,
    )


def _weighted(kind: Kind, name: str | None, pairs: Pairs) -> Part:
    return Part(
        kind, name, Estimate(pairs.counts.weighted_f1, weighted_f1_interval(pairs)[0], pairs.n), pairs.n
    )


def _moves(now: list[Part], before: list[Part], p_values: list[float]) -> list[Move]:
    return list(map(Move, now, before, compare.benjamini_hochberg(np.array(p_values)).tolist()))
