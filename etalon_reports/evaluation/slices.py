"""The score for each value of a column, such as a language or a channel."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, marked
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import Slice
from etalon_reports.evaluation.sheet import Members
from etalon_reports.inputs import disclosure, limits
from etalon_reports.inputs.names import fold, tidy
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.scoring.intervals import weighted_f1_interval
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.spelling import setting


def slice_figures(members: Members, pairs: Pairs) -> tuple[Slice, ...]:
    found = []
    for name, verbatims in members.items():
        part = pairs.within(marked(verbatims, pairs.scored.size))
        figures = (part.counts.weighted_f1, weighted_f1_interval(part)) if part.actual.any() else (None, None)
        found.append(Slice(name, part.n, *figures))
    return tuple(sorted(found, key=lambda part: (-part.n, part.name or "")))


def slice_members(etalon: Verbatims, scored: Flags, texts: Sequence[pa.ChunkedArray]) -> Members:
    """Each slice's scored verbatims. One that is on rows with different values is in each of those slices."""
    if etalon.slices is None:
        return {}
    encoded = etalon.slices.dictionary_encode().combine_chunks()
    index = encoded.indices.to_numpy()
    spellings: dict[str, list[int]] = {}
    values = encoded.dictionary[: 10 * limits.SLICES].to_pylist()
    for at, value in enumerate(values):
        spellings.setdefault(fold(value), []).append(at)
    if len(spellings) > limits.SLICES or len(values) < len(encoded.dictionary):
        raise InputError(
            f"{etalon.table.name}: the {setting('slice')} column has over {limits.SLICES} different "
            "values, which is the limit. Choose a column with a few, such as a language or a channel."
        )
    counts = np.bincount(index)
    found = []
    for group in spellings.values():
        rows = np.flatnonzero(marked(np.array(group), len(values))[index] & (etalon.verbatim >= 0))
        verbatims = np.flatnonzero(marked(etalon.verbatim[rows], etalon.size) & scored)
        if verbatims.size:
            name = tidy(min((-counts[at], values[at]) for at in group)[1])
            found.append((disclosure.Value(name, verbatims.size), int(etalon.rows[rows[0]]), verbatims))
    strays = disclosure.stray_values([value for value, _, _ in found], texts)
    return {
        disclosure.masked(row) if stray else value.text or None: verbatims
        for (value, row, verbatims), stray in zip(found, strays, strict=True)
    }
