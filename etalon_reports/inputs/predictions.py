"""A predictions file of any shape, as the model's answers to the etalon's verbatims."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Floats, Ints, pair, run_starts, sorted_unique, spread, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.inputs import wide
from etalon_reports.inputs.cells import failed_cells, in_unit_range, read_labels, read_numbers, split_scores
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.headings import is_truth
from etalon_reports.inputs.matching import Matcher
from etalon_reports.inputs.names import NO_CATEGORY, Names
from etalon_reports.inputs.shape import find_shape, no_predictions
from etalon_reports.inputs.table import Batch, Table
from etalon_reports.inputs.verbatims import Verbatims, refuse_swapped
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting


@dataclass(frozen=True)
class Texts:
    """The verbatims' texts: the etalon's or, if it has only IDs, those beside the answers."""

    cells: pa.ChunkedArray
    place: Ints  # of each verbatim among the cells, or -1

    def of(self, verbatims: Ints) -> list[str]:
        return ["" if at < 0 else self.cells[at].as_py() for at in self.place[verbatims].tolist()]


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
    fallback: int | None  # of a model with one score and two categories: the other one
    texts: Texts | None


def read_predictions(
    table: Table, etalon: Verbatims, names: Names, settings: Settings, selectable: wide.Selectable
) -> Predictions:
    """Read the answers to the etalon's verbatims. Rows for other texts are only counted."""
    shape = find_shape(table, etalon, names, settings)
    columns, label = shape.columns, next(iter(shape.labels), None)
    reader = wide.WideReader(shape, etalon, names, selectable) if label is None else None
    matcher = Matcher(etalon, columns)
    # A long file with many categories also starts with few texts and many different names.
    if (
        label is not None
        and matcher.method == "text"
        and not names.in_etalon(table.sample.text(label)[0].as_py())
    ):
        refuse_swapped(table, columns.require("text"), label)

    for at, name in enumerate(table.columns if matcher.method == "row" else ()):
        if is_truth(name) and at not in shape.labels and at not in shape.known:
            matcher.refuse_other_truth(at, names)

    answered = np.zeros(etalon.size, bool)
    answered[matcher.answered_by_position()] = True
    parts: list[tuple[Ints, Floats]] = []
    fault, has_failures = None, False
    own_text = next(iter(columns.candidates("text")), None) if etalon.texts is None else None
    own_texts: list[tuple[Ints, pa.Array]] = []
    for batch in table:
        verbatim = matcher.locate(batch)
        if label is not None:
            failed = failed_cells(batch.text(label))
            has_failures |= bool(failed.any())
            answered[verbatim[failed & (verbatim >= 0)]] = False
            verbatim[failed] = -1
        if not (wanted := verbatim >= 0).any():
            continue
        batch, verbatim = batch.keep(wanted), verbatim[wanted]
        answered[verbatim] = True
        if own_text is not None:
            first = np.flatnonzero(run_starts(verbatim))  # a long file repeats each text
            own_texts.append((verbatim[first], batch.text(own_text).take(first)))
        if reader:
            reader.add(batch, verbatim)
        for at, score in shape.labels.items():
            cell, category, scores = read_answers(batch, at, score, columns, names)
            parts.append((pair(verbatim[cell], category), scores))
            fault = fault or score_fault(batch.rows[cell], scores, score, columns)
    if reader:
        parts = list(reader.finish())

    pairs = np.concatenate([np.empty(0, np.int64), *(part[0] for part in parts)])
    scores = np.concatenate([np.empty(0), *(part[1] for part in parts)])
    if not pairs.size and label is not None and has_failures:
        raise InputError(
            f"{table.name}: {columns.shown(label)} holds only errors, or formulas that were never calculated. "
            "Check what wrote it; a workbook gets its values when a spreadsheet program saves it."
        )
    scored = bool(reader) or any(score is not None for score in shape.labels.values())
    if fault:
        if scored and _needs_scores(pairs, scores, settings):
            raise fault
        scored = False
    return Predictions(
        table=table,
        matcher=matcher,
        answered=answered,
        pairs=pairs,
        scores=scores if scored else None,
        probabilities=in_unit_range(scores) and (not reader or reader.probabilities),
        wide=bool(reader),
        rival=shape.rival,
        fallback=_other_category(reader, names, settings) if reader else None,
        texts=_texts(etalon, own_texts),
    )


def _texts(etalon: Verbatims, own: list[tuple[Ints, pa.Array]]) -> Texts | None:
    """The verbatims' texts. `own` are the predictions' texts, batch by batch, with the verbatim of each."""
    if etalon.texts is not None:
        return Texts(etalon.texts, etalon.first)
    if not own:
        return None
    verbatims, place = np.concatenate([part[0] for part in own]), np.full(etalon.size, -1)
    place[verbatims] = np.arange(verbatims.size)
    return Texts(pa.chunked_array([part[1] for part in own]), place)


def _needs_scores(pairs: Ints, scores: Floats, settings: Settings) -> bool:
    """Would the scores decide an answer? If not, a fault among them does not spoil the labels."""
    if np.isnan(scores).all():
        return False
    if settings.threshold is not None or settings.score_column:
        return True
    if settings.multi_topic:
        return settings.categories_count is not None or bool(np.isfinite(scores).any())
    return not run_starts(verbatim_of(sorted_unique(pairs))).all()


def score_fault(rows: Ints, scores: Floats, score: int | None, columns: Columns) -> InputError | None:
    """The error for the first score that is no number or is missing, if there is one."""
    if score is not None and (words := np.isposinf(scores)).any():
        problem = f"the score under {columns.shown(score)} is not a number, or not one for each category. Correct it."
        return columns.table.error(rows[words][0], problem)
    if (gaps := np.isnan(scores)).any():
        return columns.table.error(rows[gaps][0], "the category has no score, though others do. Give it one.")
    return None


def _other_category(reader: wide.WideReader, names: Names, settings: Settings) -> int | None:
    """With one score column, the answer below the threshold, where the etalon leaves only one."""
    if not reader.known and reader.width < 2:
        raise no_predictions(reader.columns, one_file=False)
    if reader.width > 1:
        return None
    others = [code for code, name in enumerate(names.all) if name.in_etalon and code != reader.codes[0]]
    needs_fallback = not (settings.fallback or settings.multi_topic)
    questions = {
        f"from which score it is the answer ({setting('threshold')})": settings.threshold is None,
        f"which category is the answer below the threshold ({setting('fallback')})": needs_fallback
        and len(others) != 1,
    }
    if open_ones := [question for question, is_open in questions.items() if is_open]:
        raise InputError(
            f"{reader.table.name} has one score column, {reader.columns.shown(reader.known[0])}. "
            f"Say {', and '.join(open_ones)}."
        )
    return others[0] if needs_fallback else None


def read_answers(
    batch: Batch, label: int, score: int | None, columns: Columns, names: Names
) -> tuple[Ints, Ints, Floats]:
    """For each category named: its row in the batch, its code, and its score (NaN for none, inf for a word)."""
    table, settings = columns.table, columns.settings
    labels = read_labels(batch.text(label), batch.rows, table, names, settings, "predictions")
    named = labels.category != NO_CATEGORY
    if score is None:
        return labels.cell[named], labels.category[named], np.full(named.sum(), np.nan)
    counts, cells = split_scores(batch.cells[score], settings.separator)
    items = np.bincount(labels.cell, minlength=counts.size)
    uneven = (counts > 1) & (counts != items)
    # One score in a cell stands for every category beside it.
    starts = np.cumsum(counts) - counts
    at = np.where((counts == items)[labels.cell], spread(starts, items)[1], starts[labels.cell])
    scores = np.where(uneven[labels.cell], np.inf, read_numbers(cells)[at])
    return labels.cell[named], labels.category[named], scores[named]
