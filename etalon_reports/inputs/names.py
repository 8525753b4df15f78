"""The categories of one evaluation: a code for each, whatever its spelling in each file."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.texts import clean
from etalon_reports.spelling import setting

NO_CATEGORY = -1
# Two names this much alike are one name and a slip.
_NEARLY = 0.85


def tidy(name: str) -> str:
    """pandas writes 1 as 1.0 in a column that has a gap; fastText puts __label__ in front."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", clean(name).removeprefix("__label__"))


def fold(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", tidy(name).casefold()).casefold().split())


def is_wordy(name: str) -> bool:
    """Four words or more. Chinese, Japanese and Thai have no spaces, so a few letters count as a word."""
    unspaced = "\u0e00-\u0e7f\u3040-\u9fff"
    return len(re.findall(rf"[{unspaced}]{{1,3}}|[^\s{unspaced}]*\w[^\s{unspaced}]*", name[:500])) >= 4


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))


@dataclass
class Name:
    file: str  # where it was first seen
    row: int
    spellings: Counter[str] = field(default_factory=Counter)
    in_etalon: Counter[str] = field(default_factory=Counter)

    @property
    def shown(self) -> str:
        counts = self.in_etalon or self.spellings
        return min(counts, key=lambda spelling: (-counts[spelling], spelling))


class Names:
    def __init__(self, rename: Mapping[str, str]) -> None:
        self._given = dict(rename)
        self._targets = set(map(fold, rename.values()))
        self._rename = {fold(old): tidy(new) for old, new in rename.items()}
        ends = {old: self._end_of_chain(old) for old in self._rename}
        chained = any(end != self._rename[old] for old, end in ends.items())
        shift = chained and all(name.isdecimal() for name in [*self._rename, *self._rename.values()])
        # A swap or a shift (1 to 0, 2 to 1) would change nothing if both sides made it.
        self._predictions_only = shift or None in ends.values()
        if not self._predictions_only:
            self._rename = {old: end or old for old, end in ends.items()}
        self._codes: dict[str, int] = {}
        self._read: dict[tuple[str, bool], tuple[int, str]] = {}
        self.all: list[Name] = []

    def __len__(self) -> int:
        return len(self.all)

    def add(self, cell: str, file: str, row: int, *, role: str, count: int = 1) -> int:
        """The code of a name met `count` times in the etalon, the training file or the predictions."""
        predicted = role == "predictions"
        if (cell, predicted) not in self._read:
            spelling = self._spelling(cell, predicted)
            self._read[cell, predicted] = self._code(spelling, file, row), spelling
        code, spelling = self._read[cell, predicted]
        if code != NO_CATEGORY:
            self.all[code].spellings[spelling] += count
            if role == "etalon":
                self.all[code].in_etalon[spelling] += count
        return code

    def add_fallback(self, name: str | None) -> int | None:
        """It may be a category of its own, but one that is nearly another is a slip."""
        if not name or not (key := fold(self._spelling(name, predicted=False))):
            return None
        if key not in self._codes and (close := difflib.get_close_matches(key, self._codes, 1, _NEARLY)):
            meant = self.all[self._codes[close[0]]]
            if meant.in_etalon.total() > 1:
                raise InputError(
                    f"{setting('fallback', name)} is no category of these files. Did you mean {meant.shown}?"
                )
        return self.add(name, "the settings", 0, role="settings", count=0)

    def in_etalon(self, cell: str) -> bool:
        """Is this name, met in the predictions, one of the etalon's categories?"""
        return self.etalon_code(cell) != NO_CATEGORY

    def etalon_code(self, cell: str) -> int:
        code = self._codes.get(fold(self._spelling(cell, predicted=True)))
        return code if code is not None and self.all[code].in_etalon else NO_CATEGORY

    def is_known(self, cell: str) -> bool:
        """Is this name, met in the predictions, in a file that was read before, or under [rename]?"""
        key = fold(self._spelling(cell, predicted=True))
        return key in self._codes or key in self._targets

    def renamed(self) -> dict[str, str]:
        """The lines of [rename] that changed a name in the files."""
        used = {fold(cell) for cell, predicted in self._read if predicted or not self._predictions_only}
        steps = {fold(old): fold(new) for old, new in self._given.items() if not self._predictions_only}
        while further := {steps[key] for key in used & steps.keys()} - used:
            used |= further
        return {old: new for old, new in self._given.items() if fold(old) in used}

    def refuse_misspelt_renames(self) -> None:
        """A line may be meant for another model's files, but one that nearly fits a name here is a slip."""
        by_digits = defaultdict(list)  # LABEL_2 is no misspelling of LABEL_3
        for key in self._codes.keys() - self._targets - self._rename.keys():
            by_digits[_digits(key)].append(key)
        for old in sorted(self._given.keys() - self.renamed().keys()):
            for key in difflib.get_close_matches(fold(old), by_digits[_digits(old)], 1, _NEARLY):
                meant = self.all[self._codes[key]].shown
                raise InputError(
                    f"[rename] has {old}, which is in none of these files. Did you mean {meant}? "
                    "Correct the line, or remove it."
                )

    def refuse_joined(self) -> None:
        for key, code in self._codes.items():
            for mark in ",;#":
                parts = [part for part in key.split(mark) if part]
                if len(parts) > 1 and all(part in self._codes for part in parts):
                    name = self.all[code]
                    raise InputError(
                        f'{name.file}, row {name.row}: the category is other categories joined by "{mark}". '
                        f"If that is how topics are joined, give {setting('separator', mark)}."
                    )

    def _end_of_chain(self, key: str) -> str | None:
        """A name may be renamed again. None if that goes round in a circle."""
        for _ in self._rename:
            name = self._rename[key]
            if fold(name) == key or fold(name) not in self._rename:
                return name
            key = fold(name)
        return None

    def _spelling(self, cell: str, predicted: bool) -> str:
        renamed = predicted or not self._predictions_only
        return self._rename.get(fold(cell), tidy(cell)) if renamed else tidy(cell)

    def _code(self, spelling: str, file: str, row: int) -> int:
        if not (key := fold(spelling)):
            return NO_CATEGORY
        if key not in self._codes:
            if len(self.all) == limits.CATEGORIES:
                raise InputError(
                    f"{file}, row {row}: there are over {limits.CATEGORIES:,} different categories, which is "
                    "the limit. Check that the category column holds categories, not texts or IDs."
                )
            self._codes[key] = len(self.all)
            self.all.append(Name(file, row))
        return self._codes[key]
