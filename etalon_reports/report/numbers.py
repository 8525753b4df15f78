"""How figures and dates are written, everywhere, in the language of what is being rendered."""

import datetime as dt
from collections.abc import Callable
from functools import cache

from babel import Locale, dates, numbers

from etalon_reports.report.style import gettext, style

NONE = "–"


def points(ratio: float | None) -> str:
    """0.8693 is 86.9. Only exactly 0 and 1 read as 0 and 100."""
    if ratio is None:
        return NONE
    if ratio in (0, 1):
        return f"{abs(ratio) * 100:.0f}"
    for digits in (1, 2):
        text = f"{ratio * 100:.{digits}f}"
        if 0 < float(text) < 100:
            return _local(text)
    return _local("<0.01" if ratio < 0.5 else ">99.99")


def percent(ratio: float | None) -> str:
    return NONE if ratio is None else points(ratio) + _percent_sign(style().locale)


def percent_beside(ratio: float, limit: float) -> str:
    """With as many decimals as tell it from `limit`: 79.996% is not shown as 80.0% beside 80%."""
    if points(ratio) != points(limit) or ratio == limit:
        return percent(ratio)
    digits = next((d for d in range(2, 9) if f"{ratio:.{d}%}" != f"{limit:.{d}%}"), 1)
    return _as_percent(f"{ratio * 100:.{digits}f}")


def set_percent(ratio: float) -> str:
    """A ratio that someone set, as they would write it: 70%, 82.5%."""
    return _as_percent(f"{ratio * 100:.10g}")


def whole_percent(ratio: float) -> str:
    return _as_percent(f"{ratio * 100:,.0f}")


def signed_percent(ratio: float | None) -> str:
    if ratio is None:
        return NONE
    return ("" if abs(ratio) <= 0.005 else "+" if ratio > 0 else "−") + whole_percent(abs(ratio))


def interval(ends: tuple[float, float] | None) -> str:
    return NONE if ends is None else f"{points(ends[0])}–{points(ends[1])}"


def threshold(value: float | None) -> str:
    return gettext("none") if value is None else _local(f"{value + 0.0:g}".replace("-", "−"))


def decimal(value: float, digits: int) -> str:
    return _local(f"{value:,.{digits}f}".replace("-", "−"))


def change(difference: float | None) -> str:
    """−0.02137 is −2.1, in points. There is no −0."""
    if difference is None:
        return NONE
    text = f"{abs(difference) * 100:.1f}"
    return _local(text if text == "0.0" else ("+" if difference > 0 else "−") + text)


def change_between(before: float, now: float) -> str:
    """The change between two figures as they are printed: 86.94 to 89.06 is +2.2, as 86.9 to 89.1 is."""
    return change((round(now * 100, 1) - round(before * 100, 1)) / 100)


def thousands(number: int) -> str:
    return _local(f"{number:,}")


def plural(number: int, one: str, many: str | None = None) -> str:
    """1 verbatim, 3,072 verbatims. For what is only ever English, such as the terminal."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def long_date(day: dt.date) -> str:
    return dates.format_date(day, "long", style().locale)


def short_date(day: dt.date) -> str:
    return dates.format_skeleton("MMMd", day, locale=style().locale)


def medium_date(day: dt.date) -> str:
    """A short date with its year."""
    return dates.format_skeleton("yMMMd", day, locale=style().locale)


def month(day: dt.date) -> str:
    return dates.format_skeleton("yMMMM", day, locale=style().locale)


def _as_percent(number: str) -> str:
    return _local(number) + _percent_sign(style().locale)


def _local(number: str) -> str:
    """The number with the language's marks. Sending each number of a large table through Babel would be slow."""
    return number.translate(_marks(style().locale))


@cache
def _marks(locale: str) -> dict[int, str]:
    return {ord("."): numbers.get_decimal_symbol(locale), ord(","): numbers.get_group_symbol(locale)}


@cache
def _percent_sign(locale: str) -> str:
    return str(Locale.parse(locale).percent_formats[None].suffix[0])


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (
        *(points, percent, percent_beside, set_percent, whole_percent, signed_percent, interval, threshold),
        *(decimal, change, change_between, thousands, plural, long_date, short_date, medium_date, month),
    )
}
