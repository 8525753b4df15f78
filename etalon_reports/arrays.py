"""The array types that readers and scoring share, and (verbatim, category) pairs as integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Keys = NDArray[np.uint64]

# A pair is one integer, so that pairs sort fast: by verbatim, then by category.
_CATEGORY_BITS = 16


def pair(verbatim: Ints, category: Ints | int) -> Ints:
    """Each verbatim and category as one integer."""
    return verbatim << _CATEGORY_BITS | category


def verbatim_of(pairs: Ints) -> Ints:
    return pairs >> _CATEGORY_BITS


def category_of(pairs: Ints) -> Ints:
    return pairs & (2**_CATEGORY_BITS - 1)


def run_starts(values: Ints | Keys) -> Flags:
    """For each value: does it differ from the one before?"""
    starts = np.ones(values.size, bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def runs(values: Ints) -> tuple[Ints, Ints]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(run_starts(values))
    return starts, np.diff(starts, append=values.size)


def sorted_unique(values: Ints) -> Ints:
    values = np.sort(values)
    return values[run_starts(values)]


def spread(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """For runs with these starts and lengths, laid end to end: each element's run, and its position."""
    run = np.repeat(np.arange(starts.size), lengths)
    return run, np.arange(run.size) + (starts - (np.cumsum(lengths) - lengths))[run]


def look_up(wanted: Ints | Keys, among: Ints | Keys) -> Ints:
    """Each value's index in the sorted `among`, or -1. Fastest when `wanted` is sorted too."""
    if not among.size:
        return np.full(wanted.size, -1)
    at = np.minimum(np.searchsorted(among, wanted), among.size - 1)
    return np.where(among[at] == wanted, at, -1)


def drain(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """The parts as one array. The list is emptied, so that their memory serves again."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def marked(indices: Ints, size: int) -> Flags:
    """`size` flags, of which those at `indices` are set."""
    flags = np.zeros(size, bool)
    flags[indices] = True
    return flags
