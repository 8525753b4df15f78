"""The errors that a user can put right. Their messages never hold a verbatim's text or a secret."""

import re
import traceback
from collections.abc import Iterable
from urllib.parse import unquote

from etalon_reports.spelling import Spelling, in_python, spell


class EtalonError(Exception):
    """Shown as one plain message, with no traceback. Its settings are spelt as in Python."""

    def __str__(self) -> str:
        return self.spelt(in_python)

    def spelt(self, spelling: Spelling) -> str:
        return spell(self.args[0], spelling)


class InputError(EtalonError, ValueError):
    """A file or a setting is at fault, so trying again will not help."""

    # The answers that a called model had given before the error, so that they need not be paid for again.
    predictions_csv: bytes | None = None


class CoverageError(InputError):
    """The predictions answer too few of the etalon's verbatims."""

    def __init__(self, message: str, coverage: float = 0.0) -> None:
        super().__init__(message)
        self.coverage = coverage


class SetupError(EtalonError):
    """The machine lacks something, such as Pango or an optional package."""


class StoreError(OSError):
    """The store's disk or server failed. Trying again later may help, so it is no EtalonError."""


# A password may hold an unescaped / or @, so it runs to the last @. Digits after the colon are a port.
_LOGIN = re.compile(r"(?<=://)(?:[^/:]*:(?!\d+/).*|[^/]*)@")
_URL = re.compile(r"(\w+://)(?:[^\s/]*@)?([^\s/?\"']*)[^\s\"']*")


def public_url(location: str) -> str:
    """`location` without its login and its query, either of which may be a secret."""
    if "://" not in location:
        return location
    before_query = location.partition("?")[0]
    login = _LOGIN.search(location)
    return before_query[: login.start()] + before_query[login.end() :] if login else before_query


def public_reason(error: BaseException, location: str) -> str:
    """What went wrong at `location`, as one line. Libraries quote URLs, so only their hosts are kept."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if "://" in location:
        login = _LOGIN.search(location)
        secrets = [location.partition("?")[2], *re.split("[:/@]", login[0] if login else "")]
        text = without(_URL.sub(r"\1\2", text), [*secrets, *map(unquote, secrets)])
    return " ".join(text.split()).rstrip(".")


def without(text: str, secrets: Iterable[str]) -> str:
    """`text` with stars in place of each secret."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


def refuse_url(output: object) -> None:
    """Raise InputError if `output` is a URL. As a path, it would make a folder named after its credentials."""
    if re.match(r"\w{2,}:/", str(output)):
        raise InputError("The output must be a local folder or file, not a URL. Upload it afterwards.")


def place_of(error: BaseException) -> str:
    """The error's type, file and line. Its message is left out, since another library's might quote a verbatim."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.filename}, line {frame.lineno}."
