"""The PDF: the print page drawn as tagged PDF/A-3, with result.json inside."""

import datetime as dt
import io
from typing import Any

from etalon_reports.evaluation.result import Result
from etalon_reports.report.page import print_page
from etalon_reports.report.typesetting import PDF_VARIANT, lay_out, load_weasyprint, missing_glyphs_reported

_SUMMARY_SCALE = 1.05


@missing_glyphs_reported()
def draw_pdf(result: Result) -> bytes:
    """The report's PDF. Page 1 is laid out again in smaller type until it fits."""
    scale = _SUMMARY_SCALE
    document = lay_out(print_page(result, scale))
    while (fullness := _fullness(document.pages[0])) > 1:
        # Smaller type also wraps less, so the height falls faster than the scale.
        scale *= fullness**-0.6 - 0.01
        document.pages[0] = lay_out(print_page(result, scale, len(document.pages))).pages[0]
    return _with_figures(document, "result.json", result.to_json(), result.date)


@missing_glyphs_reported()
def draw_page(html: str, name: str, figures: bytes, date: dt.date) -> bytes:
    """Any page as a PDF, with its `figures` inside as a file called `name`."""
    return _with_figures(lay_out(html), name, figures, date)


def _with_figures(document: Any, name: str, figures: bytes, date: dt.date) -> bytes:
    # Dated by the figures, not the clock, so that the same figures give the same bytes.
    day = dt.datetime.combine(date, dt.time())
    attachment = load_weasyprint().Attachment(
        file_obj=io.BytesIO(figures),
        name=name,
        description="The figures of this report",
        relationship="Data",
        created=day,
        modified=day,
    )
    return document.write_pdf(attachments=[attachment], pdf_variant=PDF_VARIANT)


def _fullness(page: Any) -> float:
    """The summary's height as a share of the room that page 1 has for it."""
    _, top, _, bottom = page.anchors["summary"]
    return (page.anchors["summary-end"][3] - top) / (bottom - top)
