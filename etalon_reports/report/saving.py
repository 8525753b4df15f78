"""Writing reports to a folder."""

import os
import tempfile
from pathlib import Path

from etalon_reports.errors import InputError, refuse_url


def save(folder: str | Path, files: dict[str, bytes]) -> list[Path]:
    refuse_url(folder)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Written aside first, so that a full disk leaves the earlier reports whole.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as aside:
            for name, content in files.items():
                Path(aside, name).write_bytes(content)
            for name in files:
                os.replace(Path(aside, name), folder / name)
    except OSError as error:
        raise InputError(f"The reports cannot be written to {folder}: {error.strerror}.") from None
    return [folder / name for name in files]
