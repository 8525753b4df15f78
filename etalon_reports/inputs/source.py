"""Where an input comes from: a local path, a URL, or data that is already in memory."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from etalon_reports.errors import InputError, SetupError
from etalon_reports.inputs import limits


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
        path = unquote(urlsplit(self.location).path) if self.remote else str(self.location)
        return (PurePosixPath(path).name or path).encode(errors="replace").decode()

    @contextmanager
    def local(self) -> Iterator[Path]:
        """The file on this machine. A URL is fetched once, however often it is then read."""
        if self.remote:
            with tempfile.NamedTemporaryFile() as copy:
                self._download(copy)
                yield Path(copy.name)
            return
        path = Path(self.location).expanduser()
        if not path.is_file():
            problem = "is a folder or a pipe, not a file" if path.exists() else "does not exist"
            raise InputError(f"{self.location} {problem}. Check the path.")
        yield path

    def _download(self, copy: IO[bytes]) -> None:
        import fsspec

        try:
            system, path = fsspec.url_to_fs(self.location)
        except ImportError:
            raise SetupError(
                f"{self.name}: no package here reads {urlsplit(self.location).scheme}:// addresses. "
                "For S3, install etalon-reports with its s3 extra."
            ) from None
        except ValueError:
            raise InputError(f"{self.name}: the address is of no known kind. Check the URL.") from None
        # Without a block size, HTTP is read as one stream, which every server can give.
        streaming = {"block_size": 0} if "http" in system.protocol else {}
        try:
            if (system.size(path) or 0) > limits.FILE_BYTES:
                raise too_large(self.name, limits.FILE_BYTES)
            with system.open(path, "rb", **streaming) as remote:
                shutil.copyfileobj(remote, copy, limits.MB)
        except InputError:
            raise
        except Exception as error:  # each file system has errors of its own
            raise InputError(
                f"{self.name} could not be fetched ({type(error).__name__}). "
                "Check the URL and the credentials."
            ) from None
        copy.flush()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def too_large(name: str, limit: int, advice: str = "Keep only the rows that are needed.") -> InputError:
    return InputError(f"{name} holds over {limits.size(limit)} once unpacked, which is the limit. {advice}")
