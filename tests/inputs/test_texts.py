"""Most rows skip normalising. These tests hold that shortcut to Python's own Unicode tables."""

import re
import sys
import unicodedata

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from xxhash import xxh3_64_intdigest

from etalon_reports.inputs import texts

EVERYTHING = "".join(map(chr, [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]))


def test_settled_characters_never_change():
    settled = set(re.findall(f"[{texts.SETTLED}]", EVERYTHING))
    composites = [c for c in EVERYTHING[:0x20000] if unicodedata.is_normalized("NFC", c)]
    joiners = {later for c in composites for later in unicodedata.normalize("NFD", c)[1:]}
    assert not settled & joiners
    assert [c for c in settled if c.isspace() or not unicodedata.is_normalized("NFC", c)] == [" "]
    # Marks are reordered by their class, so there may be only one class among them.
    assert {unicodedata.combining(c) for c in settled} == {0, 9}


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.text(
            st.sampled_from("a é\t\n\x1c\x85\xa0\u0301\u2003\u212b\u3000\u093c\u0928\uac00\u11a8’"),
            max_size=5,
        )
    )
)
def test_keys_are_those_of_the_normalised_texts(cells):
    expected = [
        xxh3_64_intdigest(" ".join(unicodedata.normalize("NFC", cell).split()).encode()) for cell in cells
    ]
    assert texts.keys(pa.array(["first", *cells], pa.string())[1:]).tolist() == expected
