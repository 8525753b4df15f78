"""What the HTML page carries for its script: the categories, and example texts within a fixed budget."""

from typing import TYPE_CHECKING, Any

from markupsafe import Markup
from pydantic_core import to_json

from etalon_reports.evaluation.result import Result
from etalon_reports.report.names import labels, printable

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

_MOST_EXAMPLES = 6000
_MOST_BYTES = 1_200_000
_LONGEST_TEXT = 500


def verbatims_json(result: Result, examples: "Examples") -> Markup:
    limit = _MOST_EXAMPLES
    while (size := len(_json(rows := _rows(result, examples, limit)))) > _MOST_BYTES:
        limit = int(len(rows) * 0.9 * _MOST_BYTES / size)
    content = {
        "categories": _categories(result, examples),
        "changed": {"broken": examples.change_count("broken"), "fixed": examples.change_count("fixed")},
        "multiTopic": result.settings.multi_topic,
        "verbatims": rows,
    }
    return Markup(_json(content).decode())


def _categories(result: Result, examples: "Examples") -> list[dict[str, Any]]:
    """The whole name is given only where the label shortens it."""
    shown = {name: html.striptags() for name, html in labels(c.name for c in result.categories).items()}
    fresh = examples.new_mistakes()
    fell = {c.name for c in result.comparison.categories if c.change < 0} if result.comparison else set()
    found = []
    for c in result.categories:
        counts = {"tp": c.tp, "fp": c.fp, "fn": c.fn}
        counts |= zip(("newFn", "newFp"), fresh.get(c.name, ()), strict=False)
        whole = {} if shown[c.name] == c.name else {"name": c.name}
        found.append({"label": shown[c.name], "counts": counts, "fell": c.name in fell} | whole)
    return found


def _rows(result: Result, examples: "Examples", limit: int) -> list[tuple[Any, ...]]:
    """Row, text, actual, predicted, answered, score and the baseline's other answer.

    A category is its place in the Result, or its name if only the baseline has it. In multi-topic the score is
    one for each category.
    """
    index = {category.name: i for i, category in enumerate(result.categories)}
    sample = examples.sample(limit)
    scores: list[Any] = [None if e.score is None else round(e.score, 3) for e in sample]
    if result.settings.multi_topic:
        scores = [{index[name]: round(own[name], 3) for name in own} for own in examples.own_scores(sample)]
    return [
        (
            e.row,
            e.text if len(e.text) <= _LONGEST_TEXT else e.text[:_LONGEST_TEXT] + "…",
            [index[name] for name in e.actual],
            [index[name] for name in e.predicted],
            int(e.answered),
            score,
            None if e.before is None else [index.get(name, printable(name)) for name in e.before],
        )
        for e, score in zip(sample, scores, strict=True)
    ]


def _json(content: object) -> bytes:
    # With no "<" left, no text can end the script element that holds it.
    return to_json(content, inf_nan_mode="null").replace(b"<", rb"\u003c")
