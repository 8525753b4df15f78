"""answers.csv: a row for each scored verbatim, with a number in place of its key."""

import csv
import io
import json
from functools import cache

import numpy as np

from etalon_reports.archive.history import as_cell
from etalon_reports.arrays import Flags, Ints, Keys, look_up, pair
from etalon_reports.evaluation.sheet import AnswerSheet
from etalon_reports.scoring.pairs import Pairs

_HEADER = ["verbatim", "actual", "predicted"]


class VerbatimNumbers:
    """Gives a verbatim the same number in all of a model's records.

    The numbers are drawn by lot, since the order of the keys would be a clue to the texts.
    """

    def __init__(self) -> None:
        self._known: dict[str | None, tuple[Keys, Ints]] = {}
        self._drawn = 0

    def of(self, sheet: AnswerSheet) -> Ints:
        """The number of each of the sheet's scored verbatims."""
        own = sheet.keys[sheet.pairs.scored]
        keys, numbers = self._known.get(sheet.keyed_by, (own[:0], np.empty(0, np.int64)))
        new = np.setdiff1d(own, keys, assume_unique=True)
        drawn = np.random.default_rng().permutation(new.size) + self._drawn + 1
        self._drawn += new.size
        keys, numbers = np.concatenate([keys, new]), np.concatenate([numbers, drawn])
        order = np.argsort(keys)
        keys, numbers = keys[order], numbers[order]
        self._known[sheet.keyed_by] = keys, numbers
        return numbers[look_up(own, keys)]


def write_answers(pairs: Pairs, names: list[str], numbers: Ints, *, multi_topic: bool) -> bytes:
    """The content of answers.csv. In multi-topic a cell is a JSON list, since a name may hold any separator."""

    @cache
    def cell(codes: tuple[int, ...]) -> object:
        if multi_topic:
            return json.dumps([names[code] for code in codes], ensure_ascii=False)
        name = names[codes[0]] if codes else ""
        return f"'{name}" if name.startswith("'") else as_cell(name)

    def column(side: Flags) -> list[object]:
        codes, scored = pairs.category[side].tolist(), np.flatnonzero(pairs.scored)[np.argsort(numbers)]
        starts, ends = (np.searchsorted(pairs.verbatim[side], at).tolist() for at in (scored, scored + 1))
        return [cell(tuple(codes[start:end])) for start, end in zip(starts, ends, strict=True)]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_HEADER)
    writer.writerows(
        zip(np.sort(numbers).tolist(), column(pairs.actual), column(pairs.predicted), strict=True)
    )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark


def read_answers(content: bytes, *, multi_topic: bool) -> tuple[Pairs, list[str]]:
    """The answers and the categories' names. ValueError or csv.Error if it is no such table."""
    code: dict[str, int] = {}

    @cache
    def codes(cell: str) -> set[int]:
        if not (cell or multi_topic):
            return set()
        names = json.loads(cell) if multi_topic else [cell.removeprefix("'")]
        if not isinstance(names, list):
            raise ValueError
        return {code.setdefault(str(name), len(code)) for name in names}

    rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    if next(rows, None) != _HEADER:
        raise ValueError
    numbers, cells = set(), []
    for number, actual, predicted in rows:
        numbers.add(int(number))
        cells.append((codes(actual), codes(predicted)))
    if not code or len(numbers) != len(cells):
        raise ValueError

    def column(side: int) -> Ints:
        verbatim = np.repeat(np.arange(len(cells)), [len(row[side]) for row in cells])
        return pair(verbatim, np.array([each for row in cells for each in row[side]], np.int64))

    return Pairs.join(column(0), column(1), np.ones(len(cells), bool), len(code)), list(code)
