"""How figures and dates are written, everywhere. None of it depends on the locale."""

import datetime as dt
from collections.abc import Callable

NONE = "–"
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def points(ratio: float | None) -> str:
    """0.8693 is 86.9. Only exactly 0 and 1 read as 0 and 100."""
    if ratio is None:
        return NONE
    if ratio in (0, 1):
        return f"{abs(ratio) * 100:.0f}"
    for digits in (1, 2):
        text = f"{ratio * 100:.{digits}f}"
        if 0 < float(text) < 100:
            return text
    return "<0.01" if ratio < 0.5 else ">99.99"


def percent(ratio: float | None) -> str:
    return NONE if ratio is None else f"{points(ratio)}%"


def percent_beside(ratio: float, limit: float) -> str:
    """With as many decimals as tell it from `limit`: 79.996% is not shown as 80.0% beside 80%."""
    if points(ratio) != points(limit) or ratio == limit:
        return percent(ratio)
    digits = next((d for d in range(2, 9) if f"{ratio:.{d}%}" != f"{limit:.{d}%}"), 1)
    return f"{ratio:.{digits}%}"


def set_percent(ratio: float) -> str:
    """A ratio that someone set, as they would write it: 70%, 82.5%."""
    return f"{ratio * 100:.10g}%"


def interval(ends: tuple[float, float] | None) -> str:
    return NONE if ends is None else f"{points(ends[0])}–{points(ends[1])}"


def threshold(value: float | None) -> str:
    return "none" if value is None else f"{value + 0.0:g}".replace("-", "−")


def change(difference: float | None) -> str:
    """−0.02137 is −2.1, in points. There is no −0."""
    if difference is None:
        return NONE
    text = f"{abs(difference) * 100:.1f}"
    return text if text == "0.0" else ("+" if difference > 0 else "−") + text


def whole_percent(ratio: float) -> str:
    return f"{ratio * 100:,.0f}%"


def signed_percent(ratio: float | None) -> str:
    if ratio is None:
        return NONE
    text = whole_percent(abs(ratio))
    return text if text == "0%" else ("+" if ratio > 0 else "−") + text


def thousands(number: int) -> str:
    return f"{number:,}"


def plural(number: int, one: str, many: str | None = None) -> str:
    """1 verbatim, 3,072 verbatims."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def long_date(day: dt.date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def short_date(day: dt.date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1][:3]}"


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (
        *(points, percent, percent_beside, set_percent, interval, threshold, change),
        *(whole_percent, signed_percent, thousands, plural, long_date, short_date),
    )
}
