import shutil

import pytest

from tests.archive.make_format_1 import FIXTURE
from tests.nightly.scene import A, status


@pytest.fixture
def old(scene):
    shutil.unpack_archive(FIXTURE, scene.path())
    return scene


def test_it_lists_and_passes_the_audit(old):
    assert [(row["date"], row["n"], row["superseded"], row["on_demand"]) for row in old.history()] == [
        ("2026-03-10", 200, False, False),
        ("2026-03-11", 200, False, False),
        ("2026-03-11", 180, False, True),
        ("2026-03-12", 200, True, False),
        ("2026-03-12", 180, False, False),
    ]
    found = old.audit(rescore=True)
    assert (found.damage, found.records, found.rescored) == ([], 5, 3)


def test_a_night_continues_it(old):
    old.wait(5)
    old.settings('baseline = "2026-03-11.csv"\nmin_weighted_f1 = 0.9')
    assert status(old.run()) == "failed gate" and len(old.history()) == 5
    old.night(A)
    assert old.result()["comparison"]["verdict"] == "worse"
    assert old.audit().damage == []
