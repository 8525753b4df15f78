"""A file of any form in, a Table out. The form is told from the content, not from the name."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from etalon_reports.errors import InputError
from etalon_reports.inputs.forms import delimited, fasttext, frames, json_files, tools
from etalon_reports.inputs.forms.text import Text
from etalon_reports.inputs.forms.unpack import Content, open_content
from etalon_reports.inputs.headings import places
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.table import Table
from etalon_reports.settings import Settings, listed

_JSON = re.compile(rb'\{\s*["}]|\[\s*[\[\]{"]|\[[\d\s,.-]+\]\s*$')
# A first line that starts or ends with a label.
_FASTTEXT = re.compile(rb"__label__[^\s,;]*(\s|,? |$)|[^\n]* __label__\S+ *\r?(\n|$)")


@contextmanager
def open_table(source: Source, settings: Settings) -> Iterator[tuple[Table, Path | None]]:
    """The table, and the local file that it is read from. Data in memory and a folder have none."""
    with ExitStack() as stack:
        try:
            table, path = _open(source, settings, stack)
        except RecursionError:
            raise InputError(
                f"{source.name} is nested too deeply to be a table. Save a list of records."
            ) from None
        ignored = places(table.columns, listed(settings.ignore_column))
        yield tools.recognise(table).without(ignored), path


def _open(source: Source, settings: Settings, stack: ExitStack) -> tuple[Table, Path | None]:
    if source.in_memory:
        return frames.read_memory(source.name, source.location), None
    if not source.remote and (folder := Path(source.location).expanduser()).is_dir():
        from etalon_reports.inputs.forms import parquet

        return parquet.read_folder(source.name, folder, settings), None
    path = stack.enter_context(source.local())
    return _read(open_content(source.name, path, stack), settings, stack), path


def _read(content: Content, settings: Settings, stack: ExitStack) -> Table:
    if content.start.startswith(b"PAR1"):
        from etalon_reports.inputs.forms import parquet

        return parquet.read(content.name, stack.enter_context(content.as_file()))
    if content.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from etalon_reports.inputs.forms import workbook

        return workbook.read(content.name, stack.enter_context(content.as_file()), settings)
    text = Text(content, settings.encoding)
    start = text.head.lstrip()
    if not start:
        raise InputError(f"{content.name} is empty. Check that it was saved whole.")
    if _JSON.match(start) or re.search(r"(?i)\.jsonl?$", content.name):
        table = json_files.read(text)
    elif _FASTTEXT.match(start):
        table = fasttext.read(text)
    elif re.search(r"(?i)\.(xlsx|ods|parquet|zip)$", content.name) and not content.packed:
        raise InputError(f"{content.name} is damaged, or is not what its name says. Save or upload it again.")
    else:
        table = delimited.read(text, settings)
    table.guessed_encoding = text.guessed_encoding
    return table
