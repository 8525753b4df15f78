"""Writing reports to a folder."""

import io
import logging
import os
import tempfile
import zipfile
from itertools import count
from pathlib import Path

from etalon_reports.errors import InputError, refuse_url

log = logging.getLogger(__name__)


def save(folder: str | Path, files: dict[str, bytes]) -> list[Path]:
    """Write the files into the folder, in place of earlier ones, and return their paths."""
    refuse_url(folder)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Written aside first, so that a full disk leaves the earlier reports whole.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as aside:
            for name, content in files.items():
                Path(aside, name).write_bytes(content)
            for name, content in files.items():
                if name.endswith(".xlsx"):
                    _keep_if_edited(folder / name, content)
                os.replace(Path(aside, name), folder / name)
    except OSError as error:
        raise InputError(f"The reports cannot be written to {folder}: {error.strerror}.") from None
    return [folder / name for name in files]


def set_aside(file: Path, word: str) -> Path:
    """Rename the file to the first free name such as report-edited-1.xlsx, and return that path."""
    names = (file.with_stem(f"{file.stem}-{word}-{number}") for number in count(1))
    return file.rename(next(name for name in names if not os.path.lexists(name)))


def _keep_if_edited(workbook: Path, new: bytes) -> None:
    """Rename a workbook that another program has saved, as it may hold decisions, labels or notes."""
    if not workbook.is_file() or _stamps(workbook) == _stamps(io.BytesIO(new)):
        return
    log.warning("%s was edited, so it is kept as %s.", workbook, set_aside(workbook, "edited").name)


def _stamps(workbook: Path | io.BytesIO) -> set[tuple[object, ...]]:
    """The dates and modes in its zip directory. Ours are fixed, and a spreadsheet program writes others."""
    try:
        with zipfile.ZipFile(workbook) as archive:
            return {(part.date_time, part.external_attr) for part in archive.infolist()}
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):  # it may have a password
        return set()
