"""The figures of the main topics. They are counted as categories are, after each is replaced by its main topic."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Ints, category_of, pair, sorted_unique, verbatim_of
from etalon_reports.evaluation import figures
from etalon_reports.evaluation.result import Groups
from etalon_reports.inputs import disclosure, main_topics
from etalon_reports.inputs.names import fold
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class Grouping:
    names: list[str]
    of_category: Ints
    pairs: Pairs

    def apply(self, pairs: Ints) -> Ints:
        return _grouped(pairs, self.of_category)


def grouping(
    names: list[str], pairs: Pairs, by_column: Mapping[str, str], texts: Sequence[pa.ChunkedArray]
) -> Grouping | None:
    """The main topics, or None where no category has one. A category that has none is its own."""
    topics = [by_column.get(fold(name)) or main_topics.in_name(name) for name in names]
    totals = pairs.counts.total.tolist()
    if not any(topic and total for topic, total in zip(topics, totals, strict=True)):
        return None
    carriers = Counter[str]()
    for topic, total in zip(topics, totals, strict=True):
        carriers[topic or ""] += total
    of_column = sorted(set(by_column.values()))
    values = [disclosure.Value(topic, carriers[topic], vouched=True) for topic in of_column]
    strays = disclosure.stray_values(values, texts)
    hidden = {topic for topic, stray in zip(of_column, strays, strict=True) if stray}
    own = [
        topic if topic and topic not in hidden else name for topic, name in zip(topics, names, strict=True)
    ]
    spelling = {fold(topic): topic for topic in sorted(own, key=lambda topic: (carriers[topic], topic))}
    code = {topic: at for at, topic in enumerate(sorted(spelling.values()))}
    of_category = np.array([code[spelling[fold(topic)]] for topic in own])
    actual, said = (_grouped(pairs.codes[side], of_category) for side in (pairs.actual, pairs.predicted))
    return Grouping(list(code), of_category, Pairs.join(actual, said, pairs.scored, len(code)))


def group_figures(groups: Grouping, pairs: Pairs, settings: Settings) -> Groups:
    return Groups(
        summary=figures.summary(groups.pairs, settings.beta),
        categories=figures.category_table(groups.pairs, groups.names, settings),
        right_group_wrong_category=int(np.count_nonzero(pairs.wrong & ~groups.pairs.wrong)),
        wrong=int(np.count_nonzero(pairs.wrong)),
    )


def _grouped(pairs: Ints, of_category: Ints) -> Ints:
    return sorted_unique(pair(verbatim_of(pairs), of_category[category_of(pairs)]))
