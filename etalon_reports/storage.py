"""The store: a local folder or an fsspec URL. Paths are relative to it, and a file is whole or absent."""

import datetime as dt
import hashlib
import io
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from etalon_reports import filesystems
from etalon_reports.errors import InputError, SetupError, StoreError, public_reason, public_url

T = TypeVar("T")

_BLOCK = 2**20
_PROBE = "state/probe.txt"


@dataclass(frozen=True)
class Entry:
    """A file or a folder, as a listing shows it."""

    name: str
    path: str
    is_folder: bool
    modified: dt.datetime
    stamp: str  # changes whenever the content does, and costs no download; empty for a broken link


class Store:
    """An open store. Making one checks that it can be reached, and has models/ or archive/."""

    def __init__(self, location: str | Path, options: dict[str, Any] | None = None) -> None:
        self.location, self.options = str(location), options or {}
        self._stalled_until = 0.0
        shown = public_url(self.location)
        if not self.location.strip():
            raise InputError("No store is named. Give a folder or a URL such as s3://bucket/etalon.")
        if self.location.startswith(("sftp://", "ssh://")):
            raise InputError(
                f"The store {shown} is on SFTP, where a file cannot be written in one step. Use a folder or S3."
            )
        try:
            # A cached listing would hide what another run has just written.
            self._fs, root = filesystems.open_url(self.location, self.options | {"use_listings_cache": False})
        except InputError:
            raise
        except ImportError as error:
            raise SetupError(f"The store {shown} needs a package that is missing. {error}.") from None
        except ValueError:
            raise InputError(f"The store {shown} is neither a folder nor a URL that fsspec knows.") from None
        except Exception as error:  # some file systems connect at once, each with errors of its own
            reason = public_reason(error, self.location)
            raise StoreError(f"The store {shown} cannot be reached: {reason}.") from None
        self._root = root.rstrip("/")
        self.is_local = "file" in self._fs.protocol
        self._is_s3 = "s3" in self._fs.protocol
        self._check_is_store(shown)

    def _check_is_store(self, shown: str) -> None:
        try:
            names = [info["name"] for info in self._listing("")]
        except OSError as error:
            raise StoreError(f"The store {shown} cannot be reached: {error.strerror}.") from None
        if self._is_s3 and f"{self._root}/" in names and self.exists("/models"):
            raise _doubled_slash(shown.rstrip("/"))
        if not {name.rstrip("/").rpartition("/")[2] for name in names} & {"models", "archive"}:
            raise InputError(
                f"The store {shown} does not exist, or has no models/ folder. Check the name; "
                "`etalon-reports demo FOLDER` writes an example."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the location, and opens the store itself."""
        return Store, (self.location, self.options)

    def where(self, path: str = "") -> str:
        """The full path or URL, for people. It holds no credentials."""
        if self.is_local:
            return self._full(path)
        return public_url(self._fs.unstrip_protocol(self._root)) + self._full(path).removeprefix(self._root)

    def check_writable(self) -> None:
        """Raise StoreError if nothing can be written, and SetupError if `create` would overwrite.

        The test file stays in the store, so that each later check costs only one refused write.
        """
        content = b"etalon-reports checks with this file that the store never overwrites by mistake.\n"
        try:
            overwrites = self.create(_PROBE, content) and self.create(_PROBE, content)
        except OSError as error:
            raise StoreError(f"The store {self.where()} cannot be written to: {error.strerror}.") from None
        if overwrites:
            raise SetupError(
                f"The store {self.where()} ignores conditional writes (If-None-Match), so two runs at once "
                "would damage its archive. Upgrade its server, or use another."
            )

    def list(self, folder: str) -> list[Entry]:
        """What lies directly in `folder`, by name; nothing if there is no such folder."""
        full, entries = self._full(folder), []
        for info in self._listing(folder):
            if self._is_s3 and (info["name"], info["type"]) == (f"{full}/", "directory"):
                raise _doubled_slash(folder)
            # A file lists itself, and so does a folder that S3's console made.
            if info["name"].rstrip("/") != full:
                entries.append(self._call("read", folder, partial(self._entry, folder, info)))
        return sorted(entries, key=lambda entry: entry.name)

    def exists(self, path: str) -> bool:
        # fsspec's own exists() takes any error for "no".
        try:
            self._call("read", path, lambda: self._fs.info(self._full(path)))
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def read(self, path: str) -> bytes | None:
        """A small file's content, or None if there is no such file."""
        # s3fs would otherwise spend a request on asking for the size.
        extra = {"max_concurrency": 1} if self._is_s3 else {}
        try:
            return self._call("read", path, lambda: self._fs.cat_file(self._full(path), **extra))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def hash(self, path: str, copy: IO[bytes] | None = None) -> str:
        """The SHA-256 of a file of any size. `copy` gets the very bytes that were hashed."""
        digest = hashlib.sha256()
        with self._call("read", path, lambda: self._fs.open(self._full(path), "rb")) as source:
            while block := self._call("read", path, lambda: source.read(_BLOCK)):
                digest.update(block)
                if copy:
                    copy.write(block)
        return digest.hexdigest()

    def create(self, path: str, content: bytes | Path) -> bool:
        """Write a file unless it exists, and say whether this call wrote it."""
        return self._call("written", path, lambda: self._create(path, content))

    def replace(self, path: str, content: bytes) -> None:
        self._call("written", path, lambda: self._write(path, content, "overwrite"))

    def protect(self, path: str) -> None:
        """Make a local file read-only, where its disk allows that. It can still be deleted."""
        if self.is_local and os.name == "posix":
            with suppress(OSError):
                os.chmod(self._full(path), os.stat(self._full(path)).st_mode & 0o555)

    def move(self, path: str, target: str) -> None:
        old, new = self._full(path), self._full(target)
        if self.is_local:
            self._call("moved", path, lambda: os.makedirs(os.path.dirname(new), exist_ok=True))
            self._call("moved", path, lambda: os.replace(old, new))
        else:
            self._call("moved", path, lambda: self._fs.cp_file(old, new))
            self.delete(path)

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._call("deleted", path, lambda: self._fs.rm_file(self._full(path)))

    def delete_folder(self, folder: str) -> None:
        """Delete a folder that holds only files."""
        for entry in self.list(folder):
            self.delete(entry.path)
        if self.is_local:
            with suppress(OSError):  # another run is writing there, and will clear it itself
                os.rmdir(self._full(folder))

    def _call(self, verb: str, path: str, operation: Callable[[], T]) -> T:
        """The result of `operation`. Its error becomes one line that names `path` and holds no secret."""
        kind: type[OSError] = StoreError
        reason = "its server does not answer"
        # After a timeout, calls fail at once for a while. Else each step that tidies up would wait again.
        if time.monotonic() >= self._stalled_until:
            try:
                return filesystems.with_retries(operation)
            except InputError:
                raise
            except filesystems.FILE_ERRORS as error:
                kind = type(error)
                reason = "no such file" if kind is FileNotFoundError else public_reason(error, self.location)
            except Exception as error:  # the file systems' errors share no base class
                if filesystems.is_caused_by(error, TimeoutError):
                    self._stalled_until = time.monotonic() + filesystems.GIVE_UP_SECONDS
                else:
                    reason = public_reason(error, self.location)
        failure = kind(f"{self.where(path)} cannot be {verb}: {reason}.")
        failure.strerror = reason
        raise failure

    def _listing(self, folder: str) -> Sequence[dict[str, Any]]:
        try:
            return self._call("read", folder, lambda: self._fs.ls(self._full(folder), detail=True))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _full(self, path: str) -> str:
        if ".." in path.split("/"):
            raise InputError(f"{path} leads out of the store.")
        return f"{self._root}/{path}".rstrip("/")

    def _entry(self, folder: str, info: dict[str, Any]) -> Entry:
        name = info["name"].rstrip("/").rpartition("/")[2]
        if re.search("[\ud800-\udfff]", name):
            raise InputError(f"{folder}/ holds a name that is not UTF-8, {name!a}. Rename it.")
        path, never = f"{folder}/{name}".lstrip("/"), dt.datetime.fromtimestamp(0, dt.UTC)
        if info.get("islink"):
            if not os.path.exists(info["name"]):
                return Entry(name, path, False, never, "")
            info = self._fs.info(info["name"])
        if info["type"] == "directory":
            return Entry(name, path, True, never, "")
        when = info.get("mtime", info.get("LastModified"))
        if when is None:
            when = self._fs.modified(info["name"])
        if not isinstance(when, dt.datetime):
            when = dt.datetime.fromtimestamp(when, dt.UTC)
        tag = info.get("ETag") or info.get("etag")
        # "created" is the inode's change time, which moves even when a copy keeps the old mtime.
        version = tag or f"{when.timestamp()} {info.get('created')} {info.get('ino')}"
        return Entry(name, path, False, when.astimezone(dt.UTC), f"{info['size']} {version}")

    def _create(self, path: str, content: bytes | Path) -> bool:
        try:
            self._write(path, content, "create")
        except OSError as error:
            if filesystems.says_file_exists(error):
                return False
            raise
        return True

    def _write(self, path: str, content: bytes | Path, mode: str) -> None:
        full = self._full(path)
        if self.is_local:
            _write_locally(Path(full), content, os.link if mode == "create" else os.replace)
        elif isinstance(content, Path):
            options = filesystems.upload_options(self._fs, path, content.stat().st_size)
            self._fs.put_file(str(content), full, mode=mode, **options)
        else:
            options = filesystems.upload_options(self._fs, path, len(content))
            self._fs.pipe_file(full, content, mode=mode, **options)


def _doubled_slash(folder: str) -> InputError:
    return InputError(f"{folder}// is not read. Upload its files again with one slash, and delete it.")


def _write_locally(target: Path, content: bytes | Path, place: Callable[[Path, Path], None]) -> None:
    """Write a hidden part file, then `place` it at the target in one step."""
    # If a file stands in the folder's place, FileExistsError would be taken to mean that the target exists.
    with suppress(FileExistsError):
        target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        source: IO[bytes] = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
        with source, part.open("xb") as file:
            shutil.copyfileobj(source, file, _BLOCK)
            file.flush()
            os.fsync(file.fileno())
        place(part, target)
    finally:
        part.unlink(missing_ok=True)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(*values: object) -> str:
    """A short name for some values, to tell later whether any has changed."""
    return sha256(json.dumps(values, sort_keys=True, default=str).encode())[:32]
