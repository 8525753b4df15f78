"""The names in a language model's answer that comes as a record or in a code block."""

import ast
import json
import re
from typing import Any

from etalon_reports.inputs.headings import ColumnRole, heading_rank, is_usual

RECORD = r"""[\[\s]*\{\s*["'][^"']*["']\s*:"""
WRAPPED = rf"^(\s*```|{RECORD})"
_ROLES: tuple[ColumnRole, ...] = ("predicted", "category")
_FENCE = re.compile(r"^```([a-z]*[ \t]*\r?\n|json)?|```$", re.IGNORECASE)


def names_in(answer: str) -> list[str] | None:
    """The categories that the answer names, or None if it does not say which they are."""
    body = _FENCE.sub("", answer.strip()).strip()
    try:
        return _names(_parsed(body) if body.startswith(("[", "{")) else body)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def has_several_scores(answer: str) -> bool:
    return len(re.findall(r":\s*\d\.\d", answer)) > 1


def _parsed(body: str) -> Any:
    try:
        return json.loads(body, strict=False)
    except ValueError:
        return ast.literal_eval(body)


def _names(value: Any) -> list[str]:
    match value:
        case None:
            return []
        case dict():
            return _names(_answer_of(value))
        case list() | tuple():
            if sum(map(_has_score, value)) > 1:
                raise ValueError("candidates, of which the model chose none")
            return [name for item in value for name in _names(item)]
        case str() | int() | float() if not re.match(RECORD, str(value)):
            # Half an emoji cannot be written in UTF-8.
            return [str(value).encode(errors="replace").decode()]
    raise ValueError("no name")


def _has_score(item: Any) -> bool:
    return isinstance(item, dict) and any(isinstance(value, float) for value in item.values())


def _answer_of(record: dict[Any, Any]) -> Any:
    """The field that is named for it, the keys that are true, or else the only text or list."""
    if record.get("error"):
        raise ValueError("a failure")
    named = [key for key in record if any(is_usual(str(key), role) for role in _ROLES)]
    if len(named) < len(record) and all(isinstance(value, bool) for value in record.values()):
        return [key for key, value in record.items() if value]
    for role in _ROLES:
        if ranks := {key: found for key in named if (found := heading_rank(str(key), role)) is not None}:
            return record[_only([key for key in ranks if ranks[key] == min(ranks.values())])]
    return _only([value for value in record.values() if isinstance(value, str | list)])


def _only(candidates: list[Any]) -> Any:
    if len(candidates) != 1:
        raise ValueError("no field, or several, could be the answer")
    return candidates[0]
