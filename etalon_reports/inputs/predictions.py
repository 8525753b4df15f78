"""A predictions file of any shape, as the model's answers to the etalon's verbatims."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import (
    Flags,
    Floats,
    Ints,
    pair,
    spread,
)
from etalon_reports.errors import InputError
from etalon_reports.inputs import wide
from etalon_reports.inputs.cells import read_labels, read_numbers, split_scores
from etalon_reports.inputs.columns import Columns, is_truth, is_usual, option, plain
from etalon_reports.inputs.matching import Matcher
from etalon_reports.inputs.names import NO_CATEGORY, Names
from etalon_reports.inputs.table import NO_ANSWER, Batch, Table, flags
from etalon_reports.inputs.verbatims import Verbatims, refuse_swapped
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class Predictions:
    table: Table
    matcher: Matcher
    answered: Flags  # for each verbatim
    pairs: Ints  # in no order, and maybe repeated
    scores: Floats | None
    probabilities: bool  # all scores are between 0 and 1
    wide: bool
    rival: str | None  # when the answers came from a category column: another that could hold them


def read_predictions(
    table: Table, etalon: Verbatims, names: Names, settings: Settings, reach: wide.Reach
) -> Predictions:
    known = wide.category_columns(table, names)
    columns = Columns(table, settings, reserved=known)
    label, copied = _label_column(columns, known, etalon)
    reader = wide.WideReader(columns, known, etalon, names, reach) if label is None else None
    if reader and not reader.width:
        raise _no_predictions(columns, etalon)
    score = None if reader else columns.find("score")
    matcher = Matcher(etalon, columns)
    if label is not None and matcher.method == "text":
        refuse_swapped(table, columns.require("text"), label)

    answered = np.zeros(etalon.size, bool)
    answered[matcher.empty_rows()] = True
    parts: list[tuple[Ints, Floats]] = []
    unscored_row = None
    for batch in table:
        verbatim = matcher.locate(batch)
        if label is not None:
            failed = flags(pc.equal(batch.text(label), NO_ANSWER))
            answered[verbatim[failed & (verbatim >= 0)]] = False
            verbatim[failed] = -1
        if not (wanted := verbatim >= 0).any():
            continue
        batch, verbatim = batch.keep(wanted), verbatim[wanted]
        answered[verbatim] = True
        if reader:
            reader.add(batch, verbatim)
        elif label is not None:
            cell, category, scores = _read_answers(batch, label, score, columns, names)
            parts.append((pair(verbatim[cell], category), scores))
            if unscored_row is None and np.isnan(scores).any():
                unscored_row = batch.rows[cell[np.isnan(scores)][0]]
    if reader:
        parts = list(reader.finish())
        _check_width(reader, settings, etalon)

    pairs = np.concatenate([np.empty(0, np.int64), *(part[0] for part in parts)])
    scores = np.concatenate([np.empty(0), *(part[1] for part in parts)])
    scored = bool(reader) or (score is not None and not (scores.size and np.isnan(scores).all()))
    if scored and unscored_row is not None:
        raise table.error(unscored_row, "the category has no score, though others do. Give it one.")
    return Predictions(
        table=table,
        matcher=matcher,
        answered=answered,
        pairs=pairs,
        scores=scores if scored else None,
        probabilities=wide.in_unit_range(scores) and (not reader or reader.probabilities),
        wide=bool(reader),
        rival=_rival(columns, label, etalon, names) if copied and label is not None else None,
    )


def _label_column(columns: Columns, known: dict[int, str], etalon: Verbatims) -> tuple[int | None, bool]:
    """The column of answers (None in a wide file), and whether it might be a copy of the etalon's.

    Predictions are often the etalon with columns added, so its category column is the last resort.
    """
    settings, table = columns.settings, columns.table
    predicted = columns.find("predicted")
    one_file = table is etalon.table
    if one_file and predicted is not None and columns.candidates("category") in ([], [predicted]):
        raise _no_predictions(columns, etalon)
    selects = settings.threshold is not None or (
        settings.multi_topic and settings.categories_count is not None
    )
    needs_wide = known and selects and not columns.candidates("score") and not option(settings, "predicted")
    if predicted is not None and not needs_wide:
        return predicted, False
    if known or one_file:
        return None, False
    candidates = [at for at in columns.candidates("category") if not is_truth(table.columns[at])]
    return columns.only(candidates, "predicted"), True


def _no_predictions(columns: Columns, etalon: Verbatims) -> InputError:
    if columns.table is etalon.table:
        return InputError(
            f"{columns.table.name} holds the answers but no predictions. {columns.listing()} Give the "
            "predictions as a second file, or name their column with --predicted-column."
        )
    return columns.missing("predicted")


def _check_width(reader: wide.WideReader, settings: Settings, etalon: Verbatims) -> None:
    if not reader.width or (not reader.known and (reader.width == 1 or reader.table is etalon.table)):
        raise _no_predictions(reader.columns, etalon)
    if reader.width == 1 and (settings.threshold is None or not (settings.fallback or settings.multi_topic)):
        raise InputError(
            f"{reader.table.name} has one score column, {reader.columns.shown(reader.known[0])}. Say from "
            "which score it is the answer (--threshold), and which category is the answer below that "
            "(--fallback)."
        )


def _read_answers(
    batch: Batch, label: int, score: int | None, columns: Columns, names: Names
) -> tuple[Ints, Ints, Floats]:
    """For each category named: its row in the batch, its code, and its score (NaN for none)."""
    table, settings = columns.table, columns.settings
    labels = read_labels(batch.text(label), batch.rows, table, names, settings, "predictions")
    named = labels.category != NO_CATEGORY
    if score is None:
        return labels.cell[named], labels.category[named], np.full(named.sum(), np.nan)
    counts, cells = split_scores(batch.cells[score], settings.separator)
    items = np.bincount(labels.cell, minlength=counts.size)
    if (uneven := (counts > 1) & (counts != items)).any():
        raise table.error(batch.rows[uneven][0], "it has several scores, but not one for each category.")
    # One score in a cell stands for every category beside it.
    starts = np.cumsum(counts) - counts
    at = np.where(counts[labels.cell] == 1, starts[labels.cell], spread(starts, items)[1])
    scores, cell = read_numbers(cells)[at][named], labels.cell[named]
    if np.isposinf(scores).any():
        raise table.error(
            batch.rows[cell[np.isposinf(scores)][0]],
            f"the score under {columns.shown(score)} is not a number. Correct it.",
        )
    return cell, labels.category[named], scores


def _rival(columns: Columns, label: int, etalon: Verbatims, names: Names) -> str | None:
    """An unused column that holds category names, or the scores of categories under other names."""
    table = columns.table
    unused = [
        at
        for at, name in enumerate(table.columns[:200])
        if at not in (label, *columns.candidates("text"), *columns.candidates("id"))
        and not (is_truth(name) or is_usual(name, "score") or wide.is_index(name))
    ]
    for at in unused:
        cells = pc.split_pattern(table.sample.text(at)[:1000], columns.settings.separator)
        counts = pc.value_counts(pc.utf8_trim(pc.list_element(cells, 0), "[]'\" ")).to_pylist()
        filled = [count for count in counts if count["values"]]
        named = sum(count["counts"] for count in filled if _names_a_category(count["values"], names))
        if named > 0.5 * sum(count["counts"] for count in filled):
            return columns.shown(at)
    scored = [
        at for at in wide.other_score_columns(columns, {}, etalon) if _are_scores(table.sample.cells[at])
    ]
    return columns.shown(scored[0]) if len(scored) > 1 else None


def _names_a_category(cell: str, names: Names) -> bool:
    first = cell.split("'")[0].split("\x1f")[0]
    return names.in_etalon(cell) or names.in_etalon(first) or plain(cell).rstrip("0123456789") == "label"


def _are_scores(cells: pa.Array) -> bool:
    numbers = read_numbers(cells)
    return wide.in_unit_range(numbers) and bool(((numbers > 0) & (numbers < 1)).any())
