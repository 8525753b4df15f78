"""Which of the attempts that did not score are failures, and whose."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import Input
from etalon_reports.archive.timeline import Timeline
from etalon_reports.nightly.memory import Attempt, Failure
from etalon_reports.settings import Settings


def blame(
    attempts: Iterable[Attempt],
    series: Mapping[str, Timeline],
    latest: Mapping[str, Input],
    earlier: Sequence[Failure],
) -> Iterator[Failure]:
    by_file = defaultdict(list)
    for attempt in sorted(attempts, key=lambda attempt: attempt.predictions.order):
        by_file[attempt.predictions.arrival].append(attempt)
    cleared_at = dict(latest)
    failed = []
    for tried in by_file.values():
        file = tried[0].predictions
        broken = [attempt for attempt in tried if attempt.coverage is None]
        uncovered = [attempt for attempt in tried if attempt.coverage is not None]
        failed += broken
        if any(timeline.holds(file) for timeline in series.values()):
            # It was meant for another etalon. A series with no records can only be cleared this way.
            cleared_at |= {attempt.etalon: file for attempt in uncovered if attempt.etalon not in latest}
        else:
            # It covers none, so it is held against the etalons that it came closest to.
            best = max((attempt.coverage or 0 for attempt in uncovered), default=0)
            failed += [attempt for attempt in uncovered if attempt.coverage == best and (best or not broken)]
    for attempt in failed:
        file, cleared = attempt.predictions, cleared_at.get(attempt.etalon)
        rescoring = attempt.etalon in series and series[attempt.etalon].record_of(file) is not None
        current = rescoring or cleared is None or _comes_after(file, cleared)
        # A cleared failure keeps the words that it was told in, or a new cause would make it news again.
        told = {old.etalon: old.message for old in earlier if old.sha256 == file.sha256 and not current}
        message = told.get(attempt.etalon) or next(iter(told.values()), _in_the_stores_words(attempt))
        yield Failure(etalon=attempt.etalon, message=message, current=current, sha256=file.sha256)


def _comes_after(file: Input, other: Input) -> bool:
    """A file dated in the future clears only what arrived before it."""
    return (
        file.modified > other.modified
        if other.date > clock.today() >= file.date
        else file.order > other.order
    )


def _in_the_stores_words(attempt: Attempt) -> str:
    """Name the file, and say where an option of the command line goes in a store."""
    name, message = attempt.predictions.name, attempt.message
    options = (option.replace("-", "_") for option in re.findall(r"(?<!\S)--([a-z0-9-]+)", message))
    if settings := [option for option in dict.fromkeys(options) if option in Settings.model_fields]:
        message += f" In settings.toml, that is {' or '.join(settings)}."
    return message if name in message else f"{name}: {message}"
