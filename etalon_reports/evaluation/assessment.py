"""The one assessment: alarms, gates and missing predictions in, a list of problems out.

The verdict, the status, the mail, the index and the exit status only show that list.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pydantic_core import to_jsonable_python

from etalon_reports.evaluation.doubts import is_guessing, is_too_perfect, other_name
from etalon_reports.evaluation.result import Alarm, Former, Gate, Result, Traffic, is_incomplete

Status = Literal[
    "failed", "failed gate", "incomplete", "worse", "suspect", "stale", "waiting", "OK", "retired"
]
WORST_FIRST: tuple[Status, ...] = get_args(Status)
# These give exit status 1.
FAILING: tuple[Status, ...] = ("failed", "failed gate")

# More alarms than this on categories and slices are only counted. The reports list them all.
_MOST_NAMED = 3
# A fall of the whole is told before that of a part, unless the part fell this many times as far.
_WHOLE_WEIGHS = 2


@dataclass(frozen=True)
class Message:
    """Something to tell, as data. Each code has its sentence in templates/messages.txt."""

    code: str
    facts: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(code: str, /, **facts: object) -> "Message":
        """A message with these facts as JSON values, so that it reads the same once it is stored."""
        return Message(code, to_jsonable_python(facts))


@dataclass(frozen=True)
class Problem:
    """A reason not to be OK."""

    status: Status
    message: Message


PERFECT = Message("perfect")


def assess(result: Result) -> tuple[Problem, ...]:
    """Every problem of an evaluation, the cause first. It is OK if there are none."""
    problems = find_problems(result.alarms, result.gates, result.data.missing_predictions, result.n)
    causes = [problem for problem in problems if problem.status != "failed gate"]
    gates = problems[len(causes) :]
    if unanswered := _hardly_answers(result):
        causes.insert(0, Problem("incomplete", unanswered))
    else:
        causes += [Problem("suspect", doubt) for doubt in _doubts(result)]
    if result.series:
        causes += gates_untested(result.series.untested, is_sample=result.settings.match is None)
    return (*causes, *gates)


def gates_untested(categories: Iterable[str], *, is_sample: bool) -> list[Problem]:
    """A problem for each category whose gate can no longer be checked."""
    # A sample lacks a category by chance, and the next one may have it.
    status: Status = "incomplete" if is_sample else "failed gate"
    return [Problem(status, Message.of("gate_untested", category=name)) for name in categories]


def _hardly_answers(result: Result) -> Message | None:
    """The message for a model that seldom names a category. It is broken, even with no earlier one to show it."""
    data, settings = result.data, result.settings
    # The fallback is what a verbatim gets when the model gives it nothing.
    fallback = (settings.fallback or "").casefold()
    given = sum(each.tp + each.fp for each in result.categories if each.name.casefold() != fallback)
    if not given:
        return Message.of("no_category")
    may_abstain = settings.multi_topic or settings.threshold or settings.category_thresholds
    if (invalid := data.invalid_predictions + (0 if may_abstain else data.abstained)) > result.n / 2:
        return Message.of("mostly_invalid", invalid=invalid, n=result.n)
    return Message.of("no_category") if given <= data.invalid_predictions else None


def _doubts(result: Result) -> Iterator[Message]:
    """Each sign that the model or its test is broken in a way that no fall shows."""
    if result.findings.shift:
        yield Message.of("shifted")
    elif is_guessing(result):
        yield Message.of("guessing")
    elif names := other_name(result):
        yield Message.of("other_name", actual=names[0], said=names[1])
    if is_too_perfect(result):
        yield PERFECT
    if result.health and result.health.mostly_seen:
        yield Message.of("mostly_seen", names=result.health.mostly_seen)


def find_problems(
    alarms: Sequence[Alarm], gates: Sequence[Gate], missing: int, n: int
) -> tuple[Problem, ...]:
    """The problems that these alarms, gates and missing predictions make: the gravest cause first, gates last."""
    by_part: dict[object, list[Alarm]] = {}
    for alarm in alarms:
        by_part.setdefault((alarm.kind, alarm.name), []).append(alarm)
    falls = [own for own in by_part.values() if own[0].kind != "overall"]
    named = [*falls[:_MOST_NAMED], *(own for own in by_part.values() if own[0].kind == "overall")]
    causes = [(gravity(own[0]), Problem("worse", _fall(own))) for own in named]
    if is_incomplete(missing, n):
        incomplete = Problem("incomplete", Message.of("incomplete", missing=missing, n=n))
        causes.append((_WHOLE_WEIGHS * missing / n, incomplete))
    problems = [problem for _, problem in sorted(causes, key=lambda cause: -cause[0])]
    if more := Counter(own[0].kind for own in falls[_MOST_NAMED:]):
        problems.append(
            Problem("worse", Message.of("more_fell", categories=more["category"], slices=more["slice"]))
        )
    return (
        *problems,
        *(Problem("failed gate", _failed_gate(gate)) for gate in gates if gate.passed is False),
    )


def what_changed(changed: Sequence[str], former: Former | None) -> Message | None:
    """The message for an evaluation that follows a change of etalon, training file or settings."""
    return Message.of("changed", changed=changed, former=former) if former else None


def unlike_etalon(traffic: Traffic | None) -> Message | None:
    """The message for traffic on which the model behaves otherwise than on the etalon."""
    if not traffic or not traffic.unlike_etalon:
        return None
    share = traffic.no_category if traffic.unlike_in == "answers" else traffic.low_scores
    return Message.of("unlike_etalon", share=share, unlike_in=traffic.unlike_in)


def about_traffic(result: Result) -> tuple[Message, ...]:
    """The messages of an evaluation that counted the shares of a traffic file."""
    traffic, file = result.traffic, result.file("traffic")
    if not traffic or not file:
        return ()
    to_correct = [share.name for share in traffic.shares if share.advice == "correct"]
    counted = Message.of(
        "shares", file=file.name, n=traffic.n, to_correct=to_correct[:_MOST_NAMED], count=len(to_correct)
    )
    unlike = unlike_etalon(traffic)
    return (counted, unlike) if unlike else (counted,)


def status_of(problems: Iterable[Problem]) -> Status:
    """The worst status among the problems, or OK."""
    return min((problem.status for problem in problems), key=WORST_FIRST.index, default="OK")


def gravity(alarm: Alarm) -> float:
    """The size of a fall, by which alarms are ordered."""
    return (alarm.before - alarm.now) * (_WHOLE_WEIGHS if alarm.kind == "overall" else 1)


def _fall(alarms: list[Alarm]) -> Message:
    """The message for one part's alarms, given the gravest first. It adds one against other predictions, if any."""
    first, *others = alarms
    also = next((alarm for alarm in others if alarm.earlier.name != first.earlier.name), None)
    return Message.of("fell", alarm=first, also=also)


def _failed_gate(gate: Gate) -> Message:
    lowest = gate.categories[0] if gate.categories else None
    return Message.of(
        "gate",
        setting=gate.name,
        value=gate.value,
        limit=gate.limit,
        category=lowest,
        count=len(gate.categories),
    )
