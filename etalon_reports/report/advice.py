"""The one next step that fits each kind of problem. Page 1 and the terminal both give it."""

from markupsafe import Markup

from etalon_reports.evaluation.assessment import unlike_etalon
from etalon_reports.evaluation.result import ENOUGH_EXAMPLES, Alarm, Earlier, Gate, Result
from etalon_reports.own_names import INVALID
from etalon_reports.report import handoff, tuning
from etalon_reports.report.names import ShownNames, user_text
from etalon_reports.report.numbers import long_date
from etalon_reports.report.style import gettext, ngettext
from etalon_reports.report.wording import paragraph, say


def when(earlier: Earlier) -> str:
    """Earlier predictions as a reader knows them: by their date, or else by their file."""
    return long_date(earlier.date) if earlier.date else user_text(earlier.name, 24)


def for_shift() -> Markup:
    return say(gettext("Check whether one file numbers the categories from 0 and the other from 1."))


def for_invalid_answers() -> Markup:
    return say(
        gettext(
            "See what the model answers: fix its errors, or list its own names for categories under [rename]."
        )
    )


def for_missing_answers() -> Markup:
    return say(gettext("Get the missing predictions and score again. Until then they count as mistakes."))


def for_guessing(result: Result) -> Markup:
    if result.settings.threshold and result.data.abstained > result.n / 2:
        return say(gettext("Check the threshold: most verbatims get no category."))
    return say(gettext("Check that the right model answered, and that each answer is beside its own text."))


def for_perfect_score() -> Markup:
    return say(
        gettext("Check that the predictions are no copy of the etalon, and that the model never saw it.")
    )


def for_other_name() -> Markup:
    return say(gettext("If both names mean the same, list one of them under [rename]."))


def for_untested_gate() -> Markup:
    return say(gettext("Put its verbatims back into the etalon, remove the target, or accept the record."))


def for_seen_verbatims() -> Markup:
    return say(gettext("Train without the etalon’s verbatims, or add new ones to the etalon."))


def for_fall(result: Result, alarm: Alarm, label: ShownNames) -> Markup:
    if settings := alarm.earlier.settings:
        sentence = gettext("Undo the change to %(settings)s, or accept the fall if it is intended.")
        return say(sentence, settings=", ".join(change.name for change in settings))
    name = alarm.name if alarm.kind == "category" and alarm.name else ""
    if mixup := _main_mixup(result, name, misses=_mostly_misses(result, name)):
        sentence = gettext(
            "Go back to the earlier version (%(when)s), or find out why %(actual)s now goes to %(said)s."
        )
        step = say(sentence, when=when(alarm.earlier), actual=label[mixup[0]], said=label[mixup[1]])
    else:
        sentence = gettext("Go back to the earlier version (%(when)s), or find out what has changed since.")
        step = say(sentence, when=when(alarm.earlier))
    if alarm.against == "best" or not result.comparison or not (broken := result.comparison.broken):
        return step
    sentence = ngettext(
        "The workbook lists the %(n)s verbatim that broke.",
        "The workbook lists the %(n)s verbatims that broke.",
        broken,
    )
    return paragraph([step, say(sentence, n=broken)])


def for_gate(result: Result, gate: Gate, label: ShownNames) -> Markup:
    if not gate.categories:
        return tuning.advice(result) or _improve_costliest(result, label)
    name = gate.categories[0]
    # A category that is never named has no precision, and lacks examples of its own.
    by_measure = {"min_recall": True, "min_precision": gate.value is None}
    return _improve(result, name, label, misses=by_measure.get(gate.name, _mostly_misses(result, name)))


def with_no_problem(result: Result, label: ShownNames) -> Markup:
    if result.findings.perfect:
        return for_perfect_score()
    if unlike_etalon(result.traffic):
        return say(
            gettext("Label recent production texts and add them to the etalon. The workbook lists some.")
        )
    if all(category.too_few for category in result.categories):
        return say(gettext("Add verbatims to the etalon until each category has %(n)s."), n=ENOUGH_EXAMPLES)
    return handoff.advice(result) or tuning.advice(result) or _improve_costliest(result, label)


def _improve_costliest(result: Result, label: ShownNames) -> Markup:
    if not result.findings.fix_first:
        return say(gettext("Review the mistakes that the workbook lists."))
    fix = result.findings.fix_first[0]
    return _improve(result, fix.name, label, misses=fix.cause == "misses")


def _improve(result: Result, name: str, label: ShownNames, *, misses: bool) -> Markup:
    if mixup := _main_mixup(result, name, misses=misses):
        sentence = gettext("To improve the model, add training examples that tell %(actual)s from %(said)s.")
        return say(sentence, actual=label[mixup[0]], said=label[mixup[1]])
    if misses:
        sentence = gettext("To improve the model, add more varied training examples of %(name)s.")
    else:
        sentence = gettext("To improve the model, add training examples that resemble %(name)s but are not.")
    return say(sentence, name=label[name])


def _mostly_misses(result: Result, name: str) -> bool:
    category = result.named.get(name)
    return not category or category.fn >= category.fp


def _main_mixup(result: Result, name: str, *, misses: bool) -> tuple[str, str] | None:
    """The actual and the said category behind a quarter or more of its misses, or of what it wrongly takes."""
    if not (category := result.named.get(name)):
        return None
    mixups = [
        (cell.count, cell.actual, cell.predicted)
        for cell in result.confusion or result.mixups or ()
        if cell.predicted
        and cell.predicted not in (cell.actual, INVALID)
        and name == (cell.actual if misses else cell.predicted)
    ]
    count, actual, said = max(mixups, key=lambda mixup: mixup[0], default=(0, "", ""))
    return (actual, said) if count and count >= (category.fn if misses else category.fp) / 4 else None
