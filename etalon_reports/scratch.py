"""Private temporary folders. One that a killed process left behind is cleared by the next."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "etalon-reports-scratch-"
_FILES = "files"


@contextmanager
def private_folder() -> Iterator[Path]:
    """An empty folder that only this user can read. It is deleted on leaving."""
    clear_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as home, _locked(home):
        files = Path(home, _FILES)
        files.mkdir()
        yield files


def clear_abandoned() -> None:
    """Delete the folders whose process is dead."""
    for home in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, another user's, or already gone
            # Without its inner folder it is new, and its owner may not have locked it yet.
            if (home / _FILES).exists():
                with _locked(home):
                    shutil.rmtree(home)


@contextmanager
def _locked(folder: str | Path) -> Iterator[None]:
    """Lock the folder, or raise OSError if it is locked. The system frees the lock however the process ends."""
    import fcntl  # Windows lacks it, and can still score local files

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
