"""The verdict: the assessment's gravest problem as a headline, what else a reader must know, and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup, escape
from pydantic_core import to_jsonable_python

from etalon_reports.evaluation.assessment import (
    Message,
    Problem,
    assess,
    status_of,
    unlike_etalon,
    what_changed,
)
from etalon_reports.evaluation.result import Alarm, Earlier, Gate, Result, SettingChange
from etalon_reports.report import advice
from etalon_reports.report.names import ShownNames, labels, user_text
from etalon_reports.report.numbers import percent, percent_beside, points, set_percent
from etalon_reports.report.ratings import QUADRANTS, by_rating
from etalon_reports.report.style import gettext, ngettext
from etalon_reports.report.templating import word
from etalon_reports.report.wording import listed, paragraph, say

Tone = Literal["bad", "wary", "good"]


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    state: str  # a word or two that say whether the model is fine
    title: Markup
    details: Markup
    notes: list[Message]  # about the etalon and the settings, not the model
    next_step: Markup


def verdict(result: Result, label: ShownNames) -> Verdict:
    problems = assess(result)
    tone, state = _state(result, problems)
    if problems:
        title, *details = *_problems(result, problems, label), *_change(result)
    else:
        title, *details = _calm(result)
    next_step = _next_step(result, problems, label)
    return Verdict(tone, state, title, paragraph(details), _notes(result), next_step)


def headline(result: Result) -> str:
    """The verdict as one line of plain text, with every problem as the mail and the index word it."""
    if problems := assess(result):
        statuses = {
            "failed gate": gettext("Failed gate"),
            "incomplete": gettext("Incomplete"),
            "worse": gettext("Worse"),
            "suspect": gettext("Suspect"),
        }
        told = [f"{statuses[status_of(problems)]}.", *(word(problem.message) for problem in problems)]
        told += [sentence.striptags() for sentence in _change(result)]
    else:
        told = [sentence.striptags() for sentence in _calm(result)]
    return " ".join([*told, *map(word, _notes(result))])


def next_step(result: Result) -> str:
    """Page 1's next step as one line of plain text."""
    step = _next_step(result, assess(result), labels(category.name for category in result.categories))
    return f"{gettext('Next step.')} {step.striptags()}"


def _state(result: Result, problems: tuple[Problem, ...]) -> tuple[Tone, str]:
    if problems:
        tone: Tone = "wary" if all(each.status in ("incomplete", "suspect") for each in problems) else "bad"
        states = {
            "failed gate": gettext("Below target"),
            "incomplete": gettext("Incomplete"),
            "worse": gettext("Worse"),
            "suspect": gettext("Suspect"),
        }
        is_untested = problems[0].message.code == "gate_untested"
        return tone, gettext("Check the test") if is_untested else states[problems[0].status]
    well, judged = _handled_well(result)
    if result.findings.perfect or unlike_etalon(result.traffic) or not judged:
        return "wary", gettext("Check the test")
    if well <= judged / 2:
        return "wary", gettext("No alarm, but weak")
    return "good", gettext("OK")


def _next_step(result: Result, problems: tuple[Problem, ...], label: ShownNames) -> Markup:
    if result.findings.shift:
        return advice.for_shift()
    if not problems:
        return advice.with_no_problem(result, label)
    message = problems[0].message
    if message.code == "fell":
        return advice.for_fall(result, _alarms(result, message)[0], label)
    if message.code == "gate":
        return advice.for_gate(result, result.failed_gates[0], label)
    return {
        "incomplete": advice.for_missing_answers,
        "guessing": lambda: advice.for_guessing(result),
        "perfect": advice.for_perfect_score,
        "other_name": advice.for_other_name,
        "gate_untested": advice.for_untested_gate,
        "mostly_seen": advice.for_seen_verbatims,
    }.get(message.code, advice.for_invalid_answers)()


def _notes(result: Result) -> list[Message]:
    facts = result.series
    changed = what_changed(facts.changed, facts.former) if facts else None
    return list(filter(None, [unlike_etalon(result.traffic), changed]))


def _problems(result: Result, problems: tuple[Problem, ...], label: ShownNames) -> Iterator[Markup]:
    """A short sentence for each problem, the gravest first."""
    told: list[Alarm] = []
    for message in (problem.message for problem in problems if problem.message.code != "gate"):
        if message.code == "fell":
            alarms = _alarms(result, message)
            yield _fall(result, alarms[0], label)
            yield from _references(alarms, told[-1] if told else None)
            told += alarms
        elif message.code == "incomplete":
            sentence = gettext("%(share)s of the verbatims have no prediction.")
            yield say(sentence, share=percent(result.data.missing_predictions / result.n))
        elif message.code == "mostly_invalid":
            yield say(gettext("Most of the model’s answers are no category."))
        elif message.code == "mostly_seen":
            sentence = gettext("Hardly tested: %(names)s.")
            yield say(sentence, names=listed([label[name] for name in message.facts["names"]], 2))
            yield say(gettext("The training file holds most of those verbatims."))
        elif message.code == "other_name":
            sentence = gettext("The model calls %(actual)s “%(said)s”, which is not in the etalon.")
            yield say(sentence, actual=label[message.facts["actual"]], said=label[message.facts["said"]])
        elif message.code == "gate_untested":
            sentence = gettext("%(name)s is no longer tested, so its target cannot be checked.")
            yield say(sentence, name=label[message.facts["category"]])
        else:
            yield escape(word(message))
    if changes := next((alarm.earlier.settings for alarm in told if alarm.earlier.settings), None):
        yield say(gettext("Settings changed since then: %(changes)s."), changes=_settings(changes))
    for alarm in (alarm for alarm in told if alarm.kind == "overall"):
        if reason := _why_figures_differ(result, alarm.before, alarm.now, alarm.earlier):
            yield reason
            break
    leads_with_gate = problems[0].message.code == "gate"
    if leads_with_gate:
        yield _missed(result.failed_gates[0], label)
    missed = sum(gate.name != "fail_if_worse" for gate in result.failed_gates)
    if missed > leads_with_gate:
        yield say(ngettext("%(n)s target is missed.", "%(n)s targets are missed.", missed), n=missed)


def _alarms(result: Result, fell: Message) -> list[Alarm]:
    """The one or two alarms that the message tells of."""
    told = (fell.facts["alarm"], fell.facts["also"])
    return [alarm for alarm in result.alarms if to_jsonable_python(alarm) in told]


def falls(result: Result) -> list[Alarm]:
    """The alarms, but only one of a fall against predictions that are both the baseline and the best."""
    once: dict[object, Alarm] = {}
    for alarm in result.alarms:
        figures = points(alarm.before), points(alarm.now)
        once.setdefault((alarm.kind, alarm.name, alarm.earlier.name, figures), alarm)
    return list(once.values())


def part(result: Result, alarm: Alarm, label: ShownNames) -> str:
    """The name of what fell."""
    if alarm.kind == "slice":
        name = user_text(alarm.name) if alarm.name else gettext("(empty)")
        return Markup("{} “{}”").format(user_text(result.settings.slice or "", 20), name)
    return label[alarm.name] if alarm.name else gettext("The overall score")


def _fall(result: Result, alarm: Alarm, label: ShownNames) -> Markup:
    if alarm.test == "never_found":
        sentence = gettext("%(name)s is no longer found at all.")
    elif alarm.test == "held":
        sentence = gettext("%(name)s has not recovered: it is at %(now)s, from %(before)s.")
    else:
        sentence = gettext("%(name)s fell from %(before)s to %(now)s.")
    return say(
        sentence, name=part(result, alarm, label), before=percent(alarm.before), now=percent(alarm.now)
    )


def _references(alarms: list[Alarm], last_told: Alarm | None) -> Iterator[Markup]:
    """What one part's fall is measured against, unless that has just been said."""
    first, *others = alarms
    if not last_told or last_told.earlier.name != first.earlier.name:
        if first.against == "best":
            sentence = gettext("That is against its best (%(when)s), and more than chance explains.")
        else:
            sentence = gettext("That is against the baseline (%(when)s), and more than chance explains.")
        yield say(sentence, when=advice.when(first.earlier))
    for other in others:
        sentence = gettext("It is also clearly below its earlier %(before)s (%(when)s).")
        yield say(sentence, before=percent(other.before), when=advice.when(other.earlier))


def _settings(changes: tuple[SettingChange, ...]) -> Markup:
    def spelt(value: object) -> Markup:
        return user_text(value if isinstance(value, str) else str(value).lower(), 20)

    return Markup(", ").join(
        change.name
        if isinstance(change.now, dict)
        else Markup("{} {} → {}").format(change.name, spelt(change.before), spelt(change.now))
        for change in changes
    )


def _missed(gate: Gate, label: ShownNames) -> Markup:
    name = label[gate.categories[0]] if gate.categories else gettext("The overall score")
    if gate.value is None or gate.limit is None:
        return say(gettext("%(name)s misses its target."), name=name)
    sentence = {
        "min_recall": gettext("%(name)s is found %(value)s of the time; the target is %(limit)s."),
        "min_precision": gettext("%(name)s is right %(value)s of the time; the target is %(limit)s."),
    }.get(gate.name, gettext("%(name)s is at %(value)s; the target is %(limit)s."))
    return say(
        sentence, name=name, value=percent_beside(gate.value, gate.limit), limit=set_percent(gate.limit)
    )


def _calm(result: Result) -> list[Markup]:
    """The sentences of a verdict with no problem. The first is its title."""
    well, judged = _handled_well(result)
    if judged:
        sentence = ngettext(
            "The model handles %(well)s of %(n)s category well.",
            "The model handles %(well)s of %(n)s categories well.",
            judged,
        )
        rating = say(sentence, well=well, n=judged)
    else:
        rating = say(gettext("Each category has too few examples to say."))
    sentences = [*_change(result), rating] if result.comparison else [rating, *_change(result)]
    if result.findings.perfect:
        sentences.insert(0, say(gettext("A perfect score: check it before you trust it.")))
    if result.gates and all(gate.passed for gate in result.gates):
        sentences.append(say(gettext("Every target is met.")))
    return sentences


def _handled_well(result: Result) -> tuple[int, int]:
    """How many categories are handled well, and how many have enough examples to say."""
    groups = by_rating(result)
    return len(groups["well"]), sum(len(groups[key]) for key in QUADRANTS)


def _change(result: Result) -> Iterator[Markup]:
    """How the whole compares with the baseline, where no alarm has said it."""
    compared, facts = result.comparison, result.series
    if not compared:
        if facts and facts.pinned:
            yield say(gettext("These predictions are the pinned baseline."))
        elif not result.alarms:
            yield say(gettext("It was not compared with an earlier version."))
    elif not any(alarm.kind == "overall" for alarm in result.alarms):
        if compared.verdict == "no_clear_change":
            yield say(gettext("Overall, there is no clear change from the baseline."))
            sentence = gettext("The score went from %(before)s to %(now)s, which chance could explain.")
        else:
            better = compared.verdict == "better"
            yield say(
                gettext("Overall, it is better than the baseline.")
                if better
                else gettext("Overall, it is worse than the baseline.")
            )
            sentence = gettext("The score went from %(before)s to %(now)s, more than chance explains.")
        before, now = compared.baseline_weighted_f1, compared.weighted_f1
        if points(before) != points(now):
            yield say(sentence, before=percent(before), now=percent(now))
            yield from filter(None, [_why_figures_differ(result, before, now, compared.baseline)])
    if compared and not compared.paired:
        yield say(gettext("The comparison is unpaired: each was scored on its own verbatims."))
    if facts and facts.not_compared:
        reason = user_text(facts.not_compared.rstrip("."), 170)
        yield say(gettext("The pinned baseline could not be used: %(reason)s."), reason=reason)


def _why_figures_differ(result: Result, before: float, now: float, earlier: Earlier | None) -> Markup | None:
    """A sentence for the case that the comparison's figures are not those of the score or the trend beside it."""
    if points(now) != points(result.summary.weighted_f1):
        return say(gettext("These figures cover only the verbatims that both can be judged on."))
    trend = result.series.trend if result.series else ()
    then = [point.weighted_f1 for point in trend if earlier and point.date == earlier.date]
    if not then or points(before) in map(points, then):
        return None
    sentence = gettext(
        "The earlier version was scored again for this; the trend keeps its %(then)s of that day."
    )
    return say(sentence, then=percent(then[-1]))
