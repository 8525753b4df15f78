"""The watches of one model, worked out from its records in date order and kept from night to night.

So a void, a late file or a new gate takes effect at once.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from etalon_reports.archive.chain import Chain
from etalon_reports.archive.manifest import Frozen, Input, Record
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import Pin, Series, is_sample, own_inputs
from etalon_reports.archive.substitutes import read_result
from etalon_reports.archive.watch import Choice, Watch, choose
from etalon_reports.errors import InputError
from etalon_reports.evaluation.gates import GATE_SETTINGS, with_gates
from etalon_reports.evaluation.references import Reference, References
from etalon_reports.evaluation.result import RULES, Alarm, Earlier, FileRole, Result
from etalon_reports.settings import Settings, make_settings
from etalon_reports.spelling import in_toml
from etalon_reports.storage import fingerprint

WATCHES = "state/watches"


class _Categories(Frozen):
    """All the categories that some records have had."""

    names: frozenset[str] = frozenset()
    records: int = 0
    fingerprint: str = ""  # of those records' folders


class _Saved(BaseModel):
    model_config = ConfigDict(defer_build=True)

    # By series, the last and the one before it, which serves when the newest record is replaced.
    watches: dict[str, tuple[Watch, Watch]] = Field(default_factory=dict)
    categories: dict[str, _Categories] = Field(default_factory=dict)


class Watcher:
    """One model's watches. state/ keeps the last of each, so that a night works out only what is new."""

    def __init__(self, scorer: Scorer, chain: Chain) -> None:
        self.scorer, self.chain, self.store = scorer, chain, chain.store
        self._path = f"{WATCHES}/{chain.model}.json"
        self._saved, self._changed = _Saved(), False
        with suppress(ValidationError):
            self._saved = _Saved.model_validate_json(self.store.read(self._path) or b"")

    def save(self) -> None:
        if self._changed:
            self.store.replace(self._path, self._saved.model_dump_json().encode())
            self._changed = False

    def watch(self, series: Series, settings: Settings) -> Watch:
        """The watch after all of the series' records."""
        return self._replay(series, series.counted, settings)[0]

    def choose(self, series: Series, inputs: Mapping[FileRole, Input], settings: Settings) -> Choice:
        """What to compare a new record of `inputs` with. It takes the place of any twin."""
        predictions, pin = inputs["predictions"], series.pin()
        earlier = [r for r in series.counted if series.order(r.predictions) <= series.order(predictions)]
        own_key = series.twin_key(predictions, settings.scoring())
        has_twin = earlier and series.twin_key(earlier[-1].predictions, earlier[-1].scoring()) == own_key
        twin = earlier.pop() if has_twin else None
        last_accepted = series.accepted[-1][1] if series.accepted else None
        if twin and twin is last_accepted:
            return Choice(Watch(), {}, baseline=twin, pin=None, basis="")
        if pin and not pin.record and pin.file.arrival == predictions.arrival:
            return Choice(Watch(), {}, baseline=None, pin=None, basis="")
        watch, watched = self._replay(series, earlier, settings)
        return self._choose(watch, watched, predictions, pin, twin, settings)

    def references(
        self, choice: Choice, result: Result, inputs: Mapping[FileRole, Input], settings: Settings
    ) -> tuple[References, dict[FileRole, Input], str | None]:
        """Load what was chosen for `result`.

        Return the references, the baseline's files that are at hand, and why a pinned file was passed over.
        """
        scorer, watch = self.scorer, choice.watch
        inputs = own_inputs(inputs)
        baseline, passed_over = None, None
        files: dict[FileRole, Input] = {}
        if choice.pin:
            try:
                baseline, files = self._pinned(choice.pin, inputs, settings)
            except InputError as error:
                passed_over = error.spelt(in_toml)
        if choice.baseline and not baseline:
            files = self._at_hand(choice.baseline.predictions, choice.baseline.inputs.get("training"))
            baseline = scorer.baseline({**inputs, **files}, settings, choice.baseline)
        # After nothing but perfect scores, the baseline's own answers must still show a harmful setting.
        best = choice.baseline if watch.grades else None
        if watch.best:
            best = choice.by_number[watch.best]
        references = References(
            baseline=baseline,
            best=scorer.as_it_was(best, settings) if best else None,
            fresh=is_sample(inputs),
            earlier_records=len(watch.grades),
            own_bests=watch.own_bests,
            most_found=watch.most_found,
            record=lambda number: scorer.as_it_was(choice.by_number[number], settings),
            last_alarms=choice.last_alarms(result),
        )
        return references, files, passed_over

    def categories(self, key: str, records: Sequence[Record]) -> set[str]:
        """Every category that any of `records` has had. The answer is kept under `key`, to be added to."""
        folders = [record.folder for record in records]
        saved = self._saved.categories.get(key, _Categories())
        if saved.fingerprint != fingerprint(folders[: saved.records]):
            saved = _Categories()
        names = set(saved.names)
        if unread := records[saved.records :]:
            for record in unread:
                names.update(read_result(self.store, record).named)
            self._saved.categories[key] = _Categories(
                names=frozenset(names), records=len(records), fingerprint=fingerprint(folders)
            )
            self._changed = True
        return names

    def _choose(
        self,
        watch: Watch,
        earlier: list[Record],
        file: Input,
        pin: Pin | None,
        twin: Record | None,
        settings: Settings,
    ) -> Choice:
        """What to compare `file` with, with the alarms of any twin that its record replaces."""
        if not twin:
            return choose(watch, earlier, file, pin, settings, None)
        result = read_result(self.store, twin)
        if twin.format == 1:  # it was archived without alarms
            result, _ = self._judge(twin, result, choose(watch, earlier, file, pin, settings, None), settings)
        return choose(watch, earlier, file, pin, settings, result.alarms)

    def _pinned(
        self, pin: Pin, inputs: Mapping[FileRole, Input], settings: Settings
    ) -> tuple[Reference, dict[FileRole, Input]]:
        """A pinned file as the baseline, with the files that were read for it."""
        files = self._at_hand(pin.file, inputs.get("training"))
        if files and self.scorer.copies.has(inputs["etalon"]):
            return self.scorer.baseline({**inputs, **files}, settings, None), files
        if sheet := self.scorer.pinned_sheet(self.chain.model, pin.number):
            return Reference(Earlier(pin.file.name, pin.file.date), lambda: [sheet]), {}
        raise InputError(f"{pin.file.name} is no longer in the archive.")

    def _at_hand(self, file: Input, training: Input | None) -> dict[FileRole, Input]:
        """A baseline's files by their roles, or nothing if any of them is erased or may not be archived."""
        files: dict[FileRole, Input] = {"baseline": file}
        if training:
            files["baseline_training"] = training
        allowed = self.chain.barred.isdisjoint(each.path for each in files.values())
        return files if allowed and all(map(self.scorer.copies.has, files.values())) else {}

    def _replay(
        self, series: Series, records: list[Record], settings: Settings
    ) -> tuple[Watch, list[Record]]:
        """The watch after `records`, and those of them that it covers: all since the last acceptance."""
        places = {record.folder: place for place, record in enumerate(records)}
        link, accepted = next(
            (each for each in series.accepted[::-1] if each[1].folder in places), (None, None)
        )
        records = records[places[accepted.folder] :] if accepted else records
        judging = settings.model_dump(include={"alarm_drop", *GATE_SETTINGS})
        key = fingerprint(
            RULES, judging, accepted and accepted.folder, link and link.kind, sorted(series.voids)
        )
        folders = [record.folder for record in records]
        saved = self._saved.watches.get(series.name, ())
        usable = (
            each for each in saved if each.key == key and list(each.grades) == folders[: len(each.grades)]
        )
        watch = next(usable, Watch(key=key))
        if len(watch.grades) < len(records):
            watch = watch.clone()  # the saved one must stay as it is
        for place in range(len(watch.grades), len(records)):
            record = records[place]
            if record is records[-1]:
                before_last = watch.clone()
            archived = read_result(self.store, record)
            if record is accepted:
                result, is_best = replace(archived, alarms=()), True
            else:
                pin, twin = series.pin(record.number), series.twin_before(record)
                choice = self._choose(watch, records[:place], record.predictions, pin, twin, settings)
                result, is_best = self._judge(record, archived, choice, settings)
            watch.add(record, with_gates(result, settings), is_best, link if record is accepted else None)
            in_report = archived.alarms if record.format > 1 else record.overall_alarm()
            watch.report_agrees = record is accepted or _subjects(in_report) == _subjects(result.alarms)
            if record is records[-1]:
                self._saved.watches[series.name], self._changed = (watch, before_last), True
        return watch, records

    def _judge(
        self, record: Record, archived: Result, choice: Choice, settings: Settings
    ) -> tuple[Result, bool]:
        """The record's result with the alarms that it has today, and whether it is the new best."""
        if record.basis == choice.basis and archived.series:
            return archived, archived.series.is_best
        from etalon_reports.evaluation.alarms import judge

        references, _, _ = self.references(choice, archived, record.inputs, make_settings(record.settings))
        result, is_best, _ = judge(archived, self.scorer.sheet(record), references, settings)
        return result, is_best


def _subjects(alarms: Sequence[Alarm]) -> set[object]:
    """What fell, and against which file. Alarms that agree in these need no new report."""
    return {(alarm.kind, alarm.name, alarm.earlier.name) for alarm in alarms}
