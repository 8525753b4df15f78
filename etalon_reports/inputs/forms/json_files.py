"""JSON documents, which load whole, and JSON Lines, which stream."""

import json
import re
from collections.abc import Iterator
from typing import Any

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms import records, tools
from etalon_reports.inputs.forms.text import Text
from etalon_reports.inputs.source import too_large
from etalon_reports.inputs.table import Table

# Numbers stay as they were written, as they do in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read(text: Text) -> Table:
    if _has_a_record_a_line(text):
        if tools.is_known(next(_lines(text), [None])[0]):
            return tools.from_results(text.name, [record for block in _lines(text) for record in block])
        return records.from_blocks(text.name, lambda: map(records.flatten, _lines(text)))
    if (content := text.whole(limits.JSON_BYTES)) is None:
        raise too_large(text.name, limits.JSON_BYTES, "Save it as JSON Lines, a record a line.")
    document = _parse(text.name, content)
    return tools.from_results(text.name, [document] if tools.is_known(document) else _records(document))


def _has_a_record_a_line(text: Text) -> bool:
    first, *rest = re.split(rb"[\r\n]+", text.head.strip(), maxsplit=1)
    if not rest and not re.search(r"\.(jsonl|ndjson)\b", text.name, re.IGNORECASE):
        return False
    try:
        json.loads(first, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _lines(text: Text) -> Iterator[list[Any]]:
    first = 1
    for block in text.lines():
        lines = block.splitlines()
        filled = list(filter(bytes.strip, lines))
        try:
            parsed = _parse(text.name, b"[" + b",".join(filled) + b"]")
        except InputError:
            parsed = [_parse(text.name, line, at) for at, line in enumerate(lines, first) if line.strip()]
        first += len(lines)
        if parsed:
            yield parsed


def _parse(name: str, content: bytes | bytearray, line: int = 1) -> Any:
    try:
        return _DECODER.decode(content.decode())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: this is not valid JSON ({error.msg.removesuffix(' at')}). "
            "Check that the file was saved whole."
        ) from None


def _records(document: Any) -> list[Any]:
    """A list of records, from any of the layouts that pandas writes or an API wraps it in."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(rows := document.get("data"), list):
        return [
            dict(zip(map(str, document["columns"]), row, strict=False)) for row in rows if type(row) is list
        ]
    wrapped = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(wrapped) == 1:
        return wrapped[0]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if all(map(str.isdigit, document)):
            return values
        index = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in document.items()} for key in index]
    return [document]
