"""Check every byte of the archive against the chains, trusting nothing else."""

import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pydantic import ValidationError

from etalon_reports.archive import chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.erase import count_files
from etalon_reports.archive.manifest import ERASABLE, INPUTS, MODELS, Manifest, Record
from etalon_reports.archive.rescore import differences, inconsistencies
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.standing import decided, pinned
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import RULES
from etalon_reports.report.numbers import plural
from etalon_reports.report.templating import word
from etalon_reports.storage import Store, sha256

log = logging.getLogger(__name__)


@dataclass
class Audit:
    damage: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    heads: dict[str, str] = field(default_factory=dict)
    records: int = 0
    rescored: int | None = None

    def account(self) -> str:
        lines = [f"{model}: newest manifest {head}" for model, head in self.heads.items()]
        lines += self.notes
        lines += [f"Damage: {finding}" for finding in dict.fromkeys(self.damage)]
        checked = f"{plural(self.records, 'record')} of {plural(len(self.heads), 'model')} checked"
        rescored = "" if self.rescored is None else f", {self.rescored:,} scored again"
        verdict = "The archive is damaged" if self.damage else "The archive is intact"
        return "\n".join([*lines, f"{verdict}: {checked}{rescored}."])


def audit(store: Store, *, rescore: bool = False, expect: Sequence[str] = ()) -> Audit:
    expected = [digest.strip().lower() for digest in expect]
    for digest in expected:
        if not re.fullmatch("[0-9a-f]{12,64}", digest):
            raise InputError(f"--expect {digest}: give a manifest's hash, as at the foot of a mail.")
    auditor = _Auditor(store, Audit(rescored=0 if rescore else None))
    summaries = (entry.name for entry in store.list(chain.SUMMARIES))
    summarised = (name.removesuffix(".json") for name in summaries if name.endswith(".json"))
    for model in sorted({*chain.archived_models(store), *summarised}):
        log.info("Auditing %s", model)
        auditor.check_model(model)
    for digest in expected:
        if not any(known.startswith(digest) for known in auditor.link_hashes):
            auditor.found.damage.append(
                f"no manifest has the hash {digest}: a chain was rewritten or cut short."
            )
    return auditor.found


class _Auditor:
    def __init__(self, store: Store, found: Audit) -> None:
        self.store, self.found = store, found
        self.link_hashes: set[str] = set()
        self._hashes: dict[str, str | None] = {}  # by path; None for a missing file

    def check_model(self, model: str) -> None:
        # In this order, a night that runs meanwhile cannot look like damage.
        summary = chain.read_summary(self.store, model)
        folders = [entry for entry in self.store.list(f"{MODELS}/{model}/records") if entry.is_folder]
        pending = {entry.name for entry in self.store.list(f"{MODELS}/{model}/pending")}
        links = list(self._sound_links(model))
        if summary and summary.links != [link for link, _ in links[: len(summary.links)]]:
            self.found.damage.append(f"the chain of {model} differs from {chain.SUMMARIES}/{model}.json.")
        linked = {link.folder for link, _ in links if link.kind == "record"}
        for folder in folders:
            stray = folder.path not in linked and folder.name not in pending
            if stray and self.store.exists(f"{folder.path}/manifest.json"):
                self.found.damage.append(f"{folder.path} is a record that the chain does not hold.")
        self._check_links(model, links)

    def _sound_links(self, model: str) -> Iterator[tuple[Manifest, str]]:
        previous = None
        for number, content in enumerate(chain.read_links(self.store, model), start=1):
            path, link = chain.link_path(model, number), chain.decode(content)
            digest = sha256(content) if content else None
            if link is None or digest is None:
                self.found.damage.append(f"{path} {'is missing' if content is None else 'cannot be read'}.")
            else:
                if (link.model, link.number) != (model, number):
                    self.found.damage.append(f"{path} is out of place: it is {link.model}'s {link.number}.")
                elif link.previous != previous:
                    self.found.damage.append(f"{path} does not follow from the link before it.")
                self.link_hashes.add(digest)
                self.found.heads[model] = digest
                yield link, digest
            previous = digest

    def _check_links(self, model: str, links: list[tuple[Manifest, str]]) -> None:
        files = [_files(link, digest) for link, digest in links]
        unread = list({path for wanted in files for path in wanted} - self._hashes.keys())
        with ThreadPoolExecutor(8) as pool:
            self._hashes |= zip(unread, pool.map(self._hash, unread), strict=True)
        erased_at = {path: link.number for link, _ in links if link.kind == "erasure" for path in link.files}
        records = {link.number: link for link, _ in links if link.kind == "record"}
        by_folder = {record.folder: record for record in records.values()}
        rules = [record.rules for record in records.values()]
        if rules != sorted(rules):
            self.found.damage.append(f"a record of {model} claims older rules than one before it.")
        with Copies(self.store) as copies, Scorer(copies) as scorer:
            for (link, _), wanted in zip(links, files, strict=True):
                wrong = [path for path, digest in wanted.items() if self._hashes[path] != digest]
                for path in wrong:
                    if self._hashes[path] is not None:
                        self.found.damage.append(f"{path} was changed.")
                    elif not (_is_erasable(path) and erased_at.get(path, 0) > link.number):
                        self.found.damage.append(f"{path} is missing.")
                if link.kind == "erasure":
                    what = f"{count_files(link.files)} of records dated before {link.before}"
                    self.found.notes.append(f"{model}: {what} were erased on {link.recorded_at.date()}.")
                elif (link.kind == "acceptance" or link.kind == "void") and link.folder in by_folder:
                    self.found.notes.append(f"{link.folder}: {word(decided(link, by_folder[link.folder]))}")
                elif link.kind == "approval" and link.baseline:
                    self.found.notes.append(f"{model}/{link.etalon}: {word(pinned(link))}")
                elif link.kind == "record":
                    self.found.records += 1
                    lost = [path for path in wrong if not path.endswith(ERASABLE)]
                    self._rescore(scorer, link, records.get(link.baseline or 0), lost)

    def _hash(self, path: str) -> str | None:
        try:
            return self.store.hash(path)
        except (FileNotFoundError, IsADirectoryError, InputError):
            return None

    def _rescore(self, scorer: Scorer, record: Record, baseline: Record | None, lost: list[str]) -> None:
        if self.found.rescored is None:
            return
        if lost:
            self.found.notes.append(f"{record.folder} is not scored again: its files are erased or damaged.")
            return
        log.info("Scoring %s again", record.folder)
        self.found.rescored += 1
        # What the rules of the day gave, today's need not. A record must agree with itself all the same.
        findings, since = self.found.damage, ""
        if record.rules != RULES:
            findings, since = self.found.notes, " The scoring rules have changed since it was made."
        try:
            if names := inconsistencies(self.store, record):
                self.found.damage.append(f"{record.folder}: its counts do not give the recorded {names}.")
            elif names := differences(scorer, record, baseline):
                findings.append(f"{record.folder}: its inputs do not give the recorded {names}.{since}")
        except InputError as error:
            findings.append(f"{record.folder} cannot be scored again: {error}{since}")
        except ValidationError:
            self.found.damage.append(
                f"{record.folder} cannot be scored again: its result.json cannot be read."
            )
        except chain.DamageError:
            self.found.notes.append(f"{record.folder} is not compared again: its baseline is damaged.")


def _files(link: Manifest, digest: str) -> dict[str, str]:
    """The hash of each file that a link vouches for."""
    if link.kind == "record":
        outputs = {**link.outputs, "manifest.json": digest}
        inputs = {file.path: file.sha256 for file in link.inputs.values()}
        return inputs | {f"{link.folder}/{name}": sha for name, sha in outputs.items()}
    return {link.baseline.path: link.baseline.sha256} if link.kind == "approval" and link.baseline else {}


def _is_erasable(path: str) -> bool:
    return path.startswith(f"{INPUTS}/") or path.endswith(ERASABLE)
