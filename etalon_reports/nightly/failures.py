"""Which of the jobs that made no record are failures, and whose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from etalon_reports.archive.manifest import SAMPLES, Arrival, Input
from etalon_reports.archive.standing import Failure
from etalon_reports.evaluation.assessment import Message
from etalon_reports.nightly.cache import Attempt, ModelCache
from etalon_reports.nightly.calls import no_longer_called
from etalon_reports.nightly.inventory import name_pattern
from etalon_reports.nightly.plan import Job, Plan
from etalon_reports.storage import fingerprint

# A file that answers this much of what only one etalon has was meant for that etalon too.
_MEANT_FOR = 0.1

Tries = list[tuple[Job, Attempt]]


def failures(plan: Plan, cache: ModelCache) -> dict[str, list[Failure]]:
    """Each series' failures, the newest first. Under "" are those of a model that has no series."""
    latest = latest_predictions(plan, cache)
    found = {name: as_failures(_misplaced(plan)) for name in ["", *plan.series]}
    for name, message in plan.obstacles.items():
        found[name] += as_failures([message])
    call_failure = cache.call.failure if cache.call else None
    for name, files in plan.inventory.etalons.items():
        if files and (failure := call_failure or no_longer_called(plan, cache, latest.get(name))):
            found[name] += as_failures([failure])
    # A job may be planned twice, and then the first is the one that was tried.
    jobs = {job.slot: job for job in reversed(list(plan.jobs()))}.values()
    tries = [(job, cache.tried[job.slot]) for job in jobs if job.slot in cache.tried]
    for name, own in (*_of_traffic(tries, plan, cache), *_of_predictions(tries, plan, cache, latest)):
        found[name].append(own)
    return found


def as_failures(messages: Iterable[Message]) -> list[Failure]:
    """A current failure for each distinct message."""
    by_id = {fingerprint(message): message for message in messages}
    return [Failure(id, message) for id, message in by_id.items()]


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


def _of_traffic(tries: Tries, plan: Plan, cache: ModelCache) -> Iterator[tuple[str, Failure]]:
    """Each failure of a traffic file, with its series' name. A record of newer traffic clears it."""
    for job, attempt in tries:
        if (file := job.traffic) and attempt.message:
            cleared = any(record.subject.order > file.order for record in job.series.traffic_records)
            if not (cleared and _predates_cache(file, plan, cache)):
                yield job.series.name, Failure(fingerprint(file.arrival), attempt.message, not cleared)


def _of_predictions(
    tries: Tries, plan: Plan, cache: ModelCache, latest: Mapping[str, Input]
) -> Iterator[tuple[str, Failure]]:
    """Each failure of a predictions file or a sample, with its series' name. The newest file comes first."""
    by_file: dict[Arrival, Tries] = defaultdict(list)
    files: dict[Arrival, Input] = {}
    for job, attempt in tries:
        if not job.traffic:
            by_file[job.predictions.arrival].append((job, attempt))
            files.setdefault(job.predictions.arrival, job.predictions)
    delivered = {name: plan.series[name].order(file) for name, file in latest.items()}
    for file in sorted(files.values(), key=lambda each: each.order, reverse=True):
        for job, attempt, clearing in _at_fault(plan, by_file[file.arrival]):
            cleared = any(name in delivered and delivered[name] > file.order for name in clearing)
            if file.is_dated_last_year:  # it may well be the newest
                cleared = any(name in latest and latest[name].time > file.time for name in clearing)
            current = bool(job.series.record_of(file)) or not cleared
            if attempt.message and (current or not _predates_cache(file, plan, cache)):
                yield job.series.name, Failure(fingerprint(file.arrival), attempt.message, current)


def _at_fault(plan: Plan, tries: Tries) -> Iterator[tuple[Job, Attempt, list[str]]]:
    """Those of one file's tries that count as failures, each with the series in which a newer file clears it."""
    first, _ = tries[0]
    if first.holders or any(job.series.holder(job.predictions) for job, _ in tries):
        # It scored somewhere, so it may just not be meant for the rest.
        blamed = [
            (job, attempt)
            for job, attempt in tries
            if attempt.coverage is None or (attempt.own_coverage >= _MEANT_FOR and not job.catching_up)
        ]
    elif best := max(attempt.coverage or 0 for _, attempt in tries):
        # It scored nowhere, and was meant for the etalon that it covers best.
        blamed = [(job, attempt) for job, attempt in tries if attempt.coverage in (best, None)]
    else:
        # Only its name can say which etalon it was meant for. If that leaves several, any of them clears it.
        name = name_pattern(first.predictions.name)
        alike = [
            (job, a)
            for job, a in tries
            if name in {name_pattern(r.predictions.name) for r in job.series.records}
        ]
        suspects = alike or tries
        yield from ((job, attempt, [each.series.name for each, _ in suspects]) for job, attempt in suspects)
        return
    for job, attempt in blamed:
        # A series with no record yet is cleared by any newer file that scores.
        yield job, attempt, [job.series.name] if job.series.newest or job.holders else list(plan.series)


def _predates_cache(file: Input, plan: Plan, cache: ModelCache) -> bool:
    """Whether the file was in the store before the cache began, so that its failure has already been told."""
    before = plan.links[: cache.began_at_link or 0]
    return bool(before) and file.modified.replace(microsecond=0) <= before[-1].recorded_at


def _misplaced(plan: Plan) -> Iterator[Message]:
    """A message for each thing in the model's folder that cannot be used where it is."""
    yield from plan.inventory.strays
    predictions = plan.inventory.folder("predictions")
    if predictions and not plan.inventory.folder("etalons"):
        yield Message.of("nothing_to_score_on", home=plan.inventory.home, file=predictions[-1].name)
