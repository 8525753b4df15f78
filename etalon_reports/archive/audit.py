"""Check every byte of the archive against the chains, trusting nothing else."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from etalon_reports.archive import chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.erase import count_files
from etalon_reports.archive.manifest import ERASABLE, INPUTS, MODELS, Manifest, Record
from etalon_reports.archive.records import read_result
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import Result, Series
from etalon_reports.report.numbers import plural
from etalon_reports.settings import make_settings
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
        with Copies(self.store) as copies:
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
                elif link.kind == "record":
                    self.found.records += 1
                    self._rescore(copies, link, [path for path in wrong if not path.endswith(ERASABLE)])

    def _hash(self, path: str) -> str | None:
        try:
            return self.store.hash(path)
        except (FileNotFoundError, IsADirectoryError, InputError):
            return None

    def _rescore(self, copies: Copies, record: Record, lost: list[str]) -> None:
        if self.found.rescored is None:
            return
        if lost:
            self.found.notes.append(f"{record.folder} is not scored again: its files are erased or damaged.")
            return
        log.info("Scoring %s again", record.folder)
        self.found.rescored += 1
        try:
            again, _ = copies.evaluate(record.inputs, make_settings(record.settings), Series())
            then = _figures(read_result(self.store, record))
        except ValueError as error:  # InputError is one, as is pydantic's for a result.json out of shape
            cause = error if isinstance(error, InputError) else "its result.json cannot be read."
            self.found.damage.append(f"{record.folder} cannot be scored again: {cause}")
            return
        now = _figures(again)
        listed = {"n": record.figures.n, "weighted_f1": record.figures.weighted_f1}
        differing = [name for name, value in [*then.items(), *listed.items()] if not _agree(value, now[name])]
        if differing:
            names = ", ".join(dict.fromkeys(differing))
            self.found.damage.append(f"{record.folder}: its inputs do not give the recorded {names}.")


def _files(link: Manifest, digest: str) -> dict[str, str]:
    """The hash of each file that a link vouches for."""
    if link.kind == "record":
        outputs = {**link.outputs, "manifest.json": digest}
        inputs = {file.path: file.sha256 for file in link.inputs.values()}
        return inputs | {f"{link.folder}/{name}": sha for name, sha in outputs.items()}
    return {link.baseline.path: link.baseline.sha256} if link.kind == "approval" and link.baseline else {}


def _is_erasable(path: str) -> bool:
    return path.startswith(f"{INPUTS}/") or path.endswith(ERASABLE)


def _figures(result: Result) -> dict[str, Any]:
    """The counts and what follows from them by arithmetic, which no upgrade may move."""
    compared = result.comparison
    return {
        "n": result.n,
        **vars(result.summary),
        "categories": [(c.name, c.total, c.tp, c.tn, c.fp, c.fn) for c in result.categories],
        "ratios": [(c.precision, c.recall, c.f1, c.f_beta) for c in result.categories],
        "confusion": {(cell.actual, cell.predicted): cell.count for cell in result.confusion or ()},
        "comparison": compared and (compared.n, compared.weighted_f1_change, compared.verdict),
    }


def _agree(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=1e-9)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_agree, one, other))
    return one == other
