"""Ask a model about many texts, a batch at a time."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from etalon_reports.calling.in_process import open_in_process
from etalon_reports.calling.predictor import Ask, BatchError, Predictor

log = logging.getLogger(__name__)

_REQUESTS_AT_ONCE = 4
# After this many failed batches in a row the model is down, and waiting for the rest could take hours.
_FAILURES_TO_GIVE_UP = 8


def ask_in_batches(predictor: Predictor, texts: list[str], classes: Any) -> tuple[dict[str, Any], str | None]:
    """The answers by text, and why the first text without one has none."""
    size = predictor.batch_size
    batches = [texts[start : start + size] for start in range(0, len(texts), size)]
    answers: dict[str, Any] = {}
    cause, failures = None, 0
    with _opened(predictor, classes) as (ask, map_batches):

        def attempt(batch: list[str]) -> list[Any] | BatchError:
            nonlocal failures
            if failures >= _FAILURES_TO_GIVE_UP:
                return BatchError("too many batches failed in a row")
            try:
                reply = ask(batch)
            except BatchError as error:
                failures += 1
                return error
            failures = 0
            return reply

        log.info("Calling the model with %s texts", f"{len(texts):,}")
        for batch, reply in zip(batches, map_batches(attempt, batches), strict=True):
            if isinstance(reply, BatchError):
                cause = cause or str(reply)
                continue
            given = {text: answer for text, answer in zip(batch, reply, strict=True) if answer is not None}
            if len(given) < len(batch):
                cause = cause or 'it gave null or an error for a text (for no category, give "" or [])'
            answers |= given
            log.info("The model has answered %s of %s texts", f"{len(answers):,}", f"{len(texts):,}")
    return answers, cause


@contextmanager
def _opened(predictor: Predictor, classes: Any) -> Iterator[tuple[Ask, Callable[..., Iterator[Any]]]]:
    """The function that asks the model, and the `map` to call it with. Only a URL gets several calls at once."""
    if predictor.is_url:
        from etalon_reports.calling.endpoint import open_endpoint

        with open_endpoint(predictor, classes) as ask:
            pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
            try:
                yield ask, pool.map
            finally:
                pool.shutdown(cancel_futures=True)
    elif isinstance(predictor.predict, str):
        from etalon_reports.calling.own_process import open_in_own_process

        with open_in_own_process(predictor.predict, classes, predictor.timeout) as ask:
            yield ask, map
    else:
        yield open_in_process(predictor.predict, classes, predictor.timeout), map
