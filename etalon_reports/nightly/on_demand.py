"""An evaluation on request, archived beside the nightly ones but no part of any series."""

from collections.abc import Mapping
from typing import Any, TypeVar

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Input
from etalon_reports.archive.timeline import timelines
from etalon_reports.errors import InputError
from etalon_reports.nightly import folders, job
from etalon_reports.nightly.arrivals import identify, in_folder
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.memory import recall
from etalon_reports.settings import stem
from etalon_reports.storage import Store

T = TypeVar("T")
_MOST_NAMES = 30


def verify(
    store: Store,
    model: str,
    etalon: str | None = None,
    predictions: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> str:
    """Score `predictions` (default: the newest) under `overrides`, and return where the PDF is."""
    # Names are only ever looked up in listings, so none can lead out of the store.
    _pick("model", model, dict.fromkeys(folders.models(store)))
    config = Config(store, model)
    if config.problems:
        raise InputError(" ".join(config.problems))
    listing = folders.wait_until_still(store, model, config.settings(None).settle_seconds)
    chain = Chain(store, model)
    with Copies(store) as copies:
        files = identify(listing, recall(store, model), chain, copies)
        chosen = _etalon(etalon, in_folder(files, "etalons"))
        name, series = stem(chosen.name), timelines(chain.links)
        timeline = series[name]
        known = {file.name: file for file in in_folder(files, "predictions")}
        # The newest by default, but not one that a night has found to be for another etalon.
        own = [
            file.name
            for file in known.values()
            if timeline.holds(file) or not any(other.holds(file) for other in series.values())
        ]
        file = _pick("predictions file", predictions or (own or list(known) or [""])[-1], known)
        settings = config.settings(name, overrides)
        approval = chain.approvals.get(name)
        approved = approval.baseline if approval else None
        rules = job.Rules(name, chosen, in_folder(files, "training"), settings, approved)
        while not (record := job.score(chain, copies, rules, timeline, file, on_demand=True)):
            pass
    chain.save_summary()
    return store.where(f"{record.folder}/report.pdf")


def _etalon(name: str | None, etalons: list[Input]) -> Input:
    """By its file's name or its stem; a model's only etalon needs neither."""
    meant = [file for file in etalons if not name or name in (file.name, stem(file.name))]
    return meant[0] if len(meant) == 1 else _pick("etalon", name or "", {file.name: file for file in etalons})


def _pick(what: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    names = ("…, " if len(known) > _MOST_NAMES else "") + ", ".join(list(known)[-_MOST_NAMES:])
    problem = f"There is no {what} called {name}." if name else f"Name the {what}."
    raise InputError(f"{problem} Known: {names or 'none'}.")
