"""The categories of one evaluation: a code for each, whatever its spelling in each file."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from etalon_reports.errors import InputError
from etalon_reports.inputs import disclosure, limits
from etalon_reports.inputs.headings import is_usual
from etalon_reports.inputs.texts import clean
from etalon_reports.own_names import INVALID
from etalon_reports.spelling import setting

NO_CATEGORY = -1
# Two names this much alike are one name and a slip.
_NEARLY = 0.85
_DECORATION = " \t\r\n\"'“”„‘’«»*`_"
# What a model joins topics with. A name may hold one of the later marks, so the earlier are tried alone.
_JOINTS = ("\n", "|", ";", ",", "\n|;,")
# Punctuation, apart from that which belongs to a number or a grade, as in -1, 1.5 and A-.
_PUNCTUATION = re.compile(r"(?P<kept>(?<!\w)[-.](?=\d)|(?<=\d)[-.,:/](?=\d)|-$|[#%])|[\W_]")


def tidy(name: str) -> str:
    """The name as it is shown. pandas writes 1 as 1.0 in a column with a gap, and fastText adds __label__."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", clean(name).removeprefix("__label__"))


def fold(name: str) -> str:
    """What two spellings of one name have in common: no letter case and no spaces."""
    return "".join(unicodedata.normalize("NFKC", tidy(name).casefold()).casefold().split())


def _unstyled(answer: str) -> str:
    """The answer without what a language model adds: a lead-in, quotation marks, emphasis, a full stop."""
    lead_in, colon, rest = answer.partition(":")
    if colon and len(lead_in) < 40 and (_bare(lead_in) == "answer" or _heads_labels(lead_in)):
        answer = rest
    return answer.strip(_DECORATION).rstrip(".!。").strip(_DECORATION)


def _heads_labels(heading: str) -> bool:
    return is_usual(heading, "predicted") or is_usual(heading, "category")


def _bare(name: str) -> str:
    """Folded, and without punctuation. Signs stay, so that C, C# and C++ are three names."""

    def kept(match: re.Match[str]) -> str:
        return match[0] if match["kept"] or not unicodedata.category(match[0]).startswith("P") else ""

    return fold(_PUNCTUATION.sub(kept, name))


def _split(answer: str, marks: str) -> list[str]:
    return [part for part in re.split(f"[{marks}]", answer) if _unstyled(part)]


def _digits(name: str) -> str:
    return "".join(filter(str.isdigit, name))


@dataclass
class Name:
    file: str  # where it was first seen
    row: int
    cell: str  # that it was first split from, if any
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
        self._joints: set[str] = set()  # the marks with which the model has joined known categories
        self.all: list[Name] = []
        self.restyled = 0  # answers that were read as a category in spite of their style

    def __len__(self) -> int:
        return len(self.all)

    def add(self, cell: str, file: str, row: int, *, role: str, count: int = 1, within: str = "") -> int:
        """The code of a name met `count` times in the etalon, the training file, the predictions or their header.

        `within` is the whole cell, if the name is only a part of it.
        """
        predicted = role in ("predictions", "scores")
        if (cell, predicted) not in self._read:
            spelling = self._spelling(cell, predicted)
            if role == "predictions" and fold(spelling) and not self._is_sure(cell):
                if meant := self.meant_by(cell):
                    self.restyled += count
                    return self.add(meant, file, row, role=role, count=0)
                if not self._gets_a_code(spelling):
                    return self.add(INVALID, file, row, role=role, count=0)
            self._read[cell, predicted] = (
                self._code(
                    spelling, Name(file, row, within), limited=role not in ("predictions", "settings")
                ),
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
        if self._is_sure(answer):
            return answer
        if self._is_sure(plain := _unstyled(answer)):
            return self._sure.get(fold(plain), plain)
        return self._by_letters.get(_bare(answer)) or self._by_letters.get(_bare(plain))

    def split_answers(self, answers: Sequence[str], *, multi_topic: bool) -> list[list[str]]:
        """The names in each answer. Known categories that are joined by a usual mark are those categories."""
        joined = [a for a in answers if re.search(f"[{_JOINTS[-1]}]", a) and not self.meant_by(a)]
        parts: dict[str, list[str]] = {}
        for answer in joined:
            for marks in _JOINTS:
                if (names := _split(answer, marks)) and all(map(self.meant_by, names)):
                    parts[answer] = names
                    if len(names) > 1 and len(marks) == 1:
                        self._joints.add(marks)
                    break
        # A model that joins topics in this way does so too when it invents one.
        for answer in joined if multi_topic and self._joints else ():
            names = _split(answer, "".join(self._joints))
            if names and all(self.meant_by(name) or disclosure.may_be_a_name(name) for name in names):
                parts.setdefault(answer, names)
        return [parts.get(answer, [answer]) for answer in answers]

    def key_of(self, label: str) -> str:
        """The folded name that a label of the etalon has in the report."""
        return fold(self._spelling(label, predicted=False))

    def is_set(self, name: str) -> bool:
        """Do the settings name this category?"""
        return fold(name) in self._set

    def _is_sure(self, answer: str) -> bool:
        return (key := fold(answer)) in self._sure or key in self._set

    @cached_property
    def _sure(self) -> dict[str, str]:
        """The categories from before the first answer, and the names under [rename], by their keys."""
        given = {fold(old): old for old in self._given}
        return {key: self.all[code].shown for key, code in self._codes.items()} | given

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        """Those of them that differ from the others in more than punctuation."""
        uses = Counter(map(_bare, self._sure.values()))
        return {key: name for name in self._sure.values() if (key := _bare(name)) and uses[key] == 1}

    def _gets_a_code(self, answer: str) -> bool:
        """Does an unknown answer get a code of its own? Free answers do not, so there may be any number of them."""
        if fold(answer) in self._codes or answer == INVALID:
            return True
        has_room = len(self.all) < len(self._sure) + limits.CATEGORIES
        return has_room and (disclosure.may_be_a_name(answer) or bool(self._joining_mark(fold(answer))))

    def add_fallback(self, name: str | None) -> int | None:
        """The code of the fallback. It may be a new category, but one that is nearly another is refused."""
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
        """Refuse a line of [rename] that nearly fits a name here. One that fits none may be for another model."""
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
        """Refuse a category that is other categories joined by a mark which is not the separator."""
        for key, code in self._codes.items():
            if mark := self._joining_mark(key):
                name = self.all[code]
                raise InputError(
                    f'{name.file}, row {name.row}: the category is other categories joined by "{mark}". '
                    f"If that is how topics are joined, give {setting('separator', mark)}."
                )

    def _joining_mark(self, key: str) -> str | None:
        for mark in "|,;#":
            parts = [part for part in key.split(mark) if part]
            if len(parts) > 1 and all(part in self._codes for part in parts):
                return mark
        return None

    def _end_of_chain(self, key: str) -> str | None:
        """The last name in a chain of renamings, or None if it goes round in a circle."""
        for _ in self._rename:
            name = self._rename[key]
            if fold(name) == key or fold(name) not in self._rename:
                return name
            key = fold(name)
        return None

    def _spelling(self, cell: str, predicted: bool) -> str:
        renamed = predicted or not self._predictions_only
        return self._rename.get(fold(cell), tidy(cell)) if renamed else tidy(cell)

    def _code(self, spelling: str, new: Name, *, limited: bool) -> int:
        if not (key := fold(spelling)):
            return NO_CATEGORY
        if key not in self._codes:
            if limited and len(self.all) == limits.CATEGORIES:
                raise InputError(
                    f"{new.file}, row {new.row}: there are over {limits.CATEGORIES:,} different categories, which is "
                    "the limit. Check that the category column holds categories, not texts or IDs."
                )
            self._codes[key] = len(self.all)
            self.all.append(new)
        return self._codes[key]
