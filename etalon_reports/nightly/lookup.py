"""A name that a person typed is only ever looked up among known ones, so none can lead out of the store."""

from collections.abc import Mapping
from typing import TypeVar

from etalon_reports.errors import InputError

T = TypeVar("T")
_MOST_NAMES = 30


def pick(what: str, name: str | None, known: Mapping[str, T]) -> T:
    """With no `name`, the only one there is."""
    if name in known or (not name and len(known) == 1):
        return known[name or next(iter(known))]
    names = ("…, " if len(known) > _MOST_NAMES else "") + ", ".join(list(known)[-_MOST_NAMES:])
    problem = f"There is no {what} called {name}." if name else f"Name the {what}."
    raise InputError(f"{problem} Known: {names or 'none'}.")
