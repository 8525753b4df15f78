"""The Python interface: `evaluate` and `compare`, and the reports that they return."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from etalon_reports import report
from etalon_reports.calling.predictions import call_model
from etalon_reports.calling.predictor import Predictor, make_predictor
from etalon_reports.calling.replies import name_scores
from etalon_reports.errors import InputError, refuse_url
from etalon_reports.evaluation.assessment import Status, assess, status_of
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.gates import GATE_SETTINGS
from etalon_reports.evaluation.loading import load_etalon, load_predictions, load_training
from etalon_reports.evaluation.one_off import evaluate_files
from etalon_reports.evaluation.pipeline import refuse_idle
from etalon_reports.evaluation.ranking import Ranking, rank_files
from etalon_reports.evaluation.result import Result
from etalon_reports.inputs.source import Source
from etalon_reports.report import ranking
from etalon_reports.report.metrics import metrics
from etalon_reports.report.saving import save, set_aside
from etalon_reports.report.style import LARGEST_LOGO, Style, logo_url, styled
from etalon_reports.scratch import private_folder
from etalon_reports.settings import Settings, SettingsFile, make_settings, overlay, stem
from etalon_reports.spelling import setting

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

FileOrFrame: TypeAlias = "str | Path | pd.DataFrame"
# Where the answers of a model that was called are saved.
ANSWERS_FILE = "predictions.csv"


@dataclass(frozen=True, repr=False)
class Report(Result):
    """The fields of result.json as attributes, and the reports that can be made from them."""

    examples: Examples = field(compare=False, kw_only=True)
    style: Style = field(default_factory=Style, compare=False, kw_only=True)
    predictions_csv: bytes | None = field(default=None, compare=False, kw_only=True)

    @property
    def status(self) -> Status:
        """The status of its gravest problem, or OK."""
        return status_of(assess(self))

    def to_frame(self) -> "pd.DataFrame":
        """The category table, a row for each category."""
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.categories))
        return frame.astype({"precision": float, "recall": float})

    def save(self, folder: str | Path, formats: Iterable[str] = report.FORMATS) -> list[Path]:
        """Write report.html, report.pdf, report.xlsx and result.json, or those in `formats`.

        If the model was called, its answers are written too, as predictions.csv.
        """
        # The answers go first, since drawing a report can fail.
        answers = [save_answers(folder, self.predictions_csv)] if self.predictions_csv else []
        with styled(self.style):
            return save(folder, report.render(self, self.examples, formats)) + answers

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
    etalon: FileOrFrame,
    predictions: "FileOrFrame | Iterable[Any] | None" = None,
    *,
    predict: Any = None,
    classes: Iterable[Any] | None = None,
    training: "FileOrFrame | None" = None,
    baseline: "FileOrFrame | Iterable[Any] | None" = None,
    traffic: "FileOrFrame | Iterable[Any] | None" = None,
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
    call_options = {name: options.pop(name, None) for name in Predictor.model_fields}
    call_options = {name: value for name, value in call_options.items() if value is not None}
    if predict is not None and predictions is not None:
        raise InputError(f"Give predictions or {setting('predict')}, not both.")
    if predict is None and call_options:
        name = next(iter(call_options))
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
        predictor = make_predictor({"predict": predict, **call_options})
        return replace(_call_and_evaluate(predictor, classes, chosen, sources), style=style)
    result, examples = evaluate_files(chosen, **sources)
    return Report(**result.parts(), examples=examples, style=style)


def compare(
    etalon: FileOrFrame,
    candidates: "Mapping[str, FileOrFrame | Iterable[Any]]",
    *,
    training: "FileOrFrame | None" = None,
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


def save_answers(folder: str | Path, content: bytes) -> Path:
    """Write a called model's answers as predictions.csv, and return its path.

    A file of that name with other content is renamed first: it may be the user's own, or a paid call's.
    """
    refuse_url(folder)
    file = Path(folder).expanduser() / ANSWERS_FILE
    try:
        if file.is_file() and file.read_bytes() != content:
            kept = set_aside(file, "earlier")
            log.warning("%s held other answers, so it is kept as %s.", file, kept.name)
    except OSError as error:
        raise InputError(f"{file} cannot be moved out of the way: {error.strerror}.") from None
    save(folder, {ANSWERS_FILE: content})
    return file


def _call_and_evaluate(
    predictor: Predictor, classes: list[Any] | None, settings: Settings, sources: dict[str, Source]
) -> Report:
    # A call takes time and money, so the other inputs are checked first.
    refuse_idle(settings, one_file=False)
    with load_etalon(sources["etalon"], settings) as loaded:
        if "training" in sources:
            load_training(loaded, sources["training"])
        if "baseline" in sources:
            load_predictions(loaded, sources["baseline"])
        content = call_model(predictor, [loaded], classes)
    with private_folder() as folder:
        (folder / ANSWERS_FILE).write_bytes(content)
        try:
            result, examples = evaluate_files(settings, **sources, predictions=Source(folder / ANSWERS_FILE))
        except InputError as error:
            error.predictions_csv = content
            raise
    return Report(**result.parts(), examples=examples, predictions_csv=content)


def read_settings_file(file: str | Path | None, etalon: Source) -> dict[str, Any]:
    """The values that a settings file has for this etalon; none without a file."""
    if file is None:
        return {}
    source, name = Source(file), stem(etalon.name)
    with source.local() as path:
        settings = SettingsFile(path.read_bytes(), source.name)
    if settings.etalons and name not in settings.etalons:
        # Otherwise a renamed etalon would lose its gates, and pass.
        if any(table.keys() & GATE_SETTINGS for table in settings.etalons.values()):
            raise InputError(
                f"{source.name} has gates for the etalons {', '.join(settings.etalons)}, but no table for this one. "
                f'Add [etalons."{name}"], which may be empty, or give the etalon one of those names.'
            )
        log.warning("%s has no [etalons.%s], so none of its [etalons] tables applies.", source.name, name)
    return settings.for_etalon(name)


def _settings(file: str | Path | None, etalon: Source, options: dict[str, Any]) -> Settings:
    """The file's settings, with the options over them."""
    given = {
        name: os.fspath(value) if isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None
    }
    return make_settings(overlay(read_settings_file(file, etalon), given))


def _logo(name: str | None, beside: str | Path | None) -> str | None:
    """The logo as a data URL. If a settings file names it, it lies `beside` that file."""
    if name is None:
        return None
    if beside is not None:
        folder, slash, _ = str(beside).rpartition("/")  # it may be a URL
        name = folder + slash + name
    source = Source(name)
    with source.local() as path, path.open("rb") as file:
        return logo_url(source.name, file.read(LARGEST_LOGO + 1))
