"""Carry out a model's plan: one job, one record."""

import logging
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain, erased_for_verbatims
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import ERASABLE, SHEET, Approval, Input, Record, Rename
from etalon_reports.archive.records import write_record
from etalon_reports.archive.scorer import Scorer, setting_changes
from etalon_reports.archive.series import Series, etalon_changed
from etalon_reports.archive.watch import Watcher
from etalon_reports.errors import CoverageError, EtalonError, InputError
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
    copies: Copies
    scorer: Scorer
    watcher: Watcher

    def carry_out(self, plan: Plan, tried: dict[str, Attempt]) -> tuple[Plan, list[Record]]:
        """The plan that is left, and the new records. Jobs that make none are added to `tried`.

        Each step is planned afresh, because another run may have extended the chain first.
        """
        written = []

        def is_outdated(series: Series) -> bool:
            return not self.watcher.watch(series, plan.settings[series.name]).report_agrees

        while step := plan.next_step(tried, is_outdated):
            if isinstance(step, Note):
                self.note(step)
            elif isinstance(outcome := self.run(step, beside=tuple(plan.inventory.etalons)), Attempt):
                tried[step.slot] = outcome
            elif outcome:
                written.append(outcome)
            if len(plan.links) != len(self.chain.links):
                plan = replace(plan, links=list(self.chain.links))
        self._drop_called(plan)
        return plan, written

    def note(self, note: Note) -> None:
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
        """None if another run extended the chain first."""
        from etalon_reports.evaluation.alarms import judge
        from etalon_reports.report import render

        log.info("%s: scoring %s on %s", self.chain.model, job.file.name, job.inputs["etalon"].name)
        if isinstance(measured := self._measure(job), Attempt):
            return measured
        scored, result, examples = measured
        if edited := edited_record(job, scored.sheet, self.scorer):
            if not on_demand and may_be_rollback(job, edited, scored.sheet, self.scorer):
                return Attempt(key=job.key, message=Message.of("edit_or_rollback", file=job.file.name))
            job = replace(job, series=job.series.with_edit(job.predictions, edited.predictions))
        choice = self.watcher.choose(job.series, job.inputs, job.settings)
        references, baseline, passed_over = self.watcher.references(choice, result, job.inputs, job.settings)
        result, is_best, compared = judge(result, scored.sheet, references, job.settings)
        result = replace(
            result,
            files=(*result.files, *(File(role, file.name, file.sha256) for role, file in baseline.items())),
            series=replace(
                self._facts(job, scored.sheet, on_demand), not_compared=passed_over, is_best=is_best
            ),
        )
        with styled(job.style):
            outputs = render(result, examples.against(compared))
        self.copies.withheld = set()
        if barred := self._barred(job.inputs.values()):
            log.warning(
                "%s: %s may still hold an erased verbatim, so the record keeps no inputs, page or workbook.",
                *(self.chain.model, barred[0].name),
            )
            self.copies.withheld = {file.sha256 for file in job.inputs.values()}
            outputs = {name: content for name, content in outputs.items() if name not in ERASABLE}
        record = write_record(
            self.chain,
            self.copies,
            etalon=job.series.name,
            inputs=job.inputs | baseline,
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
            for path in erased_for_verbatims(self.chain.links) & {
                f.path for f in (job.inputs | baseline).values()
            }:
                self.chain.store.delete(path)
        return record

    def _barred(self, files: Iterable[Input]) -> list[Input]:
        barred = self.chain.barred
        return [file for file in files if file.path in barred]

    def _drop_called(self, plan: Plan) -> None:
        """A called model's answers repeat the etalons' texts, and go to the archive before they are scored."""
        if (called := plan.inventory.called) and self._barred(plan.inventory.folder("etalons")):
            kept = (file for r in self.chain.records if r.keeps_texts for file in r.inputs.values())
            was_erased = called.path in erased_for_verbatims(self.chain.links)
            if was_erased or called.sha256 not in {file.sha256 for file in kept}:
                self.chain.store.delete(called.path)

    def _measure(self, job: Job) -> "tuple[Scored, Result, Examples] | Attempt":
        from etalon_reports.evaluation.pipeline import measure, refuse_idle, score
        from etalon_reports.evaluation.traffic import with_traffic
        from etalon_reports.inputs.columns import refuse_unused_options

        files = [*job.inputs.values(), *filter(None, [job.traffic])]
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
            scored = score(loaded, 1 if job.catching_up and on_new_etalon else job.settings.min_coverage)
            result, examples = measure(scored, job.file.date)
            if job.traffic:
                result, examples = with_traffic(result, examples, scored, self.scorer.source(job.traffic))
            return scored, result, examples
        except InputError as error:
            attempt = Attempt(key=job.key, message=Message.of("file_failed", file=name, text=error.args[0]))
            # With its own predictions on its own etalon, only the settings can be at fault.
            if not isinstance(error, CoverageError) or (
                job.series.record_of(job.predictions) and not on_new_etalon
            ):
                return attempt
            own = self._own_coverage(job, loaded) if loaded and error.coverage else 0
            return attempt.model_copy(update={"coverage": error.coverage, "own_coverage": own})
        except EtalonError:
            raise
        except Exception as error:
            message = Message.of("file_crashed", file=name, cause=place_of(error))
            return Attempt(key=job.key, message=message, unforeseen=True)

    def _own_coverage(self, job: Job, loaded: "Inputs") -> float:
        """The share answered of the verbatims that are in no etalon on which the file did score."""
        from etalon_reports.evaluation.pipeline import unseen

        own = unseen(loaded)
        for sheet in filter(None, map(self.scorer.sheet, job.holders)):
            own = own & ~sheet.has(loaded.etalon.verbatims.keys)
        return float(loaded.predictions.answered[own].mean()) if own.any() else 0

    def _facts(self, job: Job, sheet: "AnswerSheet", on_demand: bool) -> SeriesFacts:
        from etalon_reports.evaluation.sheet import label_changes, lost_categories

        earlier, pin = job.series.before(job.predictions), job.series.pin()
        last = job.series.record_of(job.predictions) or (earlier[-1] if earlier else None)
        changed, former = job.changes_since(last) if last else (), None
        # A new model brings its own training file, which is no change of the test.
        if last and changed and ({"etalon", "settings"} & set(changed) or "predictions" not in changed):
            old = self.scorer.sheet(last) if "etalon" in changed else None
            labels = label_changes(sheet, old) if old and old.keyed_by == sheet.keyed_by else ()
            former = Former(last.figures.weighted_f1, setting_changes(last, job.settings), *labels)
            former = replace(former, lost=lost_categories(sheet, old)) if old else former
        return SeriesFacts(
            trend=() if on_demand or job.traffic else job.series.trend(earlier[-_TREND_POINTS:]),
            changed=changed,
            on_demand=on_demand,
            pinned=bool(pin and pin.file.sha256 == job.predictions.sha256),
            former=former,
            made_on=clock.today(),
            record=len(self.chain.links) + 1,
        )


@contextmanager
def open_model(store: Store, model: str) -> Iterator[Executor]:
    with Copies(store) as copies, Scorer(copies) as scorer:
        chain = Chain(store, model)
        yield Executor(chain, copies, scorer, Watcher(scorer, chain))


def place_of(error: BaseException) -> str:
    """Another library's message might quote a verbatim, so only the place is told."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.filename}, line {frame.lineno}."
