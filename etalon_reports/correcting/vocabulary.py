"""The categories that a decision may name, and how the etalon's file spells each."""

import difflib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from etalon_reports.arrays import category_of
from etalon_reports.correcting.words import is_stand_in
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.names import Names, fold
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings, listed


class Vocabulary:
    """Translates between the workbook's names, which are those after [rename], and the etalon's own."""

    def __init__(self, etalon: Verbatims, names: Names, settings: Settings) -> None:
        """`names` are those of `etalon`, read without [rename]."""
        self._etalon, self._renamed = etalon, Names(settings.rename)
        self._written = [name.shown for name in names.all]
        categories = Categories(names, None, [etalon], None)
        shown = [categories.shown[at] for at in category_of(categories.recode(np.arange(len(names))))]
        self._shown = dict(zip(self._written, shown, strict=True))
        self._own = {fold(name): name for name in (*etalon.label_columns.ticked.values(), *self._written)}
        self._by_meaning: dict[int, list[str]] = defaultdict(list)
        for name in self._own.values():
            self._by_meaning[self.meaning(name)].append(name)
        declared = (*listed(settings.extra_category), *listed(settings.fallback))
        self._declared = {self.meaning(name): name for name in declared}
        self._showable = [*shown, *declared, *settings.rename.values()]

    def labels_of(self, verbatim: int) -> list[str]:
        return [self._written[code] for code in self._etalon.labels_of(verbatim)]

    def meaning(self, name: str) -> int:
        """A number that is the same for all names of one category."""
        return self._renamed.add(name, "", 0, role="settings")

    def are_same(self, names: Iterable[str], others: Iterable[str]) -> bool:
        return set(map(self.meaning, names)) == set(map(self.meaning, others))

    def is_new(self, name: str) -> bool:
        return self.meaning(name) not in self._by_meaning

    def spelling(self, name: str) -> str | None:
        """How to write this category into the etalon, or None if it is no known one."""
        if own := self._own.get(fold(name)):
            return own
        if not (spellings := self._by_meaning.get(self.meaning(name))):
            return self._declared.get(self.meaning(name))
        # Where [rename] merges several names, picking one of them would say more than the decision did.
        return spellings[0] if len(spellings) == 1 or self._etalon.label_columns.ticked else name

    def shown(self, name: str) -> str:
        """The name for a message: a text that strayed into the category column is masked."""
        return self._shown.get(name, name)

    def nearest(self, name: str, words: Iterable[str]) -> str | None:
        """The category or the one of `words` that `name` may be a misspelling of."""
        known = {fold(other): other for other in (*self._showable, *words) if not is_stand_in(other)}
        close = difflib.get_close_matches(fold(name), known, 1)
        return known[close[0]] if close else None
