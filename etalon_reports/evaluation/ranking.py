"""Several models on one etalon: their order, which are tied with the best, and where they differ."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pydantic_core

from etalon_reports.errors import InputError
from etalon_reports.evaluation.loading import Loaded, load_etalon, load_predictions, load_training
from etalon_reports.evaluation.pipeline import refuse_idle, score
from etalon_reports.evaluation.result import FORMAT, File, Interval, is_incomplete
from etalon_reports.evaluation.sheet import AnswerSheet, align
from etalon_reports.inputs.columns import refuse_unused_options
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.table import Table
from etalon_reports.scoring.compare import LEVEL, clearly_moved, paired_test
from etalon_reports.scoring.holm import holm
from etalon_reports.scoring.intervals import weighted_f1_interval
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings, stem
from etalon_reports.version import __version__


@dataclass(frozen=True)
class Candidate:
    name: str
    weighted_f1: float
    interval: Interval
    p_value: float | None  # against the best, after Holm's correction; None for the best
    tied_with_best: bool
    missing_predictions: int  # they count as misses
    incomplete: bool
    file: File


@dataclass(frozen=True)
class Contested:
    """A category in which some model clearly differs from the best one. Each tuple follows the models' order."""

    name: str
    total: int
    f1: tuple[float, ...]
    differs: tuple[bool, ...]


@dataclass(frozen=True)
class Ranking:
    """All that ranking.json holds. It holds no verbatim."""

    format: int
    version: str
    date: dt.date
    etalon_title: str
    files: tuple[File, ...]  # the etalon, and any training file
    multi_topic: bool
    n: int
    models: tuple[Candidate, ...]  # the best first
    categories: tuple[Contested, ...]  # the widest gap first

    def to_json(self) -> bytes:
        parts = {field.name: getattr(self, field.name) for field in fields(Ranking)}
        return pydantic_core.to_json(parts, indent=1) + b"\n"


@dataclass(frozen=True)
class _Entry:
    name: str
    file: File
    table: Table
    sheet: AnswerSheet


def rank_files(
    settings: Settings, etalon: Source, candidates: Mapping[str, Source], training: Source | None = None
) -> Ranking:
    refuse_idle(settings, one_file=False)
    with load_etalon(etalon, settings) as loaded:
        loaded = load_training(loaded, training) if training else loaded
        entries = [_score(loaded, name, source) for name, source in candidates.items()]
        refuse_unused_options([*loaded.tables.values(), *(entry.table for entry in entries)], settings)
    entries.sort(key=lambda entry: (-entry.sheet.pairs.counts.weighted_f1, entry.name))
    best = entries[0].sheet
    # A missing prediction is a miss, so every model is judged on every verbatim.
    everything = np.ones_like(best.answered)
    duels = [align(best, replace(entry.sheet, answered=everything)) for entry in entries[1:]]
    p_values = holm(np.array([paired_test(*duel).p_value for duel in duels])).tolist()
    return Ranking(
        format=FORMAT,
        version=__version__,
        date=dt.datetime.now(dt.UTC).date(),
        etalon_title=(settings.title or "").strip() or loaded.files["etalon"].name,
        files=tuple(loaded.files.values()),
        multi_topic=settings.multi_topic,
        n=best.pairs.n,
        models=tuple(map(_candidate, entries, [None, *p_values])),
        categories=_contested(best, duels),
    )


def name_files(paths: Sequence[str]) -> dict[str, str]:
    """Each path under the shortest kind of name that tells all of them apart."""
    sources = list(map(Source, paths))
    names = [source.name for source in sources]
    # A URL's folders may hold a secret.
    in_folder = [
        s.name if s.remote else f"{Path(s.location).absolute().parent.name}/{s.name}" for s in sources
    ]
    numbered = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    kinds = list(map(stem, names)), names, in_folder, numbered
    return dict(zip(next(kind for kind in kinds if len(set(kind)) == len(paths)), paths, strict=True))


def _score(loaded: Loaded, name: str, source: Source) -> _Entry:
    try:
        inputs = load_predictions(loaded, source)
        sheet = score(inputs, loaded.settings.min_coverage).sheet
    except InputError as error:
        raise InputError(f"{name} cannot be ranked. {error.args[0]}") from None
    return _Entry(name, inputs.files["predictions"], inputs.tables["predictions"], sheet)


def _candidate(entry: _Entry, p_value: float | None) -> Candidate:
    pairs = entry.sheet.pairs
    missing = int(np.count_nonzero(pairs.scored & ~entry.sheet.answered))
    return Candidate(
        name=entry.name,
        weighted_f1=pairs.counts.weighted_f1,
        interval=weighted_f1_interval(pairs),
        p_value=p_value,
        tied_with_best=p_value is None or p_value >= LEVEL,
        missing_predictions=missing,
        incomplete=is_incomplete(missing, pairs.n),
        file=entry.file,
    )


def _contested(best: AnswerSheet, duels: list[tuple[Pairs, Pairs]]) -> tuple[Contested, ...]:
    counts, size = best.pairs.counts, len(best.names)
    f1 = np.stack([counts.f1, *(other.counts.f1[:size] for _, other in duels)], axis=1)
    differs = np.stack([np.zeros(size, bool), *(clearly_moved(*duel)[:size] for duel in duels)], axis=1)
    found = [
        Contested(best.names[at], int(counts.total[at]), tuple(f1[at].tolist()), tuple(differs[at].tolist()))
        for at in np.flatnonzero(differs.any(axis=1))
    ]
    return tuple(sorted(found, key=lambda category: min(category.f1) - max(category.f1)))
