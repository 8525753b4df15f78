"""Carry out a model's plan: one job, one record."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain, erased_for_verbatims
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import ERASABLE, SHEET, Approval, Input, Record, Rename
from etalon_reports.archive.records import write_record
from etalon_reports.archive.scorer import Scorer, setting_changes
from etalon_reports.archive.series import Series, etalon_changed
from etalon_reports.archive.untested import untested_in
from etalon_reports.archive.watcher import Watcher
from etalon_reports.errors import CoverageError, EtalonError, InputError, place_of
from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.result import File, Former, Result, SeriesFacts
from etalon_reports.nightly.cache import Attempt
from etalon_reports.nightly.edits import edited_record, may_be_rollback
from etalon_reports.nightly.plan import Job, Note, Plan
from etalon_reports.report.style import styled
from etalon_reports.storage import Store

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples
    from etalon_reports.evaluation.loading import Inputs
    from etalon_reports.evaluation.pipeline import Scored
    from etalon_reports.evaluation.sheet import AnswerSheet

log = logging.getLogger(__name__)

_TREND_POINTS = 11


@dataclass(frozen=True)
class Executor:
    """One model's archive, open for work."""

    chain: Chain
    copies: LocalCopies
    scorer: Scorer
    watcher: Watcher

    def carry_out(self, plan: Plan, tried: dict[str, Attempt]) -> tuple[Plan, list[Record]]:
        """Take every step of the plan. Return the plan as it then stands, and the new records.

        Jobs that make no record are added to `tried`. Each step is planned afresh, because another run may
        have extended the chain first.
        """
        written = []

        def is_outdated(series: Series) -> bool:
            return not self.watcher.watch(series, plan.settings[series.name]).report_agrees

        while step := plan.next_step(tried, is_outdated):
            if isinstance(step, Note):
                self.note(step)
            else:
                outcome = self.run(step, beside=tuple(plan.inventory.etalons))
                if isinstance(outcome, Attempt):
                    tried[step.slot] = outcome
                elif outcome:
                    written.append(outcome)
            if len(plan.links) != len(self.chain.links):
                plan = replace(plan, links=list(self.chain.links))
        self._delete_barred_answers(plan)
        return plan, written

    def note(self, note: Note) -> None:
        """Add the note's link to the chain. A pinned file is archived with it."""
        place = self.chain.next_link()
        if note.former:
            self.chain.append(Rename(**place, etalon=note.etalon, former=note.former))
            return
        if note.baseline and self.copies.has(note.baseline) and not self._barred([note.baseline]):
            self.copies.archive(note.baseline)
        self.chain.append(Approval(**place, etalon=note.etalon, baseline=note.baseline))

    def run(
        self, job: Job, *, beside: tuple[str, ...] = (), on_demand: bool = False
    ) -> Record | Attempt | None:
        """Score and archive a job. Return its record, the failed attempt, or None if another run came first."""
        from etalon_reports.evaluation.alarms import judge
        from etalon_reports.report import render

        log.info("%s: scoring %s on %s", self.chain.model, job.file.name, job.inputs["etalon"].name)
        measured = self._measure(job)
        if isinstance(measured, Attempt):
            return measured
        scored, result, examples = measured
        if edited := edited_record(job, scored.sheet, self.scorer):
            if not on_demand and may_be_rollback(job, edited, scored.sheet, self.scorer):
                return Attempt(key=job.key, message=Message.of("edit_or_rollback", file=job.file.name))
            job = replace(job, series=job.series.with_edit(job.predictions, edited.predictions))
        choice = self.watcher.choose(job.series, job.inputs, job.settings)
        references, baseline_files, passed_over = self.watcher.references(
            choice, result, job.inputs, job.settings
        )
        result, is_best, compared = judge(result, scored.sheet, references, job.settings)
        facts = replace(self._facts(job, scored.sheet, on_demand), not_compared=passed_over, is_best=is_best)
        untested = untested_in(replace(result, series=facts), self.watcher, job.series, job.settings)
        result = replace(
            result,
            files=(
                *result.files,
                *(File(role, file.name, file.sha256) for role, file in baseline_files.items()),
            ),
            series=replace(facts, untested=untested),
        )
        with styled(job.style):
            outputs = render(result, examples.against(compared))
        self.copies.withheld = set()
        if barred := self._barred(job.inputs.values()):
            log.warning(
                "%s: %s may still hold an erased verbatim, so the record keeps no inputs, page or workbook.",
                self.chain.model,
                barred[0].name,
            )
            self.copies.withheld = {file.sha256 for file in job.inputs.values()}
            outputs = {name: content for name, content in outputs.items() if name not in ERASABLE}
        inputs = job.inputs | baseline_files
        record = write_record(
            self.chain,
            self.copies,
            etalon=job.series.name,
            inputs=inputs,
            settings=job.settings,
            result=result,
            outputs=outputs | {SHEET: scored.sheet.to_bytes()},
            basis=choice.basis,
            beside=beside,
            traffic=job.traffic,
            is_edit=edited is not None,
        )
        # If it was an erasure that got there first, this try may have archived what that deleted.
        if record is None:
            for path in erased_for_verbatims(self.chain.links) & {file.path for file in inputs.values()}:
                self.chain.store.delete(path)
        return record

    def _barred(self, files: Iterable[Input]) -> list[Input]:
        """Those of the files that may not be archived, as they hold an erased verbatim."""
        barred = self.chain.barred
        return [file for file in files if file.path in barred]

    def _delete_barred_answers(self, plan: Plan) -> None:
        """Delete a called model's answers if they may repeat an erased verbatim of an etalon.

        They go to the archive before they are scored, so they cannot be withheld like other inputs.
        """
        if (called := plan.inventory.called) and self._barred(plan.inventory.folder("etalons")):
            kept = (file for r in self.chain.records if r.keeps_texts for file in r.inputs.values())
            was_erased = called.path in erased_for_verbatims(self.chain.links)
            if was_erased or called.sha256 not in {file.sha256 for file in kept}:
                self.chain.store.delete(called.path)

    def _measure(self, job: Job) -> "tuple[Scored, Result, Examples] | Attempt":
        """Read and score the job's files, or return the attempt that says why that failed."""
        from etalon_reports.evaluation.pipeline import measure, refuse_idle, score
        from etalon_reports.evaluation.traffic import with_traffic
        from etalon_reports.inputs.columns import refuse_unused_options

        files = [*job.inputs.values(), job.traffic] if job.traffic else list(job.inputs.values())
        if not all(map(self.copies.has, files)):
            return Attempt(key=job.key, message=Message.of("erased") if job.traffic else None)
        # A fault of the store is raised here, so that whatever goes wrong below is the files' own.
        self.copies.make_room()
        for file in files:
            self.copies.fetch(file)
        newest, name, loaded = job.series.newest, job.file.name, None
        on_new_etalon = bool(newest and etalon_changed(job.inputs, newest))
        try:
            refuse_idle(job.settings, one_file=False)
            loaded = self.scorer.load(job.inputs, job.settings)
            refuse_unused_options(list(loaded.tables.values()), job.settings)
            # What older predictions lack of a changed etalon must not be counted as their misses.
            min_coverage = 1 if job.catching_up and on_new_etalon else job.settings.min_coverage
            scored = score(loaded, min_coverage)
            result, examples = measure(scored, job.file.date)
            if job.traffic:
                result, examples = with_traffic(result, examples, scored, self.scorer.source(job.traffic))
            return scored, result, examples
        except InputError as error:
            attempt = Attempt(key=job.key, message=Message.of("file_failed", file=name, text=error.args[0]))
            # With its own predictions on its own etalon, only the settings can be at fault.
            scored_before = job.series.record_of(job.predictions) and not on_new_etalon
            if scored_before or not isinstance(error, CoverageError):
                return attempt
            own = self._own_coverage(job, loaded) if loaded and error.coverage else 0
            return attempt.model_copy(update={"coverage": error.coverage, "own_coverage": own})
        except EtalonError:
            raise
        except Exception as error:
            message = Message.of("file_crashed", file=name, cause=place_of(error))
            return Attempt(key=job.key, message=message, unforeseen=True)

    def _own_coverage(self, job: Job, loaded: "Inputs") -> float:
        """The share that the file answers of the verbatims that only this etalon has.

        It leaves out the verbatims of the etalons on which the file did score.
        """
        from etalon_reports.evaluation.pipeline import scorable

        own = scorable(loaded)
        for sheet in filter(None, map(self.scorer.sheet, job.holders)):
            own = own & ~sheet.has(loaded.etalon.verbatims.keys)
        return float(loaded.predictions.answered[own].mean()) if own.any() else 0

    def _facts(self, job: Job, sheet: "AnswerSheet", on_demand: bool) -> SeriesFacts:
        """The job's place in its series: the trend before it, and what has changed since the last record."""
        series, pin = job.series, job.series.pin()
        earlier = series.before(job.predictions)
        last = series.record_of(job.predictions) or (earlier[-1] if earlier else None)
        changed = job.changes_since(last) if last else ()
        # A new model brings its own training file, which is no change of the test.
        test_changed = "etalon" in changed or "settings" in changed or changed == ("training",)
        return SeriesFacts(
            trend=() if on_demand or job.traffic else series.trend(earlier[-_TREND_POINTS:]),
            changed=changed,
            on_demand=on_demand,
            pinned=bool(pin and pin.file.sha256 == job.predictions.sha256),
            former=self._former(last, job, sheet) if last and test_changed else None,
            made_on=clock.today(),
            record=len(self.chain.links) + 1,
        )

    def _former(self, last: Record, job: Job, sheet: "AnswerSheet") -> Former:
        """The last record's figure, and how the settings and the etalon differ from its own."""
        from etalon_reports.evaluation.sheet import label_changes, lost_categories

        former = Former(last.figures.weighted_f1, setting_changes(last, job.settings))
        old = self.scorer.sheet(last) if etalon_changed(job.inputs, last) else None
        if old is None:
            return former
        if old.keyed_by == sheet.keyed_by:
            relabelled, added, removed = label_changes(sheet, old)
            former = replace(former, relabelled=relabelled, added=added, removed=removed)
        return replace(former, lost=lost_categories(sheet, old))


@contextmanager
def open_model(store: Store, model: str) -> Iterator[Executor]:
    with LocalCopies(store) as copies, Scorer(copies) as scorer:
        chain = Chain(store, model)
        yield Executor(chain, copies, scorer, Watcher(scorer, chain))
