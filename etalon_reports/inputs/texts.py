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

from etalon_reports.arrays import Ints, Keys
from etalon_reports.inputs.table import flags

NO_TEXT = xxh3_64_intdigest(b"")
# Common letters and signs that are not whitespace and that NFC never touches, whatever is beside them.
SETTLED = (
    " -~\u00a1-\u02ff\u0388-\u0482\u048a-\u052f\u05d0-\u05ea\u060c\u061b-\u064a\u0660-\u066f\u0671-\u06d3"
    "\u0900-\u093b\u093d-\u0950\u0960-\u097f\u2010-\u2027\u2030-\u205e\u20a0-\u20bf\u3001-\u3029"
    "\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff9f\U0001f300-\U0001faff"
)
_WITHOUT_PUNCTUATION = methodcaller("translate", None, (string.punctuation + string.whitespace).encode())
_LOWER = bytes(range(256)).lower()
_ASCII_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_NOT_IN_UTF8 = b"\xff"


def clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def keys(texts: pa.Array) -> Keys:
    """A 64-bit hash of each cleaned text. Two of a million texts share one once in 37 million runs."""
    encoded = _as_bytes(texts)
    if (suspects := _suspects(texts)).size:
        # Most have only a stray space or a line break, which Arrow removes at a tenth of Python's cost.
        one_line = pc.replace_substring(texts.take(suspects), "\n", " ")
        squeezed = pc.ascii_trim(pc.replace_substring(one_line, "  ", " "), " ")
        encoded[suspects] = _as_bytes(squeezed)
        untidy = suspects[flags(pc.match_substring_regex(squeezed, f"[^{SETTLED}]|  "))]
        encoded[untidy] = [clean(text.decode()).encode() for text in encoded[untidy]]
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts))


def loose_keys(texts: pa.Array) -> Keys:
    """Keys that are equal for texts that differ only in letter case, punctuation or spacing."""
    letters = pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN\pM\pS\x00-\x7f]+", "")
    unsettled = pc.match_substring_regex(letters, f"[^\\x00-\\x7f{SETTLED}]")
    letters = pc.replace_with_mask(letters, unsettled, pc.utf8_normalize(letters.filter(unsettled), "NFC"))
    squeezed = map(_WITHOUT_PUNCTUATION, _as_bytes(letters))
    return np.fromiter(map(xxh3_64_intdigest, squeezed), np.uint64, len(texts))


def letters(texts: pa.Array) -> pa.Array:
    """Only the letters and digits of each text, in lower case and without accents."""
    if not len(texts):
        return texts
    beyond_ascii = pc.invert(pc.string_is_ascii(texts))
    plain = pc.utf8_lower(pc.utf8_normalize(texts.filter(beyond_ascii), "NFKD"))
    plain = pc.replace_substring(pc.replace_substring(plain, "ß", "ss"), "ς", "σ")
    plain = pc.replace_substring_regex(plain, r"[^\pL\pN\x00-\x7f]+", "")
    encoded = pc.replace_with_mask(texts, beyond_ascii, plain).view(pa.binary())
    # One pass over all the bytes is many times faster than a pattern that stops at every space.
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], encoded), _NOT_IN_UTF8)[0].as_py()
    squeezed = pa.array([joined.translate(_LOWER, _ASCII_SIGNS)])
    return pc.split_pattern(squeezed, _NOT_IN_UTF8).values.view(pa.string())


def id_keys(ids: pa.Array) -> Keys:
    """The keys of IDs. 7.0 counts as 7, because pandas writes it so in a column that has a gap."""
    if pc.any(pc.match_substring(ids, ".0")).as_py():
        ids = pc.replace_substring_regex(ids, r"^\s*(\d+)\.0+\s*$", r"\1")
    return keys(ids)


class Index:
    """Finds keys among sorted, unique ones. Hashes are spread evenly, so their top bits say where to look."""

    def __init__(self, among: Keys) -> None:
        bits = among.size.bit_length() or 1
        self._among = np.append(among, np.iinfo(np.uint64).max)
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((among >> self._shift).view(np.int64), minlength=2**bits)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, wanted: Keys) -> Ints:
        """Each key's index, or -1."""
        at = self._starts[(wanted >> self._shift).view(np.int64)].astype(np.int64)
        behind = np.flatnonzero(self._among[at] < wanted)
        while behind.size:
            at[behind] += 1
            behind = behind[self._among[at[behind]] < wanted[behind]]
        return np.where(self._among[at] == wanted, at, -1)


def _as_bytes(texts: pa.Array) -> NDArray[Any]:
    return texts.view(pa.binary()).to_numpy(zero_copy_only=False, writable=True)


def _suspects(texts: pa.Array) -> Ints:
    """The rows that `clean` might change, told from their bytes: most need nothing."""
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, texts.offset * 4)
    if offsets[0] == offsets[-1]:
        return np.empty(0, np.int64)
    data = np.frombuffer(data_buffer, np.uint8, offsets[-1] - offsets[0], offsets[0])
    offsets = offsets - offsets[0]
    filled = np.flatnonzero(offsets[:-1] < offsets[1:])
    starts, ends = offsets[filled], offsets[filled + 1]
    # Control characters wrap around to the top. C3 opens the accented Latin letters.
    shifted = data - np.uint8(32)
    odd = shifted >= 0xC2 - 32
    odd ^= shifted == 0xC3 - 32
    odd[1:] |= shifted[1:] | shifted[:-1] == 0  # two spaces
    return filled[
        np.maximum.reduceat(odd.view(np.uint8), starts) | (shifted[starts] == 0) | (shifted[ends - 1] == 0)
        > 0
    ]
