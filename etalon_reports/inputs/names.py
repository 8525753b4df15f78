"""The categories of one evaluation: a code for each, whatever its spelling in each file."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from etalon_reports.errors import InputError
from etalon_reports.inputs import disclosure, limits
from etalon_reports.inputs.texts import clean
from etalon_reports.spelling import setting

NO_CATEGORY = -1
# Two names this much alike are one name and a slip.
_NEARLY = 0.85
_DECORATION = " \t\r\n\"'“”„‘’«»*`_"


def tidy(name: str) -> str:
    """pandas writes 1 as 1.0 in a column that has a gap; fastText puts __label__ in front."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", clean(name).removeprefix("__label__"))


def fold(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", tidy(name).casefold()).casefold().split())


def _unstyled(answer: str) -> str:
    """Without what a language model puts around a name: a lead-in, quotation marks, emphasis, a full stop."""
    answer = re.sub(r"(?i)^\W*(category|label|topic|class|intent|answer)\W*:", "", answer)
    return answer.strip(_DECORATION).rstrip(".!。").strip(_DECORATION)


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))


@dataclass
class Name:
    file: str  # where it was first seen
    row: int
    spellings: Counter[str] = field(default_factory=Counter)
    in_etalon: Counter[str] = field(default_factory=Counter)
    is_answer: bool = False  # the predictions name it
    has_scores: bool = False  # they have a column for it

    @property
    def shown(self) -> str:
        counts = self.in_etalon or self.spellings
        return min(counts, key=lambda spelling: (-counts[spelling], spelling))


class Names:
    def __init__(self, rename: Mapping[str, str], in_settings: Iterable[str] = ()) -> None:
        """`in_settings` are the categories that other settings name."""
        self._given = dict(rename)
        self._targets = set(map(fold, rename.values()))
        self._set = self._targets | set(map(fold, in_settings))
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
        self._sure: dict[str, str | None] | None = None
        self._unknown = 0
        self.all: list[Name] = []
        self.restyled = 0  # answers that were read as a category in spite of their style

    def __len__(self) -> int:
        return len(self.all)

    def add(self, cell: str, file: str, row: int, *, role: str, count: int = 1) -> int:
        """The code of a name met `count` times in the etalon, the training file, the predictions or their header."""
        predicted = role in ("predictions", "scores")
        if (cell, predicted) not in self._read:
            spelling = self._spelling(cell, predicted)
            if role == "predictions" and (key := fold(spelling)) and not self._is_sure(key):
                if meant := self.meant_by(cell):
                    self.restyled += count
                    return self.add(meant, file, row, role=role, count=0)
                if not self._may_be_a_name(spelling):
                    return self.add(disclosure.INVALID, file, row, role=role, count=0)
            self._read[cell, predicted] = (
                self._code(spelling, file, row, limited=role not in ("predictions", "settings")),
                spelling,
            )
        code, spelling = self._read[cell, predicted]
        if code != NO_CATEGORY:
            name = self.all[code]
            name.is_answer |= predicted
            name.has_scores |= role == "scores"
            if count or not name.spellings:
                name.spellings[spelling] += count
            if role == "etalon":
                name.in_etalon[spelling] += count
        return code

    def meant_by(self, answer: str) -> str | None:
        """The one known category that an answer is, in whatever style, as the predictions would spell it."""
        plain = fold(_unstyled(answer))
        if plain in self._rename:
            return plain
        return self._sure_names().get(plain.replace("_", ""))

    def is_set(self, name: str) -> bool:
        """Do the settings name this category?"""
        return fold(name) in self._set

    def _is_sure(self, key: str) -> bool:
        return key in self._set or (
            key in self._codes and self._sure_names().get(key.replace("_", ""), "") != ""
        )

    def _sure_names(self) -> dict[str, str | None]:
        """The categories from before the first answer, by their key without underscores. None: several have it."""
        if self._sure is None:
            self._sure = {}
            for key, code in self._codes.items():
                self._sure[key.replace("_", "")] = (
                    None if key.replace("_", "") in self._sure else self.all[code].shown
                )
        return self._sure

    def _may_be_a_name(self, spelling: str) -> bool:
        """Free answers get no code of their own, so that there may be any number of them."""
        if fold(spelling) in self._codes or spelling == disclosure.INVALID:
            return True
        self._unknown += (
            plausible := disclosure.is_short(spelling) or bool(self._joining_mark(fold(spelling)))
        )
        return plausible and self._unknown <= limits.CATEGORIES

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
            if mark := self._joining_mark(key):
                name = self.all[code]
                raise InputError(
                    f'{name.file}, row {name.row}: the category is other categories joined by "{mark}". '
                    f"If that is how topics are joined, give {setting('separator', mark)}."
                )

    def _joining_mark(self, key: str) -> str | None:
        for mark in ",;#":
            parts = [part for part in key.split(mark) if part]
            if len(parts) > 1 and all(part in self._codes for part in parts):
                return mark
        return None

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

    def _code(self, spelling: str, file: str, row: int, *, limited: bool) -> int:
        if not (key := fold(spelling)):
            return NO_CATEGORY
        if key not in self._codes:
            if limited and len(self.all) == limits.CATEGORIES:
                raise InputError(
                    f"{file}, row {row}: there are over {limits.CATEGORIES:,} different categories, which is "
                    "the limit. Check that the category column holds categories, not texts or IDs."
                )
            self._codes[key] = len(self.all)
            self.all.append(Name(file, row))
        return self._codes[key]
