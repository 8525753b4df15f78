"""Find every file of a store that holds certain verbatims, record that in the chains, and delete those files."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import BadZipFile

from pydantic import ValidationError

from etalon_reports.archive.chain import (
    SUMMARIES,
    Chain,
    DamageError,
    archived_models,
    erased_for_verbatims,
    link_path,
)
from etalon_reports.archive.leaks import names_in
from etalon_reports.archive.manifest import (
    ERASABLE,
    INDEX,
    INPUTS,
    MODELS,
    PDF,
    RESULT,
    SHEET,
    Erasure,
    Record,
    inputs_of,
)
from etalon_reports.archive.records import read_output
from etalon_reports.archive.rescue import rescue_sheets
from etalon_reports.archive.substitutes import kept_files, read_result, write_substitute
from etalon_reports.archive.verbatims.readable import from_file, texts_in
from etalon_reports.archive.verbatims.redact import Redactor
from etalon_reports.archive.verbatims.wanted import Wanted, read_wanted
from etalon_reports.archive.watcher import WATCHES
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import Result
from etalon_reports.inputs.source import Source
from etalon_reports.report.templating import render_template
from etalon_reports.scratch import private_folder
from etalon_reports.settings import Settings, make_settings
from etalon_reports.storage import Entry, Store

log = logging.getLogger(__name__)

_OWN_FOLDERS = ("archive", "state", "outbox")


@dataclass
class Found:
    """The files that hold one of the verbatims."""

    verbatims: int  # how many were asked for
    short: int  # how many of them are sought only as a whole text
    files: set[str] = field(default_factory=set)  # to delete
    in_chain: set[str] = field(default_factory=set)  # links and their copies, which cannot be deleted
    yours: set[str] = field(default_factory=set)  # under models/, which the user must clean
    unreadable: set[str] = field(default_factory=set)

    def account(self, *, done: bool) -> str:
        return render_template("archive/erasure.txt", found=self, done=done).strip()


class Search:
    """A search of a store for certain verbatims. Looking again reads only the files that are new."""

    def __init__(self, store: Store, verbatims: str) -> None:
        self.store = store
        texts, records = read_wanted(verbatims), [r for chain in self._chains() for r in chain.records]
        names: dict[str, int] = {}
        for record in records:
            with suppress(DamageError, ValidationError):
                own = names_in(read_result(store, record))
                names |= {name: size for name, size in own.items() if size >= names.get(name, 0)}
        self._wanted = Wanted(texts, names, {page for r in records if (page := r.settings.get("encoding"))})
        self._leaks = set(filter(self._wanted.is_leak, names))
        self._hashes: dict[str, str] = {}
        self._held: dict[tuple[str, str], bool | None] = {}  # by path and stamp; None if it cannot be read
        for etalon, record in {r.inputs["etalon"].path: (r.inputs["etalon"], r) for r in records}.values():
            with suppress(Exception), private_folder() as scratch:  # the search reports one that is damaged
                copy = Source(self._copy(etalon.path, scratch), etalon.name)
                self._wanted.add_spellings(copy, make_settings(record.settings))

    def find(self) -> Found:
        """The files that hold a verbatim. Nothing is changed."""
        return self._find(self._chains())

    def erase(self) -> Found:
        """Delete the files that hold a verbatim, and return what was found.

        The chains record it first, so after a kill the audit passes and a second call finishes the job. It
        looks again until nothing is left, as a night may have written more meanwhile.
        """
        self.store.check_writable()
        erased: set[str] = set()
        while True:
            chains = self._chains()
            found = self._find(chains)
            by_chain = _by_chain(chains, found.files)
            if not all(self._record_erasure(chain, files, found) for chain, files in by_chain.items()):
                continue
            if not found.files:
                return replace(found, files=erased)
            # Mails go first: a leaked name in one is known only from a result that is yet to go.
            for path in sorted(found.files, key=lambda path: path.startswith("archive/")):
                self.store.delete(path)
            erased |= found.files

    def _chains(self) -> list[Chain]:
        return [Chain(self.store, model) for model in archived_models(self.store)]

    def _record_erasure(self, chain: Chain, files: set[str], found: Found) -> bool:
        """Add a link that names these files, and return False if a night extended the chain first.

        A night that comes second must start its record again.
        """
        unrecorded, barred = files - erased_for_verbatims(chain.links), chain.barred | files
        own = {self._hashes[path] for path in found.yours if path.startswith(f"models/{chain.model}/")}
        unarchived = sorted(digest for digest in own if f"{INPUTS}/{digest}" not in barred)
        if not (unrecorded or unarchived):
            return True
        redact = Redactor(self._wanted, len(chain.links) + 1).redact
        substitutes = rescue_sheets(chain, unrecorded, redact)
        for path, kept in kept_files(chain.links).items():
            if kept.path in unrecorded:
                with suppress(DamageError):  # the audit goes on reporting it
                    substitutes[path] = write_substitute(chain, redact(read_output(self.store, *kept)))
        link = Erasure(
            **chain.next_link(),
            files=tuple(sorted(unrecorded)),
            verbatims=self._wanted.count,
            unarchived=tuple(unarchived),
            substitutes=substitutes,
        )
        is_recorded = chain.append(link)
        chain.save_summary()
        return is_recorded

    def _find(self, chains: list[Chain]) -> Found:
        found = Found(self._wanted.count, len(self._wanted.short))
        entries = {entry.path: entry for top in (*_OWN_FOLDERS, "models") for entry in _walk(self.store, top)}
        records = [record for chain in chains for record in chain.records]
        kept = {path: file.path for chain in chains for path, file in kept_files(chain.links).items()}
        # By path, a table's own name, and a record whose settings can read it.
        tables: dict[str, tuple[str, Record | None]]
        tables = {file.path: (file.name, record) for record in records for file in record.inputs.values()}
        newest, in_use = {record.model: record for record in records}, set(kept.values())
        for path, entry in entries.items():
            if path.startswith("models/"):
                tables[path] = entry.name, newest.get(path.split("/")[1])
            name, read_by = tables.get(path, (entry.name, None))
            held = self._holds(entry, name, read_by)
            if held is None:
                found.unreadable.add(path)
            elif held and path.startswith("models/"):
                found.yours.add(path)
            elif held:
                found.files.add(path)
        for record in records:
            found.files |= entries.keys() & self._dependent_files(record, kept, found.files, entries)
        # What a killed erasure recorded, and did not get to delete.
        recorded = erased_for_verbatims(link for chain in chains for link in chain.links) - in_use
        found.files |= {path for path in recorded & entries.keys() if path.startswith("archive/")}
        found.in_chain = found.files & {path for chain in chains for path in _links_and_copies(chain)}
        found.files -= {*found.in_chain, INDEX}
        found.unreadable -= found.files
        return found

    def _dependent_files(
        self, record: Record, kept: dict[str, str], files: set[str], entries: dict[str, Entry]
    ) -> Iterator[str]:
        """A record's further files: those that show a leaked name in some shortened form, or a short verbatim."""
        folder, etalon = record.folder, record.inputs["etalon"].path
        if kept[f"{folder}/{RESULT}"] in files:
            yield from (f"{folder}/{name}" for name in (*ERASABLE, PDF))
            yield from (etalon, record.predictions.path, f"{WATCHES}/{record.model}.json")
        scored_one = etalon in files or kept.get(f"{folder}/{SHEET}") in files
        if self._wanted.short and (scored_one or record.traffic or etalon not in entries):
            for path in entries.keys() & {f"{folder}/{name}" for name in ERASABLE} - files:
                with suppress(Exception), private_folder() as scratch:  # `_holds` has reported a damaged one
                    pieces = texts_in(from_file(path, self._copy(path, scratch)), ())
                    if any(self._wanted.is_cell_of(piece, names_too=scored_one) for piece in pieces):
                        yield path

    def _holds(self, entry: Entry, name: str, record: Record | None) -> bool | None:
        """Whether the file holds a verbatim, or None if it cannot be searched.

        For an input, `name` is the one that it came under, and `record` has the settings that read it.
        """
        key = entry.path, entry.stamp
        if key not in self._held:
            log.info("Searching %s", entry.path)
            with private_folder() as scratch:
                try:
                    copy = self._copy(entry.path, scratch)
                except FileNotFoundError:  # a night has cleared it away
                    return False
                except PermissionError:
                    return None
                try:
                    self._held[key] = self._is_in(entry.path, Source(copy, name), record)
                except Exception:  # the readers' errors share no base class, and may quote a text
                    self._held[key] = None
        return self._held[key]

    def _is_in(self, path: str, copy: Source, record: Record | None) -> bool:
        wanted = self._wanted
        if path.startswith(f"{MODELS}/") and (path.endswith((RESULT, SHEET)) or "/substitutes/" in path):
            with suppress(ValueError, KeyError, BadZipFile):
                content = copy.location.read_bytes()
                return Redactor(wanted).redact(content) != content
        if wanted.short and path.startswith(("models/", f"{INPUTS}/")):
            with suppress(InputError):
                if wanted.is_row_of(copy, make_settings(record.settings) if record else Settings()):
                    return True
        pieces = texts_in(from_file(copy.name, copy.location), wanted.code_pages)
        return any(wanted.is_in(piece) or self._shows_leak(path, piece) for piece in pieces)

    def _shows_leak(self, path: str, text: str) -> bool:
        """Whether a link or a mail repeats a leaked name, which may be too short to be found as a text."""
        if not self._leaks:
            return False
        if path.startswith("outbox/") and text.startswith("{"):
            with suppress(ValidationError):
                return not self._leaks.isdisjoint(names_in(Result.from_json(text.encode())))
        is_link = "/chain/" in path or path.endswith("/manifest.json") or path.startswith(SUMMARIES)
        return is_link and any(f'"{name}"' in text for name in self._leaks)

    def _copy(self, path: str, folder: Path) -> Path:
        with (folder / "copy").open("wb") as copy:
            self._hashes[path] = self.store.hash(path, copy)
        return folder / "copy"


def _walk(store: Store, folder: str) -> Iterator[Entry]:
    for entry in store.list(folder):
        if entry.is_folder:
            yield from _walk(store, entry.path)
        elif entry.stamp:
            yield entry


def _links_and_copies(chain: Chain) -> Iterator[str]:
    """The paths of a chain's links and their copies, which cannot be deleted without breaking it."""
    yield from (link_path(chain.model, link.number) for link in chain.links)
    yield from (f"{record.folder}/manifest.json" for record in chain.records)
    yield f"{SUMMARIES}/{chain.model}.json"


def _by_chain(chains: list[Chain], files: set[str]) -> dict[Chain, set[str]]:
    """What each chain must record: its own files, and the inputs and mails that are no chain's."""
    own = {
        chain: {path for path in files if path.startswith(f"{MODELS}/{chain.model}/")}
        | files.intersection(file.path for link in chain.links for file in inputs_of(link))
        for chain in chains
    }
    others = {path for path in files.difference(*own.values()) if not path.startswith("state/")}
    return {chain: paths | others for chain, paths in own.items()}
