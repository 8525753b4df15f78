"""A model's answers as the columns of a predictions file."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.calling.replies import are_floats, is_null, too_deep
from etalon_reports.errors import InputError
from etalon_reports.evaluation.loading import Loaded
from etalon_reports.inputs.forms import records
from etalon_reports.inputs.headings import is_usual
from etalon_reports.inputs.shape import Shape, find_shape
from etalon_reports.inputs.table import ITEM, Table

# As Python strings, cells take many times the memory.
_ROWS_AT_ONCE = 2_000


def as_csv(answers: dict[str, Any], loaded: Loaded) -> tuple[bytes, set[str]]:
    """The predictions file for these answers by text, and the texts that it answers.

    A record that holds no answer is left out, so that it counts as missing.
    """
    if not loaded.settings.predicted_column:
        answers = {text: answer for text, answer in answers.items() if not _lists_no_label(answer)}
    # "No category" fits any shape, so the shape is found from the other answers.
    shaped = {text: answer for text, answer in answers.items() if not _is_no_category(answer)}
    if not shaped:
        return _csv(["PREDICTED"], ((text, [""]) for text in answers)), set(answers)
    try:
        flat = dict(zip(shaped, records.flatten(list(shaped.values())), strict=True))
        filled = {text: _filled_fields(answer, flat[text]) for text, answer in shaped.items()}
    except RecursionError:
        raise too_deep() from None
    table = _table(flat)
    try:
        shape = find_shape(table, loaded.etalon.verbatims, deepcopy(loaded.names), loaded.settings)
    except InputError as error:
        # Every column is saved, so that a setting can still name the right one.
        every = [at for at, name in enumerate(table.columns) if name != "TEXT"]
        every_row = zip(shaped, _rows(table, every, []), strict=True)
        error.predictions_csv = _csv([table.columns[at] for at in every], every_row)
        raise
    failed = {text for text, fields in filled.items() if not _holds_answer(fields, table.columns, shape)}
    scores = [at for at in shape.labels.values() if at is not None]
    used = {name for text, fields in filled.items() if text not in failed for name in fields}
    undecided = [at for at in shape.undecided if table.columns[at] in used]
    # Only the columns that hold answers are kept: a request's ID or its timing would differ each day.
    kept = sorted(
        {*shape.labels, *scores, *shape.known, *shape.extra, *undecided}, key=lambda at: table.columns[at]
    )
    of_shaped = _rows(table, kept, scores)
    rows = ((text, next(of_shaped) if text in shaped else [""] * len(kept)) for text in answers)
    answered = ((text, row) for text, row in rows if text not in failed)
    return _csv([table.columns[at] for at in kept], answered), answers.keys() - failed


def _table(flat: dict[str, records.Fields]) -> Table:
    """A table with a row for each text's flat record. Its cells are made once, however often it is read."""
    table = records.from_list("the model's reply", [record | {"TEXT": text} for text, record in flat.items()])
    batches = list(table.read())
    return replace(table, read=lambda: iter(batches))


def _lists_no_label(answer: Any) -> bool:
    """Is this a list of records of which none has a label? Once flattened, it would pass for an answer."""
    if not (isinstance(answer, list | tuple) and answer and all(isinstance(item, dict) for item in answer)):
        return False
    keys = {str(key) for item in answer for key, value in item.items() if not is_null(value)}
    # Amazon Comprehend calls its label Name.
    return not any(
        key.lower() == "name" or is_usual(key, "category") or is_usual(key, "predicted") for key in keys
    )


def _is_no_category(answer: Any) -> bool:
    return isinstance(answer, str | list | tuple | set) and not answer


def _filled_fields(answer: Any, flat: records.Fields) -> records.Fields:
    """The answer's flat fields that are not null. In `flat`, a null looks like "", which is an answer."""
    if _has_null(answer):
        [flat] = records.flatten([_without_nulls(answer)])
    return flat if set(map(type, flat)) == {str} else dict(zip(map(str, flat), flat.values(), strict=True))


def _has_null(value: Any) -> bool:
    if isinstance(value, dict):
        return not are_floats(value.values()) and any(map(_has_null, value.values()))
    return any(map(_has_null, value)) if isinstance(value, list | tuple) else is_null(value)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if not is_null(inner)}
    return list(map(_without_nulls, value)) if isinstance(value, list | tuple) else value


def _holds_answer(fields: dict[str, Any], columns: list[str], shape: Shape) -> bool:
    if any(columns[at] in fields for at in (*shape.labels, *shape.known, *shape.extra)):
        return True
    # Scores only for categories that the etalon lacks are still an answer. A status code is not.
    return bool(shape.undecided and fields) and all(map(_is_fraction, fields.values()))


def _is_fraction(value: Any) -> bool:
    try:
        return not isinstance(value, bool) and 0 <= float(value) <= 1
    except (TypeError, ValueError, OverflowError):
        return False


def _rows(table: Table, kept: list[int], scores: list[int]) -> Iterator[Sequence[str]]:
    """Each row's cells in the columns `kept`."""
    for batch in table.read():
        for start in range(0, batch.rows.size, _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            columns = [_column(batch.text(at)[some], at in scores) for at in kept]
            yield from zip(*columns, strict=True) if columns else [()] * batch.rows[some].size


def _column(cells: pa.Array, holds_scores: bool) -> list[str]:
    if not pc.any(pc.match_substring_regex(cells, f"[{ITEM}\r]")).as_py():
        return cells.to_pylist()
    return [_cell(cell, holds_scores) for cell in cells.to_pylist()]


def _cell(cell: str, holds_scores: bool) -> str:
    """The cell as it is written. Several items become a list, which reads the same under any separator."""
    if ITEM not in cell:
        return cell.replace("\r", " ")
    items = cell.split(ITEM)
    return f"[{', '.join(items)}]" if holds_scores else json.dumps(items, ensure_ascii=False)


def _csv(columns: list[str], rows: Iterable[tuple[str, Iterable[str]]]) -> bytes:
    """The file of these rows, each given as its text and its other cells."""
    content = io.BytesIO()
    with io.TextIOWrapper(content, "utf-8", "replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["TEXT", *columns])
        writer.writerows([text, *row] for text, row in rows)
        file.flush()
        return content.getvalue()
