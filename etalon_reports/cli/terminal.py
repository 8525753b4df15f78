"""Results as plain text, readable in a terminal and in a CI log alike."""

import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len

from etalon_reports.evaluation.ranking import Ranking
from etalon_reports.evaluation.result import Result
from etalon_reports.report import handoff, tuning
from etalon_reports.report.numbers import interval, percent, plural, points, thousands
from etalon_reports.report.ranking import outcomes, verdict
from etalon_reports.report.ratings import worst_first
from etalon_reports.report.verdict import headline, next_step

if TYPE_CHECKING:
    from etalon_reports.inputs.split import Split

_MOST_ROWS = 15


def evaluation(result: Result, written: Sequence[Path]) -> str:
    """The category table, the main facts, advice and the verdict."""
    parts = [_categories(result), table(_facts(result), right_aligned=()), *handoff.threshold_lines(result)]
    step = next_step(result)
    # Advice that the next step already gives is not repeated.
    tips = (advice.striptags() for advice in (handoff.advice(result), tuning.advice(result)) if advice)
    parts += [advice for advice in tips if advice not in step]
    parts.append("Wrote " + ", ".join(map(str, written)))
    return "\n\n".join([*parts, f"{_printable(headline(result))}\n{_printable(step)}"])


def _facts(result: Result) -> list[tuple[str, str]]:
    settings, summary, data = result.settings, result.summary, result.data
    low, high = result.intervals.weighted_f1
    facts = [
        ("Model", result.model),
        ("Etalon title", result.etalon_title),
        ("Mode", "multi-topic" if settings.multi_topic else "single-topic"),
        ("Threshold", "none" if settings.threshold is None else f"{settings.threshold:g}"),
        ("Categories Count", str(settings.categories_count or "no limit")),
        ("Verbatims", f"n = {thousands(result.n)}, from {plural(data.etalon_rows, 'row')}"),
        (
            "Weighted F1 Average",
            f"{percent(summary.weighted_f1)} (95% interval {points(low)}–{points(high)})",
        ),
        ("Macro F1", percent(summary.macro_f1)),
        (
            "Accuracy",
            percent(summary.accuracy) + (" (misleads here)" if result.findings.accuracy_misleads else ""),
        ),
    ]
    reasons = {
        "with no text": data.no_text,
        "unlabelled": data.unlabelled,
        "conflicting": data.conflicting,
        "seen in training": data.seen_in_training,
    }
    if left_out := ", ".join(f"{thousands(count)} {why}" for why, count in reasons.items() if count):
        facts.append(("Left out", left_out))
    if data.missing_predictions:
        facts.append(("Missing predictions", f"{thousands(data.missing_predictions)}, counted as misses"))
    if result.groups:
        facts.append(("By main topic", percent(result.groups.summary.weighted_f1)))
    if result.traffic:
        off = sum(share.advice == "correct" for share in result.traffic.shares)
        facts.append(("Traffic", f"{plural(result.traffic.n, 'text')}, {plural(off, 'share')} to correct"))
    return facts


def _categories(result: Result) -> str:
    beta = result.settings.beta
    shown = worst_first(result)[:_MOST_ROWS]
    header = ["Category", "Total", "Percent", "TP", "TN", "FP", "FN", "Precision", "Recall", "F1"]
    rows = [
        [c.name, thousands(c.total), percent(c.percent)]
        + [thousands(count) for count in (c.tp, c.tn, c.fp, c.fn)]
        + [percent(ratio) for ratio in (c.precision, c.recall, c.f1)]
        for c in shown
    ]
    if beta != 1:
        header.append(f"F{beta:g}")
        rows = [[*row, percent(c.f_beta)] for row, c in zip(rows, shown, strict=True)]
    text = table([header, *rows])
    more = len(result.categories) - len(shown)
    return f"{text}\n… and {plural(more, 'more category', 'more categories')}" if more else text


def ranking(ranked: Ranking, written: Sequence[Path]) -> str:
    rows = [
        (model.name, percent(model.weighted_f1), interval(model.interval), standing)
        for model, standing in zip(ranked.models, outcomes(ranked), strict=True)
    ]
    models = table([("Model", "Weighted F1", "95% interval", "Standing"), *rows], right_aligned=(1, 2))
    return "\n\n".join([models, _printable(verdict(ranked)), "Wrote " + ", ".join(map(str, written))])


def split(done: "Split") -> str:
    rows = [
        (share.category, thousands(share.training), thousands(share.etalon), percent(share.etalon / total))
        for share in done.shares
        if (total := share.training + share.etalon)
    ]
    parts = [table([("Category", "Training", "Etalon", "Etalon share"), *rows])]
    if small := [share.category for share in done.shares if bool(share.etalon) != bool(share.training)]:
        parts.append(_printable(f"Too small to split, so on one side only: {', '.join(small)}"))
    if done.unusable:
        parts.append(
            f"Kept in the training file: {thousands(done.unusable)} with no text, no label or conflicting labels."
        )
    training, etalon = done.files
    parts.append(
        f"Wrote {plural(done.training, 'verbatim')} to {training} and {thousands(done.etalon)} to {etalon}"
    )
    return "\n\n".join(parts)


def table(rows: Sequence[Sequence[str]], right_aligned: Container[int] = range(1, 100)) -> str:
    """Rows in aligned columns. No line is wrapped or cut, however narrow the terminal."""
    shown = [list(map(_printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*shown, strict=True)]

    def padded(at: int, cell: str) -> str:
        room = " " * (widths[at] - cell_len(cell))
        return room + cell if at in right_aligned else cell + room

    return "\n".join("  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in shown)


def _printable(text: str) -> str:
    """The text with its control characters replaced, so that a category's name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join("�" if unicodedata.category(character) == "Cc" else character for character in text)
