"""The report as HTML: for a browser, for a notebook, and for the PDF to be drawn from."""

from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from etalon_reports.evaluation.assessment import Problem, assess, status_of, unlike_etalon, what_changed
from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Result
from etalon_reports.report import charts, confusion, handoff, standings, tuning
from etalon_reports.report.names import labels
from etalon_reports.report.templating import render_template
from etalon_reports.report.verbatims import verbatims_json

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

# Any further ones are missed targets, which page 1 lists anyway.
_MOST_PROBLEMS = 8


def web_page(result: Result, examples: "Examples", *, framed: bool = False) -> str:
    context = _sections(result) | {"verbatims": verbatims_json(result, examples), "framed": framed}
    return render_template("report/page.html", **context)


def notebook_html(result: Result, examples: "Examples") -> str:
    """The page in a frame of its own, so that its styles and script stay out of the notebook."""
    return render_template("report/notebook.html", page=web_page(result, examples, framed=True))


def print_page(result: Result, summary_scale: float, page_count: int | None = None) -> str:
    """The page with no verbatim and no script. Given `page_count`, only page 1 of that many."""
    context = _sections(result) | {"summary_scale": summary_scale, "page_count": page_count}
    # WeasyPrint makes two boxes of each <wbr>; a zero-width space wraps as well, at no cost.
    return render_template("report/page.html", **context).replace("<wbr>", "\u200b")


def headline(result: Result) -> str:
    """Page 1's verdict as one line of plain text."""
    return Markup(render_template("report/verdict.html", **_basics(result))).striptags()


def handoff_advice(result: Result) -> str:
    """Page 1's advice on the precision target, as one line of plain text."""
    return Markup(render_template("report/handoff_advice.html", result=result)).striptags()


def _basics(result: Result) -> dict[str, Any]:
    names = [category.name for category in result.categories]
    problems, facts = assess(result), result.series
    return {
        "result": result,
        "problems": problems,
        "unlike_etalon": unlike_etalon(result.traffic),
        "most_problems": _MOST_PROBLEMS,
        "status": status_of(problems),
        "tone": _tone(result, problems),
        "change_of_rules": facts and what_changed(facts.changed, facts.former),
        "label": labels(names),
        "groups": standings.by_standing(result),
        "enough": ENOUGH_EXAMPLES,
    }


def _tone(result: Result, problems: tuple[Problem, ...]) -> str:
    if any(problem.status != "incomplete" for problem in problems):
        return "bad"
    if problems or result.findings.perfect or unlike_etalon(result.traffic):
        return "wary"
    return "good" if result.comparison and result.comparison.verdict == "better" else "plain"


def _sections(result: Result) -> dict[str, Any]:
    pairs = confusion.confused_pairs(result.confusion or ())
    return _basics(result) | {
        "category": {category.name: category for category in result.categories},
        "index": {category.name: i for i, category in enumerate(result.categories)},
        "targets": sorted(result.targets or (), key=lambda target: (target.met is not False, target.proven)),
        "miscounted": sorted((c for c in result.categories if c.miscounted), key=lambda c: -abs(c.fp - c.fn)),
        "automation": handoff.automation_chart(result),
        "threshold_lines": handoff.threshold_lines(result),
        "share_scale": charts.share_scale,
        "changes": standings.changes(result),
        "standing": standings.standing,
        "table": standings.category_table(result),
        "scatter": charts.scatter(result),
        "trend_points": charts.trend_points(result),
        "pairs": pairs,
        "matrix": None if result.confusion is None else confusion.matrix(result, pairs),
        "sweep": tuning.sweep(result),
        "verbatims": None,
        "framed": False,
        "page_count": None,
    }
