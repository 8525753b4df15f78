"""One reply, in any shape, as an answer for each text."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from etalon_reports.calling.predictor import BatchError
from etalon_reports.errors import InputError
from etalon_reports.inputs.headings import is_usual

_ERROR_KEYS = {"error", "errors", "Error", "Errors"}
_NO_SCORE = (str, dict, list, tuple, bool, np.bool_, BaseException)


def read_reply(reply: Any, texts: list[str], classes: Any = None) -> list[Any]:
    """An answer for each text, or None where the model failed on it."""
    if isinstance(reply, dict):
        reply = reply.get("predictions")
    if classes is not None:
        reply = name_scores(reply, classes)
    if hasattr(reply, "iloc") and reply.ndim == 2:  # a DataFrame
        columns = (_values(column) for _, column in reply.items())
        reply = [dict(zip(reply.columns, row, strict=True)) for row in zip(*columns, strict=True)]
    elif hasattr(reply, "iloc"):
        reply = _values(reply)
    elif hasattr(reply, "tolist"):
        reply = reply.tolist()
    if not isinstance(reply, list | tuple):
        raise BatchError('the reply is neither a list nor {"predictions": list}')
    if len(reply) != len(texts):
        raise InputError(
            f"The model gave {len(reply):,} answers to a batch of {len(texts):,} texts, so they cannot be matched. "
            "It must give one for each text, in order."
        )
    _refuse_reordered(reply, texts)
    return [None if _is_failure(answer) else answer for answer in reply]


def name_scores(matrix: Any, classes: Iterable[Any]) -> list[dict[str, Any]]:
    """The matrix as a record for each row. With the prefix prob_, even a class called "text" reads as a category."""
    names = [f"prob_{name}" for name in classes]
    try:
        scores = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    except ValueError:  # rows of different lengths
        scores = np.empty(0)
    if scores.shape[1:] != (len(names),) or scores.dtype.kind not in "fiub" or len(set(names)) < len(names):
        raise InputError(
            f"The scores do not fit the {len(names):,} classes. Give a matrix of numbers with a row for each text, "
            "and a different name for each of its columns."
        )
    rows = scores.tolist() if scores.dtype == np.float64 else scores  # a float32 must stay one, as in _values
    return [dict(zip(names, row, strict=True)) for row in rows]


def _refuse_reordered(answers: Sequence[Any], texts: list[str]) -> None:
    """Raise InputError if an answer quotes another text of the batch as its own."""
    asked = set(texts)
    for answer, text in zip(answers, texts, strict=True):
        if not isinstance(answer, dict):
            continue
        for key, value in answer.items():
            if isinstance(value, str) and value != text and value in asked and is_usual(str(key), "text"):
                raise InputError(
                    "The model gave its answers in another order than the texts. It must keep it."
                )


def _values(series: Any) -> list[Any]:
    """The values, with None for gaps. A float32 stays one: widened, 0.7 would miss a threshold of 0.7."""
    return [None if gap else value for value, gap in zip(series.array, series.isna(), strict=True)]


def _is_failure(answer: Any) -> bool:
    if isinstance(answer, list | tuple):
        return any(map(_reports_error, answer)) or (bool(answer) and all(map(_is_empty, answer)))
    return _reports_error(answer) or _is_empty(answer)


def _reports_error(answer: Any) -> bool:
    if not isinstance(answer, dict):
        return isinstance(answer, BaseException)
    # A neural network that has overflowed still names a label, with the score NaN.
    if isinstance(answer.get("score"), float | np.floating) and math.isnan(answer["score"]):
        return True
    errors = (value for key, value in answer.items() if key in _ERROR_KEYS)
    # A number under "error" is the score of a category with that name.
    return any(isinstance(error, _NO_SCORE) and error for error in errors)


def _is_empty(answer: Any) -> bool:
    return all(map(is_null, answer.values())) if isinstance(answer, dict) else is_null(answer)


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def are_floats(values: Collection[Any]) -> bool:
    """Are these all floats, and none NaN? It is a quick test, for records with a score for every category."""
    return set(map(type, values)) <= {float, np.float32, np.float64} and not any(map(math.isnan, values))


def too_deep() -> InputError:
    return InputError("The model's reply is nested too deeply to be a list of answers.")
