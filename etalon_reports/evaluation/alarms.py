"""The rules that turn comparisons into alarms. docs/alarms.md gives the reasons."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Literal

from etalon_reports.evaluation.assessment import gravity
from etalon_reports.evaluation.comparison import (
    Contrast,
    Move,
    Paired,
    comparison,
    contrast,
    moves_by_key,
    unpaired,
    unpaired_p,
)
from etalon_reports.evaluation.gates import ROUNDING, with_gates
from etalon_reports.evaluation.references import (
    Part,
    Reference,
    References,
    has_shrunk,
    is_gone,
    part_key,
    parts,
)
from etalon_reports.evaluation.result import Alarm, Earlier, Result
from etalon_reports.evaluation.sheet import AnswerSheet, new_names
from etalon_reports.scoring.compare import LEVEL
from etalon_reports.settings import Settings

# A category that was found this often, and still has this many verbatims, must be found at least once.
_SURELY_FOUND = 5

_Test = Literal["paired", "unpaired", "never_found"]


def judge(
    result: Result, sheet: AnswerSheet | None, references: References, settings: Settings
) -> tuple[Result, bool, Contrast | None]:
    """The result with its comparison, alarms and gates; whether it is the new best; and what was compared."""

    def contrasts(reference: Reference) -> list[Contrast]:
        """The comparison with a reference. A sample that pairs only in part is compared unpaired too."""
        found = contrast(result, sheet, reference)
        leaves_some_out = isinstance(found, Paired) and found.new.n < result.n
        also = unpaired(result, reference) if references.fresh and leaves_some_out else None
        return list(filter(None, [found, also]))

    alarms: list[Alarm] = []
    compared, with_baseline, beats_best = None, None, True
    if baseline := references.baseline:
        for found in contrasts(baseline):
            with_baseline = with_baseline or found
            compared = compared or comparison(found, baseline.earlier)
            alarms += _below_baseline(found, baseline.earlier, settings.alarm_drop)
    if best := references.best:
        for found in contrasts(best):
            move, difference = found.overall
            beats_best &= difference.change > 0 and _is_surer(result, found, best)
            if move.fall > 0 and difference.p_value < LEVEL / references.earlier_records:
                alarms.append(_alarm(move, "best", found.test, best.earlier))
    alarms += _below_own_best(result, sheet, references, settings.alarm_drop)
    alarms = _with_held(result, alarms, _under_new_names(result, sheet, references))
    alarms.sort(key=gravity, reverse=True)
    judged = with_gates(replace(result, comparison=compared, alarms=tuple(alarms)), settings)
    # A perfect score is more likely a copy of the answers than a model, and nothing could ever match it.
    return judged, beats_best and not alarms and not result.findings.perfect, with_baseline


def _is_surer(result: Result, compared: Contrast, best: Reference) -> bool:
    """Whether the result is as sure as the best: paired and of a like size, or with a higher lower bound.

    A lucky handful of verbatims must not become the best, or nothing would be clearly below it.
    """
    if best.result is None or (isinstance(compared, Paired) and result.n >= best.result().n / 2):
        return True
    return result.intervals.weighted_f1[0] > best.result().intervals.weighted_f1[0]


def _below_baseline(compared: Contrast, baseline: Earlier, least_drop: float) -> Iterator[Alarm]:
    """The alarms of the whole, the categories and the slices against the baseline."""
    overall, _ = compared.overall
    if overall.clear and overall.fall > 0:
        yield _alarm(overall, "baseline", compared.test, baseline)
    for move in (*compared.categories, *compared.slices):
        if _is_never_found(move):
            yield _alarm(move, "baseline", "never_found", baseline)
        elif move.clear and _is_far_down(move, least_drop):
            yield _alarm(move, "baseline", compared.test, baseline)


def _below_own_best(
    result: Result, sheet: AnswerSheet | None, references: References, least_drop: float
) -> Iterator[Alarm]:
    """The alarms of the categories and the slices, each against the record in which it did best."""
    if not (record := references.record):
        return
    now = {key: part for key, part in parts(result).items() if part.kind != "overall"}
    of_kind = Counter(part.kind for part in now.values())

    def is_clearly_down(move: Move) -> bool:
        level = LEVEL / (references.earlier_records * of_kind[move.now.kind])
        return _is_far_down(move, least_drop) and unpaired_p(move.now, move.before) < level

    @cache
    def under_todays_labels(number: int) -> dict[str, Move]:
        compared = contrast(result, sheet, record(number))
        return moves_by_key(result, compared) if compared else {}

    tests: tuple[tuple[_Test, Callable[[Move], bool], Mapping[str, tuple[Part, int]]], ...] = (
        ("unpaired", is_clearly_down, references.own_bests),
        ("never_found", _is_never_found, references.most_found),
    )
    for test, fires, bests in tests:
        # A category that is gone may have been renamed, which only pairing shows.
        gone = {number for key, (part, number) in bests.items() if key not in now and part.kind == "category"}
        if references.fresh:  # a sample lacks a category by chance
            gone = set()
        for number in sorted(gone):
            for move in filter(fires, under_todays_labels(number).values()):
                yield _alarm(move, "best", test, record(number).earlier)
        for key in now.keys() & bests.keys():
            before, number = bests[key]
            move = Move(now[key], before, clear=True)
            if fires(move):
                # The best's figure may owe something to labels that have been corrected since.
                move = under_todays_labels(number).get(key, move)
                if fires(move):
                    yield _alarm(move, "best", test, record(number).earlier)


def _with_held(result: Result, alarms: list[Alarm], last_alarms: Iterable[Alarm]) -> list[Alarm]:
    """One alarm for each part and reference: the last of `alarms`, or one of `last_alarms` that still holds.

    A test is weak if it is unpaired or its part has shrunk, so then the alarm holds until half of the fall is
    regained. Any alarm holds while its part is gone.
    """
    now = parts(result)
    found = {(part_key(result, alarm.kind, alarm.name), alarm.against): alarm for alarm in alarms}
    for old in last_alarms:
        key = part_key(result, old.kind, old.name)
        if is_gone(old, now.get(key)):
            found.setdefault((key, old.against), replace(old, test="held"))
        elif old.clears_at is not None or has_shrunk(old, now[key]):
            f1 = now[key].estimate.f1
            needed = (old.before + old.now) / 2 if old.clears_at is None else old.clears_at
            clears_at = min(needed, (old.before + f1) / 2)
            if again := found.get((key, old.against)):
                found[key, old.against] = replace(again, clears_at=clears_at)
            elif f1 < needed - ROUNDING:
                found[key, old.against] = replace(old, now=f1, test="held", clears_at=clears_at)
    return [alarm for _, alarm in sorted(found.items())]


def _under_new_names(result: Result, sheet: AnswerSheet | None, references: References) -> list[Alarm]:
    """The last record's alarms, with each category that has been renamed since under its new name."""
    now, names = parts(result), dict[str | None, str]()
    if sheet and any(part_key(result, each.kind, each.name) not in now for each in references.last_alarms):
        for reference in filter(None, [references.baseline, references.best]):
            for old in reference.sheets():
                names.update(new_names(sheet, old).items())
    return [
        replace(alarm, name=names.get(alarm.name, alarm.name)) if alarm.kind == "category" else alarm
        for alarm in references.last_alarms
    ]


def _is_far_down(move: Move, least_drop: float) -> bool:
    return move.fall > 0 and move.fall >= least_drop - ROUNDING


def _is_never_found(move: Move) -> bool:
    return move.before.found >= _SURELY_FOUND and move.now.total >= _SURELY_FOUND and not move.now.found


def _alarm(
    move: Move,
    against: Literal["baseline", "best"],
    test: _Test,
    earlier: Earlier,
) -> Alarm:
    before, now = move.before.estimate.f1, move.now.estimate.f1
    clears_at = None if test == "paired" else (before + now) / 2
    return Alarm(move.now.kind, move.now.name, against, before, now, test, earlier, clears_at, move.now.total)
