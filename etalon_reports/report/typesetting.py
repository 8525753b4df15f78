"""WeasyPrint: loading it, and laying a page of HTML out. What one PDF loads is kept for the next."""

import io
import logging
import re
import threading
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from typing import Any

from etalon_reports.errors import SetupError
from etalon_reports.report.templating import render_template

_log = logging.getLogger(__name__)

PDF_VARIANT = "pdf/a-3a"
_WITHOUT_PDF = "To do without the PDF, use --format html,xlsx,json."


def lay_out(html: str) -> Any:
    """The page, which has one <style>, as WeasyPrint's document. Nothing is fetched."""
    weasyprint = load_weasyprint()

    class Page(weasyprint.HTML):  # type: ignore[name-defined, misc]
        # Should WeasyPrint drop this method, its own defaults draw the same pages, more slowly.
        def _ua_stylesheets(self, *_: Any, **__: Any) -> list[Any]:
            return [_stylesheet(render_template("report/print_defaults.css"))]

    before, css, after = re.split("</?style>", html, maxsplit=2)
    page = Page(string=before + after, url_fetcher=_fetcher())
    fonts = _fonts(threading.current_thread())
    return page.render(fonts, stylesheets=[_stylesheet(css)], pdf_variant=PDF_VARIANT)


@lru_cache(maxsize=8)
def _stylesheet(css: str) -> Any:
    return load_weasyprint().CSS(string=css, url_fetcher=_fetcher())


def _fetcher() -> Any:
    return load_weasyprint().URLFetcher(allowed_protocols=("data",))


@lru_cache(maxsize=1)
def _fonts(thread: threading.Thread) -> Any:
    """The loaded fonts. Pango lets only one thread use them, so another thread gets new ones."""
    return load_weasyprint().text.fonts.FontConfiguration()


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
def missing_glyphs_reported() -> Iterator[None]:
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
