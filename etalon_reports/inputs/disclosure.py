"""What may be shown outside the HTML page and the workbook.

Text strays into every column: a swapped row, a pasted cell, a language model's echo. The PDF, the mail,
result.json and errors may hold no verbatim, so a value is shown only with good reason to think it a name.
The fewer verbatims carry a value, the less it may have in common with one.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.inputs.texts import letters
from etalon_reports.own_names import INVALID

# A value that this many verbatims carry is a name, even if a customer once wrote just that: "delivery".
ESTABLISHED = 5
# This many verbatims show which words are common.
SAMPLE = 5_000
_LONGEST_NAME = 60
# With more unknown names than this, a model is answering freely, and only the commonest are categories.
_MOST_UNKNOWN = 200
# Chinese, Japanese and Thai have no spaces, so a few letters count as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]*\w[^\s{_UNSPACED}]*")
_JOINT = re.compile(r"[-_.,;:/|]")
_CONTACT = re.compile(r"\w@\w|\d(\W{0,2}\d){6}")
_SENTENCE = re.compile(r"[.!。]\W*$|^I\b|\bI('| [a-z])|(?i:\b(sorry|cannot)\b)")
# A search starts from this much of a name or a text, and Python confirms the few hits.
_NAME_START, _TEXT_START = 24, 7
_NAMES_AT_ONCE = 500


@dataclass(frozen=True)
class Value:
    """A label, a slice, a main topic or a model's answer, with all that is known about it."""

    text: str
    carriers: int  # the verbatims that a labelled file gives it to
    answers: int = 0  # the verbatims that the model gives it to
    vouched: bool = False  # something else speaks for it, such as a score column
    misplaced: bool = False  # it stands where a text should, or in a swapped row
    cell: str = ""  # the cell that it was split from
    sources: Sequence[str] = ()  # of an answer that few verbatims got: their texts


class _Hide(Enum):
    NEVER = auto()
    IF_COPY = auto()  # it, or its cell, holds the whole of a telling verbatim
    IF_QUOTE = auto()  # that, or either is any verbatim, or it is a telling part of one
    ALWAYS = auto()


def is_wordy(name: str) -> bool:
    """Has it four words or more? In "Main topic > Category", each level counts alone."""
    return any(len(_WORD.findall(level)) >= 4 for level in name[:500].split(" > ", 1))


def _is_telling(text: str) -> bool:
    """Could one know a verbatim by it? Four words will do, as will a mail address or a phone number."""
    return is_wordy(_JOINT.sub(" ", text[:500])) or bool(_CONTACT.search(text[:500]))


def _is_one_word(text: str) -> bool:
    return len(_WORD.findall(_JOINT.sub(" ", text))) <= 1 and not _is_telling(text)


def may_be_a_name(answer: str) -> bool:
    """Whether an unknown answer has the form of a name, and not that of a sentence or a record."""
    if len(answer) > _LONGEST_NAME or re.search("[{}]", answer):
        return False
    return not (is_wordy(answer) and _SENTENCE.search(answer))


def masked(row: int) -> str:
    return f"unrecognised (row {row})"


def stray_values(values: Sequence[Value], texts: Sequence[pa.ChunkedArray]) -> list[bool]:
    """For each value of a labelled file: is it more likely a text than a name? `texts` are the verbatims."""
    return _hidden(values, list(map(_label_rule, values)), texts)


def stray_names(
    values: Sequence[Value], texts: Sequence[pa.ChunkedArray], sample: Sequence[str]
) -> list[bool]:
    """The same for labels and answers together. `sample` is some of the verbatims."""
    unknown = sorted(filter(_is_unknown, values), key=lambda value: (-value.answers, value.text))
    if len(unknown) > _MOST_UNKNOWN:
        unknown = [value for value in unknown[:_MOST_UNKNOWN] if value.answers > 1]
    common = _letters_of(sample)
    of_answer = {value.text: _answer_rule(value, common) for value in unknown}
    rules = [
        of_answer.get(value.text, _Hide.ALWAYS) if _is_unknown(value) else _label_rule(value)
        for value in values
    ]
    return _hidden(values, rules, texts)


def _is_unknown(value: Value) -> bool:
    """Do only the model's answers have it?"""
    return value.answers > 0 and not value.carriers


def _label_rule(label: Value) -> _Hide:
    if label.carriers >= ESTABLISHED:
        return _Hide.NEVER if label.answers > 1 else _Hide.IF_COPY
    is_repeated, is_backed = label.carriers > 1, label.vouched or label.answers > 0
    if label.misplaced and not is_repeated:
        return _Hide.ALWAYS
    if is_wordy(label.text):
        return _Hide.IF_QUOTE if is_repeated or is_backed else _Hide.ALWAYS
    return _Hide.NEVER if is_repeated and is_backed else _Hide.IF_QUOTE


def _answer_rule(answer: Value, sample: Sequence[str]) -> _Hide:
    is_established = answer.answers >= ESTABLISHED
    if answer.text == INVALID or not may_be_a_name(answer.text):
        return _Hide.ALWAYS
    if is_established and _is_one_word(answer.text):
        return _Hide.IF_COPY
    if answer.misplaced or (not is_established and (is_wordy(answer.text) or _is_echo(answer, sample))):
        return _Hide.ALWAYS
    return _Hide.IF_QUOTE


def _is_echo(answer: Value, sample: Sequence[str]) -> bool:
    """Do half of the verbatims that got this answer hold it, or one of its rare words?"""
    if not answer.sources:  # with no texts to check, a lone answer passes only as a short code
        is_code = answer.text.isidentifier() or answer.text.isdecimal()
        return _is_telling(answer.text) or (answer.answers == 1 and not is_code)
    whole, *words = _letters_of([answer.text, *_WORD.findall(_JOINT.sub(" ", answer.text))])
    pieces = [word for word in words if _is_rare(word, sample)]
    pieces = [piece for piece in (whole, *pieces) if _says_something(piece)]
    holders = [text for text in _letters_of(answer.sources) if any(piece in text for piece in pieces)]
    return len(holders) >= len(answer.sources) / 2


def _is_rare(word: str, sample: Sequence[str]) -> bool:
    return len(list(islice((text for text in sample if word in text), ESTABLISHED))) < ESTABLISHED


def _hidden(values: Sequence[Value], rules: Sequence[_Hide], texts: Sequence[pa.ChunkedArray]) -> list[bool]:
    """For each value: does its rule hide it? Most names need no look at the texts, which may be millions."""
    wholes: set[str] = set()
    parts: set[str] = set()
    for value, rule in zip(values, rules, strict=True):
        if rule is _Hide.IF_COPY:
            wholes.update(filter(_is_telling, (value.text, value.cell)))
        elif rule is _Hide.IF_QUOTE:
            wholes.update((value.text, value.cell))
            parts.update([value.text] if _may_be_a_piece(value) else [])
    copies, pieces = _found_in(texts, wholes - {""}, parts)

    def is_hidden(value: Value, rule: _Hide) -> bool:
        copied = copies & {value.text, value.cell}
        if rule is _Hide.IF_COPY:
            return any(map(_is_telling, copied))
        if rule is _Hide.IF_QUOTE:
            return bool(copied) or value.text in pieces
        return rule is _Hide.ALWAYS

    return list(map(is_hidden, values, rules))


def _may_be_a_piece(value: Value) -> bool:
    """Could it be a piece of a verbatim? Pasted text keeps its spaces, so the label lost-or-stolen-card is none."""
    is_tag = value.carriers > 0 and re.fullmatch(r"[^\W\d]+([-_][^\W\d]+)+", value.text)
    return _is_telling(value.text) and not is_tag


def _found_in(
    texts: Sequence[pa.ChunkedArray], wholes: set[str], parts: set[str]
) -> tuple[set[str], set[str]]:
    """The `wholes` that are a text or hold a telling one, and the `parts` that are in a text. Only letters count."""
    whole_letters, part_letters = _by_name(wholes), _by_name(parts)
    room = 2 * max((len(name.encode()) for name in wholes), default=0) + 16  # for spaces and punctuation
    starts = _windows(whole_letters.values())

    def search(chunk: pa.Array) -> tuple[set[str], set[str]]:
        if not part_letters:
            chunk = chunk.filter(pc.less_equal(pc.binary_length(pc.ascii_trim_whitespace(chunk)), room))
        own = letters(chunk)
        near = pc.and_(
            pc.less_equal(pc.binary_length(own), room),
            pc.is_in(pc.binary_slice(own.view(pa.binary()), 0, _TEXT_START), starts),
        )
        suspects = dict(zip(own.filter(near).to_pylist(), chunk.filter(near).to_pylist(), strict=True))
        return set(_copies(whole_letters, suspects)), set(_pieces(part_letters, own))

    chunks = [chunk for column in texts for chunk in column.chunks] if whole_letters else []
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(search, chunks))
    return {name for copies, _ in found for name in copies}, {name for _, pieces in found for name in pieces}


def _by_name(names: Collection[str]) -> dict[str, str]:
    """The letters of each name."""
    return {name: own for name, own in zip(names, _letters_of(names), strict=True) if _says_something(own)}


def _windows(names: Iterable[str]) -> pa.Array:
    """All that a text can start with, if one of the names holds it."""
    encoded = (name.encode() for name in names)
    found = {name[at : at + _TEXT_START] for name in encoded for at in range(len(name))}
    return pa.array(found, pa.binary())


def _copies(names: dict[str, str], texts: dict[str, str]) -> Iterator[str]:
    """The names that are a text, or hold a telling one.

    `names` gives the letters of each name, and `texts` each text by its letters.
    """
    joined = "\n".join(names.values())
    held = [own for own, text in texts.items() if own in joined and _is_telling(text)]
    return (name for name, own in names.items() if own in texts or any(text in own for text in held))


def _pieces(names: dict[str, str], texts: pa.Array) -> Iterator[str]:
    """The names whose letters are inside one of the texts."""
    listed = list(names)
    for start in range(0, len(listed), _NAMES_AT_ONCE):
        some = listed[start : start + _NAMES_AT_ONCE]
        pattern = "|".join(names[name][:_NAME_START] for name in some)
        suspects = "\n".join(texts.filter(pc.match_substring_regex(texts, pattern)).to_pylist())
        yield from (name for name in some if names[name] in suspects)


def _says_something(piece: str) -> bool:
    """Is it long enough to give something away? Two Latin letters, such as NA, are not."""
    return len(piece.encode()) > 2


def _letters_of(texts: Collection[str]) -> list[str]:
    return letters(pa.array(list(texts), pa.string())).to_pylist()
