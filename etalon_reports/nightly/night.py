"""The night's steps: discover, score each model, deliver."""

import gc
import logging
import multiprocessing
import os
import threading
import traceback
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from typing import Any

from etalon_reports.archive.chain import Chain, DamageError, ends_at
from etalon_reports.archive.copies import ChangedError, Copies
from etalon_reports.errors import EtalonError
from etalon_reports.mail.server import MailServer
from etalon_reports.nightly import folders
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.delivery import Night, deliver
from etalon_reports.nightly.memory import Failure, recall, remember
from etalon_reports.nightly.model import ModelNight
from etalon_reports.storage import Store, fingerprint

log = logging.getLogger(__name__)

# Starting a worker costs about as much as scoring one small file.
_FILES_WORTH_WORKERS = 6


def discover(store: Store) -> list[str]:
    """The models that may have work, those with the most first. No table is read."""
    return list(_work(store))


def score_model(store: Store, model: str) -> dict[str, Any]:
    """Score what is new. Bad input is remembered and listed under "failures"; passing faults raise."""
    for _ in range(2):
        with suppress(ChangedError):
            return _score_model(store, model)
    return _score_model(store, model)


def run(store: Store, *, server: MailServer | None = None, workers: int = 1) -> Night:
    """The whole night. With several workers, the calling script needs `if __name__ == "__main__"`."""
    work = _work(store)
    if min(workers, len(work)) > 1 and sum(work.values()) >= _FILES_WORTH_WORKERS:
        causes = _in_workers(store, list(work), min(workers, len(work)))
    else:
        causes = {model: _cause_of_crash(store, model) for model in work}
    crashed = {model: cause for model, cause in causes.items() if cause}
    return deliver(store, list(crashed), server, causes=crashed)


def _work(store: Store) -> dict[str, int]:
    """For each model that is not as its last night left it, the number of files that changed."""
    work = {}
    for model in folders.models(store):
        try:
            listing, memory = folders.list_model(store, model), recall(store, model)
            same = memory.fingerprint == fingerprint(listing.fingerprint, Config(store, model).fingerprint)
            if not (same and ends_at(store, model, memory.links, memory.head)):
                stamps = {path: seen.stamp for path, seen in memory.files.items()}
                work[model] = sum(stamps.get(path) != entry.stamp for path, entry in listing.files.items())
        except OSError:
            work[model] = 0  # its own task meets the fault again, and fails alone
    return dict(sorted(work.items(), key=lambda item: -item[1]))


def _score_model(store: Store, model: str) -> dict[str, Any]:
    config = Config(store, model)
    if config.problems:
        return {"model": model, "records": [], "failures": config.problems}
    listing = folders.wait_until_still(store, model, config.settings(None).settle_seconds)
    memory, written = recall(store, model), []
    try:
        with Copies(store) as copies:
            chain = Chain(store, model)
            night = ModelNight(chain, copies, config, listing, memory)
            written = night.written
            if store.is_local and folders.list_model(store, model) != listing:
                raise ChangedError(f"The files of {model} changed while they were being read.")
            memory = night.work()
        chain.save_summary()
    except DamageError as error:
        failure = Failure(etalon=None, message=str(error))
        memory = memory.model_copy(update={"fingerprint": "", "failures": (failure,)})
    remember(store, model, memory)
    failures = dict.fromkeys(failure.message for failure in memory.failures if failure.current)
    return {"model": model, "records": [record.folder for record in written], "failures": list(failures)}


def _cause_of_crash(store: Store, model: str) -> str | None:
    try:
        score_model(store, model)
    except (EtalonError, OSError) as error:
        return str(error)
    except Exception as error:
        # Another library's message might quote a verbatim, so only the place is told.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {frame.filename}, line {frame.lineno}."
    return None


def _in_workers(store: Store, models: list[str], workers: int) -> dict[str, str | None]:
    causes: dict[str, str | None] = {}
    log.info("Scoring %d models", len(models))
    # A fork would copy the locks of s3fs's and pyarrow's threads.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (gc.get_threshold(),)) as pool:
        futures = {model: pool.submit(_cause_of_crash, store, model) for model in models}
        try:
            for model, future in futures.items():
                with suppress(BrokenExecutor):
                    causes[model] = future.result()
                    log.info("%s is done (%d of %d models)", model, len(causes), len(models))
        finally:
            pool.shutdown(cancel_futures=True)
    # One worker's death breaks the pool for all. Alone, each model shows whether it was the cause.
    for model in (model for model in models if model not in causes):
        died = {model: "Its process was killed, perhaps for lack of memory."}
        causes |= died if len(models) == 1 else _in_workers(store, [model], 1)
    return causes


def _start_worker(gc_threshold: tuple[int, int, int]) -> None:
    """A worker collects garbage as its parent does, and ends when its parent is killed."""
    gc.set_threshold(*gc_threshold)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
