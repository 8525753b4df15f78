"""A Ranking as a page, a PDF, Markdown and JSON. None of them holds a verbatim."""

from collections.abc import Iterable
from typing import Any

from etalon_reports.evaluation.ranking import Ranking
from etalon_reports.report import markdown, wanted_formats
from etalon_reports.report.names import labels, shorten_apart
from etalon_reports.report.templating import render_template, template_exports

FORMATS = ("html", "pdf", "md", "json")
# Of the table of categories, what fits a page's width and a reader's patience. ranking.json has the rest.
_MOST_COLUMNS = 8
_MOST_ROWS = 40
_WIDEST_NAME = 56


def render(ranking: Ranking, formats: Iterable[str] = FORMATS) -> dict[str, bytes]:
    wanted, files = wanted_formats(formats, FORMATS), {}
    if "html" in wanted:
        files["ranking.html"] = _page(ranking, for_screen=True).encode()
    if "pdf" in wanted:
        from etalon_reports.report.pdf import draw_page

        page = _page(ranking, for_screen=False)
        files["ranking.pdf"] = draw_page(page, "ranking.json", ranking.to_json(), ranking.date)
    if "md" in wanted:
        files["ranking.md"] = summary(ranking).encode()
    if "json" in wanted:
        files["ranking.json"] = ranking.to_json()
    return files


def verdict(ranking: Ranking) -> str:
    """Who is best, as one line of plain text."""
    return " ".join(template_exports("ranking/words.txt").verdict(ranking, _tied(ranking)).split())


def outcomes(ranking: Ranking) -> list[str]:
    """Each model's place, in a few words."""
    words = template_exports("ranking/words.txt")
    return [words.outcome(model) for model in ranking.models]


def summary(ranking: Ranking) -> str:
    names = shorten_apart((model.name for model in ranking.models), _WIDEST_NAME)
    return render_template(
        "markdown/ranking.txt",
        **_context(ranking, markdown.MOST_ROWS),
        verdict=markdown.escape(verdict(ranking)),
        label={name: markdown.escape(short) for name, short in names.items()},
        name=markdown.name,
    )


def _page(ranking: Ranking, *, for_screen: bool) -> str:
    lowest = min(model.interval[0] for model in ranking.models)
    span = max(model.interval[1] for model in ranking.models) - lowest
    return render_template(
        "ranking/page.html",
        **_context(ranking, _MOST_ROWS),
        verdict=verdict(ranking),
        is_clear=not _tied(ranking) and not any(model.incomplete for model in ranking.models),
        label=labels(m.name for m in ranking.models) | labels(c.name for c in ranking.categories),
        along=lambda value: round(100 * (value - lowest) / span, 2),
        for_screen=for_screen,
    )


def _context(ranking: Ranking, most_rows: int) -> dict[str, Any]:
    columns = ranking.models[:_MOST_COLUMNS]
    rows = [category for category in ranking.categories if any(category.differs[:_MOST_COLUMNS])][:most_rows]
    return {
        "ranking": ranking,
        "outcomes": outcomes(ranking),
        "columns": columns,
        "rows": rows,
        "is_cut": len(rows) < len(ranking.categories) or len(columns) < len(ranking.models),
    }


def _tied(ranking: Ranking) -> list[str]:
    return [model.name for model in ranking.models[1:] if model.tied_with_best]
