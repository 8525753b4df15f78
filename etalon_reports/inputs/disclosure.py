"""What may be shown outside the HTML page and the workbook.

Text strays into every column: a swapped row, a pasted cell, a language model's echo. The PDF, the mail,
result.json and errors may hold no verbatim, so a value is shown only with good reason to think it a name.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.inputs.texts import clean

INVALID = "(invalid answers)"
# A value that this many verbatims carry is a name, even if a customer once wrote just that: "delivery".
_ESTABLISHED = 5
_LONGEST_NAME = 60
# With more unknown names than this, a model is answering freely, and only the commonest are categories.
MOST_UNKNOWN = 200
# Chinese, Japanese and Thai have no spaces, so a few letters count as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]*\w[^\s{_UNSPACED}]*")
_NAMES_AT_ONCE = 200


@dataclass(frozen=True)
class Value:
    """A value of a labelled file's category or slice column."""

    text: str
    carriers: int  # the verbatims that have it
    vouched: bool = False  # something else speaks for it, such as the model's using it too


def is_wordy(name: str) -> bool:
    """Four words or more."""
    return len(_WORD.findall(name[:500])) >= 4


def is_short(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and not is_wordy(name) and not re.search("[{}]", name)


def masked(row: int) -> str:
    return f"unrecognised (row {row})"


def stray_values(values: Sequence[Value], texts: Sequence[pa.ChunkedArray]) -> list[bool]:
    """For each value: is it more likely a text than a name? `texts` are the verbatims."""
    rare = [value.text for value in values if value.carriers < _ESTABLISHED]
    quotes = found_in(texts, rare)

    def is_stray(value: Value) -> bool:
        if value.carriers >= _ESTABLISHED:
            return False
        if is_wordy(value.text):
            return value.text in quotes or value.carriers + value.vouched < 2
        return value.text in quotes and not (value.vouched and value.carriers > 1)

    return list(map(is_stray, values))


def is_echo(answer: str, verbatims: Sequence[str]) -> bool:
    """Whether a model's answer may be taken from the `verbatims` that got it: each holds a word of it."""
    words = [word for word in map(_letters, _WORD.findall(answer)) if len(word) > 2 or not word.isascii()]
    pieces = [*words, *filter(None, [_letters(answer)] if " " in answer else [])]
    return all(any(piece in text for piece in pieces) for text in map(_letters, verbatims))


def found_in(texts: Sequence[pa.ChunkedArray], names: Sequence[str]) -> set[str]:
    """The names that are one of the texts or, if they are wordy, part of one. Case and punctuation do not count."""
    found: set[str] = set()
    for wordy in (False, True):
        own = [name for name in names if is_wordy(name) == wordy and _letters(name)]
        for start in range(0, len(own), _NAMES_AT_ONCE):
            some = own[start : start + _NAMES_AT_ONCE]
            # Arrow finds the few texts that are worth a closer look.
            pattern = "|".join(_GAP.join(_runs(name)[:12]) for name in some)
            pattern = pattern if wordy else f"^{_GAP}({pattern}){_GAP}$"
            near = (
                column.filter(pc.match_substring_regex(column, pattern, ignore_case=True)) for column in texts
            )
            suspects = {_letters(text) for column in near for text in column.to_pylist()}
            within = "\n".join(suspects) if wordy else suspects
            found.update(name for name in some if _letters(name) in within)
    return found


_GAP = r"[^\pL\pN]*"


def _runs(text: str) -> list[str]:
    """Its runs of letters and digits. An accented letter matches either way of writing it."""
    runs = re.findall(r"[^\W_]+", clean(text[:200]))
    return [re.sub("[\u00c0-\u024f\u1e00-\u1eff]", r"\\pL\\pM*", run) for run in runs]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, clean(text).casefold()))
