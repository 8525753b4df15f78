"""Long work shows what it is doing on a terminal; warnings are shown anywhere."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE = 1.5


class _Status(logging.Handler):
    """The package's latest log line, rewritten in place with the seconds so far."""

    def __init__(self) -> None:
        super().__init__()
        self.doing = ""
        self.shown = False
        self.done = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self.doing = "".join(filter(str.isprintable, record.getMessage()))
            return
        self.erase()
        print(f"Warning: {record.getMessage()}", file=sys.stderr)

    def erase(self) -> None:
        if self.shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self.shown = False

    def tick(self) -> None:
        start = time.monotonic()
        while not self.done.wait(0.25):
            seconds = time.monotonic() - start
            with self.lock:  # type: ignore[union-attr]
                if self.doing and seconds > _PATIENCE:
                    print(f"\r\x1b[K{self.doing[:66]}… {seconds:.0f} s", end="", file=sys.stderr, flush=True)
                    self.shown = True


@contextmanager
def progress() -> Iterator[None]:
    status, logger = _Status(), logging.getLogger("etalon_reports")
    logger.setLevel(logging.INFO)
    logger.addHandler(status)
    if sys.stderr.isatty():
        threading.Thread(target=status.tick, daemon=True).start()
    try:
        yield
    finally:
        say("", end="")
        status.done.set()
        logger.removeHandler(status)


def say(text: str, end: str = "\n") -> None:
    """Print, with the status line out of the way."""
    for status in logging.getLogger("etalon_reports").handlers:
        if isinstance(status, _Status):
            with status.lock:  # type: ignore[union-attr]
                status.doing = ""
                status.erase()
    print(text, end=end, flush=True)
