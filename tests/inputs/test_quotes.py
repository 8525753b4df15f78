import csv
import io
import random

from etalon_reports.inputs.forms.quotes import whole_rows


def test_agrees_with_pythons_strict_reader():
    rng = random.Random(0)
    for _ in range(5000):
        text = "".join(rng.choices('""a,\n', k=rng.randint(1, 14))) + "\n"
        stream, end, faulty = io.StringIO(text, newline=""), 0, False
        try:
            for _ in csv.reader(stream, strict=True):
                end = stream.tell()
        except csv.Error as error:
            faulty = "end of data" not in str(error)
        assert whole_rows(text.encode(), ",", spaced=False) == (end, faulty), repr(text)
