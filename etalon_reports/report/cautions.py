"""Whether the test can be trusted: each caution with its subject, the gravest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from etalon_reports.evaluation.assessment import assess
from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Category, Result
from etalon_reports.report.names import ShownNames
from etalon_reports.report.numbers import percent, whole_percent
from etalon_reports.report.overview import fixes
from etalon_reports.report.ratings import by_rating
from etalon_reports.report.style import gettext, ngettext
from etalon_reports.report.wording import listed, paragraph, say, strong

_MOST_NAMED = 3
_MOST_ROWS = 8
_MOST_BIASES = 6
# An interval of weighted F1 that is wider than this says little.
_WIDE = 0.1
# A smaller share of verbatims with no topic is not worth a caution.
_MANY_UNANSWERED = 0.05


@dataclass(frozen=True)
class Trust:
    answer: Literal["yes", "with_care", "no"]
    cautions: list[Markup]


def trust(result: Result, label: ShownNames) -> Trust:
    faults = list(_faults(result))
    cautions = [*faults, *_about_answers(result, label), *_about_etalon(result, label)]
    is_suspect = any(problem.status == "suspect" for problem in assess(result))
    return Trust(
        "no" if faults or is_suspect or result.incomplete else "with_care" if cautions else "yes", cautions
    )


def biases(categories: list[Category], label: ShownNames) -> Markup:
    """A sentence for each miscounted category, the furthest off first. The lesser ones are only named."""
    off = sorted((c for c in categories if c.miscounted), key=lambda c: -abs(c.count_bias or 0))
    rest = listed([label[c.name] for c in off[_MOST_BIASES:]], _MOST_NAMED)
    return paragraph([*(_count_bias(c, label) for c in off[:_MOST_BIASES]), rest])


def _count_bias(category: Category, label: ShownNames) -> Markup:
    bias = category.count_bias or 0
    if bias > 0:
        sentence = gettext("%(name)s is counted %(share)s too high.")
    else:
        sentence = gettext("%(name)s is counted %(share)s too low.")
    return say(sentence, name=label[category.name], share=whole_percent(abs(bias)))


def _caution(lead: str, rest: str = "", /, **facts: object) -> Markup:
    return paragraph([strong(say(lead, **facts)), say(rest, **facts)])


def _faults(result: Result) -> Iterator[Markup]:
    """Signs that the figures measure something other than the model."""
    if result.findings.shift:
        yield _caution(
            gettext("The categories’ numbers may be shifted."),
            gettext("With each answer moved by %(shift)s, most would be right."),
            shift="+1" if result.findings.shift > 0 else "−1",
        )
    if result.findings.perfect:
        yield _caution(
            gettext("A perfect score is rare."),
            gettext("The predictions may be a copy of the etalon, or the model may have trained on it."),
        )
    if result.traffic and result.traffic.unlike_etalon:
        yield _caution(
            gettext("Production texts are unlike the etalon’s."), gettext("The model may do worse on them.")
        )


def _about_answers(result: Result, label: ShownNames) -> Iterator[Markup]:
    data, findings = result.data, result.findings
    if n := data.missing_predictions:
        lead = ngettext("%(n)s verbatim has no prediction.", "%(n)s verbatims have no prediction.", n)
        yield _caution(lead, gettext("That counts as a mistake."), n=n)
    if n := data.invalid_predictions:
        yield _caution(
            gettext("%(share)s of the answers are invalid."),
            gettext("They are no category, and count as mistakes."),
            share=percent(n / result.n),
        )
    if data.abstained >= _MANY_UNANSWERED * result.n:
        if result.handoff:
            lead = gettext("%(share)s of the verbatims are handed off.")
        else:
            lead = gettext("%(share)s of the verbatims get no category from the model.")
        yield _caution(lead, share=whole_percent(data.abstained / result.n))
    if findings.accuracy_misleads:
        yield _caution(
            gettext("Accuracy misleads here."),
            gettext("Always giving the commonest answer would reach %(blind)s, against the model’s %(own)s."),
            blind=percent(findings.majority_accuracy),
            own=percent(result.summary.accuracy),
        )
    if miscounted := sorted((c for c in result.categories if c.miscounted), key=lambda c: -abs(c.fp - c.fn)):
        n = len(miscounted)
        lead = ngettext("The model miscounts %(n)s category.", "The model miscounts %(n)s categories.", n)
        # Page 1 has already given the bias beside each category that it lists.
        beside = {row.category.name for row in fixes(result)}
        if others := [c for c in miscounted if c.name not in beside]:
            rest = paragraph([_count_bias(c, label) for c in others[:_MOST_NAMED]])
        else:
            rest = listed([label[c.name] for c in miscounted], len(beside)) + "."
        yield paragraph([_caution(lead, n=n), rest])
    if n := data.conflicting_predictions:
        lead = ngettext(
            "%(n)s verbatim got several predictions.", "%(n)s verbatims got several predictions.", n
        )
        yield _caution(lead, gettext("The commonest was taken."), n=n)


def _about_etalon(result: Result, label: ShownNames) -> Iterator[Markup]:
    data, health = result.data, result.health
    low, high = result.intervals.weighted_f1
    if high - low > _WIDE:
        rest = gettext("The true score could lie anywhere from %(low)s to %(high)s.")
        yield _caution(gettext("The etalon is small."), rest, low=percent(low), high=percent(high))
    if n := data.disputed:
        yield _caution(
            ngettext("Labellers disagree on %(n)s verbatim.", "Labellers disagree on %(n)s verbatims.", n),
            ngettext("See row %(rows)s.", "See rows %(rows)s.", n),
            n=n,
            rows=", ".join(map(str, data.disputed_rows[:_MOST_ROWS])) + (", …" if n > _MOST_ROWS else ""),
        )
    if n := data.conflicting:
        lead = ngettext(
            "%(n)s verbatim with conflicting labels was left out.",
            "%(n)s verbatims with conflicting labels were left out.",
            n,
        )
        yield _caution(lead, n=n)
    if few := [label[category.name] for category in by_rating(result)["few"]]:
        rest = gettext("The etalon has fewer than %(n)s of: %(names)s.")
        yield _caution(gettext("Too few examples."), rest, n=ENOUGH_EXAMPLES, names=listed(few, _MOST_NAMED))
    if health and health.not_tested:
        yield not_tested(health.not_tested, label, _MOST_NAMED)
    if health and health.near_copies:
        yield near_copies(health.near_copies)
    for name in (gate.name for gate in result.gates if gate.passed is None):
        if name == "fail_if_worse":
            rest = gettext("It was not compared with an earlier version.")
        elif name == "min_category_f1":
            rest = gettext("Each category has too few examples to say.")
        else:
            continue
        yield _caution(gettext("The setting %(name)s was not applied."), rest, name=name)


def not_tested(names: tuple[str, ...], label: ShownNames, most: int) -> Markup:
    rest = gettext("In the training file, but not among the scored verbatims: %(names)s.")
    return _caution(gettext("Not tested."), rest, names=listed([label[name] for name in names], most))


def near_copies(n: int) -> Markup:
    lead = ngettext(
        "%(n)s verbatim nearly repeats a training verbatim.",
        "%(n)s verbatims nearly repeat a training verbatim.",
        n,
    )
    return _caution(lead, gettext("That may flatter the model."), n=n)
