"""The answer sheet: each scored verbatim's actual and predicted categories, with a key in place of its text.

It is archived with each record, so that later records can be paired with it after its files are erased.
"""

import io
import json
from dataclasses import dataclass, replace

import numpy as np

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
from etalon_reports.inputs.names import fold
from etalon_reports.scoring.pairs import Pairs

Members = dict[str | None, Ints]  # each slice's verbatims
BY_TEXT = "text"


@dataclass(frozen=True)
class AnswerSheet:
    names: list[str]
    keys: Keys  # sorted, one for each verbatim
    # BY_TEXT, or the etalon's hash: an ID or a row number means nothing in another file.
    keyed_by: str | None
    pairs: Pairs
    answered: Flags
    slices: Members

    def to_bytes(self) -> bytes:
        scored, pairs = self.pairs.scored, self.pairs
        number = np.cumsum(scored) - 1
        about = {"categories": self.names, "keyed_by": self.keyed_by, "slices": list(self.slices)}
        columns = {
            "about": np.frombuffer(json.dumps(about).encode(), np.uint8),
            "key": self.keys[scored],
            "answered": self.answered[scored],
            "verbatim": number[pairs.verbatim].astype(np.int32),
            "category": pairs.category.astype(np.int16),
            "actual": pairs.actual,
            "predicted": pairs.predicted,
            **{f"slice_{at}": number[own].astype(np.int32) for at, own in enumerate(self.slices.values())},
        }
        content = io.BytesIO()
        np.savez(content, **columns)  # type: ignore[arg-type]
        return content.getvalue()

    @staticmethod
    def from_bytes(content: bytes) -> "AnswerSheet":
        with np.load(io.BytesIO(content)) as columns:
            about, keys = json.loads(columns["about"].tobytes()), columns["key"]
            verbatim, category = (columns[name].astype(np.int64) for name in ("verbatim", "category"))
            sides = columns["actual"], columns["predicted"]
            pairs = Pairs(verbatim, category, *sides, np.ones(keys.size, bool), len(about["categories"]))
            slices = {
                name: columns[f"slice_{at}"].astype(np.int64) for at, name in enumerate(about["slices"])
            }
            return AnswerSheet(
                about["categories"], keys, about["keyed_by"], pairs, columns["answered"], slices
            )

    def rekeyed(self, old: Keys, new: Keys) -> "AnswerSheet":
        """The same answers, with each of the sorted `old` keys replaced by its `new` one."""
        found = look_up(self.keys, old)
        keys = np.where(found >= 0, new[found], self.keys)
        order = np.argsort(keys)
        place, pairs = np.argsort(order), self.pairs
        codes = pair(place[pairs.verbatim], pairs.category)
        return replace(
            self,
            keys=keys[order],
            pairs=Pairs.join(
                codes[pairs.actual], codes[pairs.predicted], pairs.scored[order], pairs.categories
            ),
            answered=self.answered[order],
            slices={name: np.sort(place[own]) for name, own in self.slices.items()},
        )

    def has(self, keys: Keys) -> Flags:
        """For each of these keys: is it one of the scored verbatims?"""
        return look_up(keys, self.keys[self.pairs.scored]) >= 0


def align(new: AnswerSheet, old: AnswerSheet) -> tuple[Pairs, Pairs]:
    """Both sheets' answers under the new labels, on the verbatims that the old one answers.

    One that only the new sheet leaves unanswered stays in, as a miss.
    """
    place = _places(new, old)
    shared = marked(place[(place >= 0) & old.answered], new.keys.size)
    code, size = _codes(new, old, place)
    actual, said = new.pairs.codes[new.pairs.actual], _moved(old, old.pairs.predicted, place, code)
    return replace(new.pairs.within(shared), categories=size), Pairs.join(actual, said, shared, size)


def label_changes(new: AnswerSheet, old: AnswerSheet) -> tuple[int, int, int]:
    """How many verbatims were relabelled, added and removed."""
    place = _places(new, old)
    shared = marked(place[place >= 0], new.keys.size)
    code, size = _codes(new, old, place)
    actual, former = new.pairs.codes[new.pairs.actual], _moved(old, old.pairs.actual, place, code)
    both = Pairs.join(actual, former, shared, size)
    return int(both.wrong.sum()), new.pairs.n - both.n, old.pairs.n - both.n


def _places(new: AnswerSheet, old: AnswerSheet) -> Ints:
    """For each old verbatim: its number in the new sheet, or -1 unless both score it."""
    place = look_up(old.keys, new.keys)
    return np.where(old.pairs.scored & new.pairs.scored[place] & (new.keyed_by == old.keyed_by), place, -1)


def _moved(old: AnswerSheet, rows: Flags, place: Ints, code: Ints) -> Ints:
    """These rows of the old sheet, as pairs in the new sheet's numbers."""
    rows = rows & (place[old.pairs.verbatim] >= 0)
    return sorted_unique(pair(place[old.pairs.verbatim[rows]], code[old.pairs.category[rows]]))


def _codes(new: AnswerSheet, old: AnswerSheet, place: Ints) -> tuple[Ints, int]:
    """Each old category's code in the new sheet, and the number of codes with those that it lacks."""
    known = {fold(name): code for code, name in enumerate(new.names)}
    code = np.array([known.get(fold(name), len(new.names) + at) for at, name in enumerate(old.names)])
    size = len(new.names) + len(old.names)
    # A category that has left the etalon was renamed or merged: it is what most of its verbatims are now.
    actual = new.pairs.codes[new.pairs.actual]
    labelled = marked(category_of(actual), size)
    for gone in np.flatnonzero((old.pairs.counts.total > 0) & ~labelled[code]):
        own = place[old.pairs.verbatim[old.pairs.actual & (old.pairs.category == gone)]]
        own = own[own >= 0]
        now = np.bincount(category_of(actual[marked(own, new.keys.size)[verbatim_of(actual)]]), minlength=1)
        if now.max() > own.size / 2:
            code[gone] = now.argmax()
    return code, size


def new_names(new: AnswerSheet, old: AnswerSheet) -> dict[str, str]:
    """For each old category that was renamed or merged into another: its name in the new sheet."""
    code, _ = _codes(new, old, _places(new, old))
    kept = ((name, new.names[at]) for name, at in zip(old.names, code, strict=True) if at < len(new.names))
    return {name: now for name, now in kept if fold(name) != fold(now)}


def lost_categories(new: AnswerSheet, old: AnswerSheet) -> tuple[str, ...]:
    """The categories that the old etalon had and the new one lacks, under any name."""
    before, now = (
        [name for name, total in zip(sheet.names, sheet.pairs.counts.total, strict=True) if total]
        for sheet in (old, new)
    )
    kept = set(map(fold, [*now, *new_names(new, old)]))
    return tuple(name for name in before if fold(name) not in kept)
