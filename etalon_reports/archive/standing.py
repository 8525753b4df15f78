"""How a series stands: what `status`, the index, the mail and the account of the night all show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from etalon_reports.archive.manifest import Acceptance, Approval, Record, Void
from etalon_reports.archive.series import Series
from etalon_reports.evaluation.assessment import WORST_FIRST, Message, Problem, Status, status_of
from etalon_reports.report.outcomes import tally_of
from etalon_reports.report.style import Style
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class Failure:
    """Something that could not be scored."""

    id: str  # the same on every night, however it is worded
    message: Message
    current: bool = True  # False once a newer file has scored


@dataclass(frozen=True)
class Standing:
    """How one series stands now."""

    model: str
    series: Series  # with no name and no record for a model that has no etalon
    problems: tuple[Problem, ...]  # every reason why it is not OK, the cause first
    failures: tuple[Failure, ...]
    settings: Settings
    recipients: tuple[str, ...]
    head: str | None  # the hash of the model's newest manifest
    old_links: int  # so many links of the model's chain are from before tonight
    unscored: bool  # something has arrived or changed since the last night
    logo: str | None
    has_left: bool  # its etalon or its model is no longer in the store

    @property
    def status(self) -> Status:
        return "retired" if self.is_retired else status_of(self.problems)

    @property
    def is_retired(self) -> bool:
        return self.has_left and self.series.is_retired

    @property
    def etalon(self) -> str | None:
        return self.series.name or None

    @property
    def key(self) -> str:
        """Its name in the store, as model/etalon."""
        return f"{self.model}/{self.etalon}" if self.etalon else self.model

    @property
    def record(self) -> Record | None:
        return self.series.newest

    @property
    def etalon_name(self) -> str | None:
        return f"{self.etalon} “{self.settings.title}”" if self.settings.title else self.etalon

    @property
    def figures_are_old(self) -> bool:
        """Whether the model has failed or is silent, so that its last figures must not pass for tonight's."""
        return self.status in ("failed", "stale", "waiting", "retired")

    @property
    def change(self) -> float | None:
        """The change of weighted F1 against the baseline. None if the figures are old or the baseline is voided."""
        record = self.record
        if not record or self.figures_are_old:
            return None
        voided = {each.number for each in self.series.recorded if each.folder in self.series.voids}
        return None if record.baseline in voided else record.figures.change

    @property
    def is_first(self) -> bool:
        """Whether its newest record is the only one, and was compared with nothing."""
        return len(self.series.records) == 1 and self.series.records[0].figures.verdict is None

    @property
    def look_at(self) -> str | None:
        """The category to start with if the only problem is min_weighted_f1, whose message names none."""
        on_the_whole = [each.message.facts.get("setting") for each in self.problems] == ["min_weighted_f1"]
        return self.record.figures.look_at if self.record and on_the_whole else None

    @property
    def unlike_etalon(self) -> list[Message]:
        """The message that the newest traffic is unlike the etalon, if it is."""
        newest = self.series.newest_traffic()
        return [message for message in newest.events if message.code == "unlike_etalon"] if newest else []

    @property
    def reasons(self) -> list[Message]:
        """Why it has its status: its problems, and who accepted its newest predictions."""
        reasons = [problem.message for problem in self.problems]
        if self.series.accepted:
            link, record = self.series.accepted[-1]
            if self.series.record_of(record.predictions) is self.record:
                reasons.append(decided(link, record) if link.kind == "acceptance" else pinned(link))
        return reasons + self.unlike_etalon


def decided(decision: Acceptance | Void, record: Record) -> Message:
    """The message that tells of a person's decision about a record."""
    code = "voided" if decision.kind == "void" else "retired" if decision.retires else "accepted"
    file, day = record.subject, decision.recorded_at.date()
    return Message.of(code, file=file.name, date=file.date, by=decision.by, reason=decision.reason, on=day)


def pinned(link: Approval) -> Message:
    return Message.of("pinned", file=link.baseline and link.baseline.name, on=link.recorded_at.date())


def worst_first(standings: Iterable[Standing]) -> list[Standing]:
    return sorted(standings, key=lambda standing: (WORST_FIRST.index(standing.status), standing.key))


def tally(standings: Iterable[Standing]) -> str:
    return tally_of(standing.status for standing in standings)


def common_style(settings: Iterable[Settings]) -> Style:
    """The style of a page or a mail about several series: the language that most have, or English in a tie."""
    languages = Counter(each.language for each in settings)
    return Style(max(["en", *sorted(languages)], key=languages.__getitem__))
