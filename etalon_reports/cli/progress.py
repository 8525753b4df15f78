"""Long work shows what it is doing on a terminal; warnings are shown anywhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class _Status(logging.Handler):
    """Prints warnings. On a terminal it also shows the latest other log line, in place, with the time so far."""

    def __init__(self) -> None:
        super().__init__()
        self.line: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = "".join(filter(str.isprintable, record.getMessage()))
        if record.levelno >= logging.WARNING:
            print(f"Warning: {message}", file=sys.stderr)  # rich puts it above the line
        elif sys.stderr.isatty():
            self.line = self.line or _start_line()
            self.line.update(self.line.task_ids[0], description=message)

    def erase(self) -> None:
        if self.line:
            self.line.stop()
        self.line = None


def _start_line() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    line = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    line.add_task("", total=None)
    line.start()
    return line


@contextmanager
def progress() -> Iterator[None]:
    """Show the package's log while a command runs."""
    status, logger = _Status(), logging.getLogger("etalon_reports")
    logger.setLevel(logging.INFO)
    logger.addHandler(status)
    try:
        yield
    finally:
        status.erase()
        logger.removeHandler(status)


def say(text: str) -> None:
    """Print, with the status line out of the way."""
    for status in logging.getLogger("etalon_reports").handlers:
        if isinstance(status, _Status):
            status.erase()
    print(text, flush=True)
