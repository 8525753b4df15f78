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
from etalon_reports.errors import InputError
from etalon_reports.settings import COMPRESSED
from etalon_reports.storage import Entry, Store, fingerprint

log = logging.getLogger(__name__)

FOLDERS = ("etalons", "predictions", "training")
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
    strays: dict[str, str]  # by path, what is wrong

    @property
    def fingerprint(self) -> str:
        return fingerprint([(path, entry.stamp) for path, entry in self.files.items()], self.strays)


def models(store: Store) -> list[str]:
    """A table dropped straight into models/ counts too, so that it is reported."""
    entries = (entry for entry in store.list("models") if not entry.name.startswith("."))
    return [e.name for e in entries if e.is_folder or (_is_ours(e) and not _IGNORED.match(e.name))]


def list_model(store: Store, model: str) -> Listing:
    files: dict[str, Entry] = {}
    strays: dict[str, str] = {}
    home = f"models/{model}"
    try:
        found = _visible(store, home)
        if not found and _LOOKS_LIKE_OURS.search(model):
            strays[home] = f"{home} is not read. Files belong in models/<model>/predictions/ or etalons/."
        for entry in found:
            if entry.is_folder and entry.name in FOLDERS:
                for inner in _visible(store, entry.path):
                    if why := _unusable(inner, entry.name):
                        strays[inner.path] = why
                    else:
                        files[inner.path] = inner
            elif entry.is_folder:
                for meant in difflib.get_close_matches(entry.name.lower(), FOLDERS, n=1, cutoff=0.65):
                    strays[entry.path] = f"{entry.path}/ is not read. Did you mean {meant}/?"
            elif entry.name != "settings.toml" and _is_ours(entry):
                advice = (
                    "Tables belong in etalons/, predictions/ or training/, and settings in settings.toml."
                )
                strays[entry.path] = f"{entry.path} is not read. {advice}"
    except InputError as error:
        return Listing({}, {home: str(error)})
    return Listing(files, strays)


def wait_until_still(store: Store, model: str, seconds: float) -> Listing:
    """A local file is visible while it is being written; an upload to S3 is not."""
    listing = list_model(store, model)
    deadline = time.monotonic() + _LONGEST_WAIT
    while store.is_local:
        ages = (time.time() - entry.modified.timestamp() for entry in listing.files.values())
        pause = min(seconds, seconds - min(ages, default=seconds))
        if pause <= 0:
            break
        log.info("%s: waiting until its files are still", model)
        time.sleep(pause)
        before, listing = listing, list_model(store, model)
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


def _unusable(entry: Entry, folder: str) -> str | None:
    if entry.is_folder:
        return f"{entry.path}/ is not read. Move its files up into {folder}/, or hide it as .{entry.name}."
    if not entry.stamp:
        return f"{entry.path} is a link to a file that is gone. Remove it."
    # Once recorded, a mistyped year would stay the series' newest for good.
    if (date := date_in(entry.name)) and (date - clock.today()).days > 300:
        return f"{entry.path} is not read: its date is far in the future. Correct its name."
    return None


def _visible(store: Store, folder: str) -> list[Entry]:
    return [entry for entry in store.list(folder) if not _IGNORED.match(entry.name)]


def _is_ours(entry: Entry) -> bool:
    return bool(_LOOKS_LIKE_OURS.search(entry.name))
