"""What correcting the etalon's labels has done to the score."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from etalon_reports.evaluation.pipeline import Scored


@dataclass(frozen=True)
class Corrections:
    changed: int
    former_weighted_f1: float


def corrections(scored: "Scored") -> Corrections | None:
    return None
