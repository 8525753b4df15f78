"""The store: a local folder or an fsspec URL. Paths are relative to it, and a file is whole or absent."""

import datetime as dt
import hashlib
import io
import json
import mimetypes
import os
import re
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from etalon_reports.errors import InputError, SetupError

_BLOCK = 2**20


@dataclass(frozen=True)
class Entry:
    """A file or a folder, as a listing shows it."""

    name: str
    path: str
    is_folder: bool
    modified: dt.datetime
    stamp: str  # changes whenever the content does, and costs no download; empty for a broken link


class Store:
    def __init__(self, location: str | Path, options: dict[str, Any] | None = None) -> None:
        from fsspec.core import url_to_fs

        self.location, self.options = str(location), options or {}
        shown = re.sub(r"://.*@", "://", self.location)
        if not self.location.strip():
            raise InputError("No store is named. Give a folder or a URL such as s3://bucket/etalon.")
        try:
            # A cached listing would hide what another run has just written.
            self._fs, root = url_to_fs(self.location, **{**self.options, "use_listings_cache": False})
        except ImportError as error:
            raise SetupError(f"The store {shown} needs a package that is missing. {error}.") from None
        except ValueError:
            raise InputError(f"The store {shown} is neither a folder nor a URL that fsspec knows.") from None
        self._root = root.rstrip("/")
        self.is_local = "file" in self._fs.protocol
        self._is_s3 = "s3" in self._fs.protocol
        try:
            found = {entry.name for entry in self.list("")}
        except Exception as error:  # botocore's errors share no base class with the others
            raise OSError(f"The store {shown} cannot be reached: {error}") from error
        if not found & {"models", "archive"}:
            raise InputError(
                f"The store {shown} does not exist, or has no models/ folder. Check the name; "
                "`etalon-reports demo FOLDER` writes an example."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.location, self.options)

    def where(self, path: str = "") -> str:
        """The full path or URL, for people. It holds no credentials."""
        return self._full(path) if self.is_local else self._fs.unstrip_protocol(self._full(path))

    def list(self, folder: str) -> list[Entry]:
        """What lies directly in `folder`, by name; nothing if there is no such folder."""
        full = self._full(folder)
        try:
            found = self._fs.ls(full, detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return []
        # A file lists itself, and so does a folder that S3's console made.
        entries = [self._entry(folder, info) for info in found if info["name"].rstrip("/") != full]
        return sorted(entries, key=lambda entry: entry.name)

    def exists(self, path: str) -> bool:
        # fsspec's own exists() takes any error for "no".
        try:
            self._fs.info(self._full(path))
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def read(self, path: str) -> bytes | None:
        """A small file's content, or None if there is no such file."""
        # s3fs would otherwise spend a request on asking for the size.
        extra = {"max_concurrency": 1} if self._is_s3 else {}
        try:
            return self._fs.cat_file(self._full(path), **extra)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def hash(self, path: str, copy: IO[bytes] | None = None) -> str:
        """The SHA-256 of a file of any size. `copy` gets the very bytes that were hashed."""
        digest = hashlib.sha256()
        with self._fs.open(self._full(path), "rb") as source:
            while block := source.read(_BLOCK):
                digest.update(block)
                if copy:
                    copy.write(block)
        return digest.hexdigest()

    def create(self, path: str, content: bytes | Path) -> bool:
        """Write a file unless it exists, and say whether this call wrote it."""
        try:
            self._write(path, content, "create")
        except FileExistsError:
            return False
        except OSError:
            # S3 answers a race with 409, and some servers with a 412 that s3fs does not know.
            if not self.exists(path):
                raise
            return False
        return True

    def replace(self, path: str, content: bytes) -> None:
        self._write(path, content, "overwrite")

    def move(self, path: str, target: str) -> None:
        if self.is_local:
            os.makedirs(os.path.dirname(self._full(target)), exist_ok=True)
            os.replace(self._full(path), self._full(target))
        else:
            self._fs.cp_file(self._full(path), self._full(target))
            self.delete(path)

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.rm_file(self._full(path))

    def delete_folder(self, folder: str) -> None:
        """Delete a folder that holds only files."""
        for entry in self.list(folder):
            self.delete(entry.path)
        if self.is_local:
            with suppress(OSError):  # another run is writing there, and will clear it itself
                os.rmdir(self._full(folder))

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
        time = info.get("mtime", info.get("LastModified"))
        time = self._fs.modified(info["name"]) if time is None else time
        time = time if isinstance(time, dt.datetime) else dt.datetime.fromtimestamp(time, dt.UTC)
        # "created" is the inode's change time, which moves even when a copy keeps the old mtime.
        version = info.get("ETag") or f"{time.timestamp()} {info.get('created')} {info.get('ino')}"
        return Entry(name, path, False, time.astimezone(dt.UTC), f"{info['size']} {version}")

    def _write(self, path: str, content: bytes | Path, mode: str) -> None:
        full = self._full(path)
        if self.is_local:
            _write_locally(Path(full), content, os.link if mode == "create" else os.replace)
            return
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        # Without a type, a browser would download a report rather than show it. Each part in flight is 50 MB.
        extra = {"ContentType": kind, "max_concurrency": 2} if self._is_s3 else {}
        if isinstance(content, Path):
            self._fs.put_file(str(content), full, mode=mode, **extra)
        else:
            self._fs.pipe_file(full, content, mode=mode, **extra)


def _write_locally(target: Path, content: bytes | Path, place: Callable[[Path, Path], None]) -> None:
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
