"""Two faults in records of release 0.1.0: echo's answers repeat part of a verbatim, and shop stopped finding Staff."""

import shutil
import zipfile
from pathlib import Path

import pytest

from etalon_reports.archive.pack.audit import audit_pack
from etalon_reports.archive.pack.export import export
from tests.nightly.scene import statuses, table, verbatims

# Written by release 0.1.0. Never make it again.
FIXTURE = Path(__file__).with_name("format-1-edges.zip")


@pytest.fixture
def old(scene):
    shutil.unpack_archive(FIXTURE, scene.path())
    for path in sorted(scene.path("models").rglob("*.csv")):
        scene.touch(path)
    scene.wait(3)
    return scene


def test_a_verbatim_that_a_model_often_repeated_stays_out_of_a_pack(old, tmp_path):
    assert b"Anna Meier" in old.read(old.history(model="echo")[0]["folder"] + "/result.json")
    export(old.store, pack := tmp_path / "pack.zip")
    with zipfile.ZipFile(pack) as archive:
        assert not [name for name in archive.namelist() if b"Anna Meier" in archive.read(name)]
    assert audit_pack(pack).damage == old.audit(rescore=True).damage == []


def test_a_category_that_fell_and_leaves_the_etalon_at_the_upgrade_keeps_its_alarm(old):
    old.write("models/shop/etalons/main.csv", table(row for row in verbatims() if row[1] != "Staff"))
    night = old.run()
    assert statuses(night)["shop/main"] == "worse" and "Staff is no longer tested" in night.account()
