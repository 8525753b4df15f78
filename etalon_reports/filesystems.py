"""fsspec's file systems: how to open one, upload to it, and tell which of its errors are worth a retry."""

import mimetypes
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from etalon_reports.errors import InputError

T = TypeVar("T")

# These concern one file, and callers tell them apart. Any other fault is the whole file system's.
FILE_ERRORS = (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError)

# docs/services.md states the times that follow from these.
GIVE_UP_SECONDS = 60
_TRIES = 3
_SILENCE_SECONDS = 15
_SLOWEST_UPLOAD = 100_000  # bytes a second


def open_url(location: str, options: dict[str, Any]) -> tuple[Any, str]:
    """fsspec's file system for a folder or a URL, and the path in it. S3 gets short timeouts and few retries."""
    from fsspec.core import url_to_fs

    if not location.startswith(("s3://", "s3a://")):
        return url_to_fs(location, **options)
    if re.match(r"\w+://(?!arn:)[^/]*[:@]", location):
        raise InputError(
            "An S3 URL cannot hold credentials. Put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    limits = {"read_timeout": _SILENCE_SECONDS, "retries": {"total_max_attempts": _TRIES}}
    system, path = url_to_fs(
        location, **options | {"config_kwargs": limits | options.get("config_kwargs", {})}
    )
    system.retries = 1  # s3fs would multiply botocore's tries by 25
    return system, path


def upload_options(system: Any, path: str, size: int) -> dict[str, Any]:
    """The options for uploading a file of `size` bytes, as this file system spells them."""
    # Without a type, a browser would download a report rather than show it.
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    if "s3" in system.protocol:
        # Each part in flight is 50 MB. botocore has no time limit on sending.
        seconds = GIVE_UP_SECONDS + size / _SLOWEST_UPLOAD
        return {"ContentType": kind, "max_concurrency": 2, "timeout": seconds}
    if "gs" in system.protocol:
        return {"content_type": kind}
    if "abfs" in system.protocol:
        from azure.storage.blob import ContentSettings

        return {"content_settings": ContentSettings(content_type=kind)}
    return {}


def with_retries(operation: Callable[[], T]) -> T:
    """The result of `operation`. It is tried again after a cut reply, or a status that S3 says to retry."""
    for attempt in range(1, _TRIES):
        try:
            return operation()
        except FILE_ERRORS:
            raise
        except Exception as error:
            from aiohttp import ClientPayloadError

            if _s3_status(error) not in (409, 500, 503) and not is_caused_by(error, ClientPayloadError):
                raise
        time.sleep(attempt / 2)
    return operation()


def is_caused_by(error: BaseException | None, kind: type[Exception]) -> bool:
    while error is not None and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error is not None


def says_file_exists(error: OSError) -> bool:
    """Was a conditional write refused because the file is there?"""
    # s3fs knows only Amazon's wording of it. Other servers give the bare status.
    return isinstance(error, FileExistsError) or _s3_status(error) in (304, 412)


def _s3_status(error: BaseException) -> int | None:
    """The HTTP status behind an error of s3fs."""
    response = getattr(error.__cause__, "response", None)
    return response.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(response, dict) else None
