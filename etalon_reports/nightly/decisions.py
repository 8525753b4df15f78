"""`accept` and `void`: a person's word on a record, added to the chain."""

from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.manifest import Acceptance, Record, Void
from etalon_reports.archive.series import all_series
from etalon_reports.archive.standing import decided
from etalon_reports.errors import InputError
from etalon_reports.nightly.lookup import pick
from etalon_reports.nightly.survey import refresh_index, survey
from etalon_reports.report.templating import render_template
from etalon_reports.settings import stem
from etalon_reports.storage import Store

_LONGEST = {"by": 200, "reason": 2000}


def accept(
    store: Store, model: str, etalon: str | None = None, record: str | None = None, *, by: str, reason: str
) -> str:
    """Accept a series' newest record, and say how the series then stands. `record` must be that one."""
    signature = _signature(by=by, reason=reason)
    store.check_writable()
    pick("model with records", model, dict.fromkeys(archived_models(store)))
    while True:  # until no other run takes the link's number first
        chain = Chain(store, model)
        standings = {s.series.name: s for s in survey(store).standings if s.model == model and s.record}
        name = stem(etalon) if etalon and etalon not in standings else etalon
        standing = pick("etalon", name, standings)
        newest = standing.record
        assert newest
        if record and _folder_name(record) != _folder_name(newest.folder):
            raise InputError(
                f"The newest record of {standing.key} is {newest.folder}, not {record}. Read that one first."
            )
        link = Acceptance(
            **chain.next_link(),
            etalon=standing.series.name,
            folder=newest.folder,
            retires=standing.has_left,
            **signature,
        )
        if chain.append(link):
            return _account(store, link, newest)


def void(store: Store, folder: str, *, by: str, reason: str) -> str:
    """Void the record in `folder`, and say how its series then stands."""
    signature = _signature(by=by, reason=reason)
    store.check_writable()
    chain, record = _find_record(store, folder)
    while True:  # until no other run takes the link's number first
        series = next((s for s in all_series(chain.links).values() if record in s.links), None)
        voids = series.voids if series else {link.folder: link for link in chain.links if link.kind == "void"}
        if earlier := voids.get(record.folder):
            raise InputError(f"{record.folder} was already voided by {earlier.by}.")
        etalon = series.name if series else record.etalon
        link = Void(**chain.next_link(), etalon=etalon, folder=record.folder, **signature)
        if chain.append(link):
            return _account(store, link, record)


def _find_record(store: Store, folder: str) -> tuple[Chain, Record]:
    for model in archived_models(store):
        chain = Chain(store, model)
        for record in chain.records:
            if _folder_name(record.folder) == _folder_name(folder):
                return chain, record
    raise InputError(f"The archive has no record in {folder}. `etalon-reports history` lists the folders.")


def _signature(**given: str) -> dict[str, str]:
    """The name and the reason, each on one line. InputError if one is empty, too long or not plain text."""
    tidied = {name: " ".join(text.split()) for name, text in given.items()}
    for name, text in tidied.items():
        if not (0 < len(text) <= _LONGEST[name] and text.isprintable()):
            raise InputError(f"Give `{name}` as plain text of 1 to {_LONGEST[name]:,} characters.")
    return tidied


def _folder_name(folder: str) -> str:
    """The last part of a record's folder. It is unique, so any path to the folder will do."""
    return folder.rstrip("/").rpartition("/")[2]


def _account(store: Store, link: Acceptance | Void, record: Record) -> str:
    """Rebuild the index, and describe the decision and how its series now stands."""
    found = refresh_index(store)
    standings = [standing for standing in found.standings if standing.model == link.model]
    # A void leaves the other records of the same predictions counting, which the person should know.
    others = []
    if link.kind == "void" and record.in_series:
        counted = (other for standing in standings for other in standing.series.counted)
        others = [other for other in counted if other.predictions.arrival == record.predictions.arrival]
    return render_template(
        "archive/decision.txt",
        decision=decided(link, record),
        record=record,
        others=others,
        standings=[standing for standing in standings if standing.etalon == link.etalon],
        where=store.where,
    ).strip()
