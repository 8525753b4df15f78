"""Where an input comes from: a local path, a URL, or data that is already in memory."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import responses
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from etalon_reports.errors import EtalonError, InputError, SetupError, public_reason, public_url
from etalon_reports.filesystems import open_url
from etalon_reports.inputs import limits
from etalon_reports.scratch import private_folder

_SILENCE_SECONDS = 60


class Source:
    def __init__(
        self, location: Any, name: str | None = None, sha256: str | None = None, *, role: str = "input"
    ) -> None:
        self.location = location
        self.in_memory = not isinstance(location, str | Path)
        self.remote = isinstance(location, str) and "://" in location
        self.name = name or (f"{role} ({type(location).__name__})" if self.in_memory else self._file_name())
        self.sha256 = sha256

    def is_same(self, other: "Source | None") -> bool:
        if other is None or self.in_memory or other.in_memory:
            return other is not None and self.location is other.location
        return os.path.realpath(self.location) == os.path.realpath(other.location)

    def _file_name(self) -> str:
        # Only the last part of a URL is ever shown: the rest may hold a password or a token.
        path = unquote(urlsplit(public_url(self.location)).path) if self.remote else str(self.location)
        return (PurePosixPath(path).name or path).encode(errors="replace").decode()

    @contextmanager
    def local(self) -> Iterator[Path]:
        """The file on this machine. A URL is fetched once, however often it is then read."""
        if self.remote:
            with private_folder() as folder:
                self._download(folder / "download")
                yield folder / "download"
            return
        path = Path(self.location).expanduser()
        if not path.is_file():
            problem = "is a folder or a pipe, not a file" if path.exists() else "does not exist"
            raise InputError(f"{self.location} {problem}. Check the path.")
        yield path

    def _download(self, copy: Path) -> None:
        fetch = self._fetch_by_http if self.location.startswith(("http://", "https://")) else self._fetch
        try:
            fetch(copy)
        except EtalonError:
            raise
        except Exception as error:  # each file system has errors of its own
            raise InputError(f"{self.name} could not be fetched: {self._reason(error)}.") from None

    def _fetch_by_http(self, copy: Path) -> None:
        """Download with one GET. Asking for the size first would hide the cause of a refusal."""
        from aiohttp import ClientTimeout
        from fsspec.callbacks import Callback

        timeout = ClientTimeout(total=None, sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
        system, url = open_url(self.location, {"client_kwargs": {"timeout": timeout, "trust_env": True}})
        watch = Callback(hooks={"limit": lambda size, received: self._check_size(max(size or 0, received))})
        system.get_file(url, str(copy), callback=watch)

    def _fetch(self, copy: Path) -> None:
        try:
            system, path = open_url(self.location, {})
        except InputError:
            raise
        except ImportError:
            raise SetupError(
                f"{self.name}: no package here reads {urlsplit(self.location).scheme}:// addresses. "
                "For S3, install etalon-reports with its s3 extra."
            ) from None
        except ValueError:
            raise InputError(f"{self.name}: the address is of no known kind. Check the URL.") from None
        self._check_size(system.size(path) or 0)
        with system.open(path, "rb") as remote, copy.open("wb") as file:
            shutil.copyfileobj(remote, file, limits.MB)

    def _check_size(self, size: int) -> None:
        if size > limits.FILE_BYTES:
            raise too_large(self.name, limits.FILE_BYTES)

    def _reason(self, error: Exception) -> str:
        from aiohttp import ClientPayloadError, ClientResponseError

        match error:
            case FileNotFoundError():
                return "there is no such file. Check the URL"
            case TimeoutError():
                return "the server does not answer"
            case ClientPayloadError():
                return "the download was cut short"
            case ClientResponseError(status=status) if status in responses:
                return f"the server answered {status} {responses[status]}"
            case OSError(errno=errno.ECONNREFUSED):
                return "the connection was refused"
        return public_reason(error, self.location)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def too_large(name: str, limit: int, advice: str = "Keep only the rows that are needed.") -> InputError:
    return InputError(f"{name} holds over {limits.size(limit)} once unpacked, which is the limit. {advice}")
