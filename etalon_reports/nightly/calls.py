"""Call a model once a day. Its answers go straight to the archive's inputs, where `erase` finds them."""

import datetime as dt
import logging
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from etalon_reports.archive import clock
from etalon_reports.archive.copies import Copies
from etalon_reports.archive.manifest import Input
from etalon_reports.calling.predictor import Predictor
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import Call
from etalon_reports.nightly.plan import Plan
from etalon_reports.nightly.predictors import VARIABLE, predictor_for, read_tables
from etalon_reports.storage import Store, sha256

log = logging.getLogger(__name__)


def is_due(store: Store, model: str, last: Call | None) -> bool:
    try:
        return model in read_tables(store) and not _is_done(last)
    except InputError:
        return True  # the model's own task tells of it


def warn_of_strangers(store: Store, models: Iterable[str]) -> None:
    """It is no failure, since one file may serve several stores."""
    with suppress(InputError):
        for name in sorted(read_tables(store).keys() - set(models)):
            log.warning("%s names the model %s, which this store lacks.", VARIABLE, name)


def todays_call(plan: Plan, copies: Copies, last: Call | None) -> Call | None:
    """A call is made again on the same day only if it failed, or an etalon has changed."""
    names = [name for name, files in plan.inventory.etalons.items() if files]
    etalons = tuple(plan.inventory.etalons[name][0].sha256 for name in names)
    today, answers = clock.today(), last.answers if last else None
    try:
        if (predictor := predictor_for(copies.store, plan.config.model)) is None:
            # A run that lacks the operator's file must not clear a failure. Newer predictions do.
            files = (file for file in plan.inventory.folder("predictions") if file != answers)
            return None if last and any(file.day >= last.day for file in files) else last
        if last and _is_done(last) and last.etalons == etalons:
            return last
        answers = call(predictor, plan, copies, names) if names else answers
    except InputError as error:
        return Call(day=today, answers=answers, failure=Message.of("call_failed", text=error.args[0]))
    return Call(day=today, etalons=etalons, answers=answers)


def call(predictor: Predictor, plan: Plan, copies: Copies, names: list[str]) -> Input:
    """The model's answers to these series' etalons, as one archived file."""
    from etalon_reports.calling.predictions import call_model
    from etalon_reports.evaluation.loading import load_etalon
    from etalon_reports.inputs.source import Source

    now, etalons, errors = clock.now(), [], []
    with ExitStack() as stack:
        for name in names:
            file = plan.inventory.etalons[name][0]
            source = Source(copies.fetch(file), file.name, file.sha256)
            try:
                etalons.append(stack.enter_context(load_etalon(source, plan.settings[name])))
            except InputError as error:  # scoring meets it again, and fails that series alone
                errors.append(error)
        if not etalons:
            raise errors[0]
        content = call_model(predictor, etalons)
    day = now.date()
    if before := plan.inventory.called:  # another worker's clock may be ahead
        now = max(now, before.modified + dt.timedelta(microseconds=1))
    answers = Input(name=f"called-{day}.csv", sha256=sha256(content), date=day, modified=now, first_seen=now)
    copies.store.create(answers.path, content)
    return answers


def _is_done(last: Call | None) -> bool:
    return last is not None and last.day == clock.today() and not last.failure
