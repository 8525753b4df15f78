"""The language and the logo of whatever is being rendered. Outside `styled`, that is English with none."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from etalon_reports.errors import InputError
from etalon_reports.languages import translations

LARGEST_LOGO = 2**20
_MOST_PIXELS = 25_000_000


@dataclass(frozen=True)
class Style:
    language: str = "en"
    logo: str | None = None  # a data: URL, as a report may fetch nothing

    @property
    def locale(self) -> str:
        return "en_GB" if self.language == "en" else self.language


_current = ContextVar("style", default=Style())  # noqa: B039 (it is frozen)


def style() -> Style:
    return _current.get()


@contextmanager
def styled(chosen: Style) -> Iterator[None]:
    token = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(token)


def gettext(message: str) -> str:
    return translations(style().language).gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    return translations(style().language).ngettext(one, many, count)


def pgettext(context: str, message: str) -> str:
    return translations(style().language).pgettext(context, message)


def logo_url(name: str, content: bytes | None) -> str:
    """The picture as a data: URL, once its size and type are checked."""
    if content is None:
        raise InputError(f"The logo {name} does not exist. Check its name.")
    if len(content) > LARGEST_LOGO:
        raise InputError(f"The logo {name} is over 1 MB, which is the limit. Save it smaller.")
    if not (kind := _svg(content) or _raster(content)):
        raise InputError(f"The logo {name} is no PNG, JPEG or SVG picture of a usual size. Save it as one.")
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _svg(content: bytes) -> str | None:
    from xml.etree import ElementTree

    try:
        is_svg = ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    return "image/svg+xml" if is_svg else None


def _raster(content: bytes) -> str | None:
    from PIL import Image

    try:
        picture = Image.open(io.BytesIO(content), formats=["PNG", "JPEG"])
        if picture.width * picture.height > _MOST_PIXELS:
            return None
        picture.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return "image/png" if picture.format == "PNG" else "image/jpeg"
