"""The Jinja environment that every page and mail is rendered in."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, select_autoescape

from etalon_reports.report import charts, names, numbers
from etalon_reports.version import __version__


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent.parent / "templates"),
        autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # Compiling the templates takes longer than scoring a usual etalon, so it is done once a machine.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"etalon-reports-{__version__}-%s"),
    )
    environment.filters |= numbers.FILTERS | {
        "user_text": names.user_text,
        "isolate": names.isolate,
        "labels": names.labels,
    }
    environment.globals["trend_chart"] = charts.trend_chart
    return environment


def render_template(name: str, /, **context: Any) -> str:
    return _environment().get_template(name).render(context)


def template_exports(name: str) -> Any:
    """A template's top-level variables and macros, as attributes."""
    return _environment().get_template(name).module
