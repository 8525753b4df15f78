"""Which of the jobs that made no record are failures, and whose."""

from collections import defaultdict
from collections.abc import Iterator

from etalon_reports.archive.manifest import SAMPLES, Input
from etalon_reports.archive.standing import Failure
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import Attempt, ModelCache
from etalon_reports.nightly.calls import no_longer_called
from etalon_reports.nightly.inventory import pattern
from etalon_reports.nightly.plan import Job, Plan
from etalon_reports.storage import fingerprint

# A file that answers this much of what only one etalon has was meant for that etalon too.
_MEANT_FOR = 0.1

Tries = list[tuple[Job, Attempt]]


def failures(plan: Plan, cache: ModelCache) -> dict[str, list[Failure]]:
    """By series, the newest first."""
    found = {name: [_about(message) for message in _misplaced(plan)] for name in ["", *plan.series]}
    for name, message in plan.obstacles.items():
        found[name].append(_about(message))
    latest = latest_predictions(plan, cache)
    for name in (name for name, files in plan.inventory.etalons.items() if files):
        if failure := (cache.call and cache.call.failure) or no_longer_called(plan, cache, latest.get(name)):
            found[name].append(_about(failure))
    by_file: dict[object, Tries] = defaultdict(list)
    for job in {job.slot: job for job in reversed(list(plan.jobs()))}.values():
        if not (attempt := cache.tried.get(job.slot)):
            continue
        if job.traffic and attempt.message:
            cleared = any(
                r.traffic and r.traffic.order > job.traffic.order for r in job.series.traffic_records
            )
            if not (cleared and _is_history(job.traffic, plan, cache)):
                found[job.series.name].append(
                    Failure(fingerprint(job.traffic.arrival), attempt.message, not cleared)
                )
        else:
            by_file[job.predictions.arrival].append((job, attempt))
    for tries in sorted(by_file.values(), key=lambda tries: tries[0][0].predictions.order, reverse=True):
        file = tries[0][0].predictions
        for job, attempt, clearing in _at_fault(plan, tries):
            cleared = any(name in latest and latest[name].order > file.order for name in clearing)
            current = bool(job.series.record_of(file)) or not cleared
            if attempt.message and (current or not _is_history(file, plan, cache)):
                found[job.series.name].append(Failure(fingerprint(file.arrival), attempt.message, current))
    return found


def latest_predictions(plan: Plan, cache: ModelCache) -> dict[str, Input]:
    """Each series' newest predictions. They may be a repeat, which has no record but keeps the series fresh."""
    latest = {}
    files = [*plan.inventory.folder("predictions"), *plan.inventory.folder(SAMPLES), *cache.latest.values()]
    for name, series in plan.series.items():
        if newest := series.newest:
            same = (file for file in files if file.sha256 == newest.predictions.sha256)
            repeats = (file for file in same if not series.record_of(file) and series.holder(file) is newest)
            latest[name] = max([newest.predictions, *repeats], key=lambda file: file.order)
    return latest


def _at_fault(plan: Plan, tries: Tries) -> Iterator[tuple[Job, Attempt, list[str]]]:
    """One file's failed jobs, each with the series in which a newer file clears it."""
    job = tries[0][0]
    if job.holders or any(job.series.holder(job.predictions) for job, _ in tries):
        # It scored somewhere, so it may just not be meant for the rest.
        blamed = [
            (job, attempt)
            for job, attempt in tries
            if attempt.coverage is None or (attempt.own_coverage >= _MEANT_FOR and not job.catching_up)
        ]
    elif best := max(attempt.coverage or 0 for _, attempt in tries):
        blamed = [(job, attempt) for job, attempt in tries if attempt.coverage in (best, None)]
    else:
        # Only its name can say which etalon it was meant for. If that leaves several, any of them clears it.
        name = pattern(job.predictions.name)
        alike = [
            (job, a) for job, a in tries if name in {pattern(r.predictions.name) for r in job.series.records}
        ]
        suspects = alike or tries
        yield from ((job, attempt, [each.series.name for each, _ in suspects]) for job, attempt in suspects)
        return
    for job, attempt in blamed:
        # A series with no record yet is cleared by any newer file that scores.
        yield job, attempt, [job.series.name] if job.series.newest or job.holders else list(plan.series)


def _is_history(file: Input, plan: Plan, cache: ModelCache) -> bool:
    """Whether it lay in the store before the cache began, so that its failure has been told."""
    before = plan.links[: cache.began_at_link or 0]
    return bool(before) and file.modified.replace(microsecond=0) <= before[-1].recorded_at


def _misplaced(plan: Plan) -> Iterator[Message]:
    yield from plan.inventory.strays
    predictions = plan.inventory.folder("predictions")
    if predictions and not plan.inventory.folder("etalons"):
        yield Message.of("nothing_to_score_on", home=plan.inventory.home, file=predictions[-1].name)


def _about(message: Message) -> Failure:
    return Failure(fingerprint(message), message)


def lasting(messages: list[Message]) -> list[Failure]:
    return list({failure.id: failure for failure in map(_about, messages)}.values())
