"""Falls that a record's own comparison does not show, because its baseline was unusable or came late."""

from collections.abc import Iterator
from itertools import islice

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.records import failed_gates
from etalon_reports.archive.timeline import Timeline, same_rules
from etalon_reports.settings import Settings
from etalon_reports.storage import Store

IS_APPROVED = "These predictions are the approved baseline."
_LOOK_BACK = 60


def worse_before_rescoring(timeline: Timeline, record: Record) -> Record | None:
    """Scoring predictions again with no baseline does not take back what the test found."""
    if record.figures.verdict is not None or record.figures.not_compared == IS_APPROVED:
        return None
    own = [
        r
        for r in timeline.recorded
        if r.figures.verdict and r.predictions.arrival == record.predictions.arrival
    ]
    return own[-1] if own and own[-1].figures.verdict == "worse" else None


def clearly_better(store: Store, timeline: Timeline, record: Record, settings: Settings) -> Record | None:
    """An earlier record that this one was not tested against, and whose interval lies wholly above its own."""
    compared = record.inputs.get("baseline")
    if record.figures.not_compared == IS_APPROVED or (compared and "baseline" in record.settings):
        return None
    for before in _passing(store, timeline.before(record.predictions), settings):
        if compared and compared.sha256 == before.predictions.sha256:
            break
        if is_below(record, before):
            return before
        # Under the gate, one that was never tested itself must not lower the bar for those after it.
        if before.figures.verdict or not settings.fail_if_worse:
            break
    return None


def is_below(record: Record, other: Record) -> bool:
    return same_rules(record, other) and record.figures.interval[1] < other.figures.interval[0]


def passes(store: Store, timeline: Timeline, record: Record, settings: Settings) -> bool:
    if failed_gates(store, record, settings):
        return False
    return not settings.fail_if_worse or not (
        worse_before_rescoring(timeline, record) or clearly_better(store, timeline, record, settings)
    )


def _passing(store: Store, earlier: list[Record], settings: Settings) -> Iterator[Record]:
    return islice(
        (record for record in reversed(earlier) if not failed_gates(store, record, settings)), _LOOK_BACK
    )
