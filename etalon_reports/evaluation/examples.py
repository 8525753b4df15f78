"""The verbatims behind the figures. They go to the HTML page and the workbook, and nowhere else."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, pair, run_starts, spread
from etalon_reports.evaluation.answers import Answers
from etalon_reports.inputs.etalon import Etalon
from etalon_reports.scoring.pairs import Pairs

Reason = Literal["no_text", "unlabelled", "conflicting", "seen_in_training"]


@dataclass(frozen=True)
class Example:
    row: int
    text: str
    actual: tuple[str, ...]
    predicted: tuple[str, ...]
    score: float | None  # of the model's top choice
    margin: float | None  # how far that outscored the label
    answered: bool


@dataclass(frozen=True)
class LeftOut:
    row: int
    text: str
    categories: tuple[str, ...]
    reason: Reason


@dataclass(frozen=True, repr=False)
class Examples:
    _etalon: Etalon
    _actual: Ints
    _answers: Answers
    _pairs: Pairs
    _names: list[str]
    _multi_topic: bool

    @property
    def mistake_count(self) -> int:
        return int(np.count_nonzero(self._pairs.wrong))

    @property
    def left_out_count(self) -> int:
        return int(
            np.count_nonzero(~self._pairs.scored) + np.count_nonzero(self._etalon.verbatims.verbatim < 0)
        )

    def mistakes(self, limit: int) -> list[Example]:
        """Likely label errors first."""
        return self._examples(self._ordered_mistakes[:limit])

    def sample(self, limit: int) -> list[Example]:
        """Shared fairly over the matrix's cells, the most confident mistakes first."""
        pairs, wrong = self._pairs, self._ordered_mistakes
        right = np.flatnonzero(pairs.scored & ~pairs.wrong)
        in_order = np.concatenate([wrong, right])
        if in_order.size <= limit:
            return self._examples(in_order)
        place = np.zeros(pairs.scored.size, np.int64)
        place[in_order] = np.arange(in_order.size)
        verbatim, group = self._groups()
        # Turn by turn, each group gives its next verbatim, until the limit is reached.
        group, place = np.divmod(np.sort(group * in_order.size + place[verbatim]), in_order.size)
        starts = np.flatnonzero(run_starts(group))
        turn = np.arange(group.size) - np.repeat(starts, np.diff(starts, append=group.size))
        queue = turn * in_order.size + place
        first = np.partition(queue, limit)[:limit] if queue.size > limit else queue
        return self._examples(in_order[np.unique(first % in_order.size)])

    def left_out(self, limit: int) -> list[LeftOut]:
        etalon, verbatims = self._etalon, self._etalon.verbatims
        reasons: dict[Reason, Flags] = {
            "conflicting": etalon.conflicting,
            "unlabelled": etalon.unlabelled,
            "seen_in_training": etalon.labelled & ~self._pairs.scored,
        }
        found: list[LeftOut] = []
        for reason, flags in reasons.items():
            chosen = np.flatnonzero(flags)[np.argsort(verbatims.first[flags])[: limit - len(found)]]
            rows, texts = verbatims.rows[verbatims.first[chosen]].tolist(), verbatims.texts_of(chosen)
            labels = self._named(self._actual, chosen)
            found += [LeftOut(*parts, reason) for parts in zip(rows, texts, labels, strict=True)]
        no_text = verbatims.rows[verbatims.verbatim < 0][: limit - len(found)]
        return found + [LeftOut(row, "", (), "no_text") for row in no_text.tolist()]

    def _groups(self) -> tuple[Ints, Ints]:
        """Verbatims with their groups: a cell of the matrix, or a category's TP, FP or FN."""
        pairs = self._pairs
        if self._multi_topic:
            return pairs.verbatim, pairs.category * 4 + pairs.actual * 2 + pairs.predicted
        said = np.full(pairs.scored.size, pairs.categories)
        said[pairs.verbatim[pairs.predicted]] = pairs.category[pairs.predicted]
        verbatim = pairs.verbatim[pairs.actual]
        return verbatim, pairs.category[pairs.actual] * (pairs.categories + 1) + said[verbatim]

    @cached_property
    def _top(self) -> Floats:
        top = self._answers.ranked.top_scores(self._pairs.scored.size)
        return np.where(np.isfinite(top) & self._answers.has_scores, top, np.nan)

    @cached_property
    def _margin(self) -> Floats:
        """The best score of a category wrongly named, less the worst of one missed."""
        pairs, ranked, size = self._pairs, self._answers.ranked, self._pairs.scored.size
        if not self._answers.has_scores:
            return np.full(size, np.nan)
        rows = np.flatnonzero(pairs.actual != pairs.predicted)
        verbatim, missed = pairs.verbatim[rows], pairs.actual[rows]
        # A category that the model gave no score is taken to have the lowest.
        lowest = 0.0 if self._answers.predictions.probabilities else ranked.score.min(initial=0)
        score = np.append(ranked.score, lowest)[look_up(pair(verbatim, pairs.category[rows]), ranked.pairs)]
        named, label = np.full(size, np.nan), np.full(size, np.nan)
        np.fmax.at(named, verbatim[~missed], score[~missed])
        np.fmin.at(label, verbatim[missed], score[missed])
        return named - np.where(np.isnan(label), lowest, label)

    @cached_property
    def _ordered_mistakes(self) -> Ints:
        wrong = np.flatnonzero(self._pairs.wrong)
        unanswered = ~self._answers.predictions.answered[wrong]
        wrong = wrong[
            np.argsort(unanswered * self._etalon.verbatims.rows.size + self._etalon.verbatims.first[wrong])
        ]
        return wrong[np.argsort(-self._margin[wrong], kind="stable")] if self._answers.has_scores else wrong

    def _examples(self, chosen: Ints) -> list[Example]:
        verbatims, pairs = self._etalon.verbatims, self._pairs
        columns = (
            verbatims.rows[verbatims.first[chosen]].tolist(),
            verbatims.texts_of(chosen),
            self._named(self._actual, chosen),
            self._named(pair(pairs.verbatim[pairs.predicted], pairs.category[pairs.predicted]), chosen),
            _or_none(self._top[chosen]),
            _or_none(self._margin[chosen]),
            self._answers.predictions.answered[chosen].tolist(),
        )
        return list(map(Example, *columns))

    def _named(self, pairs: Ints, chosen: Ints) -> list[tuple[str, ...]]:
        starts, ends = (np.searchsorted(pairs, pair(chosen + step, 0)) for step in (0, 1))
        names = [self._names[code] for code in category_of(pairs[spread(starts, ends - starts)[1]]).tolist()]
        cuts = np.cumsum(ends - starts).tolist()
        return [tuple(names[start:end]) for start, end in zip([0, *cuts], cuts, strict=False)]


def _or_none(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
