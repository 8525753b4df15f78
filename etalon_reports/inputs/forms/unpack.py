"""A file's bytes, with any compression taken off and the size limit held."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.source import too_large

BLOCK = 4 * limits.MB
# From here on, the compression so far says how large the whole file will be.
_ENOUGH_TO_PROJECT = 32 * limits.MB


class Content:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self.packed = False
        self.start = next(self.blocks(size=8), b"")

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        packed_size, total = self.path.stat().st_size, 0
        if packed_size > limits.FILE_BYTES:
            raise too_large(self.name, limits.FILE_BYTES)
        try:
            with self.path.open("rb") as file:
                stream = self._unpacked(file)
                self.packed = stream is not file
                while block := stream.read(size or BLOCK):
                    total += len(block)
                    projected = total * packed_size / file.tell() if total > _ENOUGH_TO_PROJECT else 0
                    if total > limits.FILE_BYTES or projected > 1.1 * limits.FILE_BYTES:
                        raise too_large(self.name, limits.FILE_BYTES)
                    yield block
        except PermissionError:
            raise InputError(f"{self.name} may not be read. Check its permissions.") from None
        except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
            raise InputError(
                f"{self.name} cannot be unpacked: it is damaged, cut short or locked. Save or upload it again."
            ) from None

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """For the forms that are read out of order."""
        if not self.packed:
            yield self.path
            return
        with tempfile.NamedTemporaryFile() as copy:
            copy.writelines(self.blocks())
            copy.flush()
            yield Path(copy.name)

    def _unpacked(self, file: BinaryIO) -> Any:
        magic = file.read(10)
        file.seek(0)
        if magic.startswith(b"\x1f\x8b"):
            return gzip.open(file)
        if re.match(rb"BZh\d1AY&SY", magic):
            return bz2.open(file)
        if magic.startswith(b"\xfd7zXZ"):
            return lzma.open(file)
        if magic.startswith(b"\x28\xb5\x2f\xfd"):
            return pa.CompressedInputStream(file, "zstd")
        if magic.startswith(b"PK\x03\x04") and (member := self._only_member(zipfile.ZipFile(file))):
            return member
        file.seek(0)
        return file

    def _only_member(self, archive: zipfile.ZipFile) -> Any:
        """The file in a zip archive, or None when the archive is itself a workbook."""
        if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
            return None
        members = [m for m in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", m.filename)]
        if len(members) != 1:
            raise InputError(f"{self.name} holds {len(members)} files. Zip one table alone.")
        if members[0].file_size > limits.FILE_BYTES:
            raise too_large(self.name, limits.FILE_BYTES)
        return archive.open(members[0])
