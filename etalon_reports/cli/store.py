"""The commands that work on a store."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etalon_reports.cli.progress import say
from etalon_reports.errors import EtalonError

if TYPE_CHECKING:
    from etalon_reports.storage import Store

StoreArgument = Annotated[
    str,
    typer.Argument(metavar="STORE", help="A folder or a URL such as s3://bucket/etalon.", show_default=False),
]
By = Annotated[str, typer.Option(metavar="NAME", help="Who decides.", show_default=False)]
ReasonOption = Annotated[
    str,
    typer.Option(
        metavar="TEXT",
        help="Why. It stays in the archive for ever, so quote no customer.",
        show_default=False,
    ),
]


@contextmanager
def os_errors_as_messages() -> Iterator[None]:
    """Turn a fault of the disk or the network into a plain message. Only the DAGs retry such faults."""
    try:
        yield
    except BrokenPipeError:  # as in `history | head`, which typer ends quietly
        raise
    except OSError as error:
        raise EtalonError(str(error)) from None


@os_errors_as_messages()
def run(
    store: StoreArgument,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Models to score at once.", show_default="one for each core")
    ] = None,
) -> None:
    """Do one night's work without Airflow: score what is new, archive it and mail the news.

    Mail goes to the server in ETALON_REPORTS_SMTP_URL, or else to the store's outbox.
    The models in ETALON_REPORTS_PREDICTORS are called, and the chats in ETALON_REPORTS_NOTIFY_URL get the news too.
    Exits with 1 while a file or a gate has failed, or mail could not be sent.
    """
    from etalon_reports import nightly

    night = nightly.run(nightly.Store(store), workers=workers or os.cpu_count() or 1)
    say(night.account())
    raise typer.Exit(int(night.failed))


@os_errors_as_messages()
def status(
    store: StoreArgument, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Show where every series stands. It scores nothing, and exits with 1 unless all is OK."""
    from etalon_reports import nightly

    found = nightly.survey(nightly.Store(store))
    say(json.dumps(found.rows(), indent=1) if as_json else found.account())
    raise typer.Exit(int(any(standing.status != "OK" for standing in found.standings)))


@os_errors_as_messages()
def accept(
    store: StoreArgument,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Its folder under models/.")],
    by: By,
    reason: ReasonOption,
    etalon: Annotated[
        str | None, typer.Option(metavar="STEM", help="The series' etalon, if the model has several.")
    ] = None,
    record: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="The record that you read. Refused unless it is the newest."),
    ] = None,
) -> None:
    """Accept a series' newest record: its alarms end, and it becomes the baseline and the best.

    A missed gate or target stays missed. A series whose etalon has left the store is retired.
    """
    from etalon_reports import nightly

    say(nightly.accept(nightly.Store(store), model, etalon, record, by=by, reason=reason))


@os_errors_as_messages()
def void(
    store: StoreArgument,
    folder: Annotated[
        str, typer.Argument(metavar="FOLDER", help="The record's folder, as `history` gives it.")
    ],
    by: By,
    reason: ReasonOption,
) -> None:
    """Void a record that should never have been made. It stays in the archive, and counts for nothing."""
    from etalon_reports import nightly

    say(nightly.void(nightly.Store(store), folder, by=by, reason=reason))


@os_errors_as_messages()
def history(
    store: StoreArgument,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Only this model.")] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="How good was each model on that day? As 2027-01-31.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    categories: Annotated[
        bool, typer.Option("--categories", help="A row for each category of each record.")
    ] = False,
) -> None:
    """List the archived records, oldest first."""
    from etalon_reports.archive import history as records
    from etalon_reports.storage import Store

    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both.")
    rows = records.rows(Store(store), model, as_of, categories=categories)
    if as_json:
        say(json.dumps(rows, indent=1))
    elif as_csv:
        say(records.as_csv(rows, categories))
    elif not rows:
        say("No records.")
    else:
        from etalon_reports.cli.terminal import table

        if categories:
            say(table(records.as_category_lines(rows), right_aligned=range(4, 8)))
        else:
            say(table(records.as_lines(rows), right_aligned=range(4, 7)))


@os_errors_as_messages()
def export(
    store: StoreArgument,
    out: Annotated[str, typer.Option(metavar="FILE.zip", help="The pack to write.", show_default=False)],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Only this model.")] = None,
) -> None:
    """Write one zip for an outside auditor: the chains, the PDFs, the figures and the answers, without texts."""
    from etalon_reports.archive.pack.export import export as write
    from etalon_reports.storage import Store

    say(write(Store(store), out, model))


@os_errors_as_messages()
def audit(
    store: Annotated[
        str,
        typer.Argument(metavar="STORE", help="A store, or a zip that `export` wrote.", show_default=False),
    ],
    rescore: Annotated[
        bool,
        typer.Option(
            "--rescore", help="Also compute each record's figures again from its inputs or answers."
        ),
    ] = False,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HASH", help="A hash from a nightly mail. The archive must still hold it. Repeatable."
        ),
    ] = None,
) -> None:
    """Check that nothing in the archive was changed, removed or reordered. Exits with 1 on damage."""
    from etalon_reports.archive.audit import audit as check
    from etalon_reports.archive.pack.audit import audit_pack, is_pack, refuse_unpacked
    from etalon_reports.storage import Store

    refuse_unpacked(store)
    if is_pack(store):
        found = audit_pack(Path(store).expanduser(), expect=expect or ())
    else:
        found = check(Store(store), rescore=rescore, expect=expect or ())
    say(found.account())
    raise typer.Exit(int(bool(found.damage)))


@os_errors_as_messages()
def erase(
    store: StoreArgument,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", help="Records dated before this day, such as 2027-01-31.")
    ] = None,
    verbatims: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table with a text column: the verbatims to erase.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
) -> None:
    """Delete the archived files that hold verbatims: those of older records, or those with certain texts.

    The figures stay. Exits with 1 if a file that cannot be deleted holds one of --verbatims, or cannot be searched.
    """
    from etalon_reports.archive.chain import archived_models
    from etalon_reports.archive.pack.audit import refuse_unpacked
    from etalon_reports.nightly.survey import refresh_index
    from etalon_reports.storage import Store

    if (before is None) == (verbatims is None):
        raise typer.BadParameter("give either --before or --verbatims.")
    refuse_unpacked(store)
    opened = Store(store)
    complete = True
    if before is not None:
        _erase_before(opened, before, confirm=not yes)
    if verbatims is not None:
        complete = _erase_verbatims(opened, verbatims, confirm=not yes)
    if archived_models(opened):
        refresh_index(opened)
    raise typer.Exit(int(not complete))


def _erase_before(store: "Store", date: str, *, confirm: bool) -> None:
    from etalon_reports.archive import erase as by_date
    from etalon_reports.archive.history import parse_day

    day = parse_day(date)
    if confirm and (plan := by_date.plan_erasure(store, day)).files:
        typer.confirm(f"This deletes for good {plan.account()}\nGo on?", abort=True)
    say(f"Erased {by_date.erase(store, day).account()}\nThe files in models/ are yours to delete.")


def _erase_verbatims(store: "Store", file: str, *, confirm: bool) -> bool:
    """Erase the verbatims in `file`, and return whether the archive is now sure to hold none of them."""
    from etalon_reports.archive.verbatims.erase import Search

    search = Search(store, file)
    if confirm:
        found = search.find()
        if found.files or found.yours:
            typer.confirm(f"{found.account(done=False)}\nGo on?", abort=True)
    found = search.erase()
    say(found.account(done=True))
    return not (found.in_chain or found.unreadable)
