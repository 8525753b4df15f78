"""Delete the archived files that hold verbatims, and record that in the chains."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.manifest import ERASABLE, INPUTS, MODELS, Erasure
from etalon_reports.report.numbers import plural
from etalon_reports.storage import Store

_SET_ASIDE = f"{INPUTS}/erasing"


@dataclass(frozen=True)
class Plan:
    before: dt.date
    by_chain: dict[Chain, list[str]]  # what each chain must record
    files: list[str]  # what is there to delete, the leftovers of killed runs included
    kept: int  # inputs of older records that newer ones, or an approved baseline, still use

    def account(self) -> str:
        kept = f" Still in use, and kept: {plural(self.kept, 'input')}." if self.kept else ""
        return f"{count_files(self.files)} (HTML and workbooks) of records dated before {self.before}.{kept}"


def count_files(paths: Sequence[str]) -> str:
    inputs = sum(path.startswith(f"{INPUTS}/") for path in paths)
    return f"{plural(inputs, 'input')} and {plural(len(paths) - inputs, 'report')}"


def plan_erasure(store: Store, before: dt.date) -> Plan:
    chains = [Chain(store, model) for model in archived_models(store)]
    # Models share inputs, so what is in use has to be known for all before any is deleted.
    in_use = {path for chain in chains for path in _in_use(chain, before, len(chain.links))}
    older = {chain: _older(chain, before) for chain in chains}
    doomed = {path for paths in older.values() for path in paths}
    inputs = [entry for entry in store.list(INPUTS) if not entry.is_folder]
    files = [
        e.path for e in inputs if e.path not in in_use and (e.path in doomed or e.modified.date() < before)
    ]
    files += [entry.path for entry in store.list(_SET_ASIDE) if f"{INPUTS}/{entry.name}" not in in_use]
    files += [path for path in sorted(doomed) if path.endswith(ERASABLE) and store.exists(path)]
    files += [path for chain in chains for path in _leftovers(chain, before)]
    by_chain = {
        chain: sorted(path for path, untold in paths.items() if untold and path not in in_use)
        for chain, paths in older.items()
    }
    return Plan(before, by_chain, files, len(doomed & in_use))


def erase(store: Store, before: dt.date) -> Plan:
    """The chains are told first: after a kill, the audit passes and a second call finishes the job."""
    store.check_writable()
    plan = plan_erasure(store, before)
    planned_at = {chain.model: len(chain.links) for chain in plan.by_chain}
    for chain, files in plan.by_chain.items():
        while files and not chain.append(Erasure(**chain.next_link(), before=before, files=tuple(files))):
            pass
        chain.save_summary()
    for path in plan.files:
        folder, _, name = path.rpartition("/")
        if folder == INPUTS:
            store.move(path, f"{_SET_ASIDE}/{name}")
        else:
            store.delete(path)
    # A night may have come to rely on an input meanwhile. From here on, it would archive that again.
    chains = (Chain(store, model) for model in archived_models(store))
    in_use = {path for chain in chains for path in _in_use(chain, before, planned_at.get(chain.model, 0))}
    for entry in store.list(_SET_ASIDE):
        if (path := f"{INPUTS}/{entry.name}") in in_use:
            store.move(entry.path, path)
    store.delete_folder(_SET_ASIDE)
    return plan


def _in_use(chain: Chain, before: dt.date, planned_at: int) -> set[str]:
    newer = (r for r in chain.records if r.predictions.date >= before or r.number > planned_at)
    approved = {approval.baseline.path for approval in chain.approvals.values() if approval.baseline}
    return approved | {file.path for record in newer for file in record.inputs.values()}


def _older(chain: Chain, before: dt.date) -> dict[str, bool]:
    """The older links' files that hold verbatims, each with whether its erasure is yet to be recorded."""
    files: dict[str, bool] = {}
    for link in chain.links:
        if link.kind == "erasure":
            files |= dict.fromkeys(files.keys() & link.files, False)
        elif link.kind == "approval" and link.baseline and link.baseline.date < before:
            files[link.baseline.path] = True
        elif link.kind == "record" and link.predictions.date < before:
            files |= {file.path: True for file in link.inputs.values()}
            files |= {f"{link.folder}/{name}": True for name in ERASABLE if name in link.outputs}
    return files


def _leftovers(chain: Chain, before: dt.date) -> list[str]:
    linked = {record.folder for record in chain.records}
    folders = (entry.path for entry in chain.store.list(f"{MODELS}/{chain.model}/records"))
    found = (entry for folder in folders if folder not in linked for entry in chain.store.list(folder))
    quoting = (entry for entry in found if entry.name.endswith((*ERASABLE, ".part")))
    return [entry.path for entry in quoting if entry.modified.date() < before]
