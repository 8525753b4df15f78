"""Check every byte of the archive against the chains, trusting nothing else."""

import logging
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import ValidationError

from etalon_reports.archive import chain
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.findings import Audit, expected_hashes
from etalon_reports.archive.manifest import (
    ERASABLE,
    INPUTS,
    MODELS,
    PDF,
    RESULT,
    SHEET,
    Input,
    Manifest,
    Record,
    inputs_of,
)
from etalon_reports.archive.rescore import differences, inconsistencies, miscounts
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import own_inputs
from etalon_reports.archive.substitutes import KeptFile, kept_files, pin_path, read_result, substitute_path
from etalon_reports.errors import InputError
from etalon_reports.storage import Store

log = logging.getLogger(__name__)


def audit(store: Store, *, rescore: bool = False, expect: Sequence[str] = ()) -> Audit:
    """Check every model's chain and files.

    `rescore` also works the figures out again. Each hash in `expect` must be that of a link.
    """
    expected = expected_hashes(expect)
    auditor = _Auditor(store, Audit(rescored=0 if rescore else None))
    summaries = (entry.name for entry in store.list(chain.SUMMARIES))
    summarised = (name.removesuffix(".json") for name in summaries if name.endswith(".json"))
    for model in sorted({*chain.archived_models(store), *summarised}):
        log.info("Auditing %s", model)
        auditor.check_model(model)
    auditor.found.check_expected(expected)
    return auditor.found


class _Auditor:
    def __init__(self, store: Store, found: Audit) -> None:
        self.store, self.found = store, found
        self._hashes: dict[str, str | None] = {}  # by path; None for a missing file

    def check_model(self, model: str) -> None:
        # In this order, a night that runs meanwhile cannot look like damage.
        summary = chain.read_summary(self.store, model)
        folders = [entry for entry in self.store.list(f"{MODELS}/{model}/records") if entry.is_folder]
        pending = {entry.name for entry in self.store.list(f"{MODELS}/{model}/pending")}
        links = self.found.check_chain(model, chain.read_links(self.store, model))
        if summary and summary.links != [link for link, _ in links[: len(summary.links)]]:
            self.found.damage.append(f"the chain of {model} differs from {chain.SUMMARIES}/{model}.json.")
        linked = {link.folder for link, _ in links if link.kind == "record"}
        for folder in folders:
            stray = folder.path not in linked and folder.name not in pending
            if stray and self.store.exists(f"{folder.path}/manifest.json"):
                self.found.damage.append(f"{folder.path} is a record that the chain does not hold.")
        self._check_links(model, links)

    def _check_links(self, model: str, links: list[tuple[Manifest, str]]) -> None:
        files = [_vouched_files(link, digest) for link, digest in links]
        unread = list({path for wanted in files for path in wanted} - self._hashes.keys())
        with ThreadPoolExecutor(8) as pool:
            self._hashes |= zip(unread, pool.map(self._hash, unread), strict=True)
        every = [link for link, _ in links]
        absences, kept = _Absences(every), kept_files(every)
        records = {link.number: link for link in every if link.kind == "record"}
        with LocalCopies(self.store) as copies, Scorer(copies) as scorer:
            for link, wanted in zip(every, files, strict=True):
                for path in (path for path, digest in wanted.items() if self._hashes[path] != digest):
                    if self._hashes[path] is not None:
                        self.found.damage.append(f"{path} was changed.")
                    elif not absences.is_intended(path, link):
                        self.found.damage.append(f"{path} is missing.")
                if link.kind == "record" and self.found.rescored is not None:
                    self._rescore(scorer, link, records.get(link.baseline or 0), kept, absences)

    def _hash(self, path: str) -> str | None:
        try:
            return self.store.hash(path)
        except (FileNotFoundError, IsADirectoryError, InputError):
            return None

    def _is_whole(self, file: KeptFile | Input | None) -> bool:
        return file is not None and self._hashes.get(file.path) == file.sha256

    def _rescore(
        self,
        scorer: Scorer,
        record: Record,
        baseline: Record | None,
        kept: dict[str, KeptFile],
        absences: "_Absences",
    ) -> None:
        """Work a record's figures out again: from its inputs or, if those are erased, from its answer sheet."""
        found, folder = self.found, record.folder
        has_inputs = all(map(self._is_whole, own_inputs(record.inputs).values()))
        has_sheet = self._is_whole(kept.get(f"{folder}/{SHEET}"))
        if not (self._is_whole(kept.get(f"{folder}/{RESULT}")) and (has_inputs or has_sheet)):
            found.notes.append(f"{folder} is not scored again: its files are erased or damaged.")
            return
        log.info("Scoring %s again", folder)
        if has_inputs:
            found.rescored = (found.rescored or 0) + 1
        else:
            found.recounted += 1
        from_pinned_sheet = (
            record.baseline is None and "baseline" not in record.inputs and absences.has_pinned_sheet
        )
        compare = all(map(self._is_whole, record.inputs.values())) and not from_pinned_sheet
        try:
            result, sheet = read_result(self.store, record), scorer.sheet(record) if has_sheet else None
            if names := inconsistencies(record, result):
                found.damage.append(f"{folder}: its counts do not give the recorded {names}.")
            elif sheet and (names := miscounts(result, sheet.pairs, sheet.names)):
                found.add_miscount(record, names)
            elif has_inputs and (names := differences(scorer, record, baseline, compare=compare)):
                found.add_difference(record, f"{folder}: its inputs do not give the recorded {names}.")
        except InputError as error:
            found.add_difference(record, f"{folder} cannot be scored again: {error}")
        except ValidationError:
            found.damage.append(f"{folder} cannot be scored again: its result.json cannot be read.")
        except chain.DamageError:
            found.notes.append(f"{folder} is not compared again: its baseline is damaged.")


class _Absences:
    """Tells which missing files a chain's erasures account for."""

    def __init__(self, links: list[Manifest]) -> None:
        erasures = [link for link in links if link.kind == "erasure"]
        self._erased_at = {path: link.number for link in erasures for path in link.files}
        self._held_verbatims = chain.erased_for_verbatims(links)
        self._first_verbatim_erasure = min(
            (link.number for link in erasures if link.verbatims), default=math.inf
        )
        self._barred = chain.barred_inputs(links)
        self._replaced = {path for link in erasures for path in link.substitutes}
        self.has_pinned_sheet = any(pin_path(link.model, link.number) in self._replaced for link in links)

    def is_intended(self, path: str, link: Manifest) -> bool:
        """Whether a file that `link` names is absent on purpose."""
        erased = self._erased_at.get(path, 0) > link.number
        if path.startswith(f"{INPUTS}/"):
            return erased or path in self._held_verbatims or self._was_withheld(link)
        if path.endswith(PDF):
            return path in self._held_verbatims
        return erased and (path.endswith(ERASABLE) or path in self._replaced or link.kind == "erasure")

    def _was_withheld(self, link: Manifest) -> bool:
        """Whether the link's inputs were kept out of the archive, as they may be after an erasure."""
        if link.number <= self._first_verbatim_erasure:
            return False
        if link.kind == "approval":
            return link.baseline is not None and link.baseline.path in self._barred
        return link.kind == "record" and not link.keeps_texts


def _vouched_files(link: Manifest, digest: str) -> dict[str, str]:
    """By path, the hash of each file that a link vouches for. `digest` is the link's own hash."""
    files = {file.path: file.sha256 for file in inputs_of(link)}
    if link.kind == "record":
        outputs = {**link.outputs, "manifest.json": digest}
        files |= {f"{link.folder}/{name}": sha for name, sha in outputs.items()}
    elif link.kind == "erasure":
        files |= {substitute_path(link.model, sha): sha for sha in link.substitutes.values()}
    return files
