"""A verbatim is its text: in NFC, trimmed, with whitespace collapsed. It is known by a hash of that."""

import string
import unicodedata
from operator import methodcaller
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from etalon_reports.arrays import Ints, Keys, look_up

NO_TEXT = xxh3_64_intdigest(b"")
_WITHOUT_PUNCTUATION = methodcaller("translate", None, (string.punctuation + string.whitespace).encode())


def clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def keys(texts: pa.Array) -> Keys:
    """64 bits: two of a million different texts share a key once in 37 million runs."""
    encoded = _as_bytes(texts)
    if (untidy := _untidy(texts)).size:
        encoded[untidy] = [clean(text.decode()).encode() for text in encoded[untidy]]
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts))


def loose_keys(texts: pa.Array) -> Keys:
    """The same for texts that differ only in letter case, punctuation or spacing."""
    letters = pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN\pM\pS\x00-\x7f]+", "")
    squeezed = map(_WITHOUT_PUNCTUATION, _as_bytes(pc.utf8_normalize(letters, "NFC")))
    return np.fromiter(map(xxh3_64_intdigest, squeezed), np.uint64, len(texts))


def id_keys(ids: pa.Array) -> Keys:
    """pandas writes 7 as 7.0 in a column that has a gap."""
    if pc.any(pc.match_substring(ids, ".0")).as_py():
        ids = pc.replace_substring_regex(ids, r"^\s*(\d+)\.0+\s*$", r"\1")
    return keys(ids)


def find(wanted: Keys, among: Keys) -> Ints:
    """Each key's index in the sorted `among`, or -1."""
    order = np.argsort(wanted)
    found = np.empty(wanted.size, np.int64)
    found[order] = look_up(wanted[order], among)
    return found


def _as_bytes(texts: pa.Array) -> NDArray[Any]:
    return texts.view(pa.binary()).to_numpy(zero_copy_only=False, writable=True)


def _untidy(texts: pa.Array) -> Ints:
    """The rows that `clean` might change, told from their bytes: most need nothing."""
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, texts.offset * 4)
    if offsets[0] == offsets[-1]:
        return np.empty(0, np.int64)
    data = np.frombuffer(data_buffer, np.uint8, offsets[-1] - offsets[0], offsets[0])
    offsets = offsets - offsets[0]
    starts, ends = offsets[:-1], offsets[1:]
    filled = np.flatnonzero(starts < ends)
    space = data == 32
    # C2 opens the no-break space. From CC on come combining marks and the other wide spaces.
    odd = (data < 32) | (data == 0xC2) | (data >= 0xCC)
    odd[1:] |= space[1:] & space[:-1]
    starts, ends = starts[filled], ends[filled]
    return filled[np.logical_or.reduceat(odd, starts) | space[starts] | space[ends - 1]]
