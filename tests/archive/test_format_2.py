"""An archive with every kind of link, written by release 0.2.0. Never make it again."""

import shutil
from pathlib import Path

import pytest

from etalon_reports import nightly
from etalon_reports.archive.pack.audit import audit_pack
from etalon_reports.archive.pack.export import export


@pytest.fixture
def old(scene):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), scene.path())
    scene.path("models/shop/etalons/main.csv").rename(scene.path("models/shop/etalons/spring.csv"))
    scene.wait(6)
    return scene


def test_it_lists_and_passes_the_audit_in_the_store_and_as_a_pack(old, tmp_path):
    assert [row["date"][-2:] for row in old.history()] == ["10", "11", "11", "11", "12", "13", "14", "15"]
    found = old.audit(rescore=True)
    assert (found.damage, found.rescored, found.recounted) == ([], 1, 7)
    assert "Ann accepted" in found.account() and "Ben voided" in found.account()
    export(old.store, tmp_path / "pack.zip")
    assert audit_pack(tmp_path / "pack.zip").damage == []


def test_its_open_alarm_is_still_open(old):
    (standing,) = nightly.survey(old.store).standings
    assert "worse" in {problem.status for problem in standing.problems}
