"""A model behind a URL."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import responses
from typing import Any

import requests
from urllib3.exceptions import InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from etalon_reports.calling.deadline import LateError, within
from etalon_reports.calling.predictor import Ask, BatchError, Predictor
from etalon_reports.calling.replies import read_reply
from etalon_reports.errors import InputError
from etalon_reports.logs import requests_unlogged
from etalon_reports.spelling import setting

FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300
_TIMEOUT = 60
_BUSY = (408, 429, 500, 502, 503, 504)


class _TemporaryError(BatchError):
    """A failure that may pass. The batch is sent up to `retries` more times."""

    def __init__(self, cause: str, retries: int, pause: float = 0) -> None:
        super().__init__(cause)
        self.retries, self.pause = retries, pause


@contextmanager
def open_endpoint(predictor: Predictor, classes: Any) -> Iterator[Ask]:
    """Open a session with the server, and give the function that asks it."""
    with requests.Session() as session:
        if predictor.token_variable:
            # As a plain header, it would give way to a login in ~/.netrc.
            session.auth = partial(_with_token, _token(predictor.token_variable))
        yield lambda texts: read_reply(_ask(session, predictor, texts), texts, classes)


def _token(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        # The name is not shown: it may be the token itself, given by mistake.
        raise InputError(
            f"The environment variable that {setting('token_variable')} names holds no token. Set it, on one line."
        )
    return token


def _with_token(token: str, request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Bearer {token}"
    return request


def _ask(session: requests.Session, predictor: Predictor, texts: list[str]) -> Any:
    """The server's JSON reply, after retries. urllib3's own retries would miss a body that is cut short."""
    retried = 0
    while True:
        try:
            return _read(_post(session, predictor, texts))
        except _TemporaryError as error:
            if retried >= error.retries:
                raise
            time.sleep(error.pause or FIRST_PAUSE * (2**retried + random.random()))
        retried += 1


def _post(session: requests.Session, predictor: Predictor, texts: list[str]) -> requests.Response:
    timeout = predictor.timeout or _TIMEOUT
    open_responses: list[requests.Response] = []
    post = partial(
        session.post,
        predictor.predict,
        json={"inputs": texts},
        timeout=timeout,  # this bounds only each silence
        allow_redirects=False,  # the texts go only where they were sent
        verify=os.environ.get("SSL_CERT_FILE") or True,
        hooks={"response": lambda response, **_: open_responses.append(response)},
    )

    def post_unlogged() -> requests.Response:
        with requests_unlogged():  # in the request's own thread, which may outlive the timeout
            return post()

    try:
        return within(timeout, post_unlogged)
    except (LateError, OSError, ValueError) as error:
        for response in open_responses:
            with suppress(OSError, RuntimeError, ValueError):  # it has ended by itself
                response.raw.shutdown()
        raise _failure(error, timeout) from None


def _read(response: requests.Response) -> Any:
    if (status := response.status_code) >= 300:
        cause = f"the server answered {status} {responses.get(status, '')}".strip()
        raise _TemporaryError(cause, 5, _pause(response)) if status in _BUSY else BatchError(cause)
    try:
        return response.json()
    except (ValueError, RecursionError):
        # Without a Content-Length, this is the only sign that a reply was cut.
        raise _TemporaryError("the reply is not JSON, or was cut short", 3) from None


def _pause(response: requests.Response) -> float:
    """The seconds that Retry-After asks for, or 0."""
    with suppress(InvalidHeader, ValueError, OverflowError):
        return Retry(retry_after_max=_LONGEST_PAUSE).get_retry_after(response.raw) or 0
    return 0


def _failure(error: Exception, timeout: float) -> BatchError:
    """The failed request as an error in our own words, since the libraries' messages quote the URL."""
    inner = error.args[0] if error.args else None
    if isinstance(inner, ReadTimeoutError) or isinstance(error, LateError | requests.Timeout):
        return _TemporaryError(f"the server took more than {timeout:g} seconds", 2)
    match error:
        case requests.exceptions.SSLError():
            return BatchError("TLS failed, or the server's certificate is not trusted")
        case requests.exceptions.ProxyError():
            return _TemporaryError("the proxy failed", 3)
        case requests.ConnectionError():
            return _TemporaryError("the server cannot be reached, or hung up", 3)
        case requests.exceptions.ChunkedEncodingError() | requests.exceptions.ContentDecodingError():
            return _TemporaryError("the reply was cut short", 3)
    return BatchError(f"the request failed with {type(error).__name__}")
