"""Bytes in any encoding in, blocks of UTF-8 out."""

import codecs
from array import array
from collections.abc import Iterator
from functools import cached_property

import chardet
import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms.unpack import Content
from etalon_reports.spelling import setting

# What spreadsheets and editors write. Left to choose among all encodings, chardet takes
# a short French file for DOS Greek.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
]


class Text:
    def __init__(self, content: Content, code_page: str | None) -> None:
        self.content, self.name = content, content.name
        start = next(content.blocks(limits.DETECTED_BYTES), b"")
        is_whole = len(start) < limits.DETECTED_BYTES
        start = start if is_whole else start[: _line_end(start) or None]
        found = chardet.detect(
            start, max_bytes=limits.DETECTED_BYTES, include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
        if found in (None, "ascii"):
            found = "utf-8" if is_whole and start.isascii() else code_page or "utf-8"
        # The setting is for the files that need it: the others of the same run may be Unicode.
        self.encoding = found if found.startswith("utf") else code_page or found
        self._is_guess = not code_page and not found.startswith("utf")

    @cached_property
    def head(self) -> bytes:
        return next(self._blocks(), b"")

    def guessed_encoding(self) -> str | None:
        """The code page, if it was guessed. None for Unicode, and for one that the settings name."""
        return self.encoding if self._is_guess else None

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
            if end := _line_end(block):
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
        if self.encoding == "utf-8":  # Arrow checks it several times as fast as Python decodes it
            yield from self.content.blocks()
            return
        try:
            yield from map(str.encode, codecs.iterdecode(self.content.blocks(), self.encoding))
        except UnicodeError:
            raise self._garbled() from None

    def _check(self, data: bytes | bytearray) -> None:
        """Refuse bytes that are not UTF-8."""
        ends = pa.py_buffer(array("i", [0, len(data)]))
        try:
            pa.StringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
        except pa.ArrowInvalid:
            raise self._garbled() from None

    def _garbled(self) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding} text throughout: it is cut short, mixes encodings, or is "
            f"no table. Save it as CSV in UTF-8, or name its encoding with {setting('encoding')}."
        )


def _line_end(data: bytes) -> int:
    """Just past the last line ending, or 0. A final CR may be half of a CRLF, so it waits."""
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
