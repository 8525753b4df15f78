"""The words that the workbook writes and `correct` reads, in each language."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from etalon_reports.inputs.disclosure import masked
from etalon_reports.inputs.headings import plain
from etalon_reports.languages import translations
from etalon_reports.own_names import INVALID
from etalon_reports.settings import known_languages


@dataclass(frozen=True)
class Words:
    mistakes: str
    near_copies: str
    row: str
    text: str
    actual: str
    predicted: str
    decision: str
    label_is_right: str
    model_is_right: str
    leave_out: str
    no_topic: str
    missing: str


@cache
def words_in(language: str) -> Words:
    """The words in one language. If a translation changes, older workbooks can no longer be read."""
    pgettext = translations(language).pgettext
    return Words(
        # NOTE: A sheet's name has at most 31 characters and none of []:*?/\, and no two may be the same.
        mistakes=pgettext("sheet", "Mistakes"),
        near_copies=pgettext("sheet", "Near-copies"),
        # NOTE: The command `correct` reads these words back. No two may be alike, and none should change later.
        row=pgettext("read by correct", "Row"),
        text=pgettext("read by correct", "Text"),
        actual=pgettext("read by correct", "Actual"),
        predicted=pgettext("read by correct", "Predicted"),
        decision=pgettext("read by correct", "Decision"),
        label_is_right=pgettext("read by correct", "label is right"),
        model_is_right=pgettext("read by correct", "model is right"),
        leave_out=pgettext("read by correct", "leave out"),
        no_topic=pgettext("read by correct", "no topic"),
        missing=pgettext("read by correct", "(missing prediction)"),
    )


@cache
def in_every_language() -> tuple[Words, ...]:
    return tuple(map(words_in, known_languages()))


ENGLISH = words_in("en")
_MASKED = re.compile(re.escape(masked(0)).replace("0", r"\d+") + r"( \d+)?")


def term_of(cell: str) -> str | None:
    """The field of Words that a cell says, in any language, case, accents and punctuation."""
    return _terms().get(_bare(cell))


def own_heading(heading: str) -> str:
    """The heading for one of the etalon's columns, which must not pass for one of the sheet's own."""
    return f"{heading} (etalon)".strip() if term_of(heading) or not heading else heading


def is_stand_in(name: str) -> bool:
    """Does this name only stand where a category would, as "(invalid answers)" does?"""
    is_missing = any(name == words.missing for words in in_every_language())
    return is_missing or name == INVALID or bool(_MASKED.fullmatch(name))


@cache
def _terms() -> dict[str, str]:
    return {_bare(word): term for words in in_every_language() for term, word in vars(words).items()}


def _bare(text: str) -> str:
    return plain(unicodedata.normalize("NFD", text))
