"""Give each file its hash and its date, and keep both when it is merely touched, copied or renamed."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Input
from etalon_reports.nightly.folders import Listing, date_in
from etalon_reports.nightly.memory import Memory, Seen
from etalon_reports.storage import Entry

_TICK = dt.timedelta(microseconds=1)


def identify(listing: Listing, memory: Memory, chain: Chain, copies: Copies) -> dict[str, Seen]:
    """Only files whose stamp has changed are read."""
    hashes = {}
    for path, entry in listing.files.items():
        if (seen := memory.files.get(path)) and seen.stamp == entry.stamp:
            hashes[path] = seen.file.sha256
        else:
            copies.make_room()
            hashes[path] = copies.take(path)
    copies.originals = {digest: path for path, digest in hashes.items()}

    known = _known(memory, chain)
    departed = defaultdict(list)
    for path, file in known.items():
        if hashes.get(path) != file.sha256:
            departed[_folder(path), file.sha256].append(file)
    files = {}
    for path, entry in listing.files.items():
        before = known.get(path)
        if before is None or before.sha256 != hashes[path]:
            before = _arrive(entry, hashes[path], before, departed[_folder(path), hashes[path]])
        files[path] = Seen(stamp=entry.stamp, file=before)
    return files


def _known(memory: Memory, chain: Chain) -> dict[str, Input]:
    """Each path's content as last seen. Records that the memory lacks come from a killed or parallel run."""
    known = {path: seen.file for path, seen in memory.files.items()}
    folders = (("etalon", "etalons"), ("predictions", "predictions"), ("training", "training"))
    for link in chain.links[memory.links :]:
        if link.kind == "record" and not link.on_demand:
            inputs: dict[str, Input] = dict(link.inputs.items())
            for file, folder in ((inputs[role], folder) for role, folder in folders if role in inputs):
                path = f"models/{chain.model}/{folder}/{file.name}"
                if path not in known or known[path].modified <= file.modified:
                    known[path] = file
    return known


def _arrive(entry: Entry, digest: str, replaced: Input | None, departed: list[Input]) -> Input:
    """`departed` is where the same content lay last time, and no longer does."""
    named = date_in(entry.name)
    for old in reversed(departed):
        # run9.csv that comes as run7.csv is pruned is the next of its kind, not a new name.
        next_in_line = named is None and re.sub(r"\d+", "0", old.name) == re.sub(r"\d+", "0", entry.name)
        same_day = entry.modified == old.modified or (named in (None, old.date) and not next_in_line)
        # Older content moved over newer is a rollback, not a new name.
        if same_day and (replaced is None or replaced.order < old.order):
            departed.remove(old)
            return old.model_copy(update={"name": entry.name})
    # `mv` and `cp -p` keep an old time, but what overwrites a file always comes after it.
    modified = max(entry.modified, replaced.modified + _TICK) if replaced else entry.modified
    date = named or max(modified.date(), replaced.date if replaced else dt.date.min)
    return Input(name=entry.name, sha256=digest, date=date, modified=modified)


def in_folder(files: dict[str, Seen], folder: str) -> list[Input]:
    """Oldest first."""
    found = (seen.file for path, seen in files.items() if _folder(path) == folder)
    return sorted(found, key=lambda file: file.order)


def training_for(predictions: Input, training: Iterable[Input]) -> Input | None:
    applying = (file for file in training if date_in(file.name) is None or file.date <= predictions.date)
    return max(applying, key=lambda file: file.order, default=None)


def _folder(path: str) -> str:
    return path.split("/")[-2]
