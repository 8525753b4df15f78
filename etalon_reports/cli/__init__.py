"""The command line: arguments, progress and exit status. It holds no logic."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from etalon_reports.cli import correct, files, review, store
from etalon_reports.cli.progress import progress
from etalon_reports.errors import EtalonError, public_url
from etalon_reports.spelling import on_command_line
from etalon_reports.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"etalon-reports {__version__}")
        raise typer.Exit


@app.callback(epilog="Exit status: 0 done; 1 a gate, a job of the night or the audit failed; 2 bad input.")
def about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Accuracy reports for text classifiers.

    A model is scored against an etalon: labelled texts, or verbatims, that it never saw.
    """


def demo(location: store.StoreArgument) -> None:
    """Write a store of synthetic customer feedback to try `run` on."""
    from etalon_reports.demo import write_demo

    write_demo(location)
    shown = public_url(location)
    typer.echo(f"Wrote a synthetic store to {shown}. Next: etalon-reports run {shown}")


_BY_USER: dict[str, tuple[Callable[..., None], ...]] = {
    "For whoever builds the model": (files.evaluate, files.compare, files.split, correct.correct),
    "For the engineer of the nightly job": (demo, store.run, store.status),
    "For whoever decides": (review.review, store.accept, store.void),
    "For the auditor": (store.history, store.audit, store.export, store.erase),
}
for user, commands in _BY_USER.items():
    for command in commands:
        app.command(no_args_is_help=True, rich_help_panel=user)(command)


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def do_without_pandas() -> None:
    """Arrow imports pandas if it can, which is a third of a small run. Reading files needs none of it."""
    sys.meta_path.insert(0, _NoPandas())


def invoke(arguments: list[str]) -> None:
    try:
        with progress():
            app(arguments, prog_name="etalon-reports")
    except EtalonError as error:
        typer.echo(f"Error: {error.spelt(on_command_line)}", err=True)
        sys.exit(2)


def _may_draw_beside(arguments: list[str]) -> bool:
    """Is a PDF likely, with a core to spare? A wrong guess costs only time."""
    line = " ".join(arguments).lower()
    wants_pdf = "--help" not in arguments and ("--format" not in line or "pdf" in line)
    return (
        arguments[:1] == ["evaluate"] and wants_pdf and sys.platform == "linux" and (os.cpu_count() or 1) > 1
    )


def main() -> None:
    """Settings that hold for a whole process, so the Python API leaves them to its caller."""
    # A user's model may need pandas, the garbage collector and NumPy's threads.
    runs_a_model = any(argument.partition("=")[0] == "--predict" for argument in sys.argv)
    if sys.argv[1:2] in (["evaluate"], ["compare"], ["split"]) and not runs_a_model:
        do_without_pandas()
        gc.disable()  # one job, then the end: collecting after the PDF would cost a tenth of the run
    if not runs_a_model:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # they would only spin: there is no algebra here
    gc.set_threshold(100_000)  # importing and laying out pages make many objects and few cycles
    bytes(30 * 2**20)  # freeing one large block teaches glibc to reuse memory, not to ask for it anew
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if _may_draw_beside(sys.argv[1:]) and not runs_a_model:
        from etalon_reports.cli.typesetter import draw_in_second_process

        draw_in_second_process()
    try:
        invoke(sys.argv[1:])
    finally:
        gc.freeze()  # spares the last collection, at exit
