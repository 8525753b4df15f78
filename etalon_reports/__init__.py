"""Accuracy reports for text classifiers: `evaluate` scores, `compare` ranks, `history` lists an archive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from etalon_reports.errors import EtalonError, InputError
from etalon_reports.version import __version__

if TYPE_CHECKING:
    from etalon_reports.api import RankingReport, Report, compare, evaluate
    from etalon_reports.archive.history import history

__all__ = [
    "EtalonError",
    "InputError",
    "RankingReport",
    "Report",
    "__version__",
    "compare",
    "evaluate",
    "history",
]

# Loaded on first use: Airflow imports this package each time that it parses a DAG.
_HOMES = dict.fromkeys(("RankingReport", "Report", "compare", "evaluate"), "api") | {
    "history": "archive.history"
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
