"""What is in a model's folders: each file with its hash and its date, which a touch or a new name does not move."""

import datetime as dt
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import SAMPLES, Input, Record, by_number
from etalon_reports.archive.series import is_sample
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import ModelCache, SeenFile
from etalon_reports.nightly.folders import Listing, date_in
from etalon_reports.settings import stem
from etalon_reports.storage import Entry

_TICK = dt.timedelta(microseconds=1)
# A file server's clock may be this far ahead of ours.
_CLOCKS_DIFFER = dt.timedelta(minutes=5)


@dataclass(frozen=True)
class Inventory:
    home: str
    files: dict[str, SeenFile]  # by path
    strays: tuple[Message, ...] = ()
    called: Input | None = None  # the model's last answers, which count as a file in predictions/

    def folder(self, name: str) -> list[Input]:
        """The files in one of the model's folders, oldest first."""
        return self._by_folder.get(f"{self.home}/{name}", [])

    @cached_property
    def etalons(self) -> dict[str, list[Input]]:
        """The files in etalons/, by stem. The series of samples has an entry too, with no file."""
        found: dict[str, list[Input]] = {SAMPLES: []} if self.folder(SAMPLES) else {}
        for file in self.folder("etalons"):
            found.setdefault(stem(file.name), []).append(file)
        return dict(sorted(found.items()))

    def training_for(self, predictions: Input) -> Input | None:
        """The newest training file that is dated no later than the predictions, or has no date in its name."""
        applying = [
            f for f in self.folder("training") if date_in(f.name) is None or f.date <= predictions.date
        ]
        return max(applying, key=lambda file: (file.date, file.order), default=None)

    def find(self, name: str) -> Input | None:
        """The file with this name in predictions/ or samples/, or with this path from the model's folder."""
        paths = (f"{self.home}/{folder}{name}" for folder in ("predictions/", f"{SAMPLES}/", ""))
        seen = next(filter(None, map(self.files.get, paths)), None)
        return seen.file.model_copy(update={"name": name}) if seen else None

    @cached_property
    def _by_folder(self) -> dict[str, list[Input]]:
        folders = defaultdict(list)
        placed = [(_folder(path), seen.file) for path, seen in self.files.items()]
        if self.called:
            placed.append((f"{self.home}/predictions", self.called))
        for folder, file in sorted(placed, key=lambda item: item[1].order):
            folders[folder].append(file)
        return folders


def take_inventory(listing: Listing, cache: ModelCache, chain: Chain, copies: LocalCopies) -> Inventory:
    """Give each listed file its hash and its date. Only files whose stamp has changed are read."""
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
    files |= _in_order_of_numbers(_with_future_times_first(new, list(known.values())))
    stamped = {path: SeenFile(stamp=entry.stamp, file=files[path]) for path, entry in listing.files.items()}
    called = cache.call.answers if cache.call else None
    return Inventory(f"models/{chain.model}", stamped, tuple(listing.strays.values()), called)


def name_pattern(name: str) -> str:
    """The name with each number replaced by 0, so that run7.csv and run9.csv give the same."""
    return re.sub(r"\d+", "0", name)


def _known(cache: ModelCache, chain: Chain) -> dict[str, Input]:
    """Each path's content as last seen. The chain knows what a killed run, or a lost cache, does not."""
    known = {path: seen.file for path, seen in cache.files.items()}
    for link in chain.links[cache.links :]:
        if link.kind == "record" and link.in_series:
            for folder, file in _by_own_folder(link).items():
                path = f"models/{chain.model}/{folder}/{file.name}"
                if path not in known or known[path].modified <= file.modified:
                    known[path] = file
    return known


def _by_own_folder(record: Record) -> dict[str, Input]:
    """A record's own files, each under the folder that it came from."""
    if is_sample(record.inputs):
        files = {SAMPLES: record.predictions}
    else:
        files = {"predictions": record.predictions, "etalons": record.inputs["etalon"]}
    if training := record.inputs.get("training"):
        files["training"] = training
    return files


def _renamed(entry: Entry, replaced: Input | None, departed: list[Input]) -> Input | None:
    """The known file of which `entry` is only a new name, if there is one. It is taken out of `departed`.

    `departed` has the files of this content that have left their place. `replaced` lay at the entry's path.
    """
    named = date_in(entry.name)
    for old in reversed(departed):
        if (
            named
            and named.year > old.date.year
            and (named.month, named.day) == (old.date.month, old.date.day)
        ):
            continue  # a mistyped year was corrected, and the file must take its true place
        # run9.csv that comes as run7.csv is pruned is the next of its kind, not a new name.
        next_in_line = named is None and name_pattern(old.name) == name_pattern(entry.name)
        same_day = entry.modified == old.modified or (named in (None, old.date) and not next_in_line)
        # Older content moved over newer is a rollback, not a new name.
        if same_day and (replaced is None or replaced.order < old.order):
            departed.remove(old)
            return old.model_copy(update={"name": entry.name})
    return None


def _arrived(entry: Entry, digest: str, replaced: Input | None) -> Input:
    """New content with its date: the one in its name, or else the day on which it was written."""
    now = clock.now()
    # `mv` and `cp -p` keep an old time, but what overwrites a file always comes after it.
    modified = max(entry.modified, replaced.time + _TICK) if replaced else entry.modified
    written_on = min(modified, now).date()
    date = date_in(entry.name) or (max(written_on, replaced.day) if replaced else written_on)
    return Input(name=entry.name, sha256=digest, date=date, modified=modified, first_seen=now)


def _with_future_times_first(new: dict[str, Input], known: list[Input]) -> dict[str, Input]:
    """The new files, with any whose time is in the future placed before the other new ones of its folder.

    Such a time says nothing. The file came after those that are known, and must hide none that are new.
    """
    now = clock.now()
    ahead = {path for path, file in new.items() if file.modified > now + _CLOCKS_DIFFER}
    last = max((file.time for file in known), default=dt.datetime.min.replace(tzinfo=dt.UTC))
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
    """The new files, with their times swapped so that v10 comes after the v9 of the same day.

    Files that are copied together get their times in any order.
    """
    alike = defaultdict(list)
    for path, file in new.items():
        alike[name_pattern(path), file.day].append(path)
    placed = {}
    for paths in alike.values():
        times = sorted(new[path].modified for path in paths)
        for path, time in zip(sorted(paths, key=by_number), times, strict=True):
            placed[path] = new[path].model_copy(update={"modified": time})
    return placed


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
