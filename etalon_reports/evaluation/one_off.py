"""One evaluation outside a store, from its files to its judged Result."""

from dataclasses import replace

from etalon_reports.errors import InputError
from etalon_reports.evaluation.alarms import judge
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.gates import unknown_categories
from etalon_reports.evaluation.loading import Loaded, load_etalon, load_predictions, load_training
from etalon_reports.evaluation.pipeline import Scored, measure, refuse_idle, score
from etalon_reports.evaluation.references import Reference, References
from etalon_reports.evaluation.result import Earlier, Result
from etalon_reports.evaluation.traffic import with_traffic
from etalon_reports.inputs.columns import refuse_unused_options
from etalon_reports.inputs.source import Source
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting


def evaluate_files(
    settings: Settings,
    etalon: Source,
    predictions: Source | None = None,
    training: Source | None = None,
    baseline: Source | None = None,
    traffic: Source | None = None,
) -> tuple[Result, Examples]:
    if settings.fail_if_worse and not baseline:
        raise InputError(
            f"{setting('fail_if_worse', True)} needs earlier predictions to compare with. Give {setting('baseline')}."
        )
    refuse_idle(settings, one_file=not predictions and not baseline)
    side_by_side = predictions is None or predictions.is_same(etalon)
    with load_etalon(etalon, settings, side_by_side=side_by_side) as loaded:
        loaded = load_training(loaded, training) if training else loaded
        inputs = load_predictions(loaded, None if side_by_side else predictions)
        scored = score(inputs, settings.min_coverage)
        old = _score_baseline(loaded, baseline) if baseline else None
        tables = [*inputs.tables.values(), *([old.inputs.predictions.table] if old else [])]
        refuse_unused_options(tables, settings)
    if settings.target_precision and not scored.answers.has_scores:
        raise InputError(
            f"{setting('target_precision')} needs scores, and the predictions have none. Add a SCORE column."
        )
    result, examples = measure(scored)
    if unknown := next(unknown_categories(settings.categories, {*scored.sheet.names, *result.named}), None):
        name, meant = unknown
        raise InputError(f'[categories."{name}"] names no category of these files. Did you mean {meant}?')
    if traffic:
        result, examples = with_traffic(result, examples, scored, traffic)
    references = References()
    if old:
        file = replace(old.inputs.files["predictions"], role="baseline")
        result = replace(result, files=(*result.files, file))
        references = References(Reference(Earlier(file.name), lambda: [old.sheet]))
    result, _, compared = judge(result, scored.sheet, references, settings)
    return result, examples.against(compared)


def _score_baseline(loaded: Loaded, source: Source) -> Scored:
    try:
        return score(load_predictions(loaded, source), loaded.settings.min_coverage)
    except InputError as error:
        raise InputError(f"The baseline cannot be used. {error.args[0]}") from None
