"""What a pack holds besides the archive's own files, which keep their paths."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from etalon_reports.archive import history
from etalon_reports.archive.manifest import Frozen, Sha256

README = "README.txt"
SUMS = "SHA256SUMS"
CONTENTS = "pack.json"
HISTORY = "history.csv"
ANSWERS = "answers.csv"

# The zip's comment is the hash of all that comes before, which covers the zip's own headers too.
_DIGITS = 64
UNSEALED = b"sha256:" + b"0" * _DIGITS


class Contents(Frozen):
    format: Literal[1] = 1
    heads: dict[str, Sha256]  # by model, the hash of its newest link
    # By path, the hash of a link or a result that is here with some names blanked, as they may quote a verbatim.
    redacted: dict[str, Sha256] = Field(default_factory=dict)
    without_answers: tuple[str, ...] = ()  # the folders of records of format 1 that have lost their inputs


def history_table(entries: list[history.HistoryEntry]) -> bytes:
    """The content of history.csv."""
    rows = list(map(history.row_of, sorted(entries, key=history.date_order)))
    return f"{history.as_csv(rows)}\n".encode("utf-8-sig")


def seal(path: Path) -> None:
    """Write the hash of the zip into its comment."""
    digest = _hash_before_seal(path)
    with path.open("r+b") as file:
        file.seek(-_DIGITS, 2)
        file.write(digest)


def is_seal_broken(path: Path, comment: bytes = b"") -> bool:
    """Whether the zip differs from the hash in its comment. One that was unpacked and zipped again has no seal."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(UNSEALED)))
        end = file.read()
    is_sealed = comment or re.fullmatch(b"sha256:[0-9a-f]{64}", end)
    return bool(is_sealed) and end[-_DIGITS:] != _hash_before_seal(path)


def _hash_before_seal(path: Path) -> bytes:
    digest, left = hashlib.sha256(), path.stat().st_size - _DIGITS
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, 2**20))):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest().encode()
