"""Pairs in, the Result's figures out: the summary, the category table and the confusion."""

from collections.abc import Sequence

import numpy as np

from etalon_reports.arrays import Ints
from etalon_reports.evaluation.result import Category, Cell, Findings, Fix, Summary
from etalon_reports.scoring.cost import costs
from etalon_reports.scoring.intervals import f1_intervals, wilson
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings

Mixups = tuple[Ints, Ints, Ints]
_FIXES = 5
_MIXUPS = 50
# Accuracy misleads when always giving the commonest answer comes this close to it.
_ABOUT_THE_SAME = 0.05


def summary(pairs: Pairs, beta: float) -> Summary:
    counts = pairs.counts
    return Summary(
        weighted_f1=counts.weighted_f1,
        macro_f1=counts.macro_f1,
        micro_f1=counts.micro_f1,
        accuracy=pairs.accuracy,
        weighted_precision=float(counts.weighted(counts.precision)),
        weighted_recall=float(counts.weighted(counts.recall)),
        weighted_f_beta=float(counts.weighted(counts.f_beta(beta))),
    )


def category_table(
    pairs: Pairs, names: list[str], settings: Settings, groups: Sequence[str] = ()
) -> tuple[Category, ...]:
    """`groups` has each category's main topic, if there are any."""
    counts = pairs.counts
    precision, recall, f1, f_beta = (
        figure.tolist()
        for figure in (counts.precision, counts.recall, counts.f1, counts.f_beta(settings.beta))
    )
    precision_ends = wilson(counts.precision, counts.said).tolist()
    recall_ends, f1_ends = wilson(counts.recall, counts.total).tolist(), f1_intervals(counts).tolist()

    def level(ratio: float, defined: int) -> str:
        return "high" if defined and ratio >= settings.high else "low"

    def row(at: int) -> Category:
        tp, fp, fn = int(counts.tp[at]), int(counts.fp[at]), int(counts.fn[at])
        total, said = tp + fn, tp + fp
        return Category(
            name=names[at],
            total=total,
            percent=total / pairs.n,
            tp=tp,
            tn=pairs.n - tp - fp - fn,
            fp=fp,
            fn=fn,
            precision=precision[at] if said else None,
            recall=recall[at] if total else None,
            f1=f1[at],
            f_beta=f_beta[at],
            quadrant=f"{level(recall[at], total)}_recall_{level(precision[at], said)}_precision"
            if total
            else None,
            precision_interval=tuple(precision_ends[at]) if said else None,
            recall_interval=tuple(recall_ends[at]) if total else None,
            f1_interval=tuple(f1_ends[at]),
            count_bias=said / total - 1 if total else None,
            group=groups[at] if groups else None,
        )

    return tuple(map(row, np.flatnonzero(counts.used).tolist()))


def confusion(pairs: Pairs, mixups: Mixups, names: list[str]) -> tuple[Cell, ...]:
    """The single-topic matrix: the mix-ups, the diagonal, and the misses that went nowhere."""
    every, nothing = np.arange(len(names)), np.full(len(names), len(names))
    counts, unanswered = pairs.counts, pairs.missed_outright
    actual, said, count = np.concatenate(
        [mixups, (every, every, counts.tp), (every, nothing, unanswered)], axis=1
    )
    order = np.lexsort((said, actual))
    return _cells((actual, said, count), order[count[order] > 0], names)


def commonest(mixups: Mixups, names: list[str]) -> tuple[Cell, ...]:
    return _cells(mixups, np.argsort(-mixups[2], kind="stable")[:_MIXUPS], names)


def _cells(cells: Mixups, order: Ints, names: list[str]) -> tuple[Cell, ...]:
    or_none = [*names, None]
    rows = zip(*(column[order].tolist() for column in cells), strict=True)
    return tuple(Cell(names[actual], or_none[said], count) for actual, said, count in rows)


def findings(pairs: Pairs, mixups: Mixups, names: list[str], shift: int | None) -> Findings:
    cost = costs(pairs.counts, mixups)
    costliest = [at for at in np.argsort(-cost, kind="stable")[:_FIXES] if cost[at] > 0]
    accuracy, majority = pairs.accuracy, pairs.majority_accuracy
    return Findings(
        fix_first=tuple(_fix(at, float(cost[at]), pairs, mixups, names) for at in costliest),
        majority_accuracy=majority,
        accuracy_misleads=accuracy < 1 and abs(majority - accuracy) <= _ABOUT_THE_SAME,
        perfect=accuracy == 1,
        shift=shift,
    )


def _fix(at: int, cost: float, pairs: Pairs, mixups: Mixups, names: list[str]) -> Fix:
    misses = pairs.counts.fn[at] >= pairs.counts.fp[at]
    missed, said, count = mixups
    own, others = (missed, said) if misses else (said, missed)
    with_others = np.bincount(others[own == at], count[own == at], len(names)).astype(int)
    # A miss where the model said nothing at all, or an addition where there was no topic.
    with_nothing = (pairs.missed_outright if misses else pairs.added_outright)[at]
    other = int(with_others.argmax())
    if with_others[other] and with_others[other] >= with_nothing:
        return Fix(names[at], cost, "misses" if misses else "takes", names[other], int(with_others[other]))
    return Fix(names[at], cost, "misses" if misses else "takes", None, int(with_nothing))
