"""Can the shares that the model counts in production be published?"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Floats, Ints, category_of, pair, sorted_unique, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.evaluation.answers import reach
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.loading import opened
from etalon_reports.evaluation.pipeline import Scored
from etalon_reports.evaluation.result import Result, Share, Traffic
from etalon_reports.inputs import texts
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.traffic import Said, read_traffic
from etalon_reports.scoring.intervals import Z, wilson
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.scoring.select import rank, select
from etalon_reports.scoring.shares import Tally, corrected_shares
from etalon_reports.settings import DEFAULT_THRESHOLD

TO_LABEL = 200
# A tenth of the etalon's top scores lie under this percentile. Traffic with clearly over a fifth there is unlike it.
_PERCENTILE, _MOST_UNDER = 10, 0.2


@dataclass(frozen=True)
class Unsure:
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
    with opened(source, "traffic", inputs.settings) as (table, describe):
        for said in read_traffic(
            table, inputs.etalon.verbatims, names, inputs.settings, reach(inputs.settings)
        ):
            counter.add(said)
        file = describe()
    if not counter.tally.n or counter.unknown > counter.tally.counts.sum():
        raise InputError(
            f"{file.name}: most of its answers are no category of the etalon. Is it this model's?"
        )
    checked = counter.with_scores > 0 and counter.low is not None
    under = counter.under / counter.with_scores if checked else None
    unlike = checked and bool(wilson(np.array(under), np.array(counter.with_scores))[0] > _MOST_UNDER)
    groups = scored.groups
    traffic = Traffic(
        n=counter.tally.n,
        unlike_etalon=unlike,
        low_scores=under,
        shares=_shares(scored.sheet.names, scored.sheet.pairs, counter.tally, unlike),
        groups=_shares(groups.names, groups.pairs, counter.of_groups, unlike)
        if groups and counter.of_groups
        else None,
    )
    examples = replace(examples, to_label=tuple(counter.unsure))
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
        self.unknown = self.with_scores = self.under = 0
        self.unsure: list[Unsure] = []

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
            unset = settings.multi_topic and answers.threshold is None and answers.count is None
            general = DEFAULT_THRESHOLD if unset else answers.threshold
            limits, count = answers.limits(general), answers.count
            if isinstance(limits, np.ndarray):
                limits = np.append(limits, -np.inf if general is None else general)
            self._watch_scores(ranked.top_scores(said.size), ranked.pairs[ranked.rank == 0], said.texts)
        everything = np.ones(said.size, bool)
        chosen = sorted_unique(select(ranked, everything, limits, count, self.scored.categories.fallback))
        own = chosen[category_of(chosen) < self.size]
        self.unknown += chosen.size - own.size
        self.tally.add(own, said.size)
        if self.scored.groups and self.of_groups:
            self.of_groups.add(self.scored.groups.apply(own), said.size)

    def _watch_scores(self, top: Floats, best: Ints, cells: pa.Array) -> None:
        self.with_scores += best.size
        self.under += 0 if self.low is None else int(np.count_nonzero(top[verbatim_of(best)] < self.low))
        if len(self.unsure) == TO_LABEL:
            best = best[top[verbatim_of(best)] < self.unsure[-1].score]
        best = best[np.argsort(top[verbatim_of(best)], kind="stable")]
        cells = cells.take(verbatim_of(best))
        keys = texts.keys(cells)
        fresh = (keys != texts.NO_TEXT) & (self.scored.inputs.etalon.verbatims.index.find(keys) < 0)
        first = np.sort(np.unique(keys, return_index=True)[1])
        names, found = [*self.scored.sheet.names, ""], {each.text: each for each in self.unsure}
        for at in first[fresh[first]][:TO_LABEL].tolist():
            text = texts.clean(cells[at].as_py())
            found.setdefault(
                text, Unsure(float(top[verbatim_of(best[at])]), text, names[category_of(best[at])])
            )
        self.unsure = sorted(found.values(), key=lambda each: each.score)[:TO_LABEL]


def _shares(names: list[str], etalon: Pairs, tally: Tally, unlike: bool) -> tuple[Share, ...]:
    """The largest first."""
    shares, errors = np.full((2, len(names)), np.nan) if unlike else corrected_shares(etalon, tally)
    low, corrected, high = (np.clip(shares + side * Z * errors, 0, 1).tolist() for side in (-1, 0, 1))
    found = [
        Share(
            name,
            count,
            count / tally.n,
            *((None, None) if np.isnan(shares[at]) else (corrected[at], (low[at], high[at]))),
        )
        for at, (name, count) in enumerate(zip(names, tally.counts.tolist(), strict=True))
        if count or etalon.counts.total[at]
    ]
    return tuple(sorted(found, key=lambda share: -share.count))
