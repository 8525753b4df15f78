"""Bytes in any encoding in, blocks of UTF-8 out."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import filterfalse, islice

import numpy as np
import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms.unpack import Content

# What spreadsheets and editors write. Left to choose among all encodings, chardet takes
# a short French file for DOS Greek.
_ENCODINGS = [
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
]


class Text:
    def __init__(self, content: Content, encoding: str | None) -> None:
        self.content, self.name = content, content.name
        self._given = encoding
        self._found: str | None = None

    @cached_property
    def head(self) -> bytes:
        return next(self._blocks(), b"")

    def guessed_encoding(self) -> str | None:
        """A code page leaves no mark in a file, so it is only ever a guess."""
        return None if self._given or not self._found or self._found.startswith("utf") else self._found

    def whole(self, limit: int) -> bytearray | None:
        """All of it, unless that is over `limit` bytes."""
        content = bytearray()
        for block in self._blocks():
            content += block
            if len(content) > limit:
                return None
        self._check(content)
        return content

    def lines(self) -> Iterator[bytes]:
        """Blocks that end where a line does."""
        rest = b""
        for block in self._blocks():
            if end := line_end(block, len(block)):
                self._check(lines := b"".join([rest, memoryview(block)[:end]]))
                yield lines
            rest = block[end:] if end else rest + block
            if len(rest) > limits.ROW_BYTES:
                raise InputError(
                    f"{self.name} has a line of over {limits.size(limits.ROW_BYTES)}; the limit for one text "
                    f"is {limits.size(limits.TEXT_BYTES)}. Check that it is a table, with a row a line."
                )
        if rest:
            self._check(rest)
            yield rest + b"\n"

    def _blocks(self) -> Iterator[bytes]:
        decoder = None
        try:
            for at, block in enumerate(self.content.blocks()):
                block = block if at else block.removeprefix(codecs.BOM_UTF8)
                # ASCII reads the same in every code page, so the first block with more in it decides.
                if decoder is None and (encoding := self._encoding(block)) not in (None, "utf-8"):
                    decoder = codecs.getincrementaldecoder(str(encoding))()
                yield decoder.decode(block).encode() if decoder else block
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError:
            raise self._garbled() from None

    def _check(self, data: bytes | bytearray) -> None:
        offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
        try:
            pa.StringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
        except pa.ArrowInvalid:
            raise self._garbled() from None

    def _garbled(self) -> InputError:
        decoder, line = codecs.getincrementaldecoder(self._found or "utf-8")("replace"), 1
        with suppress(UnicodeError):
            for block in self.content.blocks():
                sound, fault, _ = decoder.decode(block).partition("\ufffd")
                line += sound.count("\n")
                if fault:
                    break
        return InputError(
            f"{self.name}, line {line}: this is not {self._found} text, as the rest is. The file is cut short "
            "or mixes encodings. Save it as UTF-8, or name its encoding with --encoding."
        )

    def _encoding(self, block: bytes) -> str | None:
        wide = b"\0" in block[:64]  # UTF-16 or UTF-32
        if self._found or (block.isascii() and not wide):
            return self._found
        import chardet

        # Plain ASCII lines say nothing about a code page, and would drown the few that do.
        lines = islice(filterfalse(bytes.isascii, block.split(b"\n")), 500)
        telling = block if wide else b"\n".join(lines)
        found = chardet.detect(
            telling, max_bytes=len(telling), include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        # The setting is for the files that need it: the others of the same run may be Unicode.
        self._found = found if found and found.startswith("utf") else self._given or found
        if not self._found:
            raise InputError(
                f"{self.name} is not a table in any form that can be read. "
                "Save it as CSV, Excel, Parquet or JSON."
            )
        return self._found


def line_end(data: bytes, before: int) -> int:
    """Just past the last line ending, or 0. A final CR may be half of a CRLF, so it waits."""
    return data.rfind(b"\n", 0, before) + 1 or data.rfind(b"\r", 0, min(before, len(data) - 1)) + 1
