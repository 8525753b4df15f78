"""Where one model's series stand, from the archive, the folders, the settings and the calendar."""

import datetime as dt
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from etalon_reports.archive import clock
from etalon_reports.archive.chain import DamageError
from etalon_reports.archive.manifest import Input
from etalon_reports.archive.series import Series
from etalon_reports.archive.standing import Standing
from etalon_reports.archive.untested import untested
from etalon_reports.evaluation.assessment import Message, Problem
from etalon_reports.nightly import folders
from etalon_reports.nightly.cache import ModelCache, load_state
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.execute import open_model
from etalon_reports.nightly.failures import as_failures, failures, latest_predictions
from etalon_reports.nightly.headings import names_a_category
from etalon_reports.nightly.inventory import Inventory, name_pattern, take_inventory
from etalon_reports.nightly.plan import Plan
from etalon_reports.storage import Store


@dataclass
class ModelState:
    """All that a model's standings are worked out from."""

    plan: Plan
    cache: ModelCache
    present: bool  # its folder is in the store
    faults: list[Message]  # each fails all of its series
    head: str | None = None  # the hash of its newest link
    # By series, the problems of its newest record.
    judged: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    # By each stem that an etalon has had, all its categories. Empty unless the settings name a category.
    categories: dict[str, set[str]] = field(default_factory=dict)

    @property
    def etalons(self) -> set[str]:
        """Every stem that the model's etalons have had."""
        return {name for series in self.plan.series.values() for name in series.names}


def read_model(store: Store, name: str, *, present: bool, save_caches: bool) -> ModelState:
    """Read a model's settings, folders and archive. `present` says whether its folder is in the store."""
    config, cache = Config(store, name), load_state(store, ModelCache, name)
    plan = Plan(Inventory(f"models/{name}", cache.files), [], config)
    model = ModelState(plan, cache, present, faults=[])
    if present:
        model.faults += config.problems
        if cache.damage:
            model.faults.append(cache.damage)
    try:
        with open_model(store, name) as archive:
            chain, watcher = archive.chain, archive.watcher
            # A file that cannot be read has failed the model's task too. Then the last inventory serves.
            with suppress(FileNotFoundError, PermissionError):
                listing = folders.list_model(store, config)
                plan = replace(plan, inventory=take_inventory(listing, cache, chain, archive.copies))
            model.plan = plan = replace(plan, links=chain.links)
            model.head = chain.head
            if not config.problems:
                for series in plan.series.values():
                    settings = plan.settings[series.name]
                    watch = watcher.watch(series, settings)
                    model.judged[series.name] = (*watch.problems, *untested(watcher, series, watch, settings))
            if any(map(names_a_category, config.files.values())):
                for series in plan.series.values():
                    had = watcher.categories(series.name, series.recorded)
                    model.categories |= dict.fromkeys(series.names, had)
            if save_caches:
                chain.save_summary()
                watcher.save()
    except DamageError as error:
        model.faults.append(Message.of("error", text=str(error)))
    return model


def standings(model: ModelState, old_links: int, last_night: dt.datetime | None) -> Iterator[Standing]:
    """How each of the model's series stands. The first `old_links` of its chain are from before tonight."""
    plan, cache, config = model.plan, model.cache, model.plan.config
    failed, latest = failures(plan, cache), latest_predictions(plan, cache)
    unscored = {job.series.name for job in plan.jobs() if job.is_due(cache.tried)}
    missed_a_night = last_night is not None and (clock.today() - last_night.date()).days > 1
    for series in _shown(model, has_failures=bool(model.faults or failed[""])):
        own = [*as_failures(model.faults), *failed.get(series.name, failed[""])]
        if series.name in unscored and not cache.fingerprint and not own:
            own = as_failures([Message.of("unscored")])
        problems = [Problem("failed", failure.message) for failure in own if failure.current]
        delays = list(_delays(model, series, latest))
        if series.name in unscored and missed_a_night:
            delays.append(Problem("waiting", Message.of("night_missed")))
        if problems:  # the failure already says what the series waits for
            delays = [problem for problem in delays if problem.status != "waiting"]
        problems += [*model.judged.get(series.name, ()), *delays]
        recipients = config.recipients(series.names)
        if config.problems or not model.present:
            recipients += cache.recipients.get(series.name, cache.recipients.get("", ()))
        retired = _is_retired(plan, series)
        yield Standing(
            model=config.model,
            series=series,
            problems=() if retired else tuple(problems),
            failures=() if retired else tuple(own),
            settings=config.settings(series.names),
            recipients=tuple(dict.fromkeys(recipients)),
            head=model.head,
            old_links=old_links,
            unscored=series.name in unscored,
            logo=config.style(config.settings(series.names)).logo,
            has_left=series.name not in plan.inventory.etalons,
        )


def _shown(model: ModelState, *, has_failures: bool) -> list[Series]:
    """The series that have a standing: with an etalon, a record, or a table in the model's settings."""
    plan = model.plan
    shown = [
        series for name, series in plan.series.items() if name in plan.inventory.etalons or series.newest
    ]
    shown += [Series([name]) for name in plan.config.own_tables if name not in model.etalons]
    # What is wrong with a model must be told, even if it has no series.
    if all(_is_retired(plan, series) for series in shown) and (has_failures or (model.present and not shown)):
        shown.append(Series([""]))
    return shown


def _is_retired(plan: Plan, series: Series) -> bool:
    return series.is_retired and series.name not in plan.inventory.etalons


def _delays(model: ModelState, series: Series, latest: Mapping[str, Input]) -> Iterator[Problem]:
    """Why the series has no figure, or none that is up to date. `latest` has each series' newest predictions."""
    plan, name = model.plan, series.name
    has_etalon = name in plan.inventory.etalons
    if name not in latest:
        yield Problem("waiting", Message.of("uncovered" if has_etalon else "no_etalon", etalon=name))
    elif not has_etalon:
        gone = None if model.present else plan.config.model
        yield Problem("stale", Message.of("left", etalon=name, model=gone))
    else:
        delivered = series.original(latest[name])
        if (days := (clock.today() - delivered.day).days) > plan.settings[name].stale_after_days:
            yield Problem("stale", Message.of("stale", days=days, last=delivered.day))
            if delivered.arrival != latest[name].arrival:
                yield Problem("stale", Message.of("only_edited", file=delivered.name))
        if plan.is_behind(series):
            yield Problem("waiting", Message.of("outdated"))
        elif file := _successor_that_left_out(series, plan, latest):
            yield Problem("waiting", Message.of("left_out", file=file.name))
        if file := _dated_last_year(series, plan):
            yield Problem("suspect", Message.of("last_year", file=file.name))
        if cause := _why_pin_is_unusable(series):
            yield Problem("waiting", Message.of("pin_unusable", cause=cause))


def _dated_last_year(series: Series, plan: Plan) -> Input | None:
    """A file that came after the newest predictions and the last acceptance, and whose year looks mistyped."""
    assert series.newest
    newest, scored = series.newest.predictions, {record.predictions.arrival for record in series.recorded}
    # Older content under an earlier date makes no record.
    repeats = [
        file
        for file in plan.inventory.folder("predictions")
        if file.is_dated_last_year and file.time > newest.time and file.arrival not in scored
        if series.holder(file) not in (None, series.newest)
    ]
    accepted_at = series.accepted[-1][0].recorded_at if series.accepted else None
    for file in (*(record.predictions for record in series.late_records), *repeats):
        if file.is_dated_last_year and not (accepted_at and accepted_at >= (file.first_seen or file.time)):
            return file
    return None


def _why_pin_is_unusable(series: Series) -> str | None:
    """Why the newest record could not be compared with the pinned file, while that is still pinned."""
    pin, newest = series.pin(), series.newest
    if pin and not pin.record and newest and newest.number > pin.number and newest.format > 1:
        return newest.figures.not_compared
    return None


def _successor_that_left_out(series: Series, plan: Plan, latest: Mapping[str, Input]) -> Input | None:
    """A newer file that scored only in another series, where the last file with such a name served both."""
    own = latest[series.name]
    for name, file in latest.items():
        is_successor = file.order > series.order(own) and name_pattern(file.name) == name_pattern(own.name)
        if is_successor and plan.series[name].holder(own) and not series.holder(file):
            return file
    return None
