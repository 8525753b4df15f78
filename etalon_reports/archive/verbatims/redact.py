"""A result or an answer sheet with the same figures, and no trace of the wanted verbatims."""

import json
from dataclasses import replace

import numpy as np

from etalon_reports.archive.leaks import ERASED, blanked, names_in, strings_in
from etalon_reports.archive.verbatims.wanted import Wanted
from etalon_reports.evaluation.result import Result
from etalon_reports.evaluation.sheet import BY_TEXT, AnswerSheet


class Redactor:
    """Takes the wanted verbatims out of results and answer sheets.

    One serves a whole erasure, so that a model's records get the same blanks and keys, and still pair.
    """

    def __init__(self, wanted: Wanted, link: int = 0) -> None:
        self._wanted, self._link = wanted, link
        self._blanks: dict[str, str] = {}
        # A text's key would confirm a guess at it. A random one confirms nothing.
        self._keys = np.random.default_rng().integers(2**64, size=wanted.keys.size, dtype=np.uint64)

    def redact(self, content: bytes) -> bytes:
        """A result or an answer sheet without the verbatims: the very same bytes if it holds none."""
        return self._sheet(content) if content.startswith(b"PK") else self._result(content)

    def _result(self, content: bytes) -> bytes:
        leaks = list(filter(self._wanted.is_leak, names_in(Result.from_json(content))))
        leaks += filter(self._wanted.is_in, set(strings_in(json.loads(content))))
        return blanked(content, {text: self._blank(text) for text in leaks})

    def _sheet(self, content: bytes) -> bytes:
        sheet, wanted = AnswerSheet.from_bytes(content), self._wanted
        names = filter(None, [*sheet.names, *sheet.slices])
        blanks = {name: self._blank(name) for name in names if wanted.is_leak(name)}
        has_key = sheet.keyed_by == BY_TEXT and sheet.has(wanted.keys).any()
        if not (blanks or has_key):
            return content
        sheet = sheet.rekeyed(wanted.keys, self._keys) if has_key else sheet
        slices = {name and blanks.get(name, name): own for name, own in sheet.slices.items()}
        return replace(
            sheet, names=[blanks.get(name, name) for name in sheet.names], slices=slices
        ).to_bytes()

    def _blank(self, text: str) -> str:
        return self._blanks.setdefault(text, f"{ERASED}{self._link}.{len(self._blanks) + 1})")
