"""What is in a model's folders: each file with its hash and its date, which a touch or a new name does not move."""

import datetime as dt
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import SAMPLES, Input, by_number
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import ModelCache, Seen
from etalon_reports.nightly.folders import Listing, date_in
from etalon_reports.settings import stem
from etalon_reports.storage import Entry

_TICK = dt.timedelta(microseconds=1)
# A file server's clock may be this far ahead of ours.
_CLOCKS_DIFFER = dt.timedelta(minutes=5)


@dataclass(frozen=True)
class Inventory:
    home: str
    files: dict[str, Seen]  # by path
    strays: tuple[Message, ...] = ()
    called: Input | None = None  # the model's last answers, which count as a file in predictions/

    def folder(self, name: str) -> list[Input]:
        """Oldest first."""
        return self._by_folder.get(f"{self.home}/{name}", [])

    @cached_property
    def etalons(self) -> dict[str, list[Input]]:
        """By stem. The samples are their own etalons."""
        found: dict[str, list[Input]] = {SAMPLES: []} if self.folder(SAMPLES) else {}
        for file in self.folder("etalons"):
            found.setdefault(stem(file.name), []).append(file)
        return dict(sorted(found.items()))

    def training_for(self, predictions: Input) -> Input | None:
        applying = [
            f for f in self.folder("training") if date_in(f.name) is None or f.date <= predictions.date
        ]
        return max(applying, key=lambda file: (file.date, file.order), default=None)

    def find(self, name: str) -> Input | None:
        """By its name in predictions/ or samples/, or by its path from the model's folder."""
        paths = (f"{self.home}/{folder}{name}" for folder in ("predictions/", f"{SAMPLES}/", ""))
        seen = next(filter(None, map(self.files.get, paths)), None)
        return seen.file.model_copy(update={"name": name}) if seen else None

    @cached_property
    def _by_folder(self) -> dict[str, list[Input]]:
        folders = defaultdict(list)
        placed = [(_folder(path), seen.file) for path, seen in self.files.items()]
        placed += [(f"{self.home}/predictions", self.called)] if self.called else []
        for folder, file in sorted(placed, key=lambda item: item[1].order):
            folders[folder].append(file)
        return folders


def take_inventory(listing: Listing, cache: ModelCache, chain: Chain, copies: Copies) -> Inventory:
    """Only files whose stamp has changed are read."""
    hashes = {}
    for path, entry in listing.files.items():
        if (seen := cache.files.get(path)) and seen.stamp == entry.stamp:
            hashes[path] = seen.file.sha256
        else:
            copies.make_room()
            hashes[path] = copies.take(path)
    copies.originals = {digest: path for path, digest in hashes.items()}

    known = _known(cache, chain)
    departed = defaultdict(list)
    for path, file in known.items():
        if hashes.get(path) != file.sha256:
            departed[_folder(path), file.sha256].append(file)
    files, new = {}, {}
    for path, entry in listing.files.items():
        before = known.get(path)
        if before and before.sha256 == hashes[path]:
            files[path] = before
        elif renamed := _renamed(entry, before, departed[_folder(path), hashes[path]]):
            files[path] = renamed
        else:
            new[path] = _arrived(entry, hashes[path], before)
    files |= _in_order_of_numbers(_with_unknown_times_first(new, list(known.values())))
    stamped = {path: Seen(stamp=entry.stamp, file=files[path]) for path, entry in listing.files.items()}
    called = cache.call.answers if cache.call else None
    return Inventory(f"models/{chain.model}", stamped, tuple(listing.strays.values()), called)


def pattern(name: str) -> str:
    """The same for names that differ only in their numbers."""
    return re.sub(r"\d+", "0", name)


def _known(cache: ModelCache, chain: Chain) -> dict[str, Input]:
    """Each path's content as last seen. The chain knows what a killed run, or a lost cache, does not."""
    known = {path: seen.file for path, seen in cache.files.items()}
    for link in chain.links[cache.links :]:
        if link.kind == "record" and link.in_series:
            is_sample = link.inputs["etalon"] == link.inputs["predictions"]
            places = {SAMPLES if is_sample else "predictions": link.predictions}
            places |= {} if is_sample else {"etalons": link.inputs["etalon"]}
            places |= {"training": link.inputs["training"]} if "training" in link.inputs else {}
            for folder, file in places.items():
                path = f"models/{chain.model}/{folder}/{file.name}"
                if path not in known or known[path].modified <= file.modified:
                    known[path] = file
    return known


def _renamed(entry: Entry, replaced: Input | None, departed: list[Input]) -> Input | None:
    """`departed` is where the same content lay last time, and no longer does."""
    named = date_in(entry.name)
    for old in reversed(departed):
        # run9.csv that comes as run7.csv is pruned is the next of its kind, not a new name.
        next_in_line = named is None and pattern(old.name) == pattern(entry.name)
        same_day = entry.modified == old.modified or (named in (None, old.date) and not next_in_line)
        # Older content moved over newer is a rollback, not a new name.
        if same_day and (replaced is None or replaced.order < old.order):
            departed.remove(old)
            return old.model_copy(update={"name": entry.name})
    return None


def _arrived(entry: Entry, digest: str, replaced: Input | None) -> Input:
    now = clock.now()
    # `mv` and `cp -p` keep an old time, but what overwrites a file always comes after it.
    modified = max(entry.modified, replaced.order[1] + _TICK) if replaced else entry.modified
    date = date_in(entry.name) or max(min(modified, now).date(), replaced.day if replaced else dt.date.min)
    return Input(name=entry.name, sha256=digest, date=date, modified=modified, first_seen=now)


def _with_unknown_times_first(new: dict[str, Input], known: list[Input]) -> dict[str, Input]:
    """A time in the future says nothing. Such a file came after those known, and must hide none that are new."""
    now = clock.now()
    ahead = {path for path, file in new.items() if file.modified > now + _CLOCKS_DIFFER}
    last = max((file.order[1] for file in known), default=dt.datetime.min.replace(tzinfo=dt.UTC))
    placed = dict(new)
    for path in ahead:
        beside = [
            f.modified for other, f in new.items() if other not in ahead and _folder(other) == _folder(path)
        ]
        if beside:
            placed[path] = new[path].model_copy(
                update={"first_seen": max(min(beside) - _TICK, min(last + _TICK, now))}
            )
    return placed


def _in_order_of_numbers(new: dict[str, Input]) -> dict[str, Input]:
    """Files that are copied together get their times in any order. v10 of one day is newer than its v9."""
    alike = defaultdict(list)
    for path, file in new.items():
        alike[pattern(path), file.day].append(path)
    placed = {}
    for paths in alike.values():
        times = sorted(new[path].modified for path in paths)
        for path, time in zip(sorted(paths, key=by_number), times, strict=True):
            placed[path] = new[path].model_copy(update={"modified": time})
    return placed


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
