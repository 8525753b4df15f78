"""Translated sentences with their facts filled in, as HTML in which a user's text stays text."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from etalon_reports.report.numbers import thousands
from etalon_reports.report.style import gettext


def say(sentence: str, /, **facts: object) -> Markup:
    """An already translated sentence with its facts filled in. An integer is written as a count."""
    return escape(sentence) % {k: thousands(v) if isinstance(v, int) else v for k, v in facts.items()}


def strong(text: object) -> Markup:
    return Markup("<strong>{}</strong>").format(text)


def paragraph(sentences: Iterable[str | None]) -> Markup:
    return Markup(" ").join(filter(None, sentences))


def listed(names: Sequence[str], most: int) -> Markup:
    """Either "A, B, C" or "A, B, C and 4 more"."""
    shown = Markup(", ").join(names[:most])
    if len(names) <= most:
        return shown
    return say(gettext("%(names)s and %(count)s more"), names=shown, count=len(names) - most)
