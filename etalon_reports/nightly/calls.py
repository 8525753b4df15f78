"""Call a model once a day. Its answers go straight to the archive's inputs, where `erase` finds them."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import ExitStack

from etalon_reports.archive import clock
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import Input
from etalon_reports.calling.predictor import Predictor
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import Call, ModelCache
from etalon_reports.nightly.plan import Plan
from etalon_reports.nightly.predictors import predictor_for, read_tables
from etalon_reports.storage import Store, sha256


def is_named(store: Store, model: str) -> bool:
    """Whether the operator's file names the model. If it cannot be read, True: the call then fails and says why."""
    try:
        return model in read_tables(store)
    except InputError:
        return True


def is_due(store: Store, model: str, cache: ModelCache) -> bool:
    """Whether the model is still to be called today, or has joined or left the operator's file."""
    try:
        named = model in read_tables(store)
    except InputError:
        return True  # the model's own task reports the error
    return named != cache.is_named or (named and not _is_done(cache.call))


def missing_models(store: Store, models: Iterable[str]) -> tuple[str, ...]:
    """The models to call that the store lacks, each under a name that a folder could have."""
    try:
        names = read_tables(store).keys() - set(models)
    except InputError:
        return ()  # every model's own task reports the error
    return tuple(sorted({re.sub(r"[/\\\0]|^\.|^$", "_", name[:60]) for name in names}))


def no_longer_called(plan: Plan, cache: ModelCache, latest: Input | None) -> Message | None:
    """The failure of a series whose `latest` predictions came from a call that the last night did not repeat."""
    if cache.is_named or not cache.fingerprint or not latest or latest.name != _answers_name(latest.date):
        return None
    is_old = latest.day < clock.today() and not plan.inventory.find(latest.name)
    return Message.of("not_called", last=latest.day) if is_old else None


def with_outcome(last: Call | None, plan: Plan) -> Call | None:
    """The call, marked `fell_short` if its answers made no record or an incomplete one."""
    if not (last and last.answers):
        return last
    records = [record for series in plan.series.values() if (record := series.holder(last.answers))]
    statuses = {problem.status for record in records for problem in record.problems}
    return last.model_copy(update={"fell_short": not records or "incomplete" in statuses})


def todays_call(plan: Plan, copies: LocalCopies, last: Call | None) -> Call | None:
    """Call the model if that is due, and return the call that now counts.

    A call is made again on the same day only if it failed or fell short, or an etalon has changed.
    """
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


def call(predictor: Predictor, plan: Plan, copies: LocalCopies, names: list[str]) -> Input:
    """Call the model with the texts of these series' etalons, and archive its answers as one file."""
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
    answers = Input(name=_answers_name(day), sha256=sha256(content), date=day, modified=now, first_seen=now)
    copies.store.create(answers.path, content)
    return answers


def _answers_name(day: dt.date) -> str:
    return f"called-{day}.csv"


def _is_done(last: Call | None) -> bool:
    """Whether the call was made today, and went well."""
    return last is not None and last.day == clock.today() and not (last.failure or last.fell_short)
