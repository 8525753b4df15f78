"""One evaluation, from its files to its Result."""

import datetime as dt
import logging
from dataclasses import replace

import numpy as np

from etalon_reports.arrays import Flags, marked
from etalon_reports.errors import InputError
from etalon_reports.evaluation import figures
from etalon_reports.evaluation.answers import Answers, choose
from etalon_reports.evaluation.comparison import compare
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.gates import check_gates
from etalon_reports.evaluation.health import health, seen_in
from etalon_reports.evaluation.reading import Files, Inputs, blamed_on_baseline, read_inputs
from etalon_reports.evaluation.result import FORMAT, Applied, Data, Intervals, Merge, Result, Series
from etalon_reports.evaluation.slices import slices
from etalon_reports.evaluation.tuning import tuning
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.coverage import check_coverage
from etalon_reports.scoring.confusion import mixups
from etalon_reports.scoring.intervals import weighted_f1_interval
from etalon_reports.scoring.pairs import Pairs
from etalon_reports.settings import Settings
from etalon_reports.version import __version__

__all__ = ["Files", "evaluate_files"]

log = logging.getLogger(__name__)


def evaluate_files(
    files: Files, settings: Settings, *, date: dt.date | None = None, series: Series | None = None
) -> tuple[Result, Examples]:
    """With a `series`, the baseline is the store's choice: it may be absent, or cover only a part."""
    if settings.fail_if_worse and not files.baseline and not series:
        raise InputError("--fail-if-worse needs earlier predictions to compare with. Give --baseline FILE.")
    _refuse_idle(files, settings)
    inputs = read_inputs(files, settings)
    etalon = inputs.etalon.verbatims
    log.info("Scoring %s verbatims", f"{etalon.size:,}")

    scored = _unseen(inputs)
    check_coverage(inputs.predictions, scored, inputs.names, settings, settings.min_coverage)
    labelled = [file for file in (etalon, inputs.training, inputs.baseline_training) if file]
    predicted = [file for file in (inputs.predictions, inputs.baseline) if file]
    categories = Categories(inputs.names, inputs.fallback, labelled, predicted)
    names, actual = categories.shown, np.sort(categories.recode(etalon.pairs))
    answers = choose(inputs.predictions, actual, inputs.etalon.labelled, categories, settings)
    pairs = answers.pairs.within(scored)

    comparison = None
    if inputs.baseline:
        with blamed_on_baseline():
            check_coverage(
                inputs.baseline, scored, inputs.names, settings, 0 if series else settings.min_coverage
            )
            old, shared = (
                choose(inputs.baseline, actual, scored, categories, settings),
                _comparable(inputs, scored),
            )
        comparison = compare(pairs.within(shared), old.pairs.within(shared), names)

    confused = mixups(pairs)
    result = Result(
        format=FORMAT,
        version=__version__,
        model=settings.model or "not specified",
        etalon_title=(settings.title or "").strip() or "not specified",
        date=date or dt.datetime.now(dt.UTC).date(),
        files=inputs.files,
        settings=_applied(answers, settings),
        n=pairs.n,
        summary=figures.summary(pairs, settings.beta),
        intervals=Intervals(weighted_f1_interval(pairs)),
        categories=figures.category_table(pairs, names, settings),
        confusion=None if settings.multi_topic else figures.confusion(pairs, confused, names),
        mixups=figures.commonest(confused, names) if settings.multi_topic else None,
        data=_data(inputs, answers, pairs, categories),
        findings=figures.findings(pairs, confused, names),
        comparison=comparison,
        tuning=tuning(answers, pairs, categories.fallback, settings),
        gates=(),
        slices=slices(etalon, pairs),
        health=health(etalon, inputs.training, pairs, answers.pairs, categories) if inputs.training else None,
        series=series,
    )
    examples = Examples(inputs.etalon, actual, answers, pairs, names, settings.multi_topic)
    return replace(result, gates=check_gates(result, settings)), examples


def _refuse_idle(files: Files, settings: Settings) -> None:
    """An option that would do nothing means that the user expects something else to happen."""
    idle = {
        "--categories-count does nothing without --multi-topic: a single-topic model keeps one category.": (
            not settings.multi_topic and settings.categories_count not in (None, 1)
        ),
        "--empty no-topic does nothing without --multi-topic: a single-topic verbatim with no category is "
        "unlabelled.": not settings.multi_topic and settings.empty == "no-topic",
        "--match does nothing when one file holds both the answers and the predictions.": (
            settings.match and not files.predictions and not files.baseline
        ),
    }
    for message, applies in idle.items():
        if applies:
            raise InputError(f"{message} Leave it out, or add what it needs.")


def _unseen(inputs: Inputs) -> Flags:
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


def _comparable(inputs: Inputs, scored: Flags) -> Flags:
    assert inputs.baseline
    shared = scored & inputs.predictions.answered & inputs.baseline.answered
    if inputs.baseline_training:
        shared &= ~seen_in(inputs.baseline_training, inputs.etalon.verbatims)
    if not shared.any():
        raise InputError("No verbatim is answered by both files and unseen by both models.")
    return shared


def _applied(answers: Answers, settings: Settings) -> Applied:
    return Applied(
        threshold=answers.threshold,
        categories_count=answers.count,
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
                "rename",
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
        merged_names=tuple(Merge(*merge) for merge in categories.merges()),
    )
