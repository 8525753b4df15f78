"""The categories in their final order, under names that are safe to show.

Text strays into the category column (a swapped row, a language model's free answer), and
the PDF, the mail and result.json may hold no verbatim.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Ints, category_of, look_up, marked, pair, sorted_unique, verbatim_of
from etalon_reports.inputs import texts
from etalon_reports.inputs.names import Names, is_wordy
from etalon_reports.inputs.predictions import Predictions
from etalon_reports.inputs.verbatims import Verbatims

# A name that labels this many verbatims is a category, even if a customer once wrote just that: "delivery".
# A name of many words needs one more.
_ESTABLISHED = 2


class Categories:
    def __init__(
        self,
        names: Names,
        fallback: int | None,
        labelled: Sequence[Verbatims],
        predicted: Sequence[Predictions],
    ) -> None:
        names.refuse_misspelt_renames()
        order = sorted(range(len(names)), key=lambda code: names.all[code].shown)
        self._names = [names.all[code] for code in order]
        self._code = np.argsort(order)
        self._given_fallback = fallback
        self.fallback = self.fallback_for(predicted[0] if predicted else None)
        self.in_etalon = np.array([bool(name.in_etalon) for name in self._names])
        self._stray = self._find_strays(labelled, predicted)
        self.shown = self._mask()

    def __len__(self) -> int:
        return len(self._names)

    def fallback_for(self, predictions: Predictions | None) -> int | None:
        """The answer when no category is kept: the setting's, or the "no" of a yes-or-no model."""
        code = self._given_fallback
        if code is None and predictions:
            code = predictions.fallback
        return None if code is None else int(self._code[code])

    def recode(self, pairs: Ints) -> Ints:
        return pair(verbatim_of(pairs), self._code[category_of(pairs)])

    def totals(self, pairs: Ints) -> Ints:
        return np.bincount(self._code[category_of(pairs)], minlength=len(self))

    def quotable(self, code: int) -> str:
        """For an error, where a sentence is more likely a text than a name."""
        name = self._names[code]
        return f"the one in row {name.row}" if self._stray[code] or is_wordy(name.shown) else name.shown

    def merges(self) -> list[tuple[str, tuple[str, ...]]]:
        """The categories that had several spellings, with those."""
        return [
            (name.shown, tuple(sorted(name.spellings)))
            for name, stray in zip(self._names, self._stray, strict=True)
            if len(name.spellings) > 1 and not stray
        ]

    def _find_strays(self, labelled: Sequence[Verbatims], predicted: Sequence[Predictions]) -> Flags:
        keys = texts.keys(pa.array([name.shown for name in self._names], pa.string()))
        wordy = np.array([is_wordy(name.shown) for name in self._names])
        labels = sum(self.totals(file.pairs) for file in labelled) + np.zeros(len(self), int)
        is_verbatim, swapped = np.zeros(len(self), bool), np.zeros(len(self), bool)
        for file in (file for file in labelled if file.known_by == "text"):
            found = look_up(keys, file.keys)
            is_verbatim |= found >= 0
            # In a swapped row, the "text" is a category's name and the "category" is the text.
            named = marked(found[(found >= 0) & (labels > 0)], file.size)
            swapped |= self.totals(file.pairs[named[verbatim_of(file.pairs)]]) > 0
        for answers in predicted:
            is_verbatim |= answers.matcher.are_strangers(keys)
        stray = (is_verbatim | swapped) & (labels < _ESTABLISHED + wordy)
        if (rare := wordy & (labels < 2)).any():
            # A baseline that gave the same free answer does not make it a category.
            said = np.max([self._verbatims_with(file.pairs, rare) for file in predicted], axis=0, initial=0)
            stray |= rare & (labels + said <= 1)
        if self.fallback is not None:
            stray[self.fallback] = False
        return stray

    def _verbatims_with(self, pairs: Ints, wanted: Flags) -> Ints:
        return self.totals(sorted_unique(pairs[wanted[self._code[category_of(pairs)]]]))

    def _mask(self) -> list[str]:
        shown, taken = [], Counter[int]()
        for name, stray in zip(self._names, self._stray, strict=True):
            taken[name.row] += int(stray)
            again = f" {taken[name.row]}" if taken[name.row] > 1 else ""
            shown.append(f"unrecognised (row {name.row}){again}" if stray else name.shown)
        return shown
