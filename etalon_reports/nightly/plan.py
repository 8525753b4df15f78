"""What a model's night does next. Nothing here reads or writes: the inventory, the archive and the settings decide."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from etalon_reports.archive.manifest import SAMPLES, TRAFFIC, Input, Manifest, Record
from etalon_reports.archive.series import Series, all_series, etalon_changed, own_inputs, recipe
from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.result import RULES, Change, Role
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
    inputs: dict[Role, Input]
    settings: Settings
    style: Style
    holders: tuple[Record, ...]  # their records in the model's other series
    catching_up: bool = False  # they came before the etalon or the settings did, so a gap is not their fault
    traffic: Input | None = None  # whose shares are to be counted, in a record of their own

    @property
    def predictions(self) -> Input:
        return self.inputs["predictions"]

    @property
    def file(self) -> Input:
        """The one that the job is about."""
        return self.traffic or self.predictions

    @property
    def slot(self) -> str:
        """The same for every try at these predictions in this series."""
        return fingerprint(self.series.name, self.file.arrival)

    @property
    def key(self) -> str:
        """Differs whenever another try could end otherwise."""
        files = [(file.name, file.sha256) for file in self.inputs.values()]
        held_by = [record.etalon for record in self.holders]
        return fingerprint(
            __version__, RULES, files, self.settings.scoring(), self.settings.min_coverage, held_by
        )

    def is_due(self, tried: Mapping[str, Attempt]) -> bool:
        return self.slot not in tried or tried[self.slot].key != self.key

    def changes_since(self, record: Record) -> tuple[Change, ...]:
        training, trained = self.inputs.get("training"), record.inputs.get("training")
        changed: dict[Change, bool] = {
            "predictions": self.predictions.sha256 != record.predictions.sha256,
            "etalon": etalon_changed(self.inputs, record),
            "training": training is not None and (trained is None or training.sha256 != trained.sha256),
            "settings": self.settings.scoring() != record.scoring(),
        }
        return tuple(name for name, differs in changed.items() if differs)


@dataclass(frozen=True)
class Note:
    """Add a link to the chain that needs no scoring: an Approval or a Rename."""

    etalon: str
    baseline: Input | None = None
    former: str | None = None


@dataclass(frozen=True)
class Plan:
    inventory: Inventory
    links: Sequence[Manifest]
    config: Config

    @cached_property
    def series(self) -> dict[str, Series]:
        """Those in the archive, and one for each etalon that has none yet."""
        return {name: Series([name]) for name in self.inventory.etalons} | all_series(self.links)

    @cached_property
    def settings(self) -> dict[str, Settings]:
        return {name: self.config.settings(series.names) for name, series in self.series.items()}

    @cached_property
    def obstacles(self) -> dict[str, Message]:
        """By series, why nothing can be scored in it."""
        found = {}
        for name, files in self.inventory.etalons.items():
            names = [file.name for file in files] + [f"{SAMPLES}/"] * (name == SAMPLES and self._has_samples)
            if len(names) > 1:
                found[name] = Message.of("two_etalons", names=names[:2], etalon=name)
            elif (pinned := self._newly_pinned(name)) and not self._find(pinned):
                found[name] = Message.of("no_baseline", name=pinned, home=self.inventory.home)
        return found

    def next_step(
        self, tried: Mapping[str, Attempt], is_outdated: Callable[[Series], bool]
    ) -> Note | Job | None:
        """`is_outdated` says whether a series' newest report no longer has the right alarms."""
        due = (job for job in self.jobs(is_outdated) if job.is_due(tried))
        return next(self.notes(), None) or next(due, None)

    def notes(self) -> Iterator[Note]:
        for name, series in self._active.items():
            for old in () if self._is_samples(name) else self._departed:
                if _continues(old, series, self.inventory.etalons[name][0]):
                    yield Note(name, former=old.name)
            if pinned := self._newly_pinned(name):
                yield Note(name, baseline=self._find(pinned))
            elif series.approval and series.approval.baseline and not self.settings[name].baseline:
                yield Note(name)

    def jobs(self, is_outdated: Callable[[Series], bool] = lambda _: False) -> Iterator[Job]:
        """All that is not scored as it should be. New files first, so that a change applies to the newest only."""
        for file in self.inventory.folder("predictions"):
            for name, series in self._active.items():
                if not self._is_samples(name) and not series.holder(file):
                    job = self.job(series, file)
                    if not job.holders or any(_was_new_too(series, file, holder) for holder in job.holders):
                        yield job
        for file in self.inventory.folder(SAMPLES) if SAMPLES in self._active else ():
            if not self.series[SAMPLES].holder(file):
                yield self.job(self.series[SAMPLES], file)
        for series in self._active.values():
            yield from (replace(job, catching_up=True) for job in self._catch_up(series, is_outdated))
        yield from self._traffic_jobs()

    def job(self, series: Series, predictions: Input) -> Job:
        own = series.record_of(predictions)
        predictions = own.predictions if own else predictions
        etalon = predictions if self._is_samples(series.name) else self.inventory.etalons[series.name][0]
        inputs: dict[Role, Input] = {"etalon": etalon, "predictions": predictions}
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
        """The model's newest predictions that may cover this etalon, the newest first."""
        newest = series.newest
        if not self._is_samples(series.name):
            others = (other.newest for name, other in self.series.items() if not self._is_samples(name))
            for file in sorted(
                (r.predictions for r in others if r), key=lambda file: file.order, reverse=True
            ):
                if not series.holder(file) and _is_newer(file, series):
                    yield self.job(series, file)
        if newest and (self.is_behind(series) or _predates_pin(series, newest) or is_outdated(series)):
            job = self.job(series, newest.predictions)
            voided = (record for record in series.recorded if record.folder in series.voids)
            if recipe(job.inputs, job.settings.scoring()) not in [
                recipe(r.inputs, r.scoring()) for r in voided
            ]:
                yield job

    def _traffic_jobs(self) -> Iterator[Job]:
        """Each new file is corrected by the largest etalon, as it was scored on the file's date."""
        scored = [series for series in self._active.values() if series.newest]
        series = max(scored, key=lambda series: series.records[-1].figures.n, default=None)
        counted = {
            record.traffic.arrival if record.folder in own.voids else record.traffic.sha256
            for own in self.series.values()
            for record in own.traffic_records
            if record.traffic
        }
        for file in self.inventory.folder(TRAFFIC):
            if series and counted.isdisjoint([file.sha256, file.arrival]):
                then = [r for r in series.records if r.predictions.day <= file.day][-1:] or series.records
                inputs = own_inputs(then[0].inputs)
                settings = self.settings[series.name]
                settings = (
                    settings if settings.scoring() == then[0].scoring() else make_settings(then[0].settings)
                )
                style = self.config.style(self.settings[series.name])
                yield Job(series, inputs, settings, style, holders=(), traffic=file)

    @cached_property
    def _active(self) -> dict[str, Series]:
        return {name: self.series[name] for name in self.inventory.etalons if name not in self.obstacles}

    @property
    def _departed(self) -> list[Series]:
        return [series for name, series in self.series.items() if name not in self.inventory.etalons]

    @property
    def _has_samples(self) -> bool:
        return bool(self.inventory.folder(SAMPLES))

    def _is_samples(self, name: str) -> bool:
        """An ordinary etalon may be called samples too."""
        return name == SAMPLES and not self.inventory.etalons.get(name)

    def _newly_pinned(self, name: str) -> str | None:
        """The `baseline` setting names a file once; from then on it means that content."""
        wanted, approval = self.settings[name].baseline, self.series[name].approval
        if self._is_samples(name) and wanted not in [file.name for file in self.inventory.folder(SAMPLES)]:
            return None  # the model's baseline is for its other series
        return None if approval and approval.baseline and approval.baseline.name == wanted else wanted

    def _find(self, name: str) -> Input | None:
        """What another series pinned under that name, or else the file, or else what the archive has of it."""
        pinned = (series.approval and series.approval.baseline for series in self.series.values())
        archived = (link.predictions for link in reversed(self.links) if link.kind == "record")
        return next(
            (f for f in (*pinned, self.inventory.find(name), *archived) if f and f.name == name), None
        )


def _continues(old: Series, new: Series, etalon: Input) -> bool:
    """Whether `etalon` is the departed series' under a new stem. A copy may have been scored beside it for a while."""
    if not old.newest or old.newest.inputs["etalon"].sha256 != etalon.sha256:
        return False
    return not new.newest or (new.newest.scoring() == old.newest.scoring() and not old.is_retired)


def _is_newer(file: Input, series: Series) -> bool:
    return series.newest is None or file.order > series.order(series.newest.predictions)


def _was_new_too(series: Series, file: Input, holder: Record) -> bool:
    """What another series scored before this etalon came, or before this series moved on, is no backlog."""
    came_since = _is_newer(file, series) or holder.number > series.recorded[-1].number
    return came_since and not set(series.names).isdisjoint(holder.beside)


def _predates_pin(series: Series, newest: Record) -> bool:
    pin, compared = series.pin(), newest.inputs.get("baseline")
    if pin is None or pin.number < newest.number:
        return False
    return pin.file.sha256 not in (newest.predictions.sha256, compared and compared.sha256)
