"""Scoring: the files that were read in, a Result out. It is not yet compared with anything."""

import datetime as dt
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Ints, marked
from etalon_reports.errors import InputError
from etalon_reports.evaluation import figures
from etalon_reports.evaluation.answers import Answers, choose
from etalon_reports.evaluation.corrections import corrections
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.groups import Grouping, group_figures, grouping
from etalon_reports.evaluation.handoff import handoff
from etalon_reports.evaluation.health import health, seen_in
from etalon_reports.evaluation.loading import Inputs
from etalon_reports.evaluation.result import FORMAT, Applied, Data, FileRole, Intervals, Merge, Result
from etalon_reports.evaluation.sheet import BY_TEXT, AnswerSheet
from etalon_reports.evaluation.slices import slice_figures, slice_members
from etalon_reports.evaluation.tuning import tuning
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.coverage import check_coverage
from etalon_reports.inputs.names import fold
from etalon_reports.own_names import NOT_SPECIFIED
from etalon_reports.scoring.confusion import mixups
from etalon_reports.scoring.intervals import weighted_f1_interval
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting
from etalon_reports.version import __version__

log = logging.getLogger(__name__)

_MOST_ROWS = 1000


@dataclass(frozen=True)
class Scored:
    inputs: Inputs
    categories: Categories
    actual: Ints
    answers: Answers
    sheet: AnswerSheet

    @cached_property
    def groups(self) -> Grouping | None:
        return grouping(self.sheet.names, self.sheet.pairs, self.inputs.main_topics, _texts(self.inputs))


def score(inputs: Inputs, least_coverage: float) -> Scored:
    """Apply the selection rule, and put each verbatim's answers beside its labels."""
    etalon, predictions, settings = inputs.etalon.verbatims, inputs.predictions, inputs.settings
    log.info("Scoring %s verbatims", f"{etalon.size:,}")
    scored = scorable(inputs)
    check_coverage(predictions, scored, inputs.names, settings, least_coverage)
    labelled = [file for file in (etalon, inputs.training) if file]
    categories = Categories(inputs.names, inputs.fallback, labelled, predictions)
    actual = np.sort(categories.recode(etalon.pairs))
    answers = choose(predictions, actual, inputs.etalon.labelled, categories, settings)
    sheet = AnswerSheet(
        names=categories.shown,
        keys=etalon.keys,
        keyed_by=BY_TEXT if etalon.known_by == "text" else inputs.files["etalon"].sha256,
        pairs=answers.pairs.within(scored),
        answered=predictions.answered,
        slices=slice_members(etalon, scored, _texts(inputs)),
    )
    return Scored(inputs, categories, actual, answers, sheet)


def _texts(inputs: Inputs) -> list[pa.ChunkedArray]:
    """The verbatims, which no name in a report may quote."""
    own, training = inputs.predictions.texts, inputs.training
    return [
        cells
        for cells in (own.cells if own else None, training.texts if training else None)
        if cells is not None
    ]


def measure(scored: Scored, date: dt.date | None = None) -> tuple[Result, Examples]:
    """Work out all the figures of one evaluation. It is not yet compared with anything."""
    inputs, answers, categories = scored.inputs, scored.answers, scored.categories
    etalon, settings = inputs.etalon.verbatims, inputs.settings
    names, pairs = scored.sheet.names, scored.sheet.pairs
    confused, groups = mixups(pairs), scored.groups
    main_topics = [groups.names[at] for at in groups.of_category] if groups else ()
    for name in settings.own_thresholds:
        if fold(name) in set(map(fold, main_topics)) - set(map(fold, names)):
            raise InputError(
                f'[categories."{name}"] is a main topic, which has no scores. Give its categories the threshold.'
            )
    result = Result(
        format=FORMAT,
        version=__version__,
        model=settings.model or NOT_SPECIFIED,
        etalon_title=(settings.title or "").strip() or NOT_SPECIFIED,
        date=date or dt.datetime.now(dt.UTC).date(),
        files=tuple(inputs.files[role] for role in get_args(FileRole) if role in inputs.files),
        settings=_applied(answers, settings, inputs.names.renamed()),
        n=pairs.n,
        summary=figures.summary(pairs, settings.beta),
        intervals=Intervals(weighted_f1_interval(pairs)),
        categories=figures.category_table(pairs, names, settings, main_topics),
        confusion=None if settings.multi_topic else figures.confusion(pairs, confused, names),
        mixups=figures.commonest(confused, names) if settings.multi_topic else None,
        data=_data(inputs, answers, pairs, categories),
        findings=figures.findings(pairs, confused, names, answers.shift),
        comparison=None,
        tuning=tuning(answers, pairs, categories.fallback, settings),
        gates=(),
        slices=slice_figures(scored.sheet.slices, pairs) or None,
        health=health(etalon, inputs.training, pairs, answers.pairs, categories) if inputs.training else None,
        series=None,
        groups=group_figures(groups, pairs, settings) if groups else None,
        handoff=handoff(answers, pairs, names, categories.fallback, settings),
        corrections=corrections(scored),
    )
    return result, Examples(scored)


def refuse_idle(settings: Settings, *, one_file: bool) -> None:
    """Refuse an option that would do nothing, since the user expects something else to happen."""
    idle = {
        f"{setting('categories_count')} does nothing without {setting('multi_topic', True)}: a single-topic "
        "model keeps one category.": (
            not settings.multi_topic and settings.categories_count not in (None, 1)
        ),
        f"{setting('empty', 'no-topic')} does nothing without {setting('multi_topic', True)}: a single-topic "
        "verbatim with no category is unlabelled.": not settings.multi_topic and settings.empty == "no-topic",
        f"{setting('match')} does nothing when one file holds both the answers and the predictions.": (
            settings.match and one_file
        ),
    }
    for message, applies in idle.items():
        if applies:
            raise InputError(f"{message} Leave it out, or add what it needs.")


def scorable(inputs: Inputs) -> Flags:
    """The verbatims to score: those that are labelled, and not in the training file."""
    labelled = inputs.etalon.labelled
    if not inputs.training:
        return labelled
    seen = labelled & seen_in(inputs.training, inputs.etalon.verbatims)
    if seen.sum() > labelled.sum() / 2:
        raise InputError(
            f"{seen.sum():,} of the {labelled.sum():,} verbatims in {inputs.etalon.verbatims.table.name} are also "
            f"in the training file {inputs.training.table.name}, so it cannot test the model. Check both files; "
            "`etalon-reports split` makes a pair with nothing in common."
        )
    return labelled & ~seen


def _applied(answers: Answers, settings: Settings, renamed: dict[str, str]) -> Applied:
    return Applied(
        threshold=answers.threshold,
        categories_count=answers.count,
        rename=renamed,
        category_thresholds=None if answers.own_thresholds is None else settings.own_thresholds,
        match=answers.predictions.matcher.method,
        **settings.model_dump(
            include={
                "multi_topic",
                "beta",
                "high",
                "fallback",
                "separator",
                "empty",
                "min_coverage",
                "slice",
            }
        ),
    )


def _data(inputs: Inputs, answers: Answers, pairs: Pairs, categories: Categories) -> Data:
    etalon, answered = inputs.etalon, inputs.predictions.answered
    rows, no_text = etalon.verbatims.rows.size, int(np.count_nonzero(etalon.verbatims.verbatim < 0))
    named = marked(pairs.verbatim[pairs.predicted], answered.size)
    return Data(
        etalon_rows=rows,
        no_text=no_text,
        merged_rows=rows - no_text - etalon.verbatims.size,
        unlabelled=int(etalon.unlabelled.sum()),
        conflicting=int(etalon.conflicting.sum()),
        seen_in_training=int(etalon.labelled.sum()) - pairs.n if inputs.training else None,
        missing_predictions=int(np.count_nonzero(pairs.scored & ~answered)),
        unmatched_predictions=inputs.predictions.matcher.unmatched,
        abstained=int(np.count_nonzero(pairs.scored & answered & ~named)),
        conflicting_predictions=answers.conflicting,
        invalid_predictions=0 if categories.invalid is None else int(pairs.counts.said[categories.invalid]),
        restyled_predictions=inputs.names.restyled,
        disputed=int(etalon.verbatims.disputed.sum()),
        disputed_rows=tuple(etalon.disputed_rows(_MOST_ROWS)),
        merged_names=tuple(Merge(*merge) for merge in categories.merges()),
    )
