"""The categories in their final order, under names that may be shown. Answers that are no category become one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import (
    Flags,
    Ints,
    Keys,
    category_of,
    look_up,
    marked,
    pair,
    sorted_unique,
    verbatim_of,
)
from etalon_reports.inputs import disclosure, texts
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import Predictions
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.own_names import INVALID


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
        shown = [INVALID if gone else name.shown for name, gone in zip(names.all, invalid, strict=True)]
        order = sorted(set(shown))
        place = {name: at for at, name in enumerate(order)}
        self._code = np.array([place[name] for name in shown], np.int64)
        self._first = np.unique(self._code, return_index=True)[1].tolist()
        self._stray = stray[self._first]
        self.invalid = place.get(INVALID)
        self.in_etalon = np.array([bool(names.all[code].in_etalon) for code in self._first])
        fallback = predictions.fallback if predictions and fallback is None else fallback
        self.fallback = None if fallback is None else int(self._code[fallback])
        self.shown = self._mask(order)

    def __len__(self) -> int:
        return len(self._first)

    def recode(self, pairs: Ints) -> Ints:
        """The pairs with each category's final code in place of the one that it was read under."""
        return pair(verbatim_of(pairs), self._code[category_of(pairs)])

    def totals(self, pairs: Ints) -> Ints:
        return np.bincount(self._code[category_of(pairs)], minlength=len(self))

    def merges(self) -> list[tuple[str, tuple[str, ...]]]:
        """The categories that had several spellings, with those."""
        names = (self._all[code] for code, stray in zip(self._first, self._stray, strict=True) if not stray)
        return [(name.shown, tuple(sorted(name.spellings))) for name in names if len(name.spellings) > 1]

    def _mask(self, order: list[str]) -> list[str]:
        """The names, with each stray label replaced by a pointer to its row."""
        shown, taken = list(order), Counter[int]()
        for at in np.flatnonzero(self._stray):
            if at != self.invalid:
                row = self._all[self._first[at]].row
                taken[row] += 1
                shown[at] = disclosure.masked(row) + (f" {taken[row]}" if taken[row] > 1 else "")
        return shown


def _strays(names: Names, labelled: Sequence[Verbatims], predictions: Predictions | None) -> Flags:
    """For each name: is it more likely a text than a category? This gathers the evidence, and disclosure judges."""
    size = len(names)
    keys = texts.keys(pa.array([name.shown for name in names.all], pa.string()))
    carriers = np.sum([np.bincount(category_of(file.pairs), minlength=size) for file in labelled], axis=0)
    self_labelled, misplaced = _as_texts(keys, carriers > 0, labelled)
    has_scores = np.array([name.has_scores for name in names.all])
    # A score column is one more use of its name.
    carriers[has_scores] += 1

    columns = [file.texts for file in labelled if file.texts is not None]
    answers, sources, sample = np.zeros(size, np.int64), dict[int, list[str]](), list[str]()
    if predictions:
        misplaced |= predictions.matcher.are_strangers(keys)
        answers, unknown = _count_answers(predictions.pairs, carriers == 0)
        if known := predictions.texts:
            columns += [known.cells] if labelled[0].texts is None else []
            rare = unknown[answers[category_of(unknown)] < disclosure.ESTABLISHED]
            for code, text in zip(category_of(rare).tolist(), known.of(verbatim_of(rare)), strict=True):
                sources.setdefault(code, []).append(text)
            sample = known.of(np.arange(min(labelled[0].size, disclosure.SAMPLE) if sources else 0))

    values = [
        disclosure.Value(
            name.shown,
            carriers=int(carriers[code]),
            answers=int(answers[code]),
            vouched=name.is_answer or bool(self_labelled[code]),
            misplaced=bool(misplaced[code]),
            cell=name.cell,
            sources=sources.get(code, ()),
        )
        for code, name in enumerate(names.all)
    ]
    is_set = np.array([names.is_set(name.shown) for name in names.all])
    return np.array(disclosure.stray_names(values, columns, sample)) & ~is_set


def _as_texts(keys: Keys, is_label: Flags, labelled: Sequence[Verbatims]) -> tuple[Flags, Flags]:
    """Two flags for each name: does it label a text that says just that, and does it stand in a swapped row?"""
    self_labelled, swapped = np.zeros(keys.size, bool), np.zeros(keys.size, bool)
    for file in (file for file in labelled if file.known_by == "text"):
        found = look_up(keys, file.keys)
        self_labelled |= (found >= 0) & (look_up(pair(found, np.arange(keys.size)), file.pairs) >= 0)
        # In a swapped row, the "text" is a category's name and the "category" is the text.
        if (named := found[(found >= 0) & is_label]).size:
            swapped[category_of(file.pairs[marked(named, file.size)[verbatim_of(file.pairs)]])] = True
    return self_labelled, swapped


def _count_answers(pairs: Ints, is_unknown: Flags) -> tuple[Ints, Ints]:
    """How often each name is an answer, and the pairs of the unknown names, in which a verbatim counts once."""
    category = category_of(pairs)
    unknown = sorted_unique(pairs[is_unknown[category]])
    counts, once = (
        np.bincount(codes, minlength=is_unknown.size) for codes in (category, category_of(unknown))
    )
    return np.where(is_unknown, once, counts), unknown
