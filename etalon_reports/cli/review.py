"""The command that reviews a period."""

from pathlib import Path
from typing import Annotated, Any

import typer

from etalon_reports.cli.options import with_options
from etalon_reports.cli.progress import say
from etalon_reports.cli.store import StoreArgument, os_errors_as_messages


@os_errors_as_messages()
@with_options("language")
def review(
    store: StoreArgument,
    start: Annotated[str, typer.Option("--from", metavar="DATE", help="The first day, as 2027-01-01.")],
    end: Annotated[str, typer.Option("--to", metavar="DATE", help="The last day.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where review.pdf and review.html go.")],
    **options: Any,
) -> None:
    """Review all models over a period, from the archive."""
    from etalon_reports import review as reviewing
    from etalon_reports.archive.history import parse_day
    from etalon_reports.nightly import survey
    from etalon_reports.nightly.config import Config
    from etalon_reports.report.saving import save
    from etalon_reports.report.style import Style
    from etalon_reports.storage import Store

    opened = Store(store)
    config = Config(opened, None)
    settings = config.settings(overrides=options or None)

    def restyle(of_records: Style) -> Style:
        """The store's logo, and the language that was set, or else that of the records."""
        is_chosen = "language" in settings.model_fields_set
        return Style(settings.language if is_chosen else of_records.language, config.style(settings).logo)

    period = reviewing.Period(parse_day(start), parse_day(end))
    today = survey(opened).standings if period.is_recent and opened.exists("models") else ()
    files = reviewing.review(opened, period, restyle, today)
    say("Wrote " + ", ".join(map(str, save(out, files))))
