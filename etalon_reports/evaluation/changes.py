"""Which verbatims are answered otherwise than the baseline answered them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from etalon_reports.arrays import Flags, Ints, look_up
from etalon_reports.evaluation.comparison import Paired
from etalon_reports.scoring.pairs import Pairs

Movement = Literal["broken", "fixed", "still_wrong"]


@dataclass(frozen=True)
class Changes:
    paired: Paired

    @cached_property
    def said_before(self) -> Ints:
        old = self.paired.old
        return old.codes[old.predicted]

    @cached_property
    def differ(self) -> Flags:
        """For each verbatim: do the two answers differ?"""
        new = self.paired.new
        return Pairs.join(self.said_before, new.codes[new.predicted], new.scored, new.categories).wrong

    def of_kind(self, kind: Movement) -> Flags:
        now, before = self.paired.new.wrong, self.paired.old.wrong
        return self.differ & {"broken": ~before, "fixed": ~now, "still_wrong": before & now}[kind]

    @cached_property
    def new_mistakes(self) -> Pairs:
        """Each miss or addition of a category that the baseline did not make."""
        new = self.paired.new
        rows = np.flatnonzero(new.actual != new.predicted)
        rows = rows[(look_up(new.codes[rows], self.said_before) >= 0) == new.actual[rows]]
        columns = new.verbatim[rows], new.category[rows], new.actual[rows], new.predicted[rows]
        return Pairs(*columns, new.scored, new.categories)
