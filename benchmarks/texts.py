"""Seeded synthetic texts, all different, made in bulk."""

import string
from random import Random
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Style = Literal["usual", "long", "non-latin", "duplicates"]

_NON_LATIN = [
    "абвгдежзиклмнопрстуя",
    "ابتجحدرسشعفقكلمنهوي",
    "कखगचजटतदनपबमयरलवसािीुे",
    "的一是不了人我在有他这中大来上",
]
_PHRASES = 20_000
# The share of phrases with each blemish. A text has three phrases, so about three times as many have it.
_BLEMISHES = {"{} café": 0.03, '"{}"': 0.015, "{},": 0.1, "{} ": 0.015}


def texts(numbers: np.ndarray, style: Style) -> pa.Array:
    """One text for each number: about 100 characters, or 2,000 in the long style."""
    random = Random(0)
    pools = [
        pa.array([_phrase(alphabet, random) for _ in range(_PHRASES)])
        for alphabet in (_NON_LATIN if style == "non-latin" else [string.ascii_lowercase])
    ]
    pool, first = pa.concat_arrays(pools), numbers % len(pools) * _PHRASES
    picks = np.random.default_rng(numbers[0]).integers(
        _PHRASES, size=(60 if style == "long" else 3, len(numbers))
    )
    *start, end = (pool.take(first + pick) for pick in picks)
    return pc.binary_join_element_wise(*start, pa.array(numbers).cast(pa.string()), end, " ")


def _phrase(alphabet: str, random: Random) -> str:
    words = " ".join("".join(random.choices(alphabet, k=random.randint(2, 8))) for _ in range(5))
    [pattern] = random.choices([*_BLEMISHES, "{}"], [*_BLEMISHES.values(), 1 - sum(_BLEMISHES.values())])
    return pattern.format(words)
