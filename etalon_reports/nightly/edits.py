"""Tell an edited copy of a scored file from a new arrival under the same name.

Saving a file again, taking a verbatim out of it or correcting a sample's labels changes its bytes and its time.
None of these shows that the model still runs, or that this version is the newest.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import is_sample
from etalon_reports.nightly.folders import date_in
from etalon_reports.nightly.plan import Job

if TYPE_CHECKING:
    from etalon_reports.evaluation.sheet import AnswerSheet


def edited_record(job: Job, sheet: "AnswerSheet", scorer: Scorer) -> Record | None:
    """The record of the file that the job's predictions overwrote, if they give no new answer."""
    series, file = job.series, job.predictions
    same_name = [record for record in series.recorded if record.predictions.name == file.name]
    if not same_name or series.holder(file) or same_name[-1].folder in series.voids:
        return None
    overwritten = same_name[-1]
    if _has_no_new_answer(sheet, scorer.sheet(overwritten)):
        return overwritten
    if overwritten.scoring() == job.settings.scoring():
        return None
    # The answers may differ only because the settings do.
    if under_todays := scorer.sheet_under(overwritten, job.settings):
        return overwritten if _has_no_new_answer(sheet, under_todays) else None
    # Nothing can show that they are new, so an older file must not pass for the newest.
    return overwritten if series.record_of(overwritten.predictions) is not series.newest else None


def may_be_rollback(job: Job, edited: Record, sheet: "AnswerSheet", scorer: Scorer) -> bool:
    """Whether an edited older file could just as well be an older model that is back in use.

    Either guess could hide a bad model, so a person must say which it is.
    """
    newest = job.series.newest
    if is_sample(job.inputs) or date_in(job.predictions.name) or not newest:
        return False
    is_older = job.series.record_of(edited.predictions) is not newest
    return is_older and not _has_no_new_answer(sheet, scorer.sheet(newest))


def _has_no_new_answer(new: "AnswerSheet", old: "AnswerSheet | None") -> bool:
    """Whether `new` answers mostly the same verbatims as `old`, no more of them, and each in the same way."""
    from etalon_reports.evaluation.sheet import align
    from etalon_reports.scoring.pairs import Pairs

    if old is None:
        return False
    answered_now, answered_before = ((each.answered & each.pairs.scored).sum() for each in (new, old))
    # In a file with no texts, an edit leaves the IDs as they were.
    now, before = align(new, replace(old, keyed_by=new.keyed_by))
    in_both = now.scored & new.answered
    if answered_now > answered_before or in_both.sum() <= answered_before / 2:
        return False
    answers = Pairs.join(before.codes[before.predicted], now.codes[now.predicted], in_both, now.categories)
    return not answers.wrong.any()
