"""An evaluation on request, archived beside the nightly ones but no part of any series."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from etalon_reports.archive.index import link
from etalon_reports.archive.manifest import SAMPLES
from etalon_reports.archive.records import read_result
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly import folders
from etalon_reports.nightly.cache import Attempt, ModelCache, recall
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.execute import open_model
from etalon_reports.nightly.inventory import take_inventory
from etalon_reports.nightly.lookup import pick
from etalon_reports.nightly.plan import Job, Plan
from etalon_reports.nightly.survey import refresh_index
from etalon_reports.report import headline
from etalon_reports.report.numbers import percent
from etalon_reports.report.templating import word
from etalon_reports.storage import Store

log = logging.getLogger(__name__)


def verify(
    store: Store,
    model: str,
    etalon: str | None = None,
    predictions: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> str:
    """Score `predictions` (default: the newest) under `overrides`, and return where the PDF is."""
    pick("model", model, dict.fromkeys(folders.models(store)))
    store.check_writable()
    config = Config(store, model)
    if config.problems:
        raise InputError(" ".join(map(word, config.problems)))
    listing = folders.wait_until_still(store, config)
    with open_model(store, model) as executor:
        chain, outcome = executor.chain, None
        inventory = take_inventory(listing, recall(store, ModelCache, model), chain, executor.copies)
        while outcome is None:
            plan = Plan(inventory, list(chain.links), config)
            # A new pin or stem is recorded first, so that the comparison is the one that the night would make.
            if note := next(plan.notes(), None):
                executor.note(note)
            else:
                outcome = executor.run(_job(plan, etalon, predictions, overrides), on_demand=True)
        chain.save_summary()
    if isinstance(outcome, Attempt):
        message = outcome.message or Message.of("erased")
        # Unspelt, so that a form can name its own fields.
        raise InputError(message.facts["text"] if message.code == "file_failed" else word(message))
    refresh_index(store)
    log.info("%s", headline(read_result(store, outcome)))
    log.info("Weighted F1 is %s, with n = %d.", percent(outcome.figures.weighted_f1), outcome.figures.n)
    log.info("The report is at %s", link(store, config.settings(), f"{outcome.folder}/report.pdf"))
    return store.where(f"{outcome.folder}/report.pdf")


def _job(plan: Plan, etalon: str | None, predictions: str | None, overrides: Mapping[str, Any] | None) -> Job:
    stems = {name: name for name in plan.inventory.etalons}
    by_file = {file.name: name for name, files in plan.inventory.etalons.items() for file in files}
    name = by_file.get(etalon or "") or pick("etalon", etalon, stems)
    if name in plan.obstacles:
        raise InputError(word(plan.obstacles[name]))
    series = plan.series[name]
    files = {
        file.name: file
        for file in plan.inventory.folder("predictions" if name in by_file.values() else SAMPLES)
    }
    # The newest by default, but not one that a night has found to be for another etalon.
    own = [name for name, file in files.items() if series.holder(file) or not plan.job(series, file).holders]
    file = pick("predictions file", predictions or (own or list(files) or [""])[-1], files)
    return replace(plan.job(series, file), settings=plan.config.settings(series.names, overrides))
