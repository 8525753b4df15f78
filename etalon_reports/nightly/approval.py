"""The `baseline` setting names a file once; from then on it means that content."""

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Approval, Input
from etalon_reports.errors import InputError
from etalon_reports.nightly.folders import date_in
from etalon_reports.nightly.memory import Seen


def approved_baseline(
    chain: Chain, copies: Copies, files: dict[str, Seen], etalon: str, name: str | None
) -> Input | None:
    """The series' approved content. When the setting has changed, that is recorded in the chain first."""
    while True:
        approvals = chain.approvals
        pinned = approvals[etalon].baseline if etalon in approvals else None
        if (pinned.name if pinned else None) == name:
            return pinned
        wanted = None
        if name:
            shared = (a.baseline for a in approvals.values() if a.baseline and a.baseline.name == name)
            wanted = next(shared, None) or _find(chain, copies, files, name)
            copies.archive(wanted)
        chain.append(Approval(**chain.next_link(), etalon=etalon, baseline=wanted))


def _find(chain: Chain, copies: Copies, files: dict[str, Seen], name: str) -> Input:
    """In predictions/, else by its path from the model's folder, else among the archived predictions."""
    home = f"models/{chain.model}"
    if seen := files.get(f"{home}/predictions/{name}") or files.get(f"{home}/{name}"):
        return seen.file.model_copy(update={"name": name})
    for entry in chain.store.list(f"{home}/{name}".rpartition("/")[0]):
        if entry.path == f"{home}/{name}" and not entry.is_folder:
            date = date_in(name) or entry.modified.date()
            return Input(name=name, sha256=copies.take(entry.path), date=date, modified=entry.modified)
    for record in reversed(chain.records):
        if record.predictions.name == name and copies.has(record.predictions):
            return record.predictions
    raise InputError(
        f"The baseline {name} is not in {home}/predictions/. Put it there, or correct the setting."
    )
