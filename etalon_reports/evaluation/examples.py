"""The verbatims behind the figures. They go to the HTML page and the workbook, and nowhere else."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from etalon_reports.arrays import Flags, Floats, Ints, category_of, look_up, marked, pair, spread
from etalon_reports.evaluation.allowance import by_turn
from etalon_reports.evaluation.answers import Answers
from etalon_reports.evaluation.changes import Changes, Movement
from etalon_reports.evaluation.comparison import Contrast, Paired
from etalon_reports.evaluation.health import doubly_labelled, near_copies
from etalon_reports.inputs.etalon import Etalon
from etalon_reports.scoring.pairs import Pairs

if TYPE_CHECKING:
    from etalon_reports.evaluation.pipeline import Scored
    from etalon_reports.evaluation.traffic import TextToLabel

_MOST_CONSIDERED = 100_000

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
    verbatim: int  # its number in the etalon
    before: tuple[str, ...] | None = None  # the baseline's answer, where it was another


@dataclass(frozen=True)
class LeftOut:
    row: int
    text: str
    categories: tuple[str, ...]
    reason: Reason


@dataclass(frozen=True)
class Trained:
    """A verbatim of the training file."""

    rows: tuple[int, ...]
    text: str
    categories: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Examples:
    scored: "Scored"
    to_label: tuple["TextToLabel", ...] = ()
    changes: Changes | None = None

    def against(self, compared: Contrast | None) -> "Examples":
        """With the baseline's answers, if the two were paired."""
        return replace(self, changes=Changes(compared)) if isinstance(compared, Paired) else self

    @property
    def _etalon(self) -> Etalon:
        return self.scored.inputs.etalon

    @property
    def _answers(self) -> Answers:
        return self.scored.answers

    @property
    def _pairs(self) -> Pairs:
        return self.scored.sheet.pairs

    @property
    def mistake_count(self) -> int:
        return int(np.count_nonzero(self._pairs.wrong))

    @property
    def left_out_count(self) -> int:
        return int(
            np.count_nonzero(~self._pairs.scored) + np.count_nonzero(self._etalon.verbatims.verbatim < 0)
        )

    def mistakes(self, limit: int) -> list[Example]:
        """Likely label errors first, and those that were reviewed before last."""
        return self._examples(self._reviewed_last(self._ordered_mistakes)[:limit])

    def near_copies(self, limit: int) -> tuple[list[tuple[Example, Trained]], int]:
        """The first scored verbatims that are nearly a training verbatim, each with that; and how many there are."""
        etalon, training = self._etalon.verbatims, self.scored.inputs.training
        if not training:
            return [], 0
        original = near_copies(etalon, training, self._pairs.scored)
        copies = self._reviewed_last(etalon.earliest(original >= 0, etalon.size))
        chosen = copies[:limit]
        return list(zip(self._examples(chosen), self._trained(original[chosen]), strict=True)), copies.size

    def training_conflicts(self, limit: int) -> tuple[list[Trained], int]:
        """The first training verbatims whose labels contradict each other, and how many there are."""
        if not (training := self.scored.inputs.training):
            return [], 0
        found = doubly_labelled(training, self.scored.inputs.settings.multi_topic)
        return self._trained(training.earliest(found, limit)), int(found.sum())

    def change_count(self, kind: Movement) -> int:
        return int(np.count_nonzero(self.changes.of_kind(kind))) if self.changes else 0

    def changed(self, kind: Movement, limit: int) -> list[Example]:
        """The first verbatims that changed in this way, in the etalon's order."""
        if not self.changes:
            return []
        return self._examples(self._etalon.verbatims.earliest(self.changes.of_kind(kind), limit))

    def new_mistakes(self) -> dict[str, tuple[int, int]]:
        """For each category: the misses and the additions that the baseline did not make."""
        if not self.changes:
            return {}
        counts = self.changes.new_mistakes.counts
        both = zip(counts.fn.tolist(), counts.fp.tolist(), strict=True)
        return dict(zip(self.scored.sheet.names, both, strict=False))

    def sample(self, limit: int) -> list[Example]:
        """The examples for the page: the largest lists of mistakes first, and within a list the most confident."""
        return self._examples(self._by_turn[:limit])

    def own_scores(self, examples: list[Example]) -> list[dict[str, float]]:
        """For each: the scores that the model gave its actual and predicted categories."""
        found: dict[int, dict[str, float]] = {example.verbatim: {} for example in examples}
        if self._answers.has_scores:
            pairs, ranked = self._pairs, self._answers.ranked
            rows = np.flatnonzero(np.isin(pairs.verbatim, list(found)))
            at = look_up(pair(pairs.verbatim[rows], pairs.category[rows]), ranked.pairs)
            rows, scores = rows[at >= 0], ranked.score[at[at >= 0]].tolist()
            for row, score in zip(rows.tolist(), scores, strict=True):
                found[int(pairs.verbatim[row])][self.scored.sheet.names[pairs.category[row]]] = score
        return list(found.values())

    def left_out(self, limit: int) -> list[LeftOut]:
        etalon, verbatims = self._etalon, self._etalon.verbatims
        reasons: dict[Reason, Flags] = {
            "conflicting": etalon.conflicting,
            "unlabelled": etalon.unlabelled,
            "seen_in_training": etalon.labelled & ~self._pairs.scored,
        }
        found: list[LeftOut] = []
        for reason, flags in reasons.items():
            chosen = verbatims.earliest(flags, limit - len(found))
            rows, texts = verbatims.rows[verbatims.first[chosen]].tolist(), verbatims.texts_of(chosen)
            labels = self._named(self.scored.actual, chosen)
            found += [LeftOut(*parts, reason) for parts in zip(rows, texts, labels, strict=True)]
        no_text = verbatims.rows[verbatims.verbatim < 0][: limit - len(found)]
        return found + [LeftOut(row, "", (), "no_text") for row in no_text.tolist()]

    @cached_property
    def _by_turn(self) -> Ints:
        pairs = self._pairs
        right = pairs.scored & ~pairs.wrong
        # Far more than a page has room for. Verbatims are in the order of their hashes, so the first are a fair sample.
        wanted = np.arange(right.size) < _MOST_CONSIDERED
        wanted |= self.changes.of_kind("fixed") if self.changes else False
        in_order = np.concatenate([self._ordered_mistakes, np.flatnonzero(right & wanted)])
        return by_turn(in_order, pairs, self.changes, multi_topic=self.scored.inputs.settings.multi_topic)

    @cached_property
    def _top(self) -> Floats:
        size = self._pairs.scored.size
        return (
            self._answers.ranked.top_scores(size)
            if self._answers.has_scores
            else np.broadcast_to(np.nan, size)
        )

    @cached_property
    def _said(self) -> Ints:
        return self._pairs.codes[self._pairs.predicted]

    @cached_property
    def _margin(self) -> Floats:
        """The best score of a category wrongly named, less the worst of one missed."""
        pairs, ranked, size = self._pairs, self._answers.ranked, self._pairs.scored.size
        if not self._answers.has_scores:
            return self._top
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
        verbatims = self._etalon.verbatims
        columns = (
            verbatims.rows[verbatims.first[chosen]].tolist(),
            verbatims.texts_of(chosen),
            self._named(self.scored.actual, chosen),
            self._named(self._said, chosen),
            _or_none(self._top[chosen]),
            _or_none(self._margin[chosen]),
            self._answers.predictions.answered[chosen].tolist(),
            chosen.tolist(),
            self._before(chosen),
        )
        return list(map(Example, *columns))

    def _before(self, chosen: Ints) -> list[tuple[str, ...] | None]:
        if not (changes := self.changes):
            return [None] * chosen.size
        said = self._named(changes.said_before, chosen, changes.paired.names)
        return [names if differ else None for names, differ in zip(said, changes.differ[chosen], strict=True)]

    def _reviewed_last(self, verbatims: Ints) -> Ints:
        reviewed = np.isin(verbatims, list(self._etalon.verbatims.reviews))
        return verbatims[np.argsort(reviewed, kind="stable")]

    def _trained(self, chosen: Ints) -> list[Trained]:
        training = self.scored.inputs.training
        assert training
        rows = defaultdict(list)
        own = marked(chosen, training.size)[training.verbatim] & (training.verbatim >= 0)
        for verbatim, row in zip(training.verbatim[own].tolist(), training.rows[own].tolist(), strict=True):
            rows[verbatim].append(row)
        labels = self._named(np.sort(self.scored.categories.recode(training.pairs)), chosen)
        return list(
            map(Trained, (tuple(rows[at]) for at in chosen.tolist()), training.texts_of(chosen), labels)
        )

    def _named(self, pairs: Ints, chosen: Ints, shown: list[str] | None = None) -> list[tuple[str, ...]]:
        """For each chosen verbatim: the names of its categories among the sorted `pairs`."""
        starts, ends = (np.searchsorted(pairs, pair(chosen + step, 0)) for step in (0, 1))
        shown = shown or self.scored.sheet.names
        names = [shown[code] for code in category_of(pairs[spread(starts, ends - starts)[1]]).tolist()]
        cuts = np.cumsum(ends - starts).tolist()
        return [tuple(names[start:end]) for start, end in zip([0, *cuts], cuts, strict=False)]


def _or_none(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
