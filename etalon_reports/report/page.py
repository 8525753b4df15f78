"""The report as HTML: for a browser, for a notebook, and for the PDF to be drawn from."""

import re
from typing import TYPE_CHECKING, Any

from etalon_reports.evaluation.assessment import unlike_etalon
from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Result
from etalon_reports.report import cautions, charts, confusion, handoff, overview, ratings, tuning, wording
from etalon_reports.report.category_table import category_table
from etalon_reports.report.names import labels
from etalon_reports.report.templating import render_template
from etalon_reports.report.verbatims import verbatims_json
from etalon_reports.report.verdict import falls, headline, part, verdict

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

__all__ = ["headline", "notebook_html", "print_page", "web_page"]

# A matrix of so few categories shows its confused pairs at a glance.
_SMALL_MATRIX = 10


def web_page(result: Result, examples: "Examples", *, framed: bool = False) -> str:
    context = _page_1(result) | _later_pages(result, printed=False)
    context |= {"verbatims": verbatims_json(result, examples), "framed": framed}
    return render_template("report/page.html", **context)


def notebook_html(result: Result, examples: "Examples") -> str:
    """The page in a frame of its own, so that its styles and script stay out of the notebook."""
    return render_template("report/notebook.html", page=web_page(result, examples, framed=True))


def print_page(result: Result, summary_scale: float, page_count: int | None = None) -> str:
    """The page with no verbatim and no script. Given `page_count`, only page 1 of that many."""
    context = _page_1(result) | ({} if page_count else _later_pages(result, printed=True))
    context |= {"summary_scale": summary_scale, "page_count": page_count}
    # A space after a paragraph that just fills its line makes WeasyPrint break it after the first word.
    page = re.sub("[ \n]+</p>", "</p>", render_template("report/page.html", **context))
    # WeasyPrint makes two boxes of each <wbr>; a zero-width space wraps as well, at no cost.
    return page.replace("<wbr>", "\u200b")


def _page_1(result: Result) -> dict[str, Any]:
    label = labels(category.name for category in result.categories)
    return {
        "result": result,
        "label": label,
        "index": {category.name: i for i, category in enumerate(result.categories)},
        "verdict": verdict(result, label),
        "hundred": overview.out_of_100(result),
        "trend_points": charts.trend_points(result),
        "targets": overview.targets(result),
        "fixes": overview.fixes(result),
        "handoff_advice": handoff.advice(result),
        "groups": ratings.by_rating(result),
        "trust": cautions.trust(result, label),
        "enough": ENOUGH_EXAMPLES,
        "strong": wording.strong,
        "verbatims": None,
        "framed": False,
        "page_count": None,
    }


def _later_pages(result: Result, *, printed: bool) -> dict[str, Any]:
    pairs = confusion.confused_pairs(result.confusion or ())
    return {
        "category": {category.name: category for category in result.categories},
        "falls": falls(result),
        "part": part,
        "listed": wording.listed,
        "biases": cautions.biases,
        "not_tested": cautions.not_tested,
        "near_copies": cautions.near_copies,
        "unlike_etalon": unlike_etalon(result.traffic),
        "share_scale": charts.share_scale,
        "table": category_table(result, printed=printed),
        "scatter": charts.scatter(result),
        "pairs": pairs,
        "lists_pairs": bool(pairs) and len(result.categories) > _SMALL_MATRIX,
        "matrix": None if result.confusion is None else confusion.matrix(result, pairs),
        "sweep": tuning.sweep(result),
        "tuning_advice": tuning.advice(result),
        "automation": handoff.automation_chart(result),
        "threshold_lines": handoff.threshold_lines(result),
    }
