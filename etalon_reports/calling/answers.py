"""A model's answers as the columns of a predictions file."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from etalon_reports.calling.replies import is_void
from etalon_reports.errors import InputError
from etalon_reports.evaluation.loading import Loaded
from etalon_reports.inputs.forms import records
from etalon_reports.inputs.headings import is_usual
from etalon_reports.inputs.shape import Shape, find_shape
from etalon_reports.inputs.table import ITEM, Table


def as_csv(answers: dict[str, Any], loaded: Loaded) -> tuple[bytes, set[str]]:
    """The file, and its texts. A record that holds no answer is left out, so that it counts as missing."""
    if not loaded.settings.predicted_column:
        answers = {text: answer for text, answer in answers.items() if not _lists_no_label(answer)}
    # "No category" fits any shape, so it has no say in which one the others have.
    telling = {text: answer for text, answer in answers.items() if not _is_blank(answer)}
    if not telling:
        return _written(["PREDICTED"], dict.fromkeys(answers, ("",))), set(answers)
    try:
        flat = records.flatten(list(telling.values()))
        filled = dict(zip(telling, records.flatten(list(map(_without_nulls, telling.values()))), strict=True))
    except RecursionError:
        raise InputError("The model's reply is nested too deeply to be a list of answers.") from None
    rows = [row | {"TEXT": text} for text, row in zip(telling, flat, strict=True)]
    table = records.from_list("the model's reply", rows)
    try:
        shape = find_shape(table, loaded.etalon.verbatims, deepcopy(loaded.names), loaded.settings)
    except InputError as error:
        # With every column, a setting can still name the right one.
        every = [at for at, name in enumerate(table.columns) if name != "TEXT"]
        whole = dict(zip(telling, _rows(table, every, []), strict=True))
        error.predictions_csv = _written([table.columns[at] for at in every], whole)
        raise
    fields = {text: {str(key): value for key, value in row.items()} for text, row in filled.items()}
    empty = {text for text, row in fields.items() if not _holds_answer(row, table.columns, shape)}
    # Only the columns that hold answers are kept: a request's ID or its timing would differ each day.
    scores = [at for at in shape.labels.values() if at is not None]
    used = {name for text, row in fields.items() if text not in empty for name in row}
    unsure = (at for at in shape.unsure if table.columns[at] in used)
    kept = sorted(
        {*shape.labels, *scores, *shape.known, *shape.extra, *unsure}, key=table.columns.__getitem__
    )
    cells = dict(zip(telling, _rows(table, kept, scores), strict=True))
    answered = {text: cells.get(text, [""] * len(kept)) for text in answers if text not in empty}
    return _written([table.columns[at] for at in kept], answered), set(answered)


def _lists_no_label(answer: Any) -> bool:
    """Laid flat, any list of records fills the column of answers, whatever they say."""
    if not (isinstance(answer, list | tuple) and answer and all(isinstance(item, dict) for item in answer)):
        return False
    keys = {str(key) for item in answer for key, value in item.items() if not is_void(value)}
    # Comprehend calls its label Name.
    return not any(
        key.lower() == "name" or is_usual(key, "category") or is_usual(key, "predicted") for key in keys
    )


def _is_blank(answer: Any) -> bool:
    return isinstance(answer, str | list | tuple | set) and not answer


def _without_nulls(value: Any) -> Any:
    """Once laid flat, a null could not be told from "", which is an answer."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if not is_void(inner)}
    return list(map(_without_nulls, value)) if isinstance(value, list | tuple) else value


def _holds_answer(fields: dict[str, Any], columns: list[str], shape: Shape) -> bool:
    if any(columns[at] in fields for at in (*shape.labels, *shape.known, *shape.extra)):
        return True
    # Scores for nothing but categories that the etalon lacks are an answer. A status code is not.
    return bool(shape.unsure and fields) and all(map(_is_fraction, fields.values()))


def _is_fraction(value: Any) -> bool:
    try:
        return not isinstance(value, bool) and 0 <= float(value) <= 1
    except (TypeError, ValueError, OverflowError):
        return False


def _rows(table: Table, kept: list[int], scores: list[int]) -> Iterator[list[str]]:
    for batch in table.read():
        columns = [[_cell(cell, at in scores) for cell in batch.text(at).to_pylist()] for at in kept]
        yield from ([column[row] for column in columns] for row in range(len(batch.text(0))))


def _cell(cell: str, holds_scores: bool) -> str:
    """Several items are written as a list, which reads the same under any separator."""
    if ITEM not in cell:
        return cell.replace("\r", " ")
    items = cell.split(ITEM)
    return f"[{', '.join(items)}]" if holds_scores else json.dumps(items, ensure_ascii=False)


def _written(columns: list[str], rows: Mapping[str, Iterable[str]]) -> bytes:
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(["TEXT", *columns])
    writer.writerows([text, *row] for text, row in rows.items())
    return content.getvalue().encode(errors="replace")
