"""The example texts that the HTML page carries for its script, within a fixed budget."""

from typing import TYPE_CHECKING

from markupsafe import Markup
from pydantic_core import to_json

from etalon_reports.evaluation.result import Result

if TYPE_CHECKING:
    from etalon_reports.evaluation.examples import Examples

_MOST_EXAMPLES = 6000
_MOST_BYTES = 1_200_000
_LONGEST_TEXT = 500


def verbatims_json(result: Result, examples: "Examples") -> Markup:
    """Rows of [row, text, actual, predicted, score, answered]; a category is its place in the Result."""
    index = {category.name: i for i, category in enumerate(result.categories)}
    limit = _MOST_EXAMPLES
    while True:
        rows = [
            (
                example.row,
                example.text if len(example.text) <= _LONGEST_TEXT else example.text[:_LONGEST_TEXT] + "…",
                [index[name] for name in example.actual],
                [index[name] for name in example.predicted],
                None if example.score is None else round(example.score, 3),
                int(example.answered),
            )
            for example in examples.sample(limit)
        ]
        # With no "<" left, no text can end the script element that holds it.
        content = to_json(rows, inf_nan_mode="null").replace(b"<", rb"\u003c")
        if len(content) <= _MOST_BYTES:
            return Markup(content.decode())
        limit = int(len(rows) * 0.9 * _MOST_BYTES / len(content))
