"""The Python interface: `evaluate` and `compare`, and the reports that they return."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from etalon_reports import report
from etalon_reports.calling.predictions import call_model
from etalon_reports.calling.predictor import Predictor, make_predictor
from etalon_reports.calling.replies import name_scores
from etalon_reports.errors import InputError
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.loading import load_etalon, load_predictions, load_training
from etalon_reports.evaluation.one_off import evaluate_files
from etalon_reports.evaluation.pipeline import refuse_idle
from etalon_reports.evaluation.ranking import Ranking, rank_files
from etalon_reports.evaluation.result import Result
from etalon_reports.inputs.source import Source
from etalon_reports.report import ranking
from etalon_reports.report.metrics import metrics
from etalon_reports.report.saving import save
from etalon_reports.report.style import LARGEST_LOGO, Style, logo_url, styled
from etalon_reports.scratch import private_folder
from etalon_reports.settings import Settings, SettingsFile, make_settings, overlay, stem
from etalon_reports.spelling import setting

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Input: TypeAlias = "str | Path | pd.DataFrame"
# The answers of a model that was called.
CALLED = "predictions.csv"


@dataclass(frozen=True, repr=False)
class Report(Result):
    """The fields of result.json as attributes, and the reports that can be made from them."""

    examples: Examples = field(compare=False, kw_only=True)
    style: Style = field(default_factory=Style, compare=False, kw_only=True)
    predictions_csv: bytes | None = field(default=None, compare=False, kw_only=True)

    def to_frame(self) -> "pd.DataFrame":
        """The category table, a row for each category."""
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.categories))
        return frame.astype({"precision": float, "recall": float})

    def save(self, folder: str | Path, formats: Iterable[str] = report.FORMATS) -> list[Path]:
        """Write report.html, report.pdf, report.xlsx and result.json, or those in `formats`.

        If the model was called, its answers are written too, as predictions.csv.
        """
        called = {CALLED: self.predictions_csv} if self.predictions_csv else {}
        with styled(self.style):
            return save(folder, report.render(self, self.examples, formats) | called)

    def metrics(self) -> dict[str, float]:
        """A flat dictionary of numbers, fit for an experiment tracker."""
        return metrics(self)

    def __repr__(self) -> str:
        return f"<Report: weighted F1 {self.summary.weighted_f1:.4f}, n = {self.n}, {len(self.categories)} categories>"

    def _repr_html_(self) -> str:
        with styled(self.style):
            return report.notebook_html(self, self.examples)


@dataclass(frozen=True, repr=False)
class RankingReport(Ranking):
    """The fields of ranking.json as attributes, and the reports that can be made from them."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each model, the best first."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.models))

    def save(self, folder: str | Path, formats: Iterable[str] = ranking.FORMATS) -> list[Path]:
        """Write ranking.html, .pdf, .md and .json, or those in `formats`."""
        return save(folder, ranking.render(self, formats))

    def __repr__(self) -> str:
        return f"<RankingReport: {len(self.models)} models, n = {self.n}, best {self.models[0].name!r}>"

    def _repr_markdown_(self) -> str:
        return ranking.summary(self)


def evaluate(
    etalon: Input,
    predictions: "Input | Iterable[Any] | None" = None,
    *,
    predict: Any = None,
    classes: Iterable[Any] | None = None,
    training: "Input | None" = None,
    baseline: "Input | Iterable[Any] | None" = None,
    traffic: "Input | Iterable[Any] | None" = None,
    settings: str | Path | None = None,
    **options: Any,
) -> Report:
    """Score `predictions` against `etalon`. Each is a path, a URL or a DataFrame.

    `predict` is a model to call in place of `predictions`: a URL, a function of a list of texts, or a fitted
    model. It takes `batch_size`, `token_variable` and `timeout`. `classes` names the columns of a matrix of scores.
    `traffic` is the model's predictions on unlabelled texts, whose shares are then counted and corrected.

    The other `options` are the settings by name (`multi_topic=True, threshold=0.3`), and override those in the
    `settings` file. Bad input raises `InputError`.
    """
    classes = None if classes is None else list(classes)
    how = {name: value for name in Predictor.model_fields if (value := options.pop(name, None)) is not None}
    if predict is not None and predictions is not None:
        raise InputError(f"Give predictions or {setting('predict')}, not both.")
    for name in how if predict is None else ():
        raise InputError(f"{setting(name)} does nothing without {setting('predict')}. Leave it out.")
    if predict is None and classes is not None:
        predictions = name_scores(predictions, classes)
    given = {
        "etalon": etalon,
        "predictions": predictions,
        "training": training,
        "baseline": baseline,
        "traffic": traffic,
    }
    sources = {role: Source(data, role=role) for role, data in given.items() if data is not None}
    chosen = _settings(settings, sources["etalon"], options)
    style = Style(chosen.language, _logo(chosen.logo, beside=None if options.get("logo") else settings))
    if predict is not None:
        predictor = make_predictor({"predict": predict, **how})
        return replace(_call_and_evaluate(predictor, classes, chosen, sources), style=style)
    result, examples = evaluate_files(chosen, **sources)
    return Report(**result.parts(), examples=examples, style=style)


def compare(
    etalon: Input,
    candidates: "Mapping[str, Input | Iterable[Any]]",
    *,
    training: "Input | None" = None,
    settings: str | Path | None = None,
    **options: Any,
) -> RankingReport:
    """Rank several models' predictions, given by name, on one etalon. The rest is as in `evaluate`."""
    if not isinstance(candidates, Mapping) or len(candidates) < 2:
        raise InputError("A ranking needs the predictions of two models or more, each under its own name.")
    source = Source(etalon, role="etalon")
    ranked = rank_files(
        _settings(settings, source, options),
        source,
        {str(name): Source(data, role="predictions") for name, data in candidates.items()},
        None if training is None else Source(training, role="training"),
    )
    return RankingReport(**vars(ranked))


def _call_and_evaluate(
    predictor: Predictor, classes: list[Any] | None, settings: Settings, sources: dict[str, Source]
) -> Report:
    # A call takes time and money, so the other inputs show their faults first.
    refuse_idle(settings, one_file=False)
    with load_etalon(sources["etalon"], settings) as loaded:
        if "training" in sources:
            load_training(loaded, sources["training"])
        if "baseline" in sources:
            load_predictions(loaded, sources["baseline"])
        content = call_model(predictor, [loaded], classes)
    with private_folder() as folder:
        (folder / CALLED).write_bytes(content)
        try:
            result, examples = evaluate_files(settings, **sources, predictions=Source(folder / CALLED))
        except InputError as error:
            error.predictions_csv = content
            raise
    return Report(**result.parts(), examples=examples, predictions_csv=content)


def _settings(file: str | Path | None, etalon: Source, options: dict[str, Any]) -> Settings:
    values = {} if file is None else _from_file(Source(file), etalon.name)
    return make_settings(
        overlay(
            values,
            {
                name: os.fspath(value) if isinstance(value, Path) else value
                for name, value in options.items()
                if value is not None
            },
        )
    )


def _logo(name: str | None, beside: str | Path | None) -> str | None:
    """`beside` is the settings file that names it."""
    if name is None:
        return None
    source = Source(name if beside is None else re.sub(r"[^/]*$", lambda _: name, str(beside), count=1))
    with source.local() as path, path.open("rb") as file:
        return logo_url(source.name, file.read(LARGEST_LOGO + 1))


def _from_file(source: Source, etalon: str) -> dict[str, Any]:
    with source.local() as path:
        file = SettingsFile(path.read_bytes(), source.name)
    if file.etalons and stem(etalon) not in file.etalons:
        log.warning(
            "%s has no [etalons.%s], so none of its [etalons] tables applies.", source.name, stem(etalon)
        )
    return file.for_etalon(stem(etalon))
