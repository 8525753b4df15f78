"""The words for a status or a record's outcome, in the language of what is being rendered."""

from collections import Counter
from collections.abc import Iterable

from etalon_reports.evaluation.assessment import WORST_FIRST, Status
from etalon_reports.report.style import gettext, ngettext


def outcome_word(outcome: str) -> str:
    words = {
        "failed": gettext("failed"),
        "failed gate": gettext("failed gate"),
        "incomplete": gettext("incomplete"),
        "worse": gettext("worse"),
        "suspect": gettext("suspect"),
        "stale": gettext("stale"),
        "waiting": gettext("waiting"),
        "retired": gettext("retired"),
        "better": gettext("better"),
        "no clear change": gettext("no clear change"),
        "not compared": gettext("not compared"),
    }
    return words.get(outcome, outcome)


def tally_of(statuses: Iterable[Status]) -> str:
    """1 failed, 1 worse, 10 OK"""
    counts = Counter(statuses)

    def counted(status: Status) -> str:
        if status == "failed gate":
            return ngettext("%(n)s failed gate", "%(n)s failed gates", counts[status]) % {"n": counts[status]}
        return f"{counts[status]} {outcome_word(status)}"

    return ", ".join(counted(status) for status in WORST_FIRST if counts[status]) or gettext("no series")
