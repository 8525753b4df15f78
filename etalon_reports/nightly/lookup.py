"""Look up a name that a person typed. It is never used as a path, so none can lead out of the store."""

from collections.abc import Mapping
from typing import TypeVar

from etalon_reports.errors import InputError

T = TypeVar("T")
_MOST_NAMES = 30


def pick(what: str, name: str | None, known: Mapping[str, T]) -> T:
    """The value under `name` or, with no name, the only value. Otherwise InputError lists the known names."""
    if name is not None and name in known:
        return known[name]
    if not name and len(known) == 1:
        return next(iter(known.values()))
    names = ("…, " if len(known) > _MOST_NAMES else "") + ", ".join(list(known)[-_MOST_NAMES:])
    problem = f"There is no {what} called {name}." if name else f"Name the {what}."
    raise InputError(f"{problem} Known: {names or 'none'}.")
