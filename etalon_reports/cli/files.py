"""The commands that work on single files. Options carry the settings' own names."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from etalon_reports.cli.progress import say
from etalon_reports.errors import InputError, refuse_url


def _option(panel: str, metavar: str, help_text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help_text, rich_help_panel=panel, show_default=False)


_OUT, _SCORE, _COMPARE, _READ = "Output", "Scoring", "Comparison and gates", "Reading the files"
_CALL = "Calling the model"
MultiTopic = Annotated[
    bool | None,
    _option(_SCORE, "", "A verbatim can have any number of categories.", "--multi-topic/--single-topic"),
]
Separator = Annotated[
    str | None, _option(_READ, "MARK", "What joins several categories in a cell. Default: |")
]
TextColumn = Annotated[str | None, _option(_READ, "NAME", "The column of texts.")]
CategoryColumn = Annotated[
    list[str] | None, _option(_READ, "NAME", "The column of true categories. Repeat it for several.")
]
Sheet = Annotated[
    list[str] | None, _option(_READ, "NAME", "A workbook's sheet. Repeat it to read several as one table.")
]
Encoding = Annotated[
    str | None, _option(_READ, "NAME", "Of files that are not Unicode, as cp1252. Default: detected.")
]
EtalonArgument = Annotated[
    str,
    typer.Argument(
        metavar="ETALON", help="Labelled texts, with the columns CATEGORY and TEXT: a path or a URL."
    ),
]
Title = Annotated[str | None, _option(_OUT, "TEXT", "The etalon's title.")]
Language = Annotated[str | None, _option(_OUT, "en|de|fr|it", "The reports' language. Default: en")]
SettingsPath = Annotated[str | None, _option(_SCORE, "FILE", "A settings.toml; options override it.")]
Threshold = Annotated[
    str | None,
    _option(
        _SCORE,
        "T",
        "Keep categories that score at least this. Default: none, or 0.5 for multi-topic with no count.",
    ),
]
CategoriesCount = Annotated[
    int | None, _option(_SCORE, "K", "Multi-topic: keep at most the best K categories.")
]
Fallback = Annotated[str | None, _option(_SCORE, "CATEGORY", "The answer when no category is kept.")]
Empty = Annotated[
    str | None,
    _option(_SCORE, "no-topic|unlabelled", "What an empty category means in a multi-topic etalon."),
]
Training = Annotated[
    str | None, _option(_SCORE, "FILE", "What the model learned from; those texts are left out.")
]
Match = Annotated[
    str | None,
    _option(_READ, "text|id|row", "How predictions find their verbatims. Default: by text, else by ID."),
]
MinCoverage = Annotated[
    float | None, _option(_READ, "X", "Refuse if a smaller share has a prediction. Default: 0.9")
]
PredictedColumn = Annotated[
    list[str] | None, _option(_READ, "NAME", "The column of predicted categories. Repeat it for several.")
]
ScoreColumn = Annotated[str | None, _option(_READ, "NAME", "The column of their scores.")]
IdColumn = Annotated[str | None, _option(_READ, "NAME", "The column of IDs.")]
IgnoreColumn = Annotated[
    list[str] | None, _option(_READ, "NAME", "A column to pass over. Repeat it for several.")
]
ExtraCategory = Annotated[
    list[str] | None,
    _option(_READ, "NAME", "A category that has a score column and is not in the etalon. Repeatable."),
]


def _given(context: typer.Context) -> dict[str, Any]:
    """The options that were given. One that can be repeated is empty, not None, when it was not."""
    return {name: value for name, value in context.params.items() if value not in (None, (), [])}


def _inputs_and_settings(context: typer.Context) -> dict[str, Any]:
    return {name: value for name, value in _given(context).items() if name not in ("out", "formats")}


def _listed(formats: str) -> list[str]:
    return formats.lower().replace(" ", "").split(",")


def evaluate(
    context: typer.Context,
    etalon: EtalonArgument,
    predictions: Annotated[
        str | None,
        typer.Argument(
            metavar="PREDICTIONS", help="The model's answers. Leave out if ETALON has a PREDICTED column."
        ),
    ] = None,
    predict: Annotated[
        str | None, _option(_CALL, "MODULE:FUNCTION|URL", "Call the model, in place of PREDICTIONS.")
    ] = None,
    batch_size: Annotated[int | None, _option(_CALL, "N", "Texts in one call. Default: 32")] = None,
    token_variable: Annotated[
        str | None, _option(_CALL, "NAME", "The environment variable that holds the URL's bearer token.")
    ] = None,
    timeout: Annotated[
        float | None, _option(_CALL, "SECONDS", "How long one call may take. Default for a URL: 60")
    ] = None,
    out: Annotated[Path, _option(_OUT, "DIR", "Where the reports go. Default: ./report")] = Path("report"),
    formats: Annotated[
        str, _option(_OUT, "LIST", "Any of html,pdf,xlsx,json,md. Default: all but md.", "--format")
    ] = "html,pdf,xlsx,json",
    model: Annotated[str | None, _option(_OUT, "NAME", "The model's name.")] = None,
    title: Title = None,
    language: Language = None,
    logo: Annotated[str | None, _option(_OUT, "FILE", "A PNG, JPEG or SVG for page 1.")] = None,
    settings: SettingsPath = None,
    multi_topic: MultiTopic = None,
    threshold: Threshold = None,
    categories_count: CategoriesCount = None,
    fallback: Fallback = None,
    empty: Empty = None,
    beta: Annotated[
        float | None, _option(_SCORE, "B", "For F-beta: over 1 favours recall. Default: 1")
    ] = None,
    high: Annotated[
        float | None, _option(_SCORE, "X", "Recall and precision are high from here. Default: 0.7")
    ] = None,
    target_precision: Annotated[
        float | None, _option(_SCORE, "P", "Find the threshold above which answers need no human, as 0.95.")
    ] = None,
    group_column: Annotated[
        str | None, _option(_SCORE, "COLUMN", "The etalon's column of main topics, if they have their own.")
    ] = None,
    traffic: Annotated[
        str | None,
        _option(_SCORE, "FILE", "Its predictions on unlabelled production texts, to correct their shares."),
    ] = None,
    training: Training = None,
    slice: Annotated[
        str | None, _option(_SCORE, "COLUMN", "Also score each value of this column of the etalon.")
    ] = None,
    baseline: Annotated[
        str | None, _option(_COMPARE, "PREDICTIONS", "An earlier model's answers, to compare with.")
    ] = None,
    min_weighted_f1: Annotated[
        float | None, _option(_COMPARE, "X", "Fail under this weighted F1, as 0.8.")
    ] = None,
    min_category_f1: Annotated[
        float | None, _option(_COMPARE, "X", "Fail if a category with 10 or more examples is under this F1.")
    ] = None,
    fail_if_worse: Annotated[
        bool | None,
        _option(
            _COMPARE,
            "",
            "Fail if the whole, a category or a slice is clearly worse than in the baseline.",
            "--fail-if-worse/--no-fail-if-worse",
        ),
    ] = None,
    alarm_drop: Annotated[
        float | None,
        _option(_COMPARE, "X", "How far a category's or a slice's F1 must fall for an alarm. Default: 0.2"),
    ] = None,
    match: Match = None,
    min_coverage: MinCoverage = None,
    separator: Separator = None,
    text_column: TextColumn = None,
    category_column: CategoryColumn = None,
    predicted_column: PredictedColumn = None,
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
    ignore_column: IgnoreColumn = None,
    extra_category: ExtraCategory = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Score predictions against an etalon, and write the reports.

    Files may be CSV, TSV, Excel, Parquet, JSON or fastText, compressed or not. Exits with 1 if a gate fails.
    """
    from etalon_reports import api
    from etalon_reports.cli import terminal
    from etalon_reports.inputs.source import Source
    from etalon_reports.report import wanted_formats
    from etalon_reports.report.saving import save

    wanted = wanted_formats(_listed(formats))
    if predict:
        sys.path.insert(0, os.getcwd())  # as `python -m` does
        for path in filter(None, (etalon, training, baseline, traffic)):
            if Source(path).is_same(Source((out / api.CALLED).expanduser())):
                raise InputError(f"The model's answers would overwrite {path}. Give another --out.")
    try:
        report = api.evaluate(**_inputs_and_settings(context))
    except InputError as error:
        if error.predictions_csv:
            (kept,) = save(out, {api.CALLED: error.predictions_csv})
            raise InputError(f"{error.args[0]} The model's answers are kept in {kept}.") from None
        raise
    if report.predictions_csv:
        report.save(out, [])  # first, since drawing a report can fail
    say(terminal.evaluation(report, report.save(out, wanted)))
    raise typer.Exit(1 if report.failed_gates else 0)


def compare(
    context: typer.Context,
    etalon: EtalonArgument,
    candidates: Annotated[
        list[str], typer.Argument(metavar="PREDICTIONS...", help="Two files or more, one for each model.")
    ],
    out: Annotated[Path, _option(_OUT, "DIR", "Where the ranking goes. Default: ./report")] = Path("report"),
    formats: Annotated[
        str, _option(_OUT, "LIST", "Any of html,pdf,md,json. Default: all.", "--format")
    ] = "html,pdf,md,json",
    title: Title = None,
    settings: SettingsPath = None,
    multi_topic: MultiTopic = None,
    threshold: Threshold = None,
    categories_count: CategoriesCount = None,
    fallback: Fallback = None,
    empty: Empty = None,
    training: Training = None,
    match: Match = None,
    min_coverage: MinCoverage = None,
    separator: Separator = None,
    text_column: TextColumn = None,
    category_column: CategoryColumn = None,
    predicted_column: PredictedColumn = None,
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
    ignore_column: IgnoreColumn = None,
    extra_category: ExtraCategory = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Rank several models on one etalon, and show which are tied with the best."""
    from etalon_reports import api
    from etalon_reports.cli import terminal
    from etalon_reports.evaluation.ranking import name_files

    given = _inputs_and_settings(context)
    given["candidates"] = name_files(candidates)
    ranking = api.compare(**given)
    say(terminal.ranking(ranking, ranking.save(out, _listed(formats))))


def split(
    context: typer.Context,
    labelled: Annotated[
        str, typer.Argument(metavar="LABELLED", help="Labelled texts, with the columns CATEGORY and TEXT.")
    ],
    out: Annotated[Path, _option(_OUT, "DIR", "Where training.csv and etalon.csv go.")],
    etalon_share: Annotated[
        float, _option(_OUT, "X", "The etalon's share of each category. Default: 0.2")
    ] = 0.2,
    seed: Annotated[int, _option(_OUT, "N", "Another number gives another split. Default: 0")] = 0,
    multi_topic: MultiTopic = None,
    separator: Separator = None,
    text_column: TextColumn = None,
    category_column: CategoryColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Split labelled texts into a training file and an etalon, with the same share of each category."""
    from etalon_reports.cli import terminal
    from etalon_reports.inputs import split as splitting
    from etalon_reports.inputs.source import Source
    from etalon_reports.settings import Settings, make_settings

    refuse_url(out)
    settings = make_settings(
        {name: value for name, value in _given(context).items() if name in Settings.model_fields}
    )
    say(terminal.split(splitting.split(Source(labelled), out, settings, etalon_share, seed)))
