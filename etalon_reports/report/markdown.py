"""A short summary in Markdown, for a pull request or a job's page. It is drawn from the Result alone."""

import re

from etalon_reports.evaluation.result import Result
from etalon_reports.own_names import NOT_SPECIFIED
from etalon_reports.report.names import printable, shorten
from etalon_reports.report.templating import render_template
from etalon_reports.report.verdict import headline, next_step

MOST_ROWS = 10
_WIDEST_NAME = 56
# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub and chats find mentions, issues, links and emoji in plain text, whatever is escaped.
_LIVE = re.compile(r"[@#:](?=[^\s\d])|[@#](?=\d)|(?<=www)(?=\.)", re.IGNORECASE)


def summary(result: Result) -> str:
    changes = result.comparison.categories if result.comparison else ()
    moved = sorted((change for change in changes if change.clear), key=lambda change: change.change)
    by_name = {category.name: category for category in result.categories}
    return render_template(
        "markdown/report.txt",
        result=result,
        model=None if result.model == NOT_SPECIFIED else result.model,
        headline=escape(headline(result)),
        next_step=escape(next_step(result)),
        moved=moved,
        costliest=[by_name[fix.name] for fix in result.findings.fix_first],
        most_rows=MOST_ROWS,
        name=name,
    )


def name(text: str) -> str:
    return escape(shorten(text, _WIDEST_NAME))


def escape(text: str) -> str:
    """Markdown that shows `text` as it is, anywhere but at the start of a line."""
    return _MARKUP.sub(r"\\\g<0>", defuse(printable(text)))


def defuse(text: str) -> str:
    """`text` with an invisible joiner wherever it would call a person or become a link."""
    return _LIVE.sub("\\g<0>\u2060", text)
