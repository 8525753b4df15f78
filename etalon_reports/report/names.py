"""Users' names made fit to show: printable, of bounded length, and never cut until they look alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from markupsafe import Markup, escape

from etalon_reports.own_names import INVALID
from etalon_reports.report.style import gettext

# In em: about 100 Latin letters.
_WIDEST_LABEL = 56
# Controls, surrogates, private and unassigned code points have no glyph, and PDF/A forbids them.
_UNPRINTABLE = {"Cc", "Cs", "Co", "Cn"}
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069\ufeff]")
_LONG_WORD = re.compile(r"\S{32}")
_JOINT = re.compile(r"(?<=[_/])(?=[^_/])")


def width(text: str) -> float:
    """About how wide `text` is set, in em. It errs on the wide side."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter.isascii():
        return 0.9 if letter in "mwMW@%" else 0.3 if letter in "ijlI .," else 0.7 if letter < "_" else 0.56
    return 1.05 if unicodedata.east_asian_width(letter) in "WF" else 0.66


def printable(text: str) -> str:
    if text.isprintable():
        return text
    text = _DIRECTION_OVERRIDES.sub("", " ".join(text.split()))
    return "".join("\ufffd" if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def _start(text: str, room: float) -> str:
    for end, letter in enumerate(text):
        room -= _letter_width(letter)
        if room < 0:
            return text[:end]
    return text


def shorten(text: str, room: float) -> str:
    """`text`, with its middle left out if it is wider than `room` em."""
    if text == INVALID:  # the one name that is ours
        return gettext("(invalid answers)")
    if _start(text, room) != text:
        text = _start(text, room * 0.6) + "…" + _start(text[::-1], room * 0.4 - 1)[::-1]
    return printable(text)


def shorten_apart(names: Iterable[str], room: float) -> dict[str, str]:
    """Each name shortened. Names that would look alike show the place where they differ instead."""
    short = {name: shorten(name, room) for name in names}
    for alike in _lookalikes(short):
        differ = len(commonprefix(alike)) - 6  # noqa: RUF071 (these are not paths)
        if differ > 0:
            for name in alike:
                short[name] = printable(_start(name, room * 0.3)) + "…" + shorten(name[differ:], room * 0.65)
    for alike in _lookalikes(short):
        short |= {name: f"{shorten(name, room - 3)} ({i})" for i, name in enumerate(alike, 1)}
    return short


def _lookalikes(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, shown in short.items():
        groups[shown].append(name)
    return [group for group in groups.values() if len(group) > 1]


def isolate(text: str) -> Markup:
    """HTML that keeps a right-to-left name from reordering its sentence, and lets a long one wrap."""
    html = Markup("<wbr>").join(_JOINT.split(text)) if _LONG_WORD.search(text) else escape(text)
    return html if text.isascii() else Markup("<bdi>{}</bdi>").format(html)


def user_text(text: str, room: float = _WIDEST_LABEL) -> Markup:
    return isolate(shorten(text, room))


class ShownNames(dict[str, Markup]):
    """Names as they are shown. Any other, such as that of a category that is gone, is shortened by itself."""

    def __missing__(self, name: str) -> Markup:
        return user_text(name)


def labels(names: Iterable[str]) -> ShownNames:
    return ShownNames({name: isolate(short) for name, short in shorten_apart(names, _WIDEST_LABEL).items()})
