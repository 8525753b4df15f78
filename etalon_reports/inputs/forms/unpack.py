"""A file's bytes, out of any compression and archive, with the size limit held."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.source import too_large
from etalon_reports.scratch import private_folder

BLOCK = 4 * limits.MB
# From here on, the compression so far says how large the whole file will be.
_ENOUGH_TO_PROJECT = 32 * limits.MB
# fsspec goes by a file's name, which often lies. These are its names for what the first bytes say.
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
_ARCHIVES = {"zip": rb"PK\x03\x04", "tar": rb"(?s).{257}ustar(\x00|  \x00)"}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


class Content:
    """The bytes of a file at `path`, or of an archive's member, which has none."""

    def __init__(self, name: str, opener: Callable[[], IO[bytes]], size: int, path: Path | None) -> None:
        if size > limits.FILE_BYTES:
            raise too_large(name, limits.FILE_BYTES)
        self.name, self._open, self._size = name, opener, size
        with _explained(name), opener() as file:
            self._compression = _kind(file.read(10), _COMPRESSIONS)
        self._path = None if self._compression else path
        self.packed = self._path is None
        self.start = next(self.blocks(size=512), b"")

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        total = 0
        with _explained(self.name), self._open() as file:
            stream = _decompressed(file, self._compression) if self._compression else file
            while block := stream.read(size or BLOCK):
                total += len(block)
                projected = total * self._size / file.tell() if total > _ENOUGH_TO_PROJECT else 0
                if total > limits.FILE_BYTES or projected > 1.1 * limits.FILE_BYTES:
                    raise too_large(self.name, limits.FILE_BYTES)
                yield block

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """The content as a file on disk, for the forms that are read out of order."""
        if self._path:
            yield self._path
            return
        with private_folder() as folder:
            with (folder / "content").open("wb") as copy:
                copy.writelines(self.blocks())
            yield folder / "content"


def open_content(name: str, path: Path, stack: ExitStack) -> Content:
    """The file's content or, if it is an archive, that of the one file in it."""
    content = Content(name, lambda: path.open("rb"), path.stat().st_size, path)
    if not (kind := _kind(content.start, _ARCHIVES)):
        return content
    import fsspec

    file = stack.enter_context(stack.enter_context(content.as_file()).open("rb"))
    with _explained(name):
        archive = fsspec.filesystem(kind, fo=file, skip_instance_cache=True)
        members = archive.find("", detail=True)
    if {"[Content_Types].xml", "mimetype"}.intersection(members):  # a workbook is a zip archive too
        return content
    files = [member for member in members if not re.search(r"(^|/)(\.[^/]|__MACOSX)", member)]
    if len(files) != 1:
        raise InputError(f"{name} holds {len(files)} files. Pack one table alone.")
    return Content(name, partial(archive.open, files[0]), members[files[0]]["size"], None)


def _kind(start: bytes, signatures: dict[str, bytes]) -> str | None:
    return next((kind for kind, signature in signatures.items() if re.match(signature, start)), None)


def _decompressed(file: IO[bytes], compression: str) -> Any:
    if compression == "zstd":  # fsspec would need another package for it
        return pa.CompressedInputStream(file, compression)
    from fsspec.compression import compr

    return compr[compression](file, mode="rb")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{name} may not be read. Check its permissions.") from None
    except (*_DAMAGE, KeyError, ValueError):
        raise InputError(
            f"{name} cannot be unpacked: it is damaged, cut short or locked. Save or upload it again."
        ) from None
