"""A synthetic etalon, with predictions in each shape and a training file."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.forms import FORMS
from benchmarks.places import cached
from benchmarks.texts import Style, texts

_CHUNK = 500_000


@dataclass(frozen=True)
class Corpus:
    rows: int
    categories: int
    style: Style = "usual"
    multi_topic: bool = False
    first: int = 0  # the number of its first text; corpora whose numbers differ share no text

    def __str__(self) -> str:
        return f"{self.rows}x{self.categories}-{self.style}-{'multi' if self.multi_topic else 'single'}"

    @property
    def verbatims(self) -> int:
        return self.rows // 20 if self.style == "duplicates" else self.rows

    def file(self, table: str, form: str = "csv") -> Path:
        """The method called `table`, saved in one of the FORMS."""
        return cached(f"{self}/{table}.{form}", lambda path: FORMS[form](getattr(self, table)(), path))

    def etalon(self) -> pa.Table:
        labels = [self._names.take(pa.array(codes, mask=codes < 0)) for codes in self._actual.T]
        joined = pc.binary_join_element_wise(*labels, " | ", null_handling="skip")
        return self._repeated(pa.table({"CATEGORY": joined, "TEXT": self._texts}))

    def sliced(self) -> pa.Table:
        """The etalon, with eight channels to slice by."""
        etalon = self.etalon()
        channels = pc.bit_wise_and(pc.utf8_length(etalon["TEXT"]), 7)
        return etalon.append_column("CHANNEL", channels.cast(pa.string()))

    def grouped(self) -> pa.Table:
        """The etalon, with a main topic for every ten categories."""
        etalon = self.etalon()
        return etalon.append_column("MAIN", pc.utf8_slice_codeunits(etalon["CATEGORY"], 0, -1))

    def traffic(self) -> pa.Table:
        return replace(self, rows=10 * self.rows, first=self.rows).predictions()

    def broken(self) -> pa.Table:
        """Predictions that take every fourth category for the one after it."""
        codes = self._predicted(0)
        codes = np.where(codes % 4 == 0, (codes + 1) % self.categories, codes)
        return self._shuffled({"CATEGORY": self._names.take(codes), "TEXT": self._texts})

    def training(self) -> pa.Table:
        return replace(self, rows=4 * self.rows, first=self.rows).etalon()

    def predictions(self, version: int = 0) -> pa.Table:
        """Labels, or wide scores when multi-topic. Each version makes mistakes of its own."""
        if self.multi_topic:
            return self.wide(version)
        return self._shuffled({"CATEGORY": self._names.take(self._predicted(version)), "TEXT": self._texts})

    def baseline(self) -> pa.Table:
        return self.predictions(version=1)

    def wide(self, version: int = 0) -> pa.Table:
        """A column of scores for each category."""
        scores = dict(zip(self._names.to_pylist(), self._scores(version).T, strict=True))
        return self._shuffled({"TEXT": self._texts, **scores})

    def long(self) -> pa.Table:
        """A row for each of a text's five best scores."""
        scores = self._scores(0)
        rows, best = np.repeat(np.arange(len(scores)), 5), np.argsort(-scores)[:, :5].ravel()
        columns = {"TEXT": self._texts.take(rows), "CATEGORY": self._names.take(best)}
        return self._shuffled(columns | {"SCORE": scores[rows, best]})

    def side_by_side(self) -> pa.Table:
        actual, predicted = self._names.take(self._actual[:, 0]), self._names.take(self._predicted(0))
        return self._shuffled({"TEXT": self._texts, "CATEGORY": actual, "PREDICTED": predicted})

    def predictions_among(self, total: int) -> Path:
        """A file of `total` predictions, with this corpus's spread thinly through it."""

        def write(path: Path) -> None:
            own, chunks = self.predictions(), math.ceil(total / _CHUNK)
            with pyarrow.csv.CSVWriter(path, own.schema) as writer:
                for number, part in enumerate(np.array_split(np.arange(len(own)), chunks)):
                    others = replace(
                        self, rows=total // chunks - len(part), first=self.rows + number * _CHUNK
                    )
                    writer.write(pa.concat_tables([own.take(part), others.predictions()]))

        return cached(f"{self}/among-{total}.csv", write)

    @cached_property
    def _texts(self) -> pa.Array:
        return texts(self.first + np.arange(self.verbatims), self.style)

    @cached_property
    def _names(self) -> pa.Array:
        return pa.array([f"customer_topic_{code:03}" for code in range(self.categories)])

    @cached_property
    def _actual(self) -> np.ndarray:
        """Category codes, a row for each text; -1 fills the places that a text does not use."""
        random = np.random.default_rng([self.first, self.rows])
        shares = 1 / (np.arange(self.categories) + self.categories / 5)
        shape = (self.verbatims, 3 if self.multi_topic else 1)
        codes = random.choice(self.categories, shape, p=shares / shares.sum())
        unused = random.random(shape) < [0, 0.6, 0.85][: shape[1]]
        return np.where(unused, -1, codes)

    def _predicted(self, version: int) -> np.ndarray:
        """Right four times in five. Most mistakes go to a near category, and the rest anywhere."""
        random, size = np.random.default_rng(version), self.verbatims
        steps = [
            np.zeros(size, int),
            random.integers(1, 4, size),
            random.integers(self.categories, size=size),
        ]
        step = np.choose(random.choice(3, size, p=[0.8, 0.15, 0.05]), steps)
        return (self._actual[:, 0] + step) % self.categories

    def _scores(self, version: int) -> np.ndarray:
        logits = np.random.default_rng(version).normal(-4, 1.5, (self.verbatims, self.categories))
        rows, places = np.nonzero(self._actual >= 0)
        logits[rows, self._actual[rows, places]] += 5
        return (1 / (1 + np.exp(-logits))).round(4)

    def _repeated(self, table: pa.Table) -> pa.Table:
        return pa.concat_tables([table] * (self.rows // self.verbatims))

    def _shuffled(self, columns: dict[str, object]) -> pa.Table:
        table = self._repeated(pa.table(columns))
        return table.take(np.random.default_rng(0).permutation(len(table)))
