"""Write the synthetic archive that every later version must open: python -m tests.archive.make_format_1

It has every kind of link and record. Once a release has written format 1, never make it again.
"""

import datetime as dt
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from etalon_reports import nightly
from etalon_reports.archive.erase import erase
from tests.nightly import cheap_cli
from tests.nightly.scene import A, B, C, Scene, table, verbatims

FIXTURE = Path(__file__).with_name("format-1.zip")


def make():
    with tempfile.TemporaryDirectory() as folder:
        scene = Scene(folder)
        with (
            mock.patch("etalon_reports.archive.clock.now", scene.now),
            mock.patch.dict(sys.modules, {"etalon_reports.report.pdf": cheap_cli}),
        ):
            scene.etalon()
            for wrong in (A, C, B):
                scene.night(wrong)
            scene.write("models/shop/training/train.csv", table(verbatims(20) + verbatims(topic="past")))
            scene.settings('baseline = "2026-03-11.csv"\nmin_weighted_f1 = 0.6')
            scene.run()
            nightly.verify(scene.store, "shop", "main", "2026-03-11.csv", {"beta": 2})
            erase(scene.store, dt.date(2026, 3, 12))
        shutil.make_archive(str(FIXTURE.with_suffix("")), "zip", folder, "archive")


if __name__ == "__main__":
    make()
