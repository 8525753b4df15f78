"""A file of any form as plain text. Unlike a table's reader, this leaves out no sheet, column, comment or member."""

import codecs
import email
import email.policy
import html
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from etalon_reports.archive.leaks import strings_in
from etalon_reports.errors import InputError
from etalon_reports.inputs.forms.unpack import Content

# Stands between two cells, and for a tag.
BETWEEN = "\x1f"
# Characters that two pieces of a long file share, so that no text is missed at the seam.
_OVERLAP = 20_000
_DEEPEST = 5
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_EXCEL_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TAG = re.compile("<[^<>]*>")


def from_file(name: str, path: Path) -> Content:
    return Content(name, lambda: path.open("rb"), path.stat().st_size, path)


def texts_in(content: Content, code_pages: Sequence[str], depth: int = 0) -> Iterator[str]:
    """Pieces of text, in every reading that might be the right one. A damaged file raises its library's error."""
    if depth > _DEEPEST:
        raise InputError(f"{content.name} is packed too many times.")
    for part in _parts(content):
        if isinstance(part, str):
            yield from _readings(part)
        elif part is content:
            yield from (reading for text in _decoded(part, code_pages) for reading in _readings(text))
        else:
            yield from texts_in(part, code_pages, depth + 1)


def _parts(content: Content) -> Iterator[str | Content]:
    """The texts and the files inside it, or else itself."""
    start = content.start
    if start.startswith(b"PAR1"):
        reader = _parquet
    elif start.startswith(b"PK\x03\x04"):
        reader = _zip
    elif start.startswith(b"\xd0\xcf\x11\xe0"):
        reader = _binary_workbook
    elif start[257:262] == b"ustar":
        reader = _tar
    elif re.match(rb"%PDF-\d", start):
        reader = _pdf
    elif content.name.endswith(".eml") or re.search(rb"(?m)^Message-ID: <", start):
        reader = _mail
    else:
        yield content
        return
    with content.as_file() as path:
        yield from reader(path)


def _parquet(path: Path) -> Iterator[str | Content]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        yield BETWEEN.join(strings_in([file.schema_arrow.names, file.metadata.metadata]))
        for batch in file.iter_batches(10_000):
            columns = (column for column in batch.columns if not pa.types.is_primitive(column.type))
            yield from (BETWEEN.join(strings_in(column.to_pylist())) for column in columns)


def _zip(path: Path) -> Iterator[str | Content]:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.bin" in archive.namelist():
            yield from _binary_workbook(path)
        for member in archive.infolist():
            yield Content(member.filename, partial(archive.open, member), member.file_size, None)


def _tar(path: Path) -> Iterator[str | Content]:
    with tarfile.open(path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            yield Content(member.name, partial(archive.extractfile, member), member.size, None)  # type: ignore[arg-type]


def _binary_workbook(path: Path) -> Iterator[str | Content]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for title in book.sheet_names:
        yield BETWEEN.join(strings_in(book.get_sheet_by_name(title, load_merged_cells=False).to_python()))


def _pdf(path: Path) -> Iterator[str | Content]:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as document:
        for at in range(document.count_attachments()):
            yield _in_memory("attachment", bytes(document.get_attachment(at).get_data()))
        yield "\n".join(page.get_textpage().get_text_range() for page in document)


def _mail(path: Path) -> Iterator[str | Content]:
    for part in email.message_from_bytes(path.read_bytes(), policy=email.policy.default).walk():
        yield BETWEEN.join(map(str, part.values()))
        if isinstance(payload := part.get_payload(decode=True), bytes):
            yield _in_memory("attachment", payload)


def _in_memory(name: str, content: bytes) -> Content:
    return Content(name, lambda: io.BytesIO(content), len(content), None)


def _decoded(content: Content, code_pages: Sequence[str]) -> Iterator[str]:
    """The file's text as UTF-8 and, if it is not that, in each other encoding.

    Guessing one encoding could miss the one accent that matters.
    """
    others: dict[str, None] = {}
    for text in _pieces(content, "utf-8"):
        if "\0" in text:
            others |= dict.fromkeys(_WIDE)
        if "\ufffd" in text:
            others |= dict.fromkeys(code_pages)
        yield text
    for encoding in others:
        yield from _pieces(content, encoding)


def _pieces(content: Content, encoding: str) -> Iterator[str]:
    """The file's text in overlapping pieces."""
    piece = ""
    for text in codecs.iterdecode(content.blocks(), encoding, errors="replace"):
        piece = piece[-_OVERLAP:] + text
        yield piece


def _readings(text: str) -> list[str]:
    """The text as it stands, without JSON's escapes, and without markup.

    Escapes are undone twice, as a model's answer may be JSON inside JSON.
    """
    once = _unescaped(text)
    plain = html.unescape(_EXCEL_ESCAPE.sub(lambda code: chr(int(code[1], 16)), _TAG.sub(BETWEEN, text)))
    return list(dict.fromkeys([text, once, _unescaped(once), plain]))


def _unescaped(text: str) -> str:
    return _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
