"""The Python interface: `evaluate`, and the Report that it returns."""

import logging
import os
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from etalon_reports import report
from etalon_reports.errors import InputError
from etalon_reports.evaluation.examples import Examples
from etalon_reports.evaluation.one_off import evaluate_files
from etalon_reports.evaluation.result import Result
from etalon_reports.inputs.source import Source
from etalon_reports.settings import SettingsFile, make_settings, overlay, stem

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Input: TypeAlias = "str | Path | pd.DataFrame"


@dataclass(frozen=True, repr=False)
class Report(Result):
    """The fields of result.json as attributes, and the reports that can be made from them."""

    examples: Examples = field(compare=False, kw_only=True)

    def to_frame(self) -> "pd.DataFrame":
        """The category table, a row for each category."""
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.categories))
        return frame.astype({"precision": float, "recall": float})

    def save(self, folder: str | Path, formats: Iterable[str] = report.FORMATS) -> list[Path]:
        """Write report.html, report.pdf, report.xlsx and result.json, or those in `formats`."""
        rendered = report.render(self, self.examples, formats)
        folder = Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Written aside first, so that a full disk leaves the earlier reports whole.
            with tempfile.TemporaryDirectory(dir=folder, prefix=".") as aside:
                for name, content in rendered.items():
                    Path(aside, name).write_bytes(content)
                for name in rendered:
                    os.replace(Path(aside, name), folder / name)
        except OSError as error:
            raise InputError(f"The reports cannot be written to {folder}: {error.strerror}.") from None
        return [folder / name for name in rendered]

    def __repr__(self) -> str:
        return f"<Report: weighted F1 {self.summary.weighted_f1:.4f}, n = {self.n}, {len(self.categories)} categories>"

    def _repr_html_(self) -> str:
        return report.notebook_html(self, self.examples)


def evaluate(
    etalon: Input,
    predictions: "Input | Iterable[Any] | None" = None,
    *,
    training: "Input | None" = None,
    baseline: "Input | Iterable[Any] | None" = None,
    settings: str | Path | None = None,
    **options: Any,
) -> Report:
    """Score `predictions` against `etalon`. Each is a path, a URL or a DataFrame.

    `options` are the settings by name (`multi_topic=True, threshold=0.3`), and override those in the
    `settings` file. Bad input raises `InputError`.
    """
    given = {"etalon": etalon, "predictions": predictions, "training": training, "baseline": baseline}
    sources = {role: Source(data, role=role) for role, data in given.items() if data is not None}
    values = {} if settings is None else _from_file(Source(settings), sources["etalon"].name)
    chosen = make_settings(
        overlay(values, {name: value for name, value in options.items() if value is not None})
    )
    result, examples = evaluate_files(chosen, **sources)
    return Report(**result.parts(), examples=examples)


def _from_file(source: Source, etalon: str) -> dict[str, Any]:
    with source.local() as path:
        file = SettingsFile(path.read_bytes(), source.name)
    if file.etalons and stem(etalon) not in file.etalons:
        log.warning(
            "%s has no [etalons.%s], so none of its [etalons] tables applies.", source.name, stem(etalon)
        )
    return file.for_etalon(stem(etalon))
