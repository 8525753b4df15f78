"""A predictions file of any shape, as the model's answers to the etalon's verbatims."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from etalon_reports.arrays import Flags, Floats, Ints, pair, spread
from etalon_reports.errors import InputError
from etalon_reports.inputs import wide
from etalon_reports.inputs.cells import in_unit_range, read_labels, read_numbers, split_scores
from etalon_reports.inputs.columns import Columns, is_truth
from etalon_reports.inputs.matching import Matcher
from etalon_reports.inputs.names import NO_CATEGORY, Names
from etalon_reports.inputs.shape import find_shape, no_predictions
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
    shape = find_shape(table, etalon.table, names, settings)
    columns, label, score = shape.columns, shape.label, shape.score
    reader = wide.WideReader(shape, etalon, names, reach) if label is None else None
    matcher = Matcher(etalon, columns)
    # A long file with many categories also starts with few texts and many different names.
    if (
        label is not None
        and matcher.method == "text"
        and not names.in_etalon(table.sample.text(label)[0].as_py())
    ):
        refuse_swapped(table, columns.require("text"), label)

    for at, name in enumerate(table.columns if matcher.method == "row" else ()):
        if is_truth(name) and at != label and at not in shape.known:
            matcher.refuse_other_truth(at, names)

    answered = np.zeros(etalon.size, bool)
    answered[matcher.answered_by_position()] = True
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
        _check_width(reader, settings)

    pairs = np.concatenate([np.empty(0, np.int64), *(part[0] for part in parts)])
    scores = np.concatenate([np.empty(0), *(part[1] for part in parts)])
    if not pairs.size and label is not None and answered.any() and table.name.lower().endswith(".xlsx"):
        raise InputError(
            f"{table.name}: {columns.shown(label)} is empty. If it holds formulas, open the workbook in a "
            "spreadsheet program and save it, so that they have values."
        )
    scored = bool(reader) or (score is not None and not (scores.size and np.isnan(scores).all()))
    if scored and unscored_row is not None:
        raise table.error(unscored_row, "the category has no score, though others do. Give it one.")
    return Predictions(
        table=table,
        matcher=matcher,
        answered=answered,
        pairs=pairs,
        scores=scores if scored else None,
        probabilities=in_unit_range(scores) and (not reader or reader.probabilities),
        wide=bool(reader),
        rival=shape.rival,
    )


def _check_width(reader: wide.WideReader, settings: Settings) -> None:
    if not reader.known and reader.width < 2:
        raise no_predictions(reader.columns, one_file=False)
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
