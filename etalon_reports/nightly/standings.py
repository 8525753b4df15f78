"""Work out each series' status from its newest record, the current settings and the calendar."""

import datetime as dt
from collections.abc import Iterator

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain, DamageError
from etalon_reports.archive.manifest import Input, Manifest, Record
from etalon_reports.archive.records import failed_gates
from etalon_reports.archive.status import WORST_FIRST, Standing, Status
from etalon_reports.archive.timeline import Timeline, timelines
from etalon_reports.nightly.config import Config
from etalon_reports.nightly.falls import clearly_better, is_below, worse_before_rescoring
from etalon_reports.nightly.memory import Memory, recall
from etalon_reports.report.templating import render_template
from etalon_reports.settings import Settings
from etalon_reports.storage import Store

Reason = tuple[Status, str]


def stand(
    store: Store, model: str, *, present: bool, crash: str | None
) -> tuple[list[Standing], list[Manifest]]:
    """A model's series, and its chain. `crash` is why its task died, if it did."""
    config, last_seen = Config(store, model), recall(store, model)
    memory = last_seen if present else Memory()
    faults = list(config.problems) if present else []
    if crash is not None:
        faults.append(_say("crashed", cause=crash))
    elif present and not faults and not memory.fingerprint and not memory.failures:
        faults.append(_say("unscored"))
    links, head = [], None
    try:
        chain = Chain(store, model)
        chain.save_summary()
        links, head = chain.links, chain.head
    except DamageError as error:
        faults.append(str(error))
    series = timelines(links)

    standings = []
    etalons: list[str | None] = [*sorted({*memory.etalons, *series, *config.named_etalons})]
    for etalon in etalons or [None]:
        timeline, settings = series[etalon or ""], config.settings(etalon)
        failures = [failure for failure in memory.failures if failure.etalon in (None, etalon)]
        current = [*faults, *(failure.message for failure in reversed(failures) if failure.current)]
        reasons: list[Reason] = [("failed", message) for message in current]
        retired = bool(timeline.newest) and etalon not in memory.etalons and not current
        if retired:
            reasons.append(("stale", _say("retired", etalon=etalon, model=None if present else model)))
        else:
            try:
                reasons += _reasons(store, etalon, timeline, settings, memory, failed=bool(current))
            except DamageError as error:
                reasons.append(("failed", str(error)))
        reasons.sort(key=lambda reason: WORST_FIRST.index(reason[0]))
        recipients = config.recipients(etalon)
        if config.problems or not present:
            recipients += last_seen.recipients.get(etalon or "", last_seen.recipients.get("", ()))
        standings.append(
            Standing(
                model=model,
                etalon=etalon,
                status=reasons[0][0] if reasons else "OK",
                notes=tuple(dict.fromkeys(note for _, note in reasons)),
                failures=tuple(dict.fromkeys([*faults, *(failure.message for failure in failures)])),
                timeline=timeline,
                settings=settings,
                recipients=tuple(dict.fromkeys(recipients)),
                head=head,
                retired=retired,
            )
        )
    return standings, links


def _reasons(
    store: Store, etalon: str | None, timeline: Timeline, settings: Settings, memory: Memory, *, failed: bool
) -> Iterator[Reason]:
    newest = timeline.newest
    if newest is None:
        if not failed:
            yield "waiting", _say("uncovered" if etalon in memory.etalons else "no_etalon", etalon=etalon)
        return
    for record in _judged(timeline):
        for gate in failed_gates(store, record, settings):
            yield "failed gate", _say("gate", gate=gate)
        if record.figures.incomplete:
            yield "incomplete", _say("incomplete", record=record)
        fall: Status = "failed gate" if settings.fail_if_worse else "worse"
        if record.figures.verdict == "worse":
            yield "worse", _say("worse", record=record)
        elif tested := worse_before_rescoring(timeline, record):
            yield fall, _say("worse", record=tested)
        elif before := clearly_better(store, timeline, record, settings):
            yield fall, _say("lower", record=record, before=before)
        elif record is not newest and is_below(record, newest):
            yield fall, _say("lower", record=record, before=newest)
    last = _arrived(memory.latest.get(newest.etalon, newest.predictions), newest.predictions)
    if (days := (clock.today() - last).days) > settings.stale_after_days:
        yield "stale", _say("stale", days=days, last=last)
    if etalon in memory.waiting and not failed:
        yield "waiting", _say("outdated")


def _judged(timeline: Timeline) -> Iterator[Record]:
    """The newest record. A file misdated into the future must not hide the ones that came after it."""
    newest = timeline.records[-1]
    yield newest
    if newest.predictions.date > clock.today():
        arrived_last = max(timeline.records, key=lambda record: record.predictions.modified)
        if arrived_last.predictions.date <= clock.today():
            yield arrived_last


def _arrived(*files: Input) -> dt.date:
    """A date in the future would keep a silent model fresh."""
    return max(file.date if file.date <= clock.today() else file.modified.date() for file in files)


def _say(sentence: str, **facts: object) -> str:
    return " ".join(render_template("archive/sentences.txt", sentence=sentence, **facts).split())
