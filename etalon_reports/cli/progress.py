"""Long work shows what it is doing on a terminal; warnings are shown anywhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


class _Status(logging.Handler):
    """The package's latest log line, rewritten in place with the time so far."""

    def __init__(self) -> None:
        super().__init__()
        self.line = Progress(
            *(SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self.task = self.line.add_task("", total=None)

    def emit(self, record: logging.LogRecord) -> None:
        message = "".join(filter(str.isprintable, record.getMessage()))
        if record.levelno >= logging.WARNING:
            self.line.console.out(f"Warning: {message}", highlight=False)
        elif sys.stderr.isatty():
            self.line.update(self.task, description=message)
            self.line.start()

    def erase(self) -> None:
        if self.line.live.is_started:
            self.line.stop()


@contextmanager
def progress() -> Iterator[None]:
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
