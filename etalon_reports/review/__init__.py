"""The review: one PDF and one page over all models, for any period."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import pydantic_core

from etalon_reports.archive import clock
from etalon_reports.archive.chain import Chain, archived_models
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import Series, all_series
from etalon_reports.archive.standing import Standing, common_style
from etalon_reports.archive.watcher import Watcher
from etalon_reports.errors import InputError
from etalon_reports.report.charts import share_scale
from etalon_reports.report.style import Style, style, styled
from etalon_reports.report.templating import render_template
from etalon_reports.review.period import Chapter, Period, chapter, worst_first
from etalon_reports.storage import Store

__all__ = ["Period", "monthly_review", "review"]

# Page 1 gives the latest events of all models. Each model's page has all of its own.
_MOST_EVENTS = 8


def review(
    store: Store,
    period: Period,
    restyle: Callable[[Style], Style] = lambda own: own,
    today: Sequence[Standing] = (),
) -> dict[str, bytes]:
    """The contents of review.pdf and review.html, by name.

    `restyle` gets the style of the records, and gives the one to use. `today` is how the series stand now,
    for a period that is recent.
    """
    if period.start > period.end:
        raise InputError(
            f"The period starts on {period.start}, after its end on {period.end}. Swap the dates."
        )
    chains = _chains(store, [*archived_models(store), *(each.model for each in today)])
    series: list[tuple[Chain, Series, Standing | None]] = [
        (chains[each.model], each.series, each) for each in today
    ]
    with_standing = {(each.model, each.series.name) for each in today}
    for chain in chains.values():
        for name, own in all_series(chain.links).items():
            if (chain.model, name) not in with_standing:
                series.append((chain, own, None))
    if not (chapters := list(_chapters(store, series, period))):
        raise InputError(f"The archive has no record dated {period.end} or earlier.")
    with styled(restyle(common_style(each.settings for each in chapters))):
        page = _page(chapters, period, knows_today=bool(today))
        return {"review.pdf": _pdf(page, chapters, period), "review.html": page.encode()}


def monthly_review(store: Store, standings: list[Standing], month: dt.date) -> bytes:
    """The PDF of a month's review of these series alone, in the language of the mail that it goes with."""
    period = Period(month, (month + dt.timedelta(31)).replace(day=1) - dt.timedelta(1))
    chains = _chains(store, (each.model for each in standings))
    chapters = list(_chapters(store, ((chains[each.model], each.series, each) for each in standings), period))
    logos = {each.logo for each in standings}
    with styled(replace(style(), logo=logos.pop() if len(logos) == 1 else None)):
        return _pdf(_page(chapters, period, knows_today=True), chapters, period)


def _chains(store: Store, models: Iterable[str]) -> dict[str, Chain]:
    return {model: Chain(store, model) for model in dict.fromkeys(models)}


def _chapters(
    store: Store, series: Iterable[tuple[Chain, Series, Standing | None]], period: Period
) -> Iterator[Chapter]:
    with LocalCopies(store) as copies, Scorer(copies) as scorer:
        for chain, own, today in series:
            if found := chapter(Watcher(scorer, chain), own, period, today):
                yield found


def _page(chapters: list[Chapter], period: Period, *, knows_today: bool) -> str:
    chapters = worst_first(chapters)
    events = [(event, each) for each in chapters for event in each.events]
    events.sort(key=lambda pair: pair[0].day)
    # Open problems are kept first, and then the latest events.
    kept = sorted(events, key=lambda pair: (pair[0].is_open, pair[0].day))[-_MOST_EVENTS:]
    models = [each.model for each in chapters]
    worst_of_model: dict[str, Chapter] = {}
    for each in chapters:
        if each.problems:
            worst_of_model.setdefault(each.model, each)
    return render_template(
        "review/page.html",
        period=period,
        today=clock.today() if knows_today else None,
        share_scale=share_scale,
        chapters=chapters,
        models=len(set(models)),
        shared={model for model in models if models.count(model) > 1},
        troubled=list(worst_of_model.values()),
        all_known=all(each.status != "no alarm" for each in chapters),
        events=[pair for pair in events if pair in kept],
    )


def _pdf(page: str, chapters: list[Chapter], period: Period) -> bytes:
    from etalon_reports.report.pdf import draw_page

    fields = ("model", "etalon", "status", "weighted_f1", "n", "change", "targets")
    figures = [{name: getattr(each, name) for name in fields} for each in chapters]
    return draw_page(page, "review.json", pydantic_core.to_json(figures, indent=1), period.end)
