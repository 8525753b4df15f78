"""One evaluation: choose its baseline, score it, and archive the record."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Input, Record
from etalon_reports.archive.records import write_record
from etalon_reports.archive.timeline import Timeline, trend
from etalon_reports.errors import BaselineError, CoverageError
from etalon_reports.evaluation.result import Role, Series
from etalon_reports.nightly.arrivals import training_for
from etalon_reports.nightly.falls import IS_APPROVED, passes
from etalon_reports.settings import Settings
from etalon_reports.storage import fingerprint

log = logging.getLogger(__name__)

_TREND_POINTS = 11


@dataclass(frozen=True)
class Rules:
    """What a series' predictions are scored by tonight."""

    stem: str
    etalon: Input
    training: list[Input]
    settings: Settings
    approved: Input | None

    def key(self, predictions: Input) -> str:
        """Differs whenever another try could end otherwise."""
        files = (self.etalon, predictions, training_for(predictions, self.training))
        named = [file and (file.name, file.sha256) for file in files]
        return fingerprint(named, self.settings.scoring(), self.settings.min_coverage)

    def changes_since(self, record: Record, predictions: Input) -> tuple[Any, ...]:
        training, trained = training_for(predictions, self.training), record.inputs.get("training")
        changed = {
            "predictions": predictions.sha256 != record.predictions.sha256,
            "etalon": self.etalon.sha256 != record.inputs["etalon"].sha256,
            # Taking the training file away does not make the model unlearn it.
            "training": training is not None and (trained is None or training.sha256 != trained.sha256),
            "settings": self.settings.scoring() != record.scoring(),
        }
        return tuple(name for name, differs in changed.items() if differs)

    def outdate(self, record: Record) -> bool:
        if self.changes_since(record, record.predictions):
            return True
        if self.approved is None or record.settings.get("baseline") == self.settings.baseline:
            return False
        # A newly approved baseline changes the comparison; approving a regression accepts it.
        if self.approved.sha256 == record.predictions.sha256:
            return record.figures.verdict == "worse"
        compared = record.inputs.get("baseline")
        return compared is None or compared.sha256 != self.approved.sha256


def score(
    chain: Chain,
    copies: Copies,
    rules: Rules,
    timeline: Timeline,
    predictions: Input,
    *,
    whole: bool = False,
    on_demand: bool = False,
) -> Record | None:
    """None if another run extended the chain first. `whole` refuses any missing prediction."""
    from etalon_reports.report import render

    log.info("%s: scoring %s on %s", chain.model, predictions.name, rules.etalon.name)
    earlier = timeline.before(predictions)
    inputs: dict[Role, Input] = {"etalon": rules.etalon, "predictions": predictions}
    if training := training_for(predictions, rules.training):
        inputs["training"] = training
    baseline, not_compared = _baseline(copies, rules, timeline, predictions)
    last = timeline.record_of(predictions) or (earlier[-1] if earlier else None)
    series = Series(
        trend=() if on_demand else trend(earlier[-_TREND_POINTS:]),
        changed=rules.changes_since(last, predictions) if last else (),
        not_compared=not_compared,
        on_demand=on_demand,
    )
    try:
        result, examples = copies.evaluate(inputs | baseline, rules.settings, series)
        inputs |= baseline
    except BaselineError as error:
        result, examples = copies.evaluate(inputs, rules.settings, replace(series, not_compared=str(error)))
    if whole and (missing := result.data.missing_predictions):
        raise CoverageError(
            f"{predictions.name} does not cover {rules.etalon.name} fully.", 1 - missing / result.n
        )
    outputs = render(result, examples)
    return write_record(
        chain,
        copies,
        etalon=rules.stem,
        inputs=inputs,
        settings=rules.settings,
        result=result,
        outputs=outputs,
    )


def _baseline(
    copies: Copies, rules: Rules, timeline: Timeline, predictions: Input
) -> tuple[dict[Role, Input], str | None]:
    """The baseline's files, or why there are none."""
    if rules.approved:
        if rules.approved.sha256 == predictions.sha256:
            return {}, IS_APPROVED
        baseline = rules.approved
        own = next((r for r in timeline.records if r.predictions.sha256 == baseline.sha256), None)
    else:
        earlier = timeline.before(predictions)
        own = _last_good(copies, rules.settings, timeline, predictions)
        if own is None:
            return {}, "No earlier predictions pass the gates." if earlier else None
        baseline = own.predictions
    if not copies.has(baseline):
        return {}, f"The baseline, {baseline.name}, is no longer in the archive."
    # The record knows best: an undated training file may have been overwritten since.
    training = (own.inputs.get("training") if own else None) or training_for(baseline, rules.training)
    if training is None:
        return {"baseline": baseline}, None
    if not copies.has(training):
        return {}, f"The baseline's training file, {training.name}, is no longer in the archive."
    return {"baseline": baseline, "baseline_training": training}, None


def _last_good(copies: Copies, settings: Settings, timeline: Timeline, predictions: Input) -> Record | None:
    partial = None
    for record in reversed(timeline.before(predictions)):
        if not passes(copies.store, timeline, record, settings):
            continue
        # Compared with its own half-finished upload, a worse model would show no change.
        if not (record.figures.incomplete and record.predictions.name == predictions.name):
            return record
        partial = partial or record
    return partial
