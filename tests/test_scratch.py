import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from etalon_reports.scratch import private_folder

HOLD = """
from etalon_reports.scratch import private_folder
with private_folder() as folder:
    (folder / "verbatims").write_text("private")
    print(folder / "verbatims", flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)


def test_it_is_empty_private_and_gone_afterwards(tmp_path):
    with private_folder() as folder, private_folder() as other:
        assert folder != other and not list(folder.iterdir())
        assert folder.parent.stat().st_mode & 0o077 == 0
    assert not list(tmp_path.iterdir())


def test_only_a_dead_runs_folder_is_cleared(tmp_path):
    (tmp_path / "etalon-reports-1.0/files").mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        verbatims = Path(run.stdout.readline().decode().strip())
        with private_folder():
            assert verbatims.read_text() == "private"
        run.kill()
    assert verbatims.exists()
    with private_folder():
        assert not verbatims.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["etalon-reports-1.0"]
