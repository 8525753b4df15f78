"""Etalons and predictions of any size and accuracy, to stage incidents with."""

import json
import random

import pytest

from etalon_reports.evaluation.result import Result
from etalon_reports.report import headline
from tests.nightly.scene import SECRET, body, table

ETALON = "models/shop/etalons/main.csv"
SIGNED = {"by": "Ann Lee", "reason": "The cheaper model is good enough."}


def labelled(sizes, batch=""):
    """Rows of (text, category), with so many of each category."""
    return [(f"{SECRET} {batch} {name} {i}", name) for name, size in sizes.items() for i in range(size)]


def four(n=1000, batch=""):
    return labelled(dict.fromkeys("ABCD", n // 4), batch)


def said(rows, right, seed=0, **own):
    """Exactly the share `right` of each category is right, or its `own` share. One seed errs on the same rows."""
    by_category = {}
    for text, category in rows:
        by_category.setdefault(category, []).append(text)
    chance, found = random.Random(seed), []
    for category, texts in by_category.items():
        others = [name for name in by_category if name != category and name not in own]
        hits = set(chance.sample(texts, len(texts))[: round(own.get(category, right) * len(texts))])
        found += [(t, category if t in hits else others[i % len(others)]) for i, t in enumerate(texts)]
    return table(found)


def scored(content, score=lambda i: 0.9):
    header, *lines = content.decode().splitlines()
    return "\n".join([f"{header},SCORE", *(f"{line},{score(i)}" for i, line in enumerate(lines))]).encode()


def side_by_side(rows, right, seed=0, text=True):
    lines = said(rows, right, seed).decode().splitlines()[1:]
    both = [
        f"{line.rpartition(',')[0]},{row[1]},{line.rpartition(',')[2]}"
        for line, row in zip(lines, rows, strict=True)
    ]
    lines = ["TEXT,CATEGORY,PREDICTED", *both]
    return "\n".join(line if text else line.partition(",")[2] for line in lines)


def alarms(scene, index=-1):
    return {(each["kind"], each["name"], each["against"]) for each in scene.result(index)["alarms"]}


def page_1(scene):
    return headline(Result.from_json(json.dumps(scene.result()).encode()))


def first_reason(scene):
    """The line under the first series' name in the newest mail."""
    return body(scene.outbox()[-1]).splitlines()[3].strip()


@pytest.fixture
def rows(scene):
    scene.write(ETALON, table(four()))
    return four()


def joined(first, *others):
    return first + b"".join(other.partition(b"\n")[2] for other in others)
