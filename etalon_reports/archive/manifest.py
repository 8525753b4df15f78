"""Format 1 of the archive: what a link of a model's chain holds, and where things lie."""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from etalon_reports.evaluation.result import Gate, Interval, Result, Role, Verdict
from etalon_reports.settings import Scoring

MODELS = "archive/models"
INPUTS = "archive/inputs"
INDEX = "archive/index.html"
# The outputs that quote verbatims.
ERASABLE = ("report.html", "report.xlsx")

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Order = tuple[dt.date, dt.datetime, str, str]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Input(Frozen):
    """Some content, as it arrived in the store."""

    name: str
    sha256: Sha256
    date: dt.date
    modified: dt.datetime

    @property
    def order(self) -> Order:
        return self.date, self.modified, self.name, self.sha256

    @property
    def arrival(self) -> tuple[str, dt.date, dt.datetime]:
        """What stays the same when the file is touched or renamed."""
        return self.sha256, self.date, self.modified

    @property
    def path(self) -> str:
        return f"{INPUTS}/{self.sha256}"


class Figures(Frozen):
    """What the history, the status and the mail need of a Result."""

    n: int
    weighted_f1: float
    interval: Interval
    missing_predictions: int
    incomplete: bool
    change: float | None
    verdict: Verdict | None
    not_compared: str | None
    look_at: str | None
    gates: tuple[Gate, ...]

    @staticmethod
    def of(result: Result) -> "Figures":
        compared = result.comparison
        fell = [c for c in compared.categories if c.clear and c.change < 0] if compared else []
        suspects = [c.name for c in sorted(fell, key=lambda c: c.change)]
        suspects += [fix.name for fix in result.findings.fix_first]
        return Figures(
            n=result.n,
            weighted_f1=result.summary.weighted_f1,
            interval=result.intervals.weighted_f1,
            missing_predictions=result.data.missing_predictions,
            incomplete=result.incomplete,
            change=compared.weighted_f1_change if compared else None,
            verdict=compared.verdict if compared else None,
            not_compared=result.series.not_compared if result.series else None,
            look_at=suspects[0] if suspects else None,
            gates=result.gates,
        )


class Link(Frozen):
    format: Literal[1] = 1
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
    inputs: dict[Role, Input]
    outputs: dict[str, Sha256]
    settings: dict[str, Any]  # without those that are not set
    figures: Figures

    @property
    def predictions(self) -> Input:
        return self.inputs["predictions"]

    def scoring(self) -> dict[str, Any]:
        """The settings that moved its figures. One that is newer than the record reads as its default."""
        return {name: self.settings.get(name, field.default) for name, field in Scoring.model_fields.items()}


class Approval(Link):
    """From here on, a series is compared with this content; None goes back to its last predictions."""

    kind: Literal["approval"] = "approval"
    etalon: str
    baseline: Input | None


class Erasure(Link):
    """These files of earlier links were deleted on purpose."""

    kind: Literal["erasure"] = "erasure"
    before: dt.date
    files: tuple[str, ...]


Manifest = Annotated[Record | Approval | Erasure, Field(discriminator="kind")]
MANIFEST: TypeAdapter[Manifest] = TypeAdapter(Manifest, config=ConfigDict(defer_build=True))
