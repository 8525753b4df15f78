"""What lies in a model's folder: the files to read, and those that seem to be in the wrong place."""

import datetime as dt
import difflib
import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import translate

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import SAMPLES, TRAFFIC
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.config import STORE_FILE, Config
from etalon_reports.settings import COMPRESSED
from etalon_reports.storage import Entry, Store, fingerprint

log = logging.getLogger(__name__)

FOLDERS = ("etalons", "predictions", "training", SAMPLES, TRAFFIC)
_IGNORED_NAMES = (
    ".*", "~$*", "*~", "*.lock",
    "*.part", "*.partial", "*.filepart", "*.crdownload", "*.tmp", "*._copying_",
    "readme", "readme.*", "*.md", "license", "thumbs.db", "desktop.ini", "_success",
)  # fmt: skip
_IGNORED = re.compile("|".join(map(translate, _IGNORED_NAMES)), re.IGNORECASE)
_TABLE_OR_SETTINGS = re.compile(r"^settings?\.|\.(csv|tsv|xlsx?|ods|parquet|jsonl|toml)" + COMPRESSED, re.I)
_LONGEST_WAIT = 1800  # seconds
_MOST_DAYS_AHEAD = 300


@dataclass(frozen=True)
class Listing:
    files: dict[str, Entry]  # by path
    strays: dict[str, Message]  # by path, what is wrong

    @property
    def fingerprint(self) -> str:
        return fingerprint([(path, entry.stamp) for path, entry in self.files.items()], self.strays)


def models(store: Store) -> list[str]:
    """The names of the folders in models/. A table that lies there counts too, so that it is reported."""
    entries = (entry for entry in store.list("models") if not entry.name.startswith("."))
    return [
        e.name
        for e in entries
        if e.is_folder or (_TABLE_OR_SETTINGS.search(e.name) and not _IGNORED.match(e.name))
    ]


def list_model(store: Store, config: Config) -> Listing:
    """The files of the model's folders, and a message for each that seems to be misplaced."""
    files: dict[str, Entry] = {}
    strays: dict[str, Message] = {}
    home = f"models/{config.model}"
    try:
        found = _visible(store, home)
        if not found and _TABLE_OR_SETTINGS.search(config.model):
            strays[home] = Message.of("beside_models", path=home)
        for entry in found:
            if entry.is_folder and entry.name in FOLDERS:
                for inner in _visible(store, entry.path):
                    if code := _why_unusable(inner):
                        strays[inner.path] = Message.of(code, path=inner.path)
                    else:
                        files[inner.path] = inner
            elif entry.is_folder:
                for meant in difflib.get_close_matches(entry.name.lower(), FOLDERS, n=1, cutoff=0.65):
                    strays[entry.path] = Message.of("misspelt_folder", path=entry.path, meant=meant)
            elif entry.name != STORE_FILE and _TABLE_OR_SETTINGS.search(entry.name):
                strays[entry.path] = Message.of("beside_folders", path=entry.path)
        # A pinned baseline may lie anywhere in the model's folder.
        for path in (f"{home}/{name}" for name in config.pinned):
            for entry in store.list(path.rpartition("/")[0]):
                if entry.path == path and entry.stamp and path not in files:
                    files[path] = entry
                    strays.pop(path, None)
    except InputError as error:
        return Listing({}, {home: Message.of("error", text=str(error))})
    return Listing(files, strays)


def wait_until_still(store: Store, config: Config) -> Listing:
    """The model's listing, once no file has changed for `settle_seconds`.

    A local file is visible while it is being written. An upload to S3 is not, so it needs no wait.
    """
    model, seconds, listing = config.model, config.settings().settle_seconds, list_model(store, config)
    deadline = time.monotonic() + _LONGEST_WAIT
    while store.is_local:
        ages = (time.time() - entry.modified.timestamp() for entry in listing.files.values())
        pause = min(seconds, seconds - min(ages, default=seconds))
        if pause <= 0:
            break
        log.info("%s: waiting until its files are still", model)
        time.sleep(pause)
        before, listing = listing, list_model(store, config)
        if listing == before:
            break
        if time.monotonic() > deadline:
            raise TimeoutError(f"A file in models/{model} has been changing for half an hour.")
    return listing


def date_in(name: str) -> dt.date | None:
    """The first valid ISO date in a file's name."""
    for text in re.findall(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])", name):
        with suppress(ValueError):
            return dt.date.fromisoformat(text)
    return None


def _why_unusable(entry: Entry) -> str | None:
    """The code of the message that says why an entry cannot be read as a file, or None if it can."""
    if entry.is_folder:
        return "inner_folder"
    if not entry.stamp:
        return "broken_link"
    # A mistyped year would stand in the archive for good.
    date = date_in(entry.name)
    return "far_future" if date and (date - clock.today()).days > _MOST_DAYS_AHEAD else None


def _visible(store: Store, folder: str) -> list[Entry]:
    return [entry for entry in store.list(folder) if not _IGNORED.match(entry.name)]
