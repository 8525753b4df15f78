import re

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from etalon_reports import evaluate

NAMES = [
    *("[a](http://x.org) ![b](c)", "<img src=x> &amp;", "**a** _b_ `c` ~~d~~", "a | b\\"),
    *("@team #12 :smile:", "www.example.org", "card_arrival"),
]


def report(name, other="Other"):
    etalon = pd.DataFrame({"TEXT": [f"private {i}" for i in range(80)], "CATEGORY": [name, other] * 40})
    old = etalon.assign(PREDICTED=etalon.CATEGORY)
    new = etalon.assign(PREDICTED=[name, other] * 10 + [other] * 60)
    return evaluate(etalon, new, baseline=old, model=name, separator="^", fail_if_worse=True)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name, tmp_path):
    (path,) = report(name).save(tmp_path, ["md"])
    text = path.read_text()
    parts = [part for block in MarkdownIt("js-default").parse(text) for part in block.children or ()]
    assert [part.type for part in parts if part.type != "text"] == ["strong_open", "strong_close"]
    shown = [part.content.replace("\u2060", "") for part in parts]
    assert (shown[0], shown.count(name)) == (f"Model accuracy: {name}", 2)
    assert f"{name} fell from 100% to 40.0%" in shown[1]
    assert not re.search(r"private|@\w|#\d|:smile|://|www\.", text)


def test_metrics():
    metrics = report("C#", "C+").metrics()
    assert (metrics["recall/C_"], metrics["recall/C__2"], metrics["accuracy"]) == (0.25, 1, 0.625)
    assert all(type(value) is float and re.fullmatch(r"[\w /-]+", key) for key, value in metrics.items())
