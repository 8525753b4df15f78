"""The options that set a setting or name an input. Each is declared once, for every command that takes it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

Command = Callable[..., None]

# The panels of --help.
OUTPUT, _CALL, _SCORE = "Output", "Calling the model", "Scoring"
_GATES, _READ = "Comparison and gates", "Reading the files"


def option(panel: str, metavar: str, help_text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help_text, rich_help_panel=panel, show_default=False)


# Each option's type and help, under the name that it has in Python and in settings.toml.
OPTIONS: dict[str, tuple[Any, Any]] = {
    "predict": (str, option(_CALL, "MODULE:FUNCTION|URL", "Call the model, in place of PREDICTIONS.")),
    "batch_size": (int, option(_CALL, "N", "Texts in one call. Default: 32")),
    "token_variable": (
        str,
        option(_CALL, "NAME", "The environment variable that holds the URL's bearer token."),
    ),
    "timeout": (
        float,
        option(_CALL, "SECONDS", "How long one call may take. Default: 1800, or 60 for a URL."),
    ),
    "model": (str, option(OUTPUT, "NAME", "The model's name.")),
    "title": (str, option(OUTPUT, "TEXT", "The etalon's title.")),
    "language": (str, option(OUTPUT, "en|de|fr|it", "The reports' language. Default: en")),
    "logo": (str, option(OUTPUT, "FILE", "A PNG, JPEG or SVG for page 1.")),
    "settings": (str, option(_SCORE, "FILE", "A settings.toml; options override it.")),
    "multi_topic": (
        bool,
        option(_SCORE, "", "A verbatim can have any number of categories.", "--multi-topic/--single-topic"),
    ),
    "threshold": (
        str,
        option(
            _SCORE,
            "T",
            "Keep categories that score at least this. Default: none, or 0.5 for multi-topic with no count.",
        ),
    ),
    "categories_count": (int, option(_SCORE, "K", "Multi-topic: keep at most the best K categories.")),
    "fallback": (str, option(_SCORE, "CATEGORY", "The answer when no category is kept.")),
    "empty": (
        str,
        option(_SCORE, "no-topic|unlabelled", "What an empty category means in a multi-topic etalon."),
    ),
    "beta": (float, option(_SCORE, "B", "For F-beta: over 1 favours recall. Default: 1")),
    "high": (float, option(_SCORE, "X", "Recall or precision counts as high from this value. Default: 0.7")),
    "target_precision": (
        float,
        option(_SCORE, "P", "Find the threshold above which answers are this precise, such as 0.95."),
    ),
    "group_column": (
        str,
        option(_SCORE, "COLUMN", "The etalon's column that gives each category's main topic."),
    ),
    "traffic": (
        str,
        option(_SCORE, "FILE", "The model's answers on production texts, for each category's true share."),
    ),
    "training": (str, option(_SCORE, "FILE", "What the model learned from; those texts are left out.")),
    "slice": (str, option(_SCORE, "COLUMN", "Also score each value of this column of the etalon.")),
    "baseline": (str, option(_GATES, "PREDICTIONS", "An earlier model's answers, to compare with.")),
    "min_weighted_f1": (float, option(_GATES, "X", "Fail under this weighted F1, such as 0.8.")),
    "min_category_f1": (
        float,
        option(_GATES, "X", "Fail if a category with 10 or more examples is under this F1."),
    ),
    "fail_if_worse": (
        bool,
        option(
            _GATES,
            "",
            "Fail if the whole, a category or a slice has an alarm against --baseline.",
            "--fail-if-worse/--no-fail-if-worse",
        ),
    ),
    "alarm_drop": (
        float,
        option(_GATES, "X", "How far a category's or a slice's F1 must fall for an alarm. Default: 0.2"),
    ),
    "match": (
        str,
        option(_READ, "text|id|row", "How predictions find their verbatims. Default: by text, else by ID."),
    ),
    "min_coverage": (float, option(_READ, "X", "Refuse if a smaller share has a prediction. Default: 0.9")),
    "separator": (str, option(_READ, "MARK", "What joins several categories in a cell. Default: |")),
    "text_column": (str, option(_READ, "NAME", "The column of texts.")),
    "category_column": (
        list[str],
        option(_READ, "NAME", "The column of true categories. Repeat it for several."),
    ),
    "predicted_column": (
        list[str],
        option(_READ, "NAME", "The column of predicted categories. Repeat it for several."),
    ),
    "score_column": (str, option(_READ, "NAME", "The column of the predictions' scores.")),
    "id_column": (str, option(_READ, "NAME", "The column of IDs.")),
    "ignore_column": (list[str], option(_READ, "NAME", "A column to pass over. Repeat it for several.")),
    "extra_category": (
        list[str],
        option(_READ, "NAME", "A category that has a score column and is not in the etalon. Repeatable."),
    ),
    "sheet": (
        list[str],
        option(_READ, "NAME", "A workbook's sheet. Repeat it to read several as one table."),
    ),
    "encoding": (
        str,
        option(
            _READ, "NAME", "The code page of files that are not Unicode, such as cp1252. Default: detected."
        ),
    ),
}
READING_LABELS = ("multi_topic", "separator", "text_column", "category_column", "sheet", "encoding")
READING_PREDICTIONS = (
    "match",
    "min_coverage",
    "predicted_column",
    "score_column",
    "id_column",
    "ignore_column",
    "extra_category",
)
SELECTING = ("threshold", "categories_count", "fallback")


def with_options(*names: str) -> Callable[[Command], Command]:
    """Add these OPTIONS to a command. Its `**options` gets those that the user gave, and no others."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given(**arguments: Any) -> None:
            command(**{name: value for name, value in arguments.items() if value not in (None, [])})

        *own, _options = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, about]
            )
            for name, (kind, about) in OPTIONS.items()
            if name in names
        ]
        with_given.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return with_given

    return decorate
