"""The commands that work on single files: evaluate, compare and split."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from etalon_reports.cli.options import (
    OPTIONS,
    OUTPUT,
    READING_LABELS,
    READING_PREDICTIONS,
    SELECTING,
    option,
    with_options,
)
from etalon_reports.cli.progress import say
from etalon_reports.errors import InputError, refuse_url

EtalonArgument = Annotated[
    str,
    typer.Argument(
        metavar="ETALON", help="Labelled texts, with the columns CATEGORY and TEXT: a path or a URL."
    ),
]


@with_options(*OPTIONS)
def evaluate(
    etalon: EtalonArgument,
    predictions: Annotated[
        str | None,
        typer.Argument(
            metavar="PREDICTIONS", help="The model's answers. Leave out if ETALON has a PREDICTED column."
        ),
    ] = None,
    out: Annotated[Path, option(OUTPUT, "DIR", "Where the reports go. Default: ./report")] = Path("report"),
    formats: Annotated[
        str, option(OUTPUT, "LIST", "Any of html,pdf,xlsx,json,md. Default: all but md.", "--format")
    ] = "html,pdf,xlsx,json",
    **options: Any,
) -> None:
    """Score predictions against an etalon, and write the reports.

    Files may be CSV, TSV, Excel, Parquet, JSON or fastText, compressed or not. Exits with 1 if a gate fails.
    """
    from etalon_reports import api
    from etalon_reports.cli import terminal
    from etalon_reports.inputs.source import Source
    from etalon_reports.report import wanted_formats

    wanted = wanted_formats(_split_formats(formats))
    if "predict" in options:
        refuse_url(out)  # before the call, whose answers could then not be saved
        sys.path.insert(0, os.getcwd())  # as `python -m` does
        for path in (etalon, options.get("training"), options.get("baseline"), options.get("traffic")):
            if path and Source(path).is_same(Source((out / api.ANSWERS_FILE).expanduser())):
                raise InputError(f"The model's answers would overwrite {path}. Give another --out.")
    try:
        report = api.evaluate(etalon, predictions, **options)
    except InputError as error:
        if error.predictions_csv:
            kept = api.save_answers(out, error.predictions_csv)
            raise InputError(f"{error.args[0]} The model's answers are kept in {kept}.") from None
        raise
    say(terminal.evaluation(report, report.save(out, wanted)))
    raise typer.Exit(1 if report.failed_gates else 0)


@with_options("title", "settings", "empty", "training", *SELECTING, *READING_LABELS, *READING_PREDICTIONS)
def compare(
    etalon: EtalonArgument,
    candidates: Annotated[
        list[str], typer.Argument(metavar="PREDICTIONS...", help="Two files or more, one for each model.")
    ],
    out: Annotated[Path, option(OUTPUT, "DIR", "Where the ranking goes. Default: ./report")] = Path("report"),
    formats: Annotated[
        str, option(OUTPUT, "LIST", "Any of html,pdf,md,json. Default: all.", "--format")
    ] = "html,pdf,md,json",
    **options: Any,
) -> None:
    """Rank several models on one etalon, and show which are tied with the best."""
    from etalon_reports import api
    from etalon_reports.cli import terminal
    from etalon_reports.evaluation.ranking import name_files

    ranking = api.compare(etalon, name_files(candidates), **options)
    say(terminal.ranking(ranking, ranking.save(out, _split_formats(formats))))


@with_options(*READING_LABELS)
def split(
    labelled: Annotated[
        str, typer.Argument(metavar="LABELLED", help="Labelled texts, with the columns CATEGORY and TEXT.")
    ],
    out: Annotated[Path, option(OUTPUT, "DIR", "Where training.csv and etalon.csv go.")],
    etalon_share: Annotated[
        float, option(OUTPUT, "X", "The etalon's share of each category. Default: 0.2")
    ] = 0.2,
    seed: Annotated[int, option(OUTPUT, "N", "Another number gives another split. Default: 0")] = 0,
    **options: Any,
) -> None:
    """Split labelled texts into a training file and an etalon, with the same share of each category."""
    from etalon_reports.cli import terminal
    from etalon_reports.inputs import split as splitting
    from etalon_reports.inputs.source import Source
    from etalon_reports.settings import make_settings

    refuse_url(out)
    say(terminal.split(splitting.split(Source(labelled), out, make_settings(options), etalon_share, seed)))


def _split_formats(formats: str) -> list[str]:
    return formats.lower().replace(" ", "").split(",")
