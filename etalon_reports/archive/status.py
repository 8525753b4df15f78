"""How a series stands tonight: what the index, the mail and the account of the night all show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from etalon_reports.archive.manifest import Record
from etalon_reports.archive.timeline import Timeline
from etalon_reports.settings import Settings

Status = Literal["failed", "failed gate", "incomplete", "worse", "stale", "waiting", "OK"]
WORST_FIRST: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Standing:
    model: str
    etalon: str | None  # None for a model that has no etalon
    status: Status
    notes: tuple[str, ...]  # every reason why it is not OK, the worst first
    failures: tuple[str, ...]  # of its files, also those that a newer file has cleared
    timeline: Timeline
    settings: Settings
    recipients: tuple[str, ...]
    head: str | None  # the hash of the model's newest manifest
    retired: bool = False  # its etalon or its model has left the store

    @property
    def key(self) -> str:
        return f"{self.model}/{self.etalon}" if self.etalon else self.model

    @property
    def record(self) -> Record | None:
        return self.timeline.newest

    @property
    def etalon_name(self) -> str | None:
        return f"{self.etalon} “{self.settings.title}”" if self.settings.title else self.etalon

    @property
    def figures_are_old(self) -> bool:
        """Beside a failed or silent model, the last figures must not look like tonight's."""
        return self.status in ("failed", "stale", "waiting")


def worst_first(standings: Iterable[Standing]) -> list[Standing]:
    return sorted(standings, key=lambda standing: (WORST_FIRST.index(standing.status), standing.key))


def tally(standings: Iterable[Standing]) -> str:
    """1 failed, 1 worse, 10 OK"""
    counts = Counter(standing.status for standing in standings)
    return ", ".join(
        f"{counts[status]} {status}" + ("s" if status == "failed gate" and counts[status] > 1 else "")
        for status in WORST_FIRST
        if counts[status]
    )
