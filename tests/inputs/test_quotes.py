import csv
import io
import random
from contextlib import suppress

from etalon_reports.inputs.forms.quotes import sound_length


def test_agrees_with_pythons_strict_reader():
    rng = random.Random(0)
    for _ in range(5000):
        text = "".join(rng.choices('""a,\n', k=rng.randint(1, 14))) + "\n"
        stream, end = io.StringIO(text, newline=""), 0
        with suppress(csv.Error):
            for _ in csv.reader(stream, strict=True):
                end = stream.tell()
        assert sound_length(text.encode(), ",", spaced=False) == end, repr(text)
