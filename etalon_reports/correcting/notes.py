"""What a workbook remembers of its evaluation, so that `correct` reads the etalon in the same way."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from etalon_reports.inputs.writing import LONGEST_CELL
from etalon_reports.settings import Scoring

if TYPE_CHECKING:
    from etalon_reports.evaluation.loading import Loaded

NOTES_SHEET = "etalon-reports"


@dataclass(frozen=True)
class Notes:
    settings: dict[str, Any] = field(default_factory=dict)
    by_row: bool = False  # the etalon has no texts, and each row is a verbatim
    etalon_sha256: str | None = None

    @staticmethod
    def of(loaded: "Loaded") -> "Notes":
        settings = loaded.settings.model_dump(
            mode="json", include=set(Scoring.model_fields), exclude_defaults=True
        )
        return Notes(settings, loaded.etalon.verbatims.known_by == "row", loaded.files["etalon"].sha256)

    def to_cells(self) -> list[str]:
        text = json.dumps(vars(self))
        return [text[start : start + LONGEST_CELL] for start in range(0, len(text), LONGEST_CELL)]

    @staticmethod
    def from_cells(cells: Iterable[str]) -> "Notes":
        return TypeAdapter(Notes).validate_json("".join(cells))
