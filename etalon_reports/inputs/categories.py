"""The categories in their final order, under names that may be shown. Answers that are no category become one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import (
    Flags,
    Ints,
    category_of,
    look_up,
    marked,
    pair,
    runs,
    sorted_unique,
    verbatim_of,
)
from etalon_reports.inputs import disclosure, texts
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import Predictions
from etalon_reports.inputs.verbatims import Verbatims

# If this many of the verbatims that got an answer all hold it, the rest are taken to.
_ECHOES_CHECKED = 50


class Categories:
    def __init__(
        self,
        names: Names,
        fallback: int | None,
        labelled: Sequence[Verbatims],
        predictions: Predictions | None,
    ) -> None:
        """`labelled` starts with the etalon. With no `fallback`, a yes-or-no model's "no" is that."""
        names.refuse_misspelt_renames()
        self._all = names.all
        stray = _strays(names, labelled, predictions)
        invalid = stray & np.array([not name.in_etalon and name.is_answer for name in names.all])
        shown = [
            disclosure.INVALID if gone else name.shown for name, gone in zip(names.all, invalid, strict=True)
        ]
        order = sorted(set(shown))
        place = {name: at for at, name in enumerate(order)}
        self._code = np.array([place[name] for name in shown], np.int64)
        self._first = np.unique(self._code, return_index=True)[1].tolist()
        self._stray = stray[self._first]
        self.invalid = place.get(disclosure.INVALID)
        self.in_etalon = np.array([bool(names.all[code].in_etalon) for code in self._first])
        fallback = predictions.fallback if predictions and fallback is None else fallback
        self.fallback = None if fallback is None else int(self._code[fallback])
        self.shown = self._mask(order)

    def __len__(self) -> int:
        return len(self._first)

    def recode(self, pairs: Ints) -> Ints:
        return pair(verbatim_of(pairs), self._code[category_of(pairs)])

    def totals(self, pairs: Ints) -> Ints:
        return np.bincount(self._code[category_of(pairs)], minlength=len(self))

    def merges(self) -> list[tuple[str, tuple[str, ...]]]:
        """The categories that had several spellings, with those."""
        names = (self._all[code] for code, stray in zip(self._first, self._stray, strict=True) if not stray)
        return [(name.shown, tuple(sorted(name.spellings))) for name in names if len(name.spellings) > 1]

    def _mask(self, order: list[str]) -> list[str]:
        shown, taken = list(order), Counter[int]()
        for at in np.flatnonzero(self._stray):
            if at != self.invalid:
                row = self._all[self._first[at]].row
                taken[row] += 1
                shown[at] = disclosure.masked(row) + (f" {taken[row]}" if taken[row] > 1 else "")
        return shown


def _strays(names: Names, labelled: Sequence[Verbatims], predictions: Predictions | None) -> Flags:
    """For each name: is it more likely a text than a category?"""
    size, shown = len(names), [name.shown for name in names.all]
    columns = [file.texts for file in labelled if file.texts is not None]
    labels = sum(
        (np.bincount(category_of(file.pairs), minlength=size) for file in labelled), np.zeros(size, int)
    )
    keys = texts.keys(pa.array(shown, pa.string()))
    own_label, suspect = np.zeros(size, bool), np.zeros(size, bool)
    for file in (file for file in labelled if file.known_by == "text"):
        found = look_up(keys, file.keys)
        own_label |= (found >= 0) & (look_up(pair(found, np.arange(size)), file.pairs) >= 0)
        # In a swapped row, the "text" is a category's name and the "category" is the text.
        if (named := found[(found >= 0) & (labels > 0)]).size:
            suspect |= marked(
                category_of(file.pairs[marked(named, file.size)[verbatim_of(file.pairs)]]), size
            )
    if predictions:
        suspect |= predictions.matcher.are_strangers(keys)

    values = [
        disclosure.Value(name.shown, int(count) + name.has_scores, vouched=name.is_answer or bool(own))
        for name, count, own in zip(names.all, labels, own_label, strict=True)
    ]
    stray = np.array(disclosure.stray_values(values, columns)) | (suspect & (labels < 2))
    if predictions:
        unknown = (labels == 0) & np.array([not name.has_scores for name in names.all])
        stray |= _free_answers(shown, unknown & ~stray, labelled[0], predictions)
    return stray & np.array([not names.is_set(name) for name in shown])


def _free_answers(shown: list[str], unknown: Flags, etalon: Verbatims, predictions: Predictions) -> Flags:
    """Which of the names that only the predictions have are no category."""
    free = unknown & np.array([name == disclosure.INVALID or not disclosure.is_short(name) for name in shown])
    if not (left := unknown & ~free).any():
        return free
    said = sorted_unique(predictions.pairs[left[category_of(predictions.pairs)]])
    said = said[np.argsort(category_of(said), kind="stable")]
    starts, counts = runs(category_of(said))
    commonest = sorted(
        zip(counts.tolist(), starts.tolist(), strict=True),
        key=lambda run: (-run[0], shown[category_of(said[run[1]])]),
    )
    for place, (count, start) in enumerate(commonest):
        code = category_of(said[start])
        if len(commonest) > disclosure.MOST_UNKNOWN and (count == 1 or place >= disclosure.MOST_UNKNOWN):
            free[code] = True
        elif etalon.texts is None:
            free[code] = count == 1 and not shown[code].isidentifier() and not shown[code].isdecimal()
        else:
            verbatims = verbatim_of(said[start : start + min(count, _ECHOES_CHECKED)])
            free[code] = disclosure.is_echo(shown[code], etalon.texts_of(verbatims))
    return free
