"""The archive's format: what a link of a model's chain holds, and where things lie."""

import datetime as dt
import re
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from etalon_reports.evaluation.assessment import (
    Message,
    Problem,
    about_traffic,
    assess,
    find_problems,
    status_of,
    what_changed,
)
from etalon_reports.evaluation.result import (
    Alarm,
    Direction,
    Earlier,
    FileRole,
    Former,
    Gate,
    Interval,
    Result,
)
from etalon_reports.settings import scoring_of

MODELS = "archive/models"
INPUTS = "archive/inputs"
INDEX = "archive/index.html"
# The outputs that quote verbatims.
ERASABLE = ("report.html", "report.xlsx")
SHEET = "answers.npz"
RESULT = "result.json"
PDF = "report.pdf"
# The series, and the folder, of a model's freshly labelled samples.
SAMPLES = "samples"
TRAFFIC = "traffic"
# In a record's `figures.changed`: its predictions are an edited copy of the file that they overwrote.
EDITED = "edited"

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Arrival = tuple[str, dt.date, dt.datetime]
Order = tuple[dt.date, dt.datetime, dt.date, dt.datetime, str, str]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Input(Frozen):
    """Some content, as it arrived in the store."""

    name: str
    sha256: Sha256
    date: dt.date
    modified: dt.datetime
    first_seen: dt.datetime | None = None  # format 1 lacks it

    @property
    def day(self) -> dt.date:
        """Its date, but no later than the day on which it was first seen.

        A date in the future must not hide later files, or keep a series fresh.
        """
        return min(self.date, self.first_seen.date()) if self.first_seen else self.date

    @property
    def time(self) -> dt.datetime:
        """When it was written, but no later than when it was first seen."""
        return min(self.modified, self.first_seen or self.modified)

    @property
    def is_dated_last_year(self) -> bool:
        """Whether it was written on the day in its name, or up to a week later, but a year on."""
        return 364 <= (self.time.date() - self.date).days <= 372

    @property
    def order(self) -> Order:
        """The key that sorts files from the oldest to the newest."""
        return self.day, self.time, self.date, self.modified, by_number(self.name), self.sha256

    @property
    def arrival(self) -> Arrival:
        """The identity of this arrival, which stays the same when the file is touched or renamed."""
        return self.sha256, self.date, self.modified

    @property
    def path(self) -> str:
        """Where the archive keeps its content."""
        return f"{INPUTS}/{self.sha256}"


@lru_cache(maxsize=2**16)
def by_number(name: str) -> str:
    """A key that sorts v9 before v10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), name)


class Figures(Frozen):
    """What the history, the index and the mail need of a Result."""

    n: int
    weighted_f1: float
    interval: Interval
    missing_predictions: int
    change: float | None
    verdict: Direction | None
    not_compared: str | None  # why the pinned baseline could not be used
    look_at: str | None  # the category to start with
    gates: tuple[Gate, ...]
    # Format 1 lacks the rest.
    problems: tuple[Problem, ...] | None = None
    paired: bool = True
    changed: tuple[str, ...] = ()
    former: Former | None = None
    shares: tuple[Message, ...] = ()  # what a record of traffic found

    @staticmethod
    def of(result: Result, *, is_edit: bool) -> "Figures":
        compared, facts = result.comparison, result.series
        assert facts
        fell = [c for c in compared.categories if c.clear and c.change < 0] if compared else []
        suspects = [alarm.name for alarm in result.alarms if alarm.kind == "category"]
        suspects += [c.name for c in sorted(fell, key=lambda c: c.change)]
        suspects += [fix.name for fix in result.findings.fix_first]
        return Figures(
            n=result.n,
            weighted_f1=result.summary.weighted_f1,
            interval=result.intervals.weighted_f1,
            missing_predictions=result.data.missing_predictions,
            change=compared.weighted_f1_change if compared else None,
            verdict=compared.verdict if compared else None,
            not_compared=facts.not_compared,
            look_at=suspects[0] if suspects else None,
            gates=result.gates,
            problems=assess(result),
            paired=not compared or compared.paired,
            changed=(*facts.changed, EDITED) if is_edit else facts.changed,
            former=facts.former,
            shares=about_traffic(result),
        )


class Link(Frozen):
    """What every entry of a chain has."""

    format: Literal[1, 2] = 2
    model: str
    number: int
    previous: Sha256 | None  # of the link before
    recorded_at: dt.datetime
    version: str


class Record(Link):
    """An evaluation. The same bytes are manifest.json in its folder."""

    kind: Literal["record"] = "record"
    etalon: str
    on_demand: bool
    folder: str
    inputs: dict[FileRole, Input]
    outputs: dict[str, Sha256]
    settings: dict[str, Any]  # without those that are not set
    figures: Figures
    # Format 1 lacks the rest.
    rules: int = 1  # the version of the scoring rules
    baseline: int | None = None  # the number of the baseline's record
    basis: str | None = None  # a fingerprint of all that it was compared with
    beside: tuple[str, ...] = ()  # the model's etalons at the time, for which its predictions were new too
    traffic: Input | None = None  # customers' data, and large, so it is not archived

    @property
    def in_series(self) -> bool:
        """Whether it counts for trends and baselines."""
        return not (self.on_demand or self.traffic)

    @property
    def is_edit(self) -> bool:
        """Whether its predictions overwrote a scored file, and gave no new answer."""
        return EDITED in self.figures.changed

    @property
    def subject(self) -> Input:
        """The file that the record is about: its traffic, or else its predictions."""
        return self.traffic or self.predictions

    @property
    def keeps_texts(self) -> bool:
        """Whether it was archived with its inputs, page and workbook.

        It was not if it was made from a file that holds an erased verbatim.
        """
        return not self.outputs.keys().isdisjoint(ERASABLE)

    @property
    def predictions(self) -> Input:
        """Its predictions file. In format 1, one that is dated ahead counts as first seen when it was scored."""
        file = self.inputs["predictions"]
        if file.first_seen or max(file.date, file.modified.date()) <= self.recorded_at.date():
            return file
        return file.model_copy(update={"first_seen": self.recorded_at})

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Its problems as they were found when it was made."""
        figures = self.figures
        if figures.problems is not None:
            return figures.problems
        return find_problems(self.overall_alarm(), figures.gates, figures.missing_predictions, figures.n)

    @property
    def outcome(self) -> str:
        """Its verdict in a word or two, as its own page 1 has it."""
        if self.problems:
            return status_of(self.problems)
        return (self.figures.verdict or "not compared").replace("_", " ")

    @property
    def events(self) -> list[Message]:
        """What it says besides its problems: a change of etalon or settings, or the shares of its traffic."""
        figures = self.figures
        if figures.shares:
            return list(figures.shares)
        change = what_changed(figures.changed, figures.former)
        return [change] if change else []

    def overall_alarm(self) -> tuple[Alarm, ...]:
        """The one alarm that a record of format 1 can have."""
        figures, baseline = self.figures, self.inputs.get("baseline")
        if figures.verdict != "worse" or not baseline:
            return ()
        before, earlier = figures.weighted_f1 - (figures.change or 0), Earlier(baseline.name, baseline.date)
        return (Alarm("overall", None, "baseline", before, figures.weighted_f1, "paired", earlier),)

    def scoring(self) -> dict[str, Any]:
        """The settings that moved its figures. One that is newer than the record reads as its default."""
        return scoring_of(self.settings)


class Approval(Link):
    """From here on, a series is pinned to this content as its baseline; None ends that."""

    kind: Literal["approval"] = "approval"
    etalon: str
    baseline: Input | None


class SignedLink(Link):
    """What a person decided about a record."""

    etalon: str
    folder: str
    by: str
    reason: str


class Acceptance(SignedLink):
    """From here on, the record's predictions are the series' baseline and every best."""

    kind: Literal["acceptance"] = "acceptance"
    retires: bool = False  # the etalon had left the store, so the series ends here


class Void(SignedLink):
    """The record counts for nothing."""

    kind: Literal["void"] = "void"


class Rename(Link):
    """An etalon's content came back under another stem, and its series goes on under that."""

    kind: Literal["rename"] = "rename"
    etalon: str
    former: str


class Erasure(Link):
    """These files of earlier links were deleted on purpose."""

    kind: Literal["erasure"] = "erasure"
    before: dt.date | None = None  # None: the files held certain verbatims
    files: tuple[str, ...]
    # Format 1 lacks the rest.
    verbatims: int = 0  # how many were asked for
    unarchived: tuple[Sha256, ...] = ()  # the model's own files that held one, and were not in the archive
    # By the path of a result or an answer sheet, the hash of the text-free file that stands in for it.
    substitutes: dict[str, Sha256] = Field(default_factory=dict)


# A link of any kind.
Manifest = Annotated[Record | Approval | Acceptance | Void | Rename | Erasure, Field(discriminator="kind")]
MANIFEST: TypeAdapter[Manifest] = TypeAdapter(Manifest, config=ConfigDict(defer_build=True))


def inputs_of(link: Manifest) -> list[Input]:
    """The inputs that a link names: a record's files, or a pinned baseline."""
    if link.kind == "record":
        return list(link.inputs.values())
    return [link.baseline] if link.kind == "approval" and link.baseline else []
