"""Stop waiting for a call that takes too long."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from etalon_reports.calling.predictor import BatchError

T = TypeVar("T")


class LateError(BatchError):
    """A call took too long. It may still be running."""


def within(seconds: float, call: Callable[[], T]) -> T:
    """Return the result of `call`, which runs in another thread, or raise LateError after `seconds`."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    # A thread cannot be stopped. As a daemon, it at least lets the process end.
    thread = Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise LateError(f"it took more than {seconds:g} seconds")
    return outcome.result()
