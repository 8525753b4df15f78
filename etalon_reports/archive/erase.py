"""Delete the older records' files that hold verbatims, and record that in the chains."""

import datetime as dt
from dataclasses import dataclass

from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.findings import count_files
from etalon_reports.archive.manifest import ERASABLE, INPUTS, MODELS, Erasure, Manifest, inputs_of
from etalon_reports.archive.rescue import rescue_sheets
from etalon_reports.archive.series import own_inputs
from etalon_reports.report.names import printable
from etalon_reports.report.numbers import plural
from etalon_reports.storage import Store

# Inputs wait here until it is certain that no night has come to need them.
_SET_ASIDE = f"{INPUTS}/erasing"


@dataclass(frozen=True)
class ErasurePlan:
    before: dt.date
    by_chain: dict[Chain, list[str]]  # what each chain must record
    files: list[str]  # what is there to delete, the leftovers of killed runs included
    kept: dict[str, str]  # by path, why an input of older records stays

    def account(self) -> str:
        kept = f" Still in use, and kept: {plural(len(self.kept), 'input')}." if self.kept else ""
        erased = f"{count_files(self.files)} (HTML and workbooks) of records dated before {self.before}."
        return "\n".join([erased + kept, *(f"  {path}: {printable(why)}" for path, why in self.kept.items())])


def plan_erasure(store: Store, before: dt.date) -> ErasurePlan:
    """Work out what erasing the records dated before that day deletes, and what it keeps. Nothing is changed."""
    chains = [Chain(store, model) for model in archived_models(store)]
    # Models share inputs, so what is in use has to be known for all before any is deleted.
    in_use = {path: why for chain in chains for path, why in _in_use(chain, before, len(chain.links)).items()}
    doomed = {path for chain in chains for path in _older(chain, before)}
    named = {file.path for chain in chains for link in chain.links for file in inputs_of(link)}
    inputs = {entry.path: entry for entry in store.list(INPUTS) if not entry.is_folder}
    doomed |= {path for path, entry in inputs.items() if path not in named and entry.modified.date() < before}
    kept = {path: in_use[path] for path in inputs if path in doomed and path in in_use}
    doomed -= in_use.keys()
    files = [path for path in inputs if path in doomed]
    files += [entry.path for entry in store.list(_SET_ASIDE) if f"{INPUTS}/{entry.name}" not in in_use]
    files += [path for path in sorted(doomed) if path.endswith(ERASABLE) and store.exists(path)]
    files += [path for chain in chains for path in _leftovers(chain, before)]
    return ErasurePlan(before, {chain: sorted(_unrecorded(chain) & doomed) for chain in chains}, files, kept)


def erase(store: Store, before: dt.date) -> ErasurePlan:
    """Delete the texts of the records dated before that day, and return the plan that was carried out.

    The chains record it first, so after a kill the audit passes and a second call finishes the job.
    """
    store.check_writable()
    plan = plan_erasure(store, before)
    planned_at = {chain.model: len(chain.links) for chain in plan.by_chain}
    for chain, files in plan.by_chain.items():
        sheets = rescue_sheets(chain, set(files))
        while files:  # until no night takes the link's number first
            if chain.append(
                Erasure(**chain.next_link(), before=before, files=tuple(files), substitutes=sheets)
            ):
                break
        chain.save_summary()
    for path in plan.files:
        folder, _, name = path.rpartition("/")
        if folder == INPUTS:
            store.move(path, f"{_SET_ASIDE}/{name}")
        else:
            store.delete(path)
    # A night may have come to rely on an input meanwhile. From here on, it would archive that again.
    chains = (Chain(store, model) for model in archived_models(store))
    in_use = {path for chain in chains for path in _needed(chain, before, planned_at.get(chain.model, 0))}
    for entry in store.list(_SET_ASIDE):
        if (path := f"{INPUTS}/{entry.name}") in in_use:
            store.move(entry.path, path)
    store.delete_folder(_SET_ASIDE)
    return plan


def _in_use(chain: Chain, before: dt.date, planned_at: int) -> dict[str, str]:
    """By path, why the chain still needs an input.

    The links after number `planned_at` came after the plan. A baseline's file is not needed, as its answer
    sheet serves.
    """
    newer = (r for r in chain.records if r.predictions.date >= before or r.number > planned_at)
    reasons = {}
    for name, link in chain.approvals.items():
        if link.baseline:
            reasons[link.baseline.path] = f"{link.baseline.name}, the pinned baseline of {chain.model}/{name}"
    for record in newer:
        date = record.predictions.date
        for file in own_inputs(record.inputs).values():
            reasons[file.path] = f"{file.name}, which {chain.model}'s record of {date} was scored from"
    return reasons


def _needed(chain: Chain, before: dt.date, planned_at: int) -> set[str]:
    """The inputs that must stay: those in use, and all that the links made since the plan name."""
    since = {file.path for link in chain.links[planned_at:] for file in inputs_of(link)}
    return since | _in_use(chain, before, planned_at).keys()


def _older(chain: Chain, before: dt.date) -> set[str]:
    """The older links' files that hold verbatims."""
    pinned = (link.baseline for link in chain.links if link.kind == "approval" and link.baseline)
    older = (record for record in chain.records if record.predictions.date < before)
    return {file.path for file in pinned if file.date < before}.union(*map(_files_with_texts, older))


def _unrecorded(chain: Chain) -> set[str]:
    """The chain's files that hold verbatims, and whose erasure it has not recorded."""
    files: set[str] = set()
    for link in chain.links:
        files.update(_files_with_texts(link))
        files.difference_update(link.files if link.kind == "erasure" else ())
    return files


def _files_with_texts(link: Manifest) -> list[str]:
    files = [file.path for file in inputs_of(link)]
    if link.kind == "record":
        files += [f"{link.folder}/{name}" for name in ERASABLE if name in link.outputs]
    return files


def _leftovers(chain: Chain, before: dt.date) -> list[str]:
    """The older files with texts in folders that no link names, which killed runs left behind."""
    linked = {record.folder for record in chain.records}
    folders = (entry.path for entry in chain.store.list(f"{MODELS}/{chain.model}/records"))
    found = (entry for folder in folders if folder not in linked for entry in chain.store.list(folder))
    quoting = (entry for entry in found if entry.name.endswith((*ERASABLE, ".part")))
    return [entry.path for entry in quoting if entry.modified.date() < before]
