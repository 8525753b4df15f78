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
_IGNORED = re.compile(
    "|".join(
        map(translate, (
            *(".*", "~$*", "*~", "*.lock"),
            *("*.part", "*.partial", "*.filepart", "*.crdownload", "*.tmp", "*._copying_"),
            *("readme", "readme.*", "*.md", "license", "thumbs.db", "desktop.ini", "_success"),
        ))
    ),
    re.IGNORECASE,
)  # fmt: skip
_LOOKS_LIKE_OURS = re.compile(r"^settings?\.|\.(csv|tsv|xlsx?|ods|parquet|jsonl|toml)" + COMPRESSED, re.I)
_LONGEST_WAIT = 1800


@dataclass(frozen=True)
class Listing:
    files: dict[str, Entry]  # by path
    strays: dict[str, Message]  # by path, what is wrong

    @property
    def fingerprint(self) -> str:
        return fingerprint([(path, entry.stamp) for path, entry in self.files.items()], self.strays)


def models(store: Store) -> list[str]:
    """A table dropped straight into models/ counts too, so that it is reported."""
    entries = (entry for entry in store.list("models") if not entry.name.startswith("."))
    return [e.name for e in entries if e.is_folder or (_is_ours(e) and not _IGNORED.match(e.name))]


def list_model(store: Store, config: Config) -> Listing:
    files: dict[str, Entry] = {}
    strays: dict[str, Message] = {}
    home = f"models/{config.model}"
    try:
        found = _visible(store, home)
        if not found and _LOOKS_LIKE_OURS.search(config.model):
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
            elif entry.name != STORE_FILE and _is_ours(entry):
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
    """A local file is visible while it is being written; an upload to S3 is not."""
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
    for text in re.findall(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])", name):
        with suppress(ValueError):
            return dt.date.fromisoformat(text)
    return None


def _why_unusable(entry: Entry) -> str | None:
    """A message's code."""
    if entry.is_folder:
        return "inner_folder"
    if not entry.stamp:
        return "broken_link"
    # A mistyped year would stand in the archive for good.
    return "far_future" if (date := date_in(entry.name)) and (date - clock.today()).days > 300 else None


def _visible(store: Store, folder: str) -> list[Entry]:
    return [entry for entry in store.list(folder) if not _IGNORED.match(entry.name)]


def _is_ours(entry: Entry) -> bool:
    return bool(_LOOKS_LIKE_OURS.search(entry.name))
