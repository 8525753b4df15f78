"""A model that is named as MODULE:NAME runs in a process of its own, which can be stopped however it hangs.

The two processes exchange pickles over the child's standard input and output. multiprocessing would not do:
it runs the caller's script again, and is refused inside a daemon process.
"""

import faulthandler
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import IO, Any

import numpy as np

from etalon_reports.calling.deadline import LateError, within
from etalon_reports.calling.in_process import import_model, open_in_process
from etalon_reports.calling.predictor import Ask, BatchError
from etalon_reports.calling.replies import are_floats, too_deep
from etalon_reports.errors import InputError
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)

# For the import, and by default for each batch. A healthy model may first have to download its weights.
DEFAULT_TIMEOUT = 1800
_SECONDS_TO_END = 10


@contextmanager
def open_in_own_process(name: str, classes: Any, timeout: float | None) -> Iterator[Ask]:
    """Start the model's process, and give the function that asks it."""
    model, seconds = _ModelProcess(), timeout or DEFAULT_TIMEOUT
    try:
        try:
            model.request((name, _plain(classes)), max(seconds, DEFAULT_TIMEOUT))
        except BatchError as error:
            raise InputError(f"What {setting('predict')} names cannot be imported: {error}.") from None
        yield lambda texts: model.request(texts, seconds)
    finally:
        model.close()


class _ModelProcess:
    def __init__(self) -> None:
        code = f"import sys; sys.path[:] = {list(map(str, sys.path))}; from {__name__} import serve; serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._failure: BatchError | None = None  # why the process can be asked no more
        self._is_busy = False

    def request(self, content: Any, seconds: float) -> Any:
        """Return what the process answers, or raise what it raised."""
        if self._failure:
            raise self._failure
        try:
            outcome, warnings = within(seconds, lambda: self._exchange(content, seconds))
        except LateError as error:
            self._failure = error
            raise
        except (EOFError, OSError, pickle.UnpicklingError):
            self._failure = BatchError("its process crashed or was killed, perhaps for lack of memory")
            raise self._failure from None
        for warning in warnings:
            log.warning("%s", warning)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _exchange(self, content: Any, seconds: float) -> Any:
        self._is_busy = True
        try:
            _send((content, seconds), self._requests)
            return pickle.load(self._replies)
        finally:
            self._is_busy = False

    def close(self) -> None:
        """End the process, and any that it started. An idle one first gets time to tidy up."""
        if not self._is_busy:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._replies.close()
                self._requests.close()
                self._process.wait(_SECONDS_TO_END)
        with suppress(ProcessLookupError, PermissionError):  # none is left
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def serve() -> None:
    """Run in the child: import the model that the first request names, then answer batches until input ends."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The model must not read the requests, or print among the replies.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    warnings, logger = BufferingHandler(sys.maxsize), logging.getLogger("etalon_reports")
    logger.addHandler(warnings)
    logger.propagate = False
    ask: Ask | None = None
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            content, seconds = pickle.load(requests)
            # If the parent is killed while the model hangs, this ends the process.
            faulthandler.dump_traceback_later(seconds + _SECONDS_TO_END, exit=True, file=nowhere)
            outcome: Any = None
            try:
                if ask is None:
                    name, classes = content
                    ask = open_in_process(import_model(name), classes, timeout=None)
                else:
                    outcome = _plain(ask(content))
            except (BatchError, InputError) as error:
                outcome = error
            except RecursionError:
                outcome = too_deep()
            faulthandler.cancel_dump_traceback_later()
            _send((outcome, [record.getMessage() for record in warnings.buffer]), replies)
            warnings.flush()


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _plain(value: Any) -> Any:
    """The value with none of the model's own classes in it, so that the parent need not import them."""
    if value is None or type(value) in (str, int, float, bool) or isinstance(value, np.generic):
        return value
    if isinstance(value, dict):
        values = value.values() if are_floats(value.values()) else map(_plain, value.values())
        return dict(zip(map(_plain, value), values, strict=True))
    if isinstance(value, np.ndarray) and not value.ndim:
        return _plain(value[()])
    if isinstance(value, list | tuple | set | np.ndarray):
        return list(map(_plain, value))
    return str.__str__(value) if isinstance(value, str) else str(value)  # an enum of strings gives its value
