"""The PDF: the print page drawn by WeasyPrint as tagged PDF/A-3, with result.json inside."""

import datetime as dt
import io
import logging
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from etalon_reports.errors import SetupError
from etalon_reports.evaluation.result import Result
from etalon_reports.report.page import print_page

_log = logging.getLogger(__name__)

_SUMMARY_SCALE = 1.05
_WITHOUT_PDF = "To do without the PDF, use --format html,xlsx,json."
_OPTIONS = {"pdf_variant": "pdf/a-3a"}


def draw_pdf(result: Result) -> bytes:
    with _typesetter() as lay_out:
        scale = _SUMMARY_SCALE
        document = lay_out(print_page(result, scale))
        while (fullness := _fullness(document.pages[0])) > 1:
            # Smaller type also wraps less, so the height falls faster than the scale.
            scale *= fullness**-0.6 - 0.01
            document.pages[0] = lay_out(print_page(result, scale, len(document.pages))).pages[0]
        return _with_figures(document, "result.json", result.to_json(), result.date)


def draw_page(html: str, name: str, figures: bytes, date: dt.date) -> bytes:
    """Any page as a PDF, with its `figures` inside as a file called `name`."""
    with _typesetter() as lay_out:
        return _with_figures(lay_out(html), name, figures, date)


@contextmanager
def _typesetter() -> Iterator[Callable[[str], Any]]:
    """A function that lays HTML out in pages, and fetches nothing."""
    with _missing_glyphs_reported():
        weasyprint = load_weasyprint()
        fonts = weasyprint.text.fonts.FontConfiguration()
        no_fetching = weasyprint.URLFetcher(allowed_protocols=("data",))
        yield lambda html: weasyprint.HTML(string=html, url_fetcher=no_fetching).render(fonts, **_OPTIONS)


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
    return document.write_pdf(attachments=[attachment], **_OPTIONS)


def _fullness(page: Any) -> float:
    """The summary's height as a share of the room that page 1 has for it."""
    _, top, _, bottom = page.anchors["summary"]
    return (page.anchors["summary-end"][3] - top) / (bottom - top)


def load_weasyprint() -> Any:
    try:
        # Without Pango the import prints a banner. Without a font it only warns, and crashes later.
        with redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.filterwarnings("error", message=".*Expect ugly output")
            import weasyprint
    except OSError:
        raise SetupError(
            "The PDF needs Pango, which is not installed. On Debian or Ubuntu: sudo apt install "
            "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-inter. "
            f"On macOS: brew install pango. {_WITHOUT_PDF}"
        ) from None
    except UserWarning:
        raise SetupError(
            "The PDF needs a font, and none is installed. On Debian or Ubuntu: sudo apt install fonts-inter. "
            f"On macOS: brew install --cask font-inter. {_WITHOUT_PDF}"
        ) from None
    return weasyprint


@contextmanager
def _missing_glyphs_reported() -> Iterator[None]:
    """Turn WeasyPrint's warning for every missing glyph into one that names the fonts to install."""
    missing: set[str] = set()

    def collect(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(".notdef glyph") and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
            return False
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(collect)
    try:
        yield
    finally:
        logger.removeFilter(collect)
    if missing:
        _log.warning(
            "Some characters in the PDF show as boxes, because no installed font has them (such as U+%04X). "
            "Install %s.",
            ord(min(missing)),
            " and ".join(sorted({_font_for(character) for character in missing})),
        )


def _font_for(character: str) -> str:
    if unicodedata.category(character) == "So":
        return "Noto Color Emoji (apt: fonts-noto-color-emoji)"
    if unicodedata.east_asian_width(character) in ("W", "F", "H"):
        return "Noto Sans CJK (apt: fonts-noto-cjk)"
    return "Noto Sans (apt: fonts-noto-core)"
