"""An evaluation on request, archived beside the nightly ones but no part of any series."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.index import url_of
from etalon_reports.archive.manifest import SAMPLES, Input
from etalon_reports.archive.series import Series
from etalon_reports.archive.substitutes import read_result
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly import folders
from etalon_reports.nightly.cache import Attempt, ModelCache, load_state
from etalon_reports.nightly.calls import call
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.execute import open_model
from etalon_reports.nightly.inventory import take_inventory
from etalon_reports.nightly.lookup import pick
from etalon_reports.nightly.plan import Plan
from etalon_reports.nightly.predictors import predictor_for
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
    """Score `predictions` under `overrides`, and return where the PDF is.

    By default, a model that the operator has named is called now, and of any other the newest file is scored.
    """
    pick("model", model, dict.fromkeys(folders.models(store)))
    store.check_writable()
    config = Config(store, model)
    if config.problems:
        raise InputError(" ".join(map(word, config.problems)))
    listing = folders.wait_until_still(store, config)
    with open_model(store, model) as executor:
        chain, outcome, file = executor.chain, None, None
        inventory = take_inventory(listing, load_state(store, ModelCache, model), chain, executor.copies)
        while outcome is None:
            plan = Plan(inventory, list(chain.links), config)
            # A new pin or stem is recorded first, so that the comparison is the one that the night would make.
            if note := next(plan.notes(), None):
                executor.note(note)
                continue
            series = _chosen_series(plan, etalon)
            settings = config.settings(series.names, overrides)
            file = file or _chosen_predictions(plan, series, predictions, executor.copies)
            outcome = executor.run(replace(plan.job(series, file), settings=settings), on_demand=True)
        chain.save_summary()
    if isinstance(outcome, Attempt):
        message = outcome.message or Message.of("erased")
        # The reader's own text has its settings unspelt, so that a form can name its own fields.
        raise InputError(message.facts["text"] if message.code == "file_failed" else word(message))
    refresh_index(store)
    log.info("%s", headline(read_result(store, outcome)))
    log.info("Weighted F1 is %s, with n = %d.", percent(outcome.figures.weighted_f1), outcome.figures.n)
    log.info("The report is at %s", url_of(store, config.settings(), f"{outcome.folder}/report.pdf"))
    return store.where(f"{outcome.folder}/report.pdf")


def _chosen_series(plan: Plan, etalon: str | None) -> Series:
    """The series of the etalon with this stem or file name or, with none, the model's only series."""
    stems = {name: name for name in plan.inventory.etalons}
    by_file = {file.name: name for name, files in plan.inventory.etalons.items() for file in files}
    name = by_file.get(etalon or "") or pick("etalon", etalon, stems)
    if name in plan.obstacles:
        raise InputError(word(plan.obstacles[name]))
    return plan.series[name]


def _chosen_predictions(plan: Plan, series: Series, wanted: str | None, copies: LocalCopies) -> Input:
    """The `wanted` file. By default, the answers of a call that is made now, or else the newest file."""
    has_etalon = bool(plan.inventory.etalons[series.name])
    if has_etalon and not wanted and (predictor := predictor_for(copies.store, plan.config.model)):
        return call(predictor, plan, copies, [series.name])
    files = {file.name: file for file in plan.inventory.folder("predictions" if has_etalon else SAMPLES)}
    # The newest by default, but not one that a night has found to be for another etalon.
    own = [name for name, file in files.items() if series.holder(file) or not plan.job(series, file).holders]
    candidates = own or list(files)
    newest = candidates[-1] if candidates else None
    return pick("predictions file", wanted or newest, files)
