"""A Result goes in; the HTML page, the PDF, the workbook, result.json and a summary come out, as bytes.

Example texts travel beside the Result and reach only the page and the workbook.
"""

import gc
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import Result
from etalon_reports.report.markdown import summary
from etalon_reports.report.page import headline, notebook_html, web_page

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

__all__ = ["FORMATS", "headline", "notebook_html", "render", "wanted_formats"]

FORMATS = ("html", "pdf", "xlsx", "json")

_log = logging.getLogger(__name__)


def _draw_later(result: Result) -> Callable[[], bytes]:
    from etalon_reports.report.pdf import draw_pdf

    return partial(draw_pdf, result)


# It begins a PDF, and gives the function that finishes it. The command line puts a second process here.
start_pdf: ContextVar[Callable[[Result], Callable[[], bytes]]] = ContextVar("start_pdf", default=_draw_later)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector. Rendering makes many objects that stay alive, so it would find little."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def render(result: Result, examples: "Examples", formats: Iterable[str] = FORMATS) -> dict[str, bytes]:
    """The files of a report, by name. A slow library is loaded only if its format is asked for."""
    wanted = wanted_formats(formats)
    files = {}
    finish_pdf = start_pdf.get()(result) if "pdf" in wanted else None
    if "html" in wanted:
        files["report.html"] = web_page(result, examples).encode()
    if "xlsx" in wanted:
        _log.info("Writing the workbook")
        from etalon_reports.report.workbook import write_workbook

        files["report.xlsx"] = write_workbook(result, examples)
    if "json" in wanted:
        files["result.json"] = result.to_json()
    if "md" in wanted:
        files["report.md"] = summary(result).encode()
    if finish_pdf:
        _log.info("Drawing the PDF")
        files["report.pdf"] = finish_pdf()
    return dict(sorted(files.items()))


def wanted_formats(formats: Iterable[str], known: Sequence[str] = (*FORMATS, "md")) -> set[str]:
    wanted = set(formats)
    if unknown := wanted.difference(known):
        raise InputError(f"There is no format called {min(unknown)}. Choose from {', '.join(known)}.")
    return wanted
