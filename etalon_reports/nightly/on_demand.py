"""An evaluation on request, archived beside the nightly ones but no part of any series."""

from collections.abc import Mapping
from typing import Any, TypeVar

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.timeline import timelines
from etalon_reports.errors import InputError
from etalon_reports.nightly import folders, job
from etalon_reports.nightly.arrivals import identify, in_folder
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.memory import recall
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
        etalons = {folders.stem(file.name): file for file in in_folder(files, "etalons")}
        stems = {file.name: stem for stem, file in etalons.items()}
        stem = stems.get(etalon or "", etalon) or (next(iter(etalons)) if len(etalons) == 1 else "")
        chosen = _pick("etalon", stem, etalons)
        timeline = timelines(chain.records)[stem]
        known = {file.name: file for file in in_folder(files, "predictions")}
        if not predictions:
            others = [other for name, other in timelines(chain.records).items() if name != stem]
            own = [n for n, f in known.items() if timeline.holds(f) or not any(o.holds(f) for o in others)]
            predictions = (own or list(known) or [""])[-1]
        file = _pick("predictions file", predictions, known)
        settings = config.settings(stem, overrides)
        approval = chain.approvals.get(stem)
        approved = approval.baseline if approval else None
        rules = job.Rules(stem, chosen, in_folder(files, "training"), settings, approved)
        while not (record := job.score(chain, copies, rules, timeline, file, on_demand=True)):
            pass
    chain.save_summary()
    return store.where(f"{record.folder}/report.pdf")


def _pick(what: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    names = ("…, " if len(known) > _MOST_NAMES else "") + ", ".join(list(known)[-_MOST_NAMES:])
    problem = f"There is no {what} called {name}." if name else f"Name the {what}."
    raise InputError(f"{problem} Known: {names or 'none'}.")
