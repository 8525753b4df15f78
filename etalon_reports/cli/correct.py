"""The command that applies a filled-in workbook to an etalon."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etalon_reports.cli.files import CategoryColumn, Encoding, MultiTopic, Separator, Sheet, TextColumn
from etalon_reports.cli.progress import say

if TYPE_CHECKING:
    from etalon_reports.correcting.correct import Corrected

_MOST_CHANGES = 40


def correct(
    context: typer.Context,
    etalon: Annotated[
        str, typer.Argument(metavar="ETALON", help="The etalon that the report was made from.")
    ],
    workbook: Annotated[
        str, typer.Argument(metavar="WORKBOOK", help="A copy of report.xlsx, with decisions under Mistakes.")
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The new etalon: .csv, .tsv, .xlsx, .jsonl, .json or .parquet."),
    ],
    extra_category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A new category that decisions name. Repeatable.")
    ] = None,
    settings: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A settings.toml, over those that the workbook remembers."),
    ] = None,
    multi_topic: MultiTopic = None,
    separator: Separator = None,
    text_column: TextColumn = None,
    category_column: CategoryColumn = None,
    group_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The etalon's column of main topics.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Write a new etalon with the workbook's Decision column applied. No file is overwritten.

    The workbook remembers how the etalon was read, so the options for reading are seldom needed.
    """
    from etalon_reports.correcting import correct as correcting
    from etalon_reports.inputs.source import Source
    from etalon_reports.settings import Settings, SettingsFile, overlay, stem

    source = Source(etalon)
    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    options = {name: value for name, value in given.items() if name in Settings.model_fields}
    if settings:
        with (file := Source(settings)).local() as path:
            options = overlay(
                SettingsFile(path.read_bytes(), file.name).for_etalon(stem(source.name)), options
            )
    say(_account(correcting.correct(source, Source(workbook), out.expanduser(), options)))


def _account(done: "Corrected") -> str:
    from etalon_reports.cli.terminal import table
    from etalon_reports.report.numbers import plural, thousands

    def named(labels: tuple[str, ...] | None) -> str:
        return "(left out)" if labels is None else " | ".join(labels) or "(no topic)"

    parts = []
    if rows := [(str(c.row), named(c.before), named(c.after)) for c in done.changes[:_MOST_CHANGES]]:
        more = f"\n… and {thousands(len(done.changes) - len(rows))} more" * (len(done.changes) > len(rows))
        parts.append(table([("Row", "Was", "Now"), *rows], right_aligned=[0]) + more)
    if done.new_categories:
        parts.append(table([("New to the etalon:", ", ".join(done.new_categories))], right_aligned=()))
    left_out = sum(change.after is None for change in done.changes)
    parts.append(
        f"{plural(len(done.changes) - left_out, 'label')} changed, {thousands(done.confirmed)} confirmed, "
        f"{thousands(left_out)} left out.\nWrote {plural(done.verbatims, 'verbatim')} to {done.file}"
    )
    return "\n\n".join(parts)
