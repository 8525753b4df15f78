"""Keeps other libraries' logs quiet while they handle a secret."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# These log a request's path and query, or its headers and body.
_LOGGERS_OF_REQUESTS = (
    "urllib3.connection",
    "urllib3.connectionpool",
    "urllib3.util.retry",
    "apprise",
    "requests_oauthlib.oauth1_auth",
)


@contextmanager
def requests_unlogged() -> Iterator[None]:
    """Drop what those libraries log inside this block."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    with ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGERS_OF_REQUESTS):
            logger.addFilter(drop)
            stack.callback(logger.removeFilter, drop)
        yield
