"""Can the shares that the model counts in production be published?"""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Floats, Ints, category_of, marked, pair, sorted_unique, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.evaluation.answers import selectable
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.loading import open_and_hash
from etalon_reports.evaluation.pipeline import Scored
from etalon_reports.evaluation.result import Result, Share, Traffic
from etalon_reports.inputs import texts
from etalon_reports.inputs.cells import in_unit_range
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.traffic import Said, read_traffic
from etalon_reports.scoring.intervals import Z, wilson
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import Ranked, rank, select
from etalon_reports.scoring.shares import Tally, corrected_shares

TO_LABEL = 200
# A tenth of the etalon's top scores lie under this percentile. Traffic with clearly over a fifth there is unlike it.
_PERCENTILE, _MOST_UNDER = 10, 0.2
# By this much a rate or a sum of shares may be off, beyond its sampling error.
_SLACK = 0.02
_FEWEST_TEXTS = 20


@dataclass(frozen=True)
class TextToLabel:
    """A production text that is worth labelling. It goes to the workbook, and nowhere else."""

    score: float
    text: str
    predicted: str


def with_traffic(
    result: Result, examples: Examples, scored: Scored, source: Source
) -> tuple[Result, Examples]:
    """The result with the traffic's shares, and the examples with the texts of which the model was least sure."""
    inputs, counter = scored.inputs, _Counter(scored)
    names = deepcopy(inputs.names)
    with open_and_hash(source, "traffic", inputs.settings) as (table, describe):
        for said in read_traffic(
            table, inputs.etalon.verbatims, names, inputs.settings, selectable(inputs.settings)
        ):
            counter.refuse_other_form(said, table.name)
            counter.add(said)
        file = describe()
    counter.refuse_other_rule(file.name)
    tally, groups, answered = counter.tally, scored.groups, scored.answers.predictions.answered
    # A missing prediction is no mistake that the traffic's answers could share.
    estimate = corrected_shares(scored.sheet.pairs.within(answered & scored.sheet.pairs.scored), tally)
    why = counter.why_unlike() or ("counts" if _is_impossible(estimate, scored) else None)
    of_groups = None
    if groups and counter.of_groups:
        grouped = corrected_shares(groups.pairs.within(answered & groups.pairs.scored), counter.of_groups)
        of_groups = _shares(groups.names, groups.pairs, counter.of_groups, None if why else grouped)
    traffic = Traffic(
        n=tally.n,
        unlike_etalon=why is not None,
        low_scores=counter.low_scores,
        shares=_shares(scored.sheet.names, scored.sheet.pairs, tally, None if why else estimate),
        groups=of_groups,
        no_category=counter.lost / (tally.n + counter.failed),
        unlike_in=why,
    )
    examples = replace(examples, to_label=tuple(counter.to_label))
    return replace(result, traffic=traffic, files=(*result.files, file)), examples


class _Counter:
    """Puts the traffic through the evaluation's own selection rule, and keeps only sums."""

    def __init__(self, scored: Scored) -> None:
        self.scored, self.size = scored, len(scored.sheet.names)
        self.tally = Tally.beside(scored.sheet.pairs)
        self.of_groups = Tally.beside(scored.groups.pairs) if scored.groups else None
        top = scored.answers.ranked.top_scores(scored.sheet.keys.size)[scored.sheet.pairs.scored]
        top = top[np.isfinite(top)]
        self.low = float(np.percentile(top, _PERCENTILE)) if scored.answers.has_scores and top.size else None
        self.unknown = 0  # answers that only the traffic has
        self.with_scores = 0  # texts
        self.under = 0  # of those, the ones whose top score is under `low`
        self.failed = 0  # texts on which the model gave an error
        self.lost = 0  # those, and the texts with no category of the etalon
        self.silent = 0  # texts that the selection rule left with nothing
        self.to_label: list[TextToLabel] = []
        self.is_wide = False

    def add(self, said: Said) -> None:
        answers, settings = self.scored.answers, self.scored.inputs.settings
        # A name that only the traffic has may win a text, but is counted under no category.
        known = category_of(said.pairs) < len(self.scored.inputs.names)
        pairs = pair(verbatim_of(said.pairs), self.size)
        pairs[known] = self.scored.categories.recode(said.pairs[known])
        has_scores = bool(np.isfinite(said.scores).any())
        ranked = rank(pairs, said.scores if has_scores else None, answers.ranked.depth)
        limits, count = None, None if settings.multi_topic else 1
        if has_scores:  # without them, its labels are what production chose
            general = settings.threshold_in_force
            limits, count = answers.limits(general), answers.count
            if isinstance(limits, np.ndarray):
                limits = np.append(limits, -np.inf if general is None else general)
            self._watch_scores(ranked.top_scores(said.size), ranked.pairs[ranked.rank == 0], said.texts)
        everything = np.ones(said.size, bool)
        chosen = sorted_unique(select(ranked, everything, limits, count, self.scored.categories.fallback))
        own = chosen[category_of(chosen) < self.size]
        self.unknown += chosen.size - own.size
        self.failed += said.failed
        self.is_wide = said.offered is not None
        self.lost += said.failed + int(self._lost(ranked, chosen, said.size).sum())
        self.silent += said.size - int(marked(verbatim_of(chosen), said.size).sum())
        self.tally.add(own, said.size)
        if self.scored.groups and self.of_groups:
            self.of_groups.add(self.scored.groups.apply(own), said.size)

    @property
    def low_scores(self) -> float | None:
        return self.under / self.with_scores if self.with_scores and self.low is not None else None

    def why_unlike(self) -> Literal["answers", "scores"] | None:
        answers, etalon = self.scored.answers, self.scored.sheet.pairs
        lost = self._lost(answers.ranked, etalon.codes[etalon.predicted], etalon.scored.size)
        usual = float((lost | ~answers.predictions.answered)[etalon.scored].mean())
        if _is_clearly_over(self.lost, self.tally.n + self.failed, 2 * usual + _SLACK):
            return "answers"
        return (
            "scores"
            if self.low_scores and _is_clearly_over(self.under, self.with_scores, _MOST_UNDER)
            else None
        )

    def refuse_other_form(self, said: Said, file: str) -> None:
        """Refuse traffic whose scores are on another scale than the etalon's predictions, or lack a category."""
        answers, categories = self.scored.answers, self.scored.categories
        if answers.has_scores and answers.predictions.probabilities and not in_unit_range(said.scores):
            raise InputError(
                f"{file} has scores outside 0 to 1, and the etalon's predictions do not. Give both one scale."
            )
        if said.offered is None:
            return
        offered = category_of(categories.recode(pair(np.zeros_like(said.offered), said.offered)))
        chosen = category_of(answers.ranked.pairs[answers.ranked.rank == 0])
        lacking = marked(chosen, self.size) & categories.in_etalon & ~marked(offered, self.size)
        if lacking.any():
            raise InputError(
                f"{file} has no column for {categories.shown[lacking.argmax()]}, which the model predicts on the "
                "etalon. Add it, or map its name in the [rename] table."
            )

    def refuse_other_rule(self, file: str) -> None:
        """Refuse traffic that seems to be another model's, or to be selected by another rule."""
        named = int(self.tally.counts.sum())
        if not named or self.unknown > named:
            raise InputError(
                f"{file}: most of its answers are no category of the etalon. Is it this model's?"
            )
        etalon = self.scored.sheet.pairs
        spoke = marked(etalon.verbatim[etalon.predicted], etalon.scored.size)
        silent = float((~spoke)[etalon.scored & self.scored.answers.predictions.answered].mean())
        if not self.silent and not self.is_wide and silent > _SLACK and silent * self.tally.n > _FEWEST_TEXTS:
            raise InputError(
                f"{file} has a category for every text, while the model gives none to {silent:.0%} of the etalon. "
                "Give each such text a row with an empty category, or add the scores for the threshold to work on."
            )

    def _lost(self, ranked: Ranked, chosen: Ints, size: int) -> Flags:
        """The texts with an answer that the etalon lacks, or with none where each must have one."""
        is_own = np.append(self.scored.categories.in_etalon, False)
        if (fallback := self.scored.categories.fallback) is not None:
            is_own[fallback] = True
        lost = marked(verbatim_of(chosen[~is_own[category_of(chosen)]]), size)
        if self.scored.inputs.settings.multi_topic:
            return lost
        return lost | ~marked(verbatim_of(ranked.pairs), size)

    def _watch_scores(self, top: Floats, best: Ints, cells: pa.Array) -> None:
        """Count the low top scores, and keep the texts of which the model was least sure."""
        self.with_scores += best.size
        self.under += 0 if self.low is None else int(np.count_nonzero(top[verbatim_of(best)] < self.low))
        if len(self.to_label) == TO_LABEL:
            best = best[top[verbatim_of(best)] < self.to_label[-1].score]
        best = best[np.argsort(top[verbatim_of(best)], kind="stable")]
        cells = cells.take(verbatim_of(best))
        keys = texts.keys(cells)
        fresh = (keys != texts.NO_TEXT) & (self.scored.inputs.etalon.verbatims.index.find(keys) < 0)
        first = np.sort(np.unique(keys, return_index=True)[1])
        names, found = [*self.scored.sheet.names, ""], {each.text: each for each in self.to_label}
        for at in first[fresh[first]][:TO_LABEL].tolist():
            text = texts.clean(cells[at].as_py())
            found.setdefault(
                text, TextToLabel(float(top[verbatim_of(best[at])]), text, names[category_of(best[at])])
            )
        self.to_label = sorted(found.values(), key=lambda each: each.score)[:TO_LABEL]


def _is_clearly_over(count: int, total: int, limit: float) -> bool:
    return bool(wilson(np.array(count / total), np.array(total))[0] > limit)


def _is_impossible(estimate: tuple[Floats, Floats], scored: Scored) -> bool:
    """Could no mix of the etalon's verbatims have given these counts?"""
    shares, errors = estimate
    if ((shares < -_SLACK - 4 * errors) | (shares > 1 + _SLACK + 4 * errors)).any():
        return True
    if scored.inputs.settings.multi_topic:
        return False
    excess, room = np.nansum(shares) - 1, _SLACK + 3 * np.sqrt(np.nansum(errors**2))
    is_whole = not np.isnan(shares[scored.sheet.pairs.counts.total > 0]).any()
    return bool(excess > room or (is_whole and excess < -room))


def _shares(
    names: list[str], etalon: Pairs, tally: Tally, estimate: tuple[Floats, Floats] | None
) -> tuple[Share, ...]:
    """Each category's counted and corrected share, the largest first."""
    found = []
    for at in np.flatnonzero(tally.counts + etalon.counts.total).tolist():
        share = Share(names[at], int(tally.counts[at]), int(tally.counts[at]) / tally.n, None, None)
        if estimate and tally.n >= _FEWEST_TEXTS and np.isfinite(estimate[0][at]):
            low, corrected, high = np.clip(
                estimate[0][at] + np.array([-Z, 0, Z]) * estimate[1][at], 0, 1
            ).tolist()
            share = replace(share, corrected=corrected, interval=(low, high))
        found.append(share)
    return tuple(sorted(found, key=lambda share: -share.count))
