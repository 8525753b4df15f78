"""What a model's night does next. Nothing here reads or writes: the inventory, the archive and the settings decide."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from etalon_reports.archive.manifest import SAMPLES, TRAFFIC, Input, Manifest, Record
from etalon_reports.archive.series import Series, all_series, etalon_changed, own_inputs, recipe
from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.result import RULES, FileRole, WhatChanged
from etalon_reports.nightly.cache import Attempt
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.inventory import Inventory
from etalon_reports.report.style import Style
from etalon_reports.settings import Settings, make_settings
from etalon_reports.storage import fingerprint
from etalon_reports.version import __version__


@dataclass(frozen=True)
class Job:
    """Score some predictions in one series."""

    series: Series
    inputs: dict[FileRole, Input]
    settings: Settings
    style: Style
    holders: tuple[Record, ...]  # the records of these predictions in the model's other series
    catching_up: bool = False  # they came before the etalon or the settings did, so a gap is not their fault
    traffic: Input | None = None  # whose shares are to be counted, in a record of their own

    @property
    def predictions(self) -> Input:
        return self.inputs["predictions"]

    @property
    def file(self) -> Input:
        """The file that the job is about: its traffic, or else its predictions."""
        return self.traffic or self.predictions

    @property
    def slot(self) -> str:
        """An id that is the same for every try at this file in this series."""
        return fingerprint(self.series.name, self.file.arrival)

    @property
    def key(self) -> str:
        """A fingerprint of all that could make another try end differently."""
        files = [(file.name, file.sha256) for file in self.inputs.values()]
        held_by = [record.etalon for record in self.holders]
        return fingerprint(
            __version__, RULES, files, self.settings.scoring(), self.settings.min_coverage, held_by
        )

    def is_due(self, tried: Mapping[str, Attempt]) -> bool:
        """Whether it has not been tried as it is now."""
        return self.slot not in tried or tried[self.slot].key != self.key

    def changes_since(self, record: Record) -> tuple[WhatChanged, ...]:
        """The things in which this job differs from the record."""
        training, trained = self.inputs.get("training"), record.inputs.get("training")
        changed: dict[WhatChanged, bool] = {
            "predictions": self.predictions.sha256 != record.predictions.sha256,
            "etalon": etalon_changed(self.inputs, record),
            "training": training is not None and (trained is None or training.sha256 != trained.sha256),
            "settings": self.settings.scoring() != record.scoring(),
        }
        return tuple(name for name, differs in changed.items() if differs)


@dataclass(frozen=True)
class Note:
    """A link to add that needs no scoring: a Rename if it has `former`, or else an Approval of `baseline`."""

    etalon: str
    baseline: Input | None = None
    former: str | None = None


@dataclass(frozen=True)
class Plan:
    """The steps that one model's archive still lacks."""

    inventory: Inventory
    links: Sequence[Manifest]
    config: Config

    @cached_property
    def series(self) -> dict[str, Series]:
        """By name, each series of the archive, and an empty one for each etalon that has none yet."""
        return {name: Series([name]) for name in self.inventory.etalons} | all_series(self.links)

    @cached_property
    def settings(self) -> dict[str, Settings]:
        return {name: self.config.settings(series.names) for name, series in self.series.items()}

    @cached_property
    def obstacles(self) -> dict[str, Message]:
        """By series, why nothing can be scored in it."""
        found = {}
        for name, files in self.inventory.etalons.items():
            names = [file.name for file in files]
            if name == SAMPLES and self.inventory.folder(SAMPLES):
                names.append(f"{SAMPLES}/")
            if len(names) > 1:
                found[name] = Message.of("two_etalons", names=names[:2], etalon=name)
            elif (pinned := self._newly_pinned(name)) and not self._find_baseline(pinned):
                found[name] = Message.of("no_baseline", name=pinned, home=self.inventory.home)
        return found

    def next_step(
        self, tried: Mapping[str, Attempt], is_outdated: Callable[[Series], bool]
    ) -> Note | Job | None:
        """The next note, or else the next job that is due, or None when all is done.

        `is_outdated` says whether a series' newest report no longer has the right alarms.
        """
        due = (job for job in self.jobs(is_outdated) if job.is_due(tried))
        return next(self.notes(), None) or next(due, None)

    def notes(self) -> Iterator[Note]:
        """The renamed etalons, and the baselines pinned or unpinned, that the chain does not have yet."""
        for name, series in self._active.items():
            for old in self._departed:
                if not self._is_samples(name) and _continues(old, series, self.inventory.etalons[name][0]):
                    yield Note(name, former=old.name)
            if pinned := self._newly_pinned(name):
                yield Note(name, baseline=self._find_baseline(pinned))
            elif series.approval and series.approval.baseline and not self.settings[name].baseline:
                yield Note(name)

    def jobs(self, is_outdated: Callable[[Series], bool] = lambda _: False) -> Iterator[Job]:
        """A job for all that is not scored as it should be.

        New files come first, so that a change of etalon or settings is then applied only to the newest.
        """
        for file in self.inventory.folder("predictions"):
            for name, series in self._active.items():
                if not self._is_samples(name) and not series.holder(file):
                    job = self.job(series, file)
                    if not job.holders or any(_is_owed(series, file, holder) for holder in job.holders):
                        yield job
        for file in self.inventory.folder(SAMPLES):
            if SAMPLES in self._active and not self.series[SAMPLES].holder(file):
                yield self.job(self.series[SAMPLES], file)
        for series in self._active.values():
            yield from (replace(job, catching_up=True) for job in self._catch_up(series, is_outdated))
        yield from self._traffic_jobs()

    def job(self, series: Series, predictions: Input) -> Job:
        """The job that scores these predictions in this series, with today's etalon and settings."""
        own = series.record_of(predictions)
        predictions = own.predictions if own else predictions
        etalon = predictions if self._is_samples(series.name) else self.inventory.etalons[series.name][0]
        inputs: dict[FileRole, Input] = {"etalon": etalon, "predictions": predictions}
        # Taking the training file away does not make the model unlearn it.
        if training := self.inventory.training_for(predictions) or (own and own.inputs.get("training")):
            inputs["training"] = training
        holders = (other.holder(predictions) for other in self.series.values() if other is not series)
        settings = self.settings[series.name]
        return Job(series, inputs, settings, self.config.style(settings), tuple(filter(None, holders)))

    def is_behind(self, series: Series) -> bool:
        """Whether its newest record predates a change of etalon, training file or settings."""
        if not series.newest or series.name not in self._active:
            return False
        return bool(self.job(series, series.newest.predictions).changes_since(series.newest))

    def _catch_up(self, series: Series, is_outdated: Callable[[Series], bool]) -> Iterator[Job]:
        """The jobs that bring a series up to date, the newest predictions first.

        These are the other series' newest predictions, which may cover this etalon too, and then its own
        newest.
        """
        newest = series.newest
        if not self._is_samples(series.name):
            others = (other.newest for name, other in self.series.items() if not self._is_samples(name))
            files = [record.predictions for record in others if record]
            for file in sorted(files, key=lambda file: file.order, reverse=True):
                if not series.holder(file) and _is_newer(file, series):
                    yield self.job(series, file)
        if newest and (self.is_behind(series) or _predates_pin(series, newest) or is_outdated(series)):
            job = self.job(series, newest.predictions)
            if not _would_repeat_voided(job):
                yield job

    def _traffic_jobs(self) -> Iterator[Job]:
        """A job for each new traffic file. Its shares are corrected by the series with the largest etalon."""
        scored = [series for series in self._active.values() if series.newest]
        if not scored:
            return
        series = max(scored, key=lambda each: each.records[-1].figures.n)
        todays = self.settings[series.name]
        # Content is counted once. After a void, the same content counts again if it arrives anew.
        counted = {
            record.subject.arrival if record.folder in each.voids else record.subject.sha256
            for each in self.series.values()
            for record in each.traffic_records
        }
        for file in self.inventory.folder(TRAFFIC):
            if file.sha256 not in counted and file.arrival not in counted:
                record = _record_on(series, file.day)
                settings = todays if todays.scoring() == record.scoring() else make_settings(record.settings)
                style = self.config.style(todays)
                yield Job(series, own_inputs(record.inputs), settings, style, holders=(), traffic=file)

    @cached_property
    def _active(self) -> dict[str, Series]:
        """The series that can be scored: their etalon is in the store, and nothing is in the way."""
        return {name: self.series[name] for name in self.inventory.etalons if name not in self.obstacles}

    @property
    def _departed(self) -> list[Series]:
        """The series whose etalon has left the store."""
        return [series for name, series in self.series.items() if name not in self.inventory.etalons]

    def _is_samples(self, name: str) -> bool:
        """Whether this is the series of samples/, and not that of an etalon which is called samples."""
        return name == SAMPLES and not self.inventory.etalons.get(name)

    def _newly_pinned(self, name: str) -> str | None:
        """The name in the `baseline` setting, unless the chain has pinned it already.

        Once it is pinned, the name stands for the content that it had then.
        """
        wanted, approval = self.settings[name].baseline, self.series[name].approval
        if self._is_samples(name) and wanted not in [file.name for file in self.inventory.folder(SAMPLES)]:
            return None  # the model's baseline is for its other series
        return None if approval and approval.baseline and approval.baseline.name == wanted else wanted

    def _find_baseline(self, name: str) -> Input | None:
        """The content with this name: as a series has pinned it, or else in the folders, or else in the archive."""
        pinned = (series.approval and series.approval.baseline for series in self.series.values())
        archived = (link.predictions for link in reversed(self.links) if link.kind == "record")
        return next(
            (f for f in (*pinned, self.inventory.find(name), *archived) if f and f.name == name), None
        )


def _record_on(series: Series, day: dt.date) -> Record:
    """The series' newest record on that day. For a day before the series began, its first."""
    by_then = [record for record in series.records if series.original(record.predictions).day <= day]
    return by_then[-1] if by_then else series.records[0]


def _would_repeat_voided(job: Job) -> bool:
    """Whether a record of the very same files and settings has been voided."""
    own = recipe(job.inputs, job.settings.scoring())
    voided = (record for record in job.series.recorded if record.folder in job.series.voids)
    return any(recipe(record.inputs, record.scoring()) == own for record in voided)


def _continues(old: Series, new: Series, etalon: Input) -> bool:
    """Whether the `new` series is the `old` one under another stem, because `etalon` is the same content.

    It may have records of its own, if the etalon was copied some nights before the old file was removed.
    """
    if not old.newest or old.newest.inputs["etalon"].sha256 != etalon.sha256:
        return False
    return not new.newest or (new.newest.scoring() == old.newest.scoring() and not old.is_retired)


def _is_newer(file: Input, series: Series) -> bool:
    return series.newest is None or file.order > series.order(series.newest.predictions)


def _is_owed(series: Series, file: Input, holder: Record) -> bool:
    """Whether a file that another series scored, as `holder`, is still to be tried in this one.

    It is not if it was scored before this etalon came, or if this series has passed over it since.
    """
    came_since = _is_newer(file, series) or holder.number > series.recorded[-1].number
    return came_since and not set(series.names).isdisjoint(holder.beside)


def _predates_pin(series: Series, newest: Record) -> bool:
    """Whether a baseline was pinned after the newest record, which was not compared with it."""
    pin, compared = series.pin(), newest.inputs.get("baseline")
    if pin is None or pin.number < newest.number:
        return False
    return pin.file.sha256 not in (newest.predictions.sha256, compared and compared.sha256)
