"""Where the benchmarks find their commands and keep their data."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".local/benchmarks"
OURS = Path(sys.executable).with_name("etalon-reports")
PEERS_PYTHON = HOME / "peers/bin/python"
NIGHTLY = ROOT / "scripts/nightly"


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """The file or folder `name`, written the first time that it is asked for."""
    path = HOME / "data" / name
    if not path.exists():
        print(f"  generating {name}", file=sys.stderr)
        unfinished = path.parent / ".unfinished" / path.name
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        write(unfinished)
        unfinished.rename(path)
    return path


def first_release() -> tuple[str, ...]:
    """The command of release 0.1.0, taken from the history, on today's libraries."""

    def unpack(folder: Path) -> None:
        folder.mkdir()
        tar = subprocess.check_output(["git", "-C", ROOT, "archive", "fe02126"])
        subprocess.run(["tar", "-x", "-C", folder], input=tar, check=True)

    return (
        "env",
        f"PYTHONPATH={cached('first-release', unpack)}",
        sys.executable,
        "-P",
        "-m",
        "etalon_reports",
    )


def scratch(name: str, copy_of: Path | None = None) -> Path:
    """A folder that is emptied each time, and then filled with a copy of another if asked."""
    path = HOME / "scratch" / name
    shutil.rmtree(path, ignore_errors=True)
    if copy_of:
        shutil.copytree(copy_of, path)
    path.mkdir(parents=True, exist_ok=True)
    return path
