"""A model behind a URL. urllib3 does the retries, and requests the proxies."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import responses
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ReadTimeoutError
from urllib3.util import Retry

from etalon_reports.calling.predictor import BatchError, Predictor
from etalon_reports.errors import InputError
from etalon_reports.logs import requests_unlogged
from etalon_reports.spelling import setting

# Asking twice does a classifier no harm, so a POST is tried again like any request.
RETRY = Retry(
    total=5,
    connect=3,
    read=2,
    other=0,
    allowed_methods=None,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=0.25,
    backoff_jitter=0.25,
    retry_after_max=300,
    raise_on_status=False,
)


@contextmanager
def open_endpoint(predictor: Predictor) -> Iterator[Callable[[list[str]], Any]]:
    with requests.Session() as session, requests_unlogged():
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        if predictor.token_variable:
            # As a plain header, it would give way to a login in ~/.netrc.
            session.auth = partial(_with_token, _token(predictor.token_variable))
        yield partial(_post, session, predictor)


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


def _post(session: requests.Session, predictor: Predictor, texts: list[str]) -> Any:
    try:
        response = session.post(
            predictor.predict,
            json={"inputs": texts},
            timeout=predictor.timeout,
            allow_redirects=False,  # the texts go only where they were sent
            verify=os.environ.get("SSL_CERT_FILE") or True,
        )
    except (OSError, ValueError) as error:
        raise BatchError(_cause(error, predictor.timeout)) from None
    if (status := response.status_code) >= 300:
        raise BatchError(f"the server answered {status} {responses.get(status, '')}".strip())
    try:
        return response.json()
    except (ValueError, RecursionError):
        raise BatchError("the reply is not JSON") from None


def _cause(error: Exception, timeout: float) -> str:
    """In our own words, since the libraries' messages quote the URL."""
    inner = error.args[0] if error.args else None
    if isinstance(getattr(inner, "reason", inner), ReadTimeoutError) or isinstance(error, requests.Timeout):
        return f"the server was silent for {timeout:g} seconds"
    match error:
        case requests.exceptions.SSLError():
            return "TLS failed, or the server's certificate is not trusted"
        case requests.exceptions.ProxyError():
            return "the proxy failed"
        case requests.ConnectionError():
            return "the server cannot be reached, or hung up"
        case requests.exceptions.ChunkedEncodingError():
            return "the reply was cut short"
    return f"the request failed with {type(error).__name__}"
