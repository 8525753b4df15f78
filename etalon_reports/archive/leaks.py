"""The names in a result, where the first release could show a verbatim, and how to blank one."""

import json
from collections.abc import Mapping
from typing import Any

from etalon_reports.evaluation.result import Result

# How a name begins that stands for an erased one.
ERASED = "(erased "
# The fields of a result or a link whose strings are the product's own words, and never a user's.
_OWN_WORDS = {
    "kind",
    "role",
    "verdict",
    "status",
    "code",
    "cause",
    "against",
    "test",
    "match",
    "empty",
    "measure",
}


def names_in(result: Result) -> dict[str, int]:
    """Each name of a category or a slice, with the number of verbatims that have it."""
    names = dict.fromkeys([*result.health.not_tested, *result.health.not_trained] if result.health else (), 0)
    names |= {each.name: 0 for each in (result.comparison.categories if result.comparison else ())}
    names |= {each.name: each.n for each in result.slices or () if each.name}
    names |= {name: max(each.total, each.tp + each.fp) for name, each in result.named.items()}
    merged = {
        each: names.get(merge.name, 0) for merge in result.data.merged_names for each in merge.spellings
    }
    return merged | names


def strings_in(value: Any) -> list[str]:
    """Every string of nested lists and dictionaries, the keys included."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [text for item in value for text in strings_in(item)]
    if isinstance(value, bytes):
        return [value.decode(errors="replace")]
    return [value] if isinstance(value, str) else []


def blanked(document: bytes, blanks: Mapping[str, str]) -> bytes:
    """A JSON document with these strings replaced. If it has none of them, the very same bytes."""

    def blank(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            has_names_as_keys = field in ("rename", "category_thresholds", "categories")
            return {blank(key) if has_names_as_keys else key: blank(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [blank(item, field) for item in value]
        return blanks.get(value, value) if isinstance(value, str) and field not in _OWN_WORDS else value

    before = json.loads(document)
    after = blank(before)
    return document if after == before else json.dumps(after, indent=1, ensure_ascii=False).encode() + b"\n"
