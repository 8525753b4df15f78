"""The night's steps: discover, score each model, deliver."""

import logging
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from etalon_reports.archive.chain import DamageError, ends_at
from etalon_reports.archive.copies import ChangedError
from etalon_reports.archive.records import sweep
from etalon_reports.errors import EtalonError, StoreError, place_of
from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.result import RULES
from etalon_reports.mail.server import MailServer
from etalon_reports.nightly import calls, folders
from etalon_reports.nightly.cache import ModelCache, load_state, save_state
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.delivery import Night, deliver
from etalon_reports.nightly.execute import Executor, open_model
from etalon_reports.nightly.failures import failures, latest_predictions
from etalon_reports.nightly.inventory import take_inventory
from etalon_reports.nightly.plan import Plan
from etalon_reports.report.templating import word
from etalon_reports.scratch import clear_abandoned
from etalon_reports.storage import Store, fingerprint
from etalon_reports.version import __version__
from etalon_reports.workers import pool

log = logging.getLogger(__name__)

# Starting a worker costs about as much as scoring one small file.
_FILES_WORTH_WORKERS = 6
# For a model whose files change while they are read.
_TRIES = 3


def discover(store: Store) -> list[str]:
    """The models that may have work, those with the most first. No table is read."""
    return list(_models_with_work(store))


def score_model(store: Store, model: str) -> dict[str, Any]:
    """Score what is new. Bad input is remembered and listed under "failures"; passing faults raise."""
    store.check_writable()
    for _ in range(_TRIES - 1):
        with suppress(ChangedError):
            return _score_model(store, model)
    return _score_model(store, model)


def run(store: Store, *, server: MailServer | None = None, workers: int = 1) -> Night:
    """Do the whole night. With several workers, the calling script needs `if __name__ == "__main__"`."""
    work = _models_with_work(store)
    if min(workers, len(work)) > 1 and sum(work.values()) >= _FILES_WORTH_WORKERS:
        causes = _in_workers(store, list(work), min(workers, len(work)))
    else:
        causes = {model: _score_catching(store, model) for model in work}
    crashed = {model: cause for model, cause in causes.items() if cause}
    return deliver(store, list(crashed), server, causes=crashed)


def _models_with_work(store: Store) -> dict[str, int]:
    """Each model that is not as its last night left it, with the number of changed files. The most come first."""
    clear_abandoned()
    with suppress(StoreError):  # the recipients are told that the store cannot be written
        store.check_writable()
    work = {}
    for model in folders.models(store):
        try:
            config, cache = Config(store, model), load_state(store, ModelCache, model)
            listing = folders.list_model(store, config)
            same = cache.fingerprint == _fingerprint(listing, config)
            to_retry = any(attempt.unforeseen for attempt in cache.tried.values())
            if calls.is_due(store, model, cache):
                work[model] = len(listing.files)
            elif to_retry or not (same and ends_at(store, model, cache.links, cache.head)):
                stamps = {path: seen.stamp for path, seen in cache.files.items()}
                work[model] = sum(stamps.get(path) != entry.stamp for path, entry in listing.files.items())
        except OSError:
            work[model] = 0  # its own task meets the fault again, and fails alone
    return dict(sorted(work.items(), key=lambda item: -item[1]))


def _fingerprint(listing: folders.Listing, config: Config) -> str:
    return fingerprint(__version__, RULES, listing.fingerprint, config.fingerprint)


def _score_model(store: Store, model: str) -> dict[str, Any]:
    config = Config(store, model)
    written: list[str] = []
    messages = config.problems
    if not messages:
        listing = folders.wait_until_still(store, config)
        try:
            with open_model(store, model) as executor:
                written, messages = _score_files(store, executor, config, listing)
        except DamageError as error:
            messages = [Message.of("error", text=str(error))]
            stopped = {"fingerprint": "", "damage": messages[0]}
            save_state(store, load_state(store, ModelCache, model).model_copy(update=stopped), model)
    return {"model": model, "records": written, "failures": list(dict.fromkeys(map(word, messages)))}


def _score_files(
    store: Store, executor: Executor, config: Config, listing: folders.Listing
) -> tuple[list[str], list[Message]]:
    """Call the model if it is due, score what is new and save the cache.

    Return the new records' folders, and the messages of the current failures.
    """
    chain, cache = executor.chain, load_state(store, ModelCache, config.model)
    if cache.began_at_link is None:
        cache = cache.model_copy(update={"began_at_link": len(chain.links)})
        save_state(store, cache, config.model)
    inventory = take_inventory(listing, cache, chain, executor.copies)
    if store.is_local and folders.list_model(store, config) != listing:
        raise ChangedError(f"The files of {config.model} changed while they were being read.")
    sweep(chain)
    tried = {slot: attempt for slot, attempt in cache.tried.items() if not attempt.unforeseen}
    plan = Plan(inventory, list(chain.links), config)
    call = calls.todays_call(plan, executor.copies, cache.call)
    if call != cache.call:
        # Noted at once: a run that is killed now leaves the answers to be scored, and not to be paid for again.
        save_state(store, cache.model_copy(update={"call": call, "fingerprint": ""}), config.model)
        plan = replace(plan, inventory=replace(inventory, called=call.answers if call else None))
    plan, written = executor.carry_out(plan, tried)
    chain.save_summary()
    executor.watcher.save()
    cache = ModelCache(
        fingerprint=_fingerprint(listing, config),
        links=len(chain.links),
        head=chain.head,
        began_at_link=cache.began_at_link,
        call=calls.with_outcome(call, plan),
        is_named=calls.is_named(store, config.model),
        files=inventory.files,
        tried={job.slot: tried[job.slot] for job in plan.jobs() if job.slot in tried},
        latest=latest_predictions(plan, cache),
        recipients={"": config.recipients()}
        | {name: config.recipients(s.names) for name, s in plan.series.items()},
    )
    save_state(store, cache, config.model)
    current = (failure for own in failures(plan, cache).values() for failure in own if failure.current)
    return [record.folder for record in written], [failure.message for failure in current]


def _score_catching(store: Store, model: str) -> str | None:
    """Score a model. Return why its task crashed, or None if it did not."""
    try:
        score_model(store, model)
    except (EtalonError, OSError) as error:
        return str(error)
    except Exception as error:
        return place_of(error)
    return None


def _in_workers(store: Store, models: list[str], workers: int) -> dict[str, str | None]:
    """Score the models in worker processes. Return, for each, why its task crashed, or None."""
    causes: dict[str, str | None] = {}
    log.info("Scoring %d models", len(models))
    with pool(workers) as processes:
        futures = {model: processes.submit(_score_catching, store, model) for model in models}
        try:
            for model, future in futures.items():
                with suppress(BrokenExecutor):
                    causes[model] = future.result()
                    log.info("%s is done (%d of %d models)", model, len(causes), len(models))
        finally:
            processes.shutdown(cancel_futures=True)
    # One worker's death breaks the pool for all. Alone, each model shows whether it was the cause.
    for model in (model for model in models if model not in causes):
        if len(models) == 1:
            causes[model] = "Its process was killed, perhaps for lack of memory."
        else:
            causes |= _in_workers(store, [model], 1)
    return causes
