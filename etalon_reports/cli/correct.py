"""The command that applies a filled-in workbook to an etalon."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from etalon_reports.cli.options import READING_LABELS, with_options
from etalon_reports.cli.progress import say
from etalon_reports.errors import refuse_url

if TYPE_CHECKING:
    from etalon_reports.correcting.correct import Corrected

_MOST_CHANGES = 40


@with_options("group_column", *READING_LABELS)
def correct(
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
        typer.Option(
            metavar="FILE", help="A settings.toml, which overrides the settings that the workbook remembers."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Write a new etalon with the workbook's Decision column applied. No file is overwritten.

    The workbook remembers how the etalon was read, so the options for reading are seldom needed.
    """
    from etalon_reports.api import read_settings_file
    from etalon_reports.correcting import correct as correcting
    from etalon_reports.inputs.source import Source
    from etalon_reports.settings import overlay

    refuse_url(out)
    source = Source(etalon)
    if extra_category:
        options["extra_category"] = extra_category
    values = overlay(read_settings_file(settings, source), options)
    say(_account(correcting.correct(source, Source(workbook), out.expanduser(), values)))


def _account(done: "Corrected") -> str:
    """What was changed and written, as text."""
    from etalon_reports.cli.terminal import table
    from etalon_reports.report.numbers import plural, thousands

    def named(labels: tuple[str, ...] | None) -> str:
        return "(left out)" if labels is None else " | ".join(labels) or "(no topic)"

    parts = []
    if rows := [(str(c.row), named(c.before), named(c.after)) for c in done.changes[:_MOST_CHANGES]]:
        changes = table([("Row", "Was", "Now"), *rows], right_aligned=[0])
        more = len(done.changes) - len(rows)
        parts.append(f"{changes}\n… and {thousands(more)} more" if more else changes)
    if done.new_categories:
        parts.append(table([("New to the etalon:", ", ".join(done.new_categories))], right_aligned=()))
    left_out = sum(change.after is None for change in done.changes)
    parts.append(
        f"{plural(len(done.changes) - left_out, 'label')} changed, {thousands(done.confirmed)} confirmed, "
        f"{thousands(left_out)} left out.\nWrote {plural(done.verbatims, 'verbatim')} to {done.file}"
    )
    return "\n\n".join(parts)
