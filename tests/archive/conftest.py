import datetime as dt
import shutil
from pathlib import Path

import pytest

from etalon_reports.archive.chain import Chain
from tests.archive.erasing import wanted  # noqa: F401
from tests.nightly.scene import anywhere, cheap_pdf, scene, stage  # noqa: F401

FIRST_STORE = Path(__file__).with_name("format-1-store.zip")


@pytest.fixture(params=["disk"])
def upgraded(request, stage, tmp_path, cheap_pdf):  # noqa: F811
    """A whole store as the first release left it, saying OK twice. Its shop went 90%, 70%, 70%."""
    shutil.unpack_archive(FIRST_STORE, folder := tmp_path / "store")
    store = stage(folder if request.param == "disk" else request.getfixturevalue("s3").url + "/store")
    for path in folder.rglob("*"):
        if path.is_file():
            store.write(str(path.relative_to(folder)), path.read_bytes())
    store.wait(3)
    return store


@pytest.fixture
def leaky(stage, tmp_path, cheap_pdf):  # noqa: F811
    """The first release took "Jö Bloggs stole" for a category: in shop's answers, and in app's labels and link."""
    store = stage(tmp_path / "store")
    shutil.unpack_archive(FIRST_STORE.with_name("format-1-leak.zip"), store.path())
    store.today = dt.date(2027, 1, 3)
    for path in store.path("models").rglob("*.csv"):
        store.touch(path)
    return store


@pytest.fixture(params=[1, -1])
def overlap(request, monkeypatch):
    """overlap(one, other) runs all of one step just before the other appends its link, either way round."""

    def run(*steps):
        (outer, inner), append = steps[:: request.param], Chain.append

        def interrupted(chain, link):
            monkeypatch.setattr(Chain, "append", append)
            inner()
            return append(chain, link)

        monkeypatch.setattr(Chain, "append", interrupted)
        outer()
        assert Chain.append is append

    return run
