"""The verbatims to erase, and what counts as holding one.

A long one counts wherever its letters stand. A short one, such as "ok", counts only as a whole text.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.archive.verbatims.readable import BETWEEN
from etalon_reports.arrays import Keys
from etalon_reports.errors import InputError
from etalon_reports.inputs import texts
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.disclosure import ESTABLISHED, is_wordy
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.forms.text import ENCODINGS
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.table import flags, header_missing
from etalon_reports.settings import Settings

# With this many letters a text is no longer one that anybody might write. Several words need fewer.
_LONG, _LONG_IN_WORDS = 20, 12
# A rare name of several words and this many letters, which a verbatim holds, was taken from it.
_PIECE = 8
# A longer text is known by so many of its first letters, since reports and models cut it short.
_OPENING = 200
# A short name that labels this many verbatims is a name.
_ESTABLISHED_IF_SHORT = 2
# Chinese, Japanese and Thai have no spaces to end a word.
_WORD_LETTER = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff]"
_GAP = re.compile(r"[\W_]+")
_ASCII_GAPS = bytes(code for code in range(128) if not chr(code).isalnum())


def read_wanted(location: str) -> list[str]:
    """The verbatims in the text column of a request."""
    source = Source(location)
    no_heading = InputError(f"{source.name} has no text column. Put the verbatims under the heading TEXT.")
    try:
        with open_table(source, Settings()) as (table, _):
            column = Columns(table, Settings()).find("text")
            if column is None or table.headerless:
                raise no_heading
            found = {texts.clean(text) for batch in table for text in batch.text(column).to_pylist()} - {""}
    except InputError as error:
        # The reader's advice for a missing header names options that `erase` lacks.
        if error.args == header_missing(source.name).args:
            raise no_heading from None
        raise
    if not found:
        raise InputError(f"{source.name} holds no verbatim. Put them under the heading TEXT.")
    return sorted(found)


class Wanted:
    """The verbatims to erase, with the tests for whether a text, a table or a name holds one."""

    def __init__(self, verbatims: list[str], names: Mapping[str, int], encodings: Iterable[str]) -> None:
        """`names` are the archive's categories and slices with their sizes; `encodings` those that it was told."""
        self.count = len(verbatims)
        self.keys = np.unique(texts.keys(pa.array(verbatims, pa.string())))
        self._any_spelling = _spelling_keys(pa.array(verbatims, pa.string()))
        self._names = {
            _letters(name)
            for name, size in names.items()
            if size >= (ESTABLISHED if _is_long(name) else _ESTABLISHED_IF_SHORT)
        }
        long = {text for text in verbatims if _is_long(text) and _letters(text) not in self._names}
        self._long = {_letters(text) for text in long}
        self.short = set(verbatims) - long
        self._short_keys = _spelling_keys(pa.array(sorted(self.short), pa.string()))
        # Outside the text column, a category's name or a number is more likely a label or an ID.
        telling = [
            text for text in self.short if any(map(str.isalpha, text)) and _letters(text) not in self._names
        ]
        self._telling_keys = _spelling_keys(pa.array(telling, pa.string()))
        # Code pages that spell the verbatims alike need one reading between them.
        pages = [*encodings, *(page for page in ENCODINGS if not page.startswith(("utf", "ascii")))]
        spellings = {tuple(text.encode(page, "ignore") for text in long): page for page in reversed(pages)}
        self.code_pages = list(spellings.values())

    def add_spellings(self, source: Source, settings: Settings) -> None:
        """Add the keys of the verbatims as this etalon spells them, which is how its answer sheets know them."""
        with suppress(InputError), open_table(source, settings) as (table, _):
            columns = Columns(table, settings).candidates("text")
            for cells in (batch.text(at) for batch in table for at in columns):
                is_wanted = np.isin(_spelling_keys(cells), self._any_spelling)
                self.keys = np.union1d(self.keys, texts.keys(cells)[is_wanted])

    def is_in(self, text: str) -> bool:
        """Whether it holds a long verbatim, whatever its case, spacing, punctuation or Unicode form."""
        folded = _folded(text)
        letters = _squeezed(folded)
        for own in (own for own in self._long if own[:_LONG] in letters):
            if own[:_OPENING] in letters and _stands_alone(own, folded):
                return True
            if any(_ends_with_start(own, _letters(cut)) for cut in text.split("…")[:-1]):
                return True
        return False

    def is_cell_of(self, text: str, *, names_too: bool) -> bool:
        """Whether a short verbatim is a whole cell, or a whole string, of a report."""
        folded = _folded(text)
        own = (_spelling(each) for each in self.short if names_too or _letters(each) not in self._names)
        cells = (r"[\W_]*".join(map(re.escape, _folded(each))) for each in own)
        edge, gap = f'["{BETWEEN}]', rf'[^\w"{BETWEEN}]*'
        return any(re.search(edge + gap + cell + gap + edge, folded) for cell in cells)

    def is_row_of(self, source: Source, settings: Settings) -> bool:
        """Whether a short verbatim is in a column of texts. What is no table has none.

        Besides the text column, that is any whose cells mostly differ, since a text may be under any heading.
        """
        with suppress(InputError), open_table(source, settings) as (table, _):
            text_columns = set()
            with suppress(InputError):  # the settings may name a column that this file lacks
                text_columns = set(Columns(table, settings).candidates("text"))
            for batch in table:
                for at, column in enumerate(batch.cells):
                    if at in text_columns or _mostly_differ(column):
                        keys = self._short_keys if at in text_columns else self._telling_keys
                        if np.isin(_spelling_keys(batch.text(at)), keys).any():
                            return True
        return False

    def is_leak(self, name: str) -> bool:
        """Whether a category's or a slice's name is a verbatim, holds one, or is a piece of one."""
        letters = _letters(name)
        if letters in self._names:
            return False
        could_quote = _is_long(name) or (len(letters) >= _PIECE and len(name.split()) > 1)
        is_piece = could_quote and any(letters in own for own in self._long)
        return is_piece or self.is_in(name) or any(_quotes(name, each) for each in self.short)


def _quotes(name: str, short: str) -> bool:
    """Whether a name is a short verbatim, or holds one that is more than a common word."""
    letters = _letters(short)
    return _spelling(name) == _spelling(short) or (
        len(letters) >= _PIECE and _stands_alone(letters, _folded(name))
    )


def _mostly_differ(column: pa.Array) -> bool:
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return is_text and pc.count_distinct(column).as_py() > len(column) / 2


def _spelling(text: str) -> str:
    """What is left of a text without case, spacing and punctuation. With no letter, as in "1.5", it all stays."""
    return _letters(text) if any(map(str.isalpha, text)) else texts.clean(text)


def _spelling_keys(cells: pa.Array) -> Keys:
    """Each cell's `_spelling` as a key, for whole columns."""
    has_letter = flags(pc.match_substring_regex(cells, r"\pL"))
    return np.where(has_letter, texts.loose_keys(cells), texts.keys(cells))


def _is_long(text: str) -> bool:
    return len(_letters(text)) >= (_LONG_IN_WORDS if is_wordy(text) else _LONG)


def _stands_alone(letters: str, folded: str) -> bool:
    """Whether they stand there as whole words: "my order is 12" is not in "my order is 120"."""
    pattern = r"[\W_]*".join(letters[:_OPENING])
    start = f"(?<!{_WORD_LETTER})" if re.match(_WORD_LETTER, letters) else ""
    end = f"(?!{_WORD_LETTER})" if len(letters) <= _OPENING and re.match(_WORD_LETTER, letters[-1]) else ""
    return bool(re.search(start + pattern + end, folded))


def _ends_with_start(letters: str, cut: str) -> bool:
    """Whether `cut` ends with the beginning of a verbatim's `letters`."""
    start = cut.rfind(letters[:_LONG])
    return start >= 0 and letters.startswith(cut[start:])


def _letters(text: str) -> str:
    """The text's letters and digits, without case."""
    return _squeezed(_folded(text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _squeezed(text: str) -> str:
    """The text without its spaces and punctuation."""
    # Most gaps are ASCII, and bytes lose those many times as fast as a pattern does.
    text = text.encode(errors="ignore").translate(None, _ASCII_GAPS).decode()
    return text if text.isascii() else _GAP.sub("", text)
