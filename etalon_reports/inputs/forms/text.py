"""Bytes in any encoding in, blocks of UTF-8 out."""

import codecs
from collections.abc import Iterator
from functools import cached_property

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits
from etalon_reports.inputs.forms.unpack import Content

# What spreadsheets and editors write. Left to choose among all encodings, chardet takes
# a short French file for DOS Greek.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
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
        return next(self.blocks(), b"")

    def guessed_encoding(self) -> str | None:
        """A code page leaves no mark in a file, so it is only ever a guess."""
        return None if not self._found or self._found.startswith("utf") else self._found

    def blocks(self) -> Iterator[bytes]:
        decoder, line = None, 1
        for block in self.content.blocks():
            # ASCII reads the same in every code page, so the first block with more in it decides.
            if decoder is None and (encoding := self._encoding(block)):
                decoder = codecs.getincrementaldecoder(encoding)()
            try:
                decoded = decoder.decode(block).encode() if decoder else block
            except UnicodeError as error:
                line += block[: getattr(error, "start", 0)].count(b"\n")
                raise InputError(
                    f"{self.name}, line {line}: this is not {encoding} text, as the lines before it are. "
                    "Save the whole file as UTF-8, or name its encoding with --encoding."
                ) from None
            yield decoded if line > 1 else decoded.removeprefix(codecs.BOM_UTF8)
            line += block.count(b"\n")
        if decoder and decoder.getstate()[0]:
            raise InputError(f"{self.name} ends in the middle of a character. Save or upload it again.")

    def lines(self) -> Iterator[bytes]:
        """Blocks that end where a line does."""
        rest = b""
        for block in self.blocks():
            rest += block
            if end := line_end(rest, len(rest)):
                yield rest[:end]
                rest = rest[end:]
            if len(rest) > limits.ROW_BYTES:
                raise InputError(
                    f"{self.name} has a line of over {limits.size(limits.ROW_BYTES)}; the limit for one text "
                    f"is {limits.size(limits.TEXT_BYTES)}. Check that it is a table, with a row a line."
                )
        if rest:
            yield rest + b"\n"

    def _encoding(self, block: bytes) -> str | None:
        if self._given or self._found or (block.isascii() and b"\0" not in block[:64]):
            return self._given or self._found
        import chardet

        self._found = chardet.detect(
            block, max_bytes=len(block), include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        if not self._found:
            raise InputError(
                f"{self.name} is not a table in any form that can be read. "
                "Save it as CSV, Excel, Parquet or JSON."
            )
        return self._found


def line_end(data: bytes, before: int) -> int:
    """Just past the last line ending, or 0. A final CR may be half of a CRLF, so it waits."""
    return data.rfind(b"\n", 0, before) + 1 or data.rfind(b"\r", 0, min(before, len(data) - 1)) + 1
