"""What the filled-in rows mean: for each verbatim, its new labels, or that it goes."""

from collections.abc import Iterable
from dataclasses import dataclass

from etalon_reports.correcting.filled_in import DecidedRow
from etalon_reports.correcting.vocabulary import Vocabulary
from etalon_reports.correcting.words import ENGLISH, is_stand_in, term_of
from etalon_reports.errors import InputError
from etalon_reports.inputs.labelling import split_labels
from etalon_reports.inputs.names import fold
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

_MOST_FAULTS = 10
_DECISIONS = (ENGLISH.label_is_right, ENGLISH.model_is_right, ENGLISH.leave_out)


@dataclass(frozen=True)
class Decision:
    before: list[str]
    after: list[str] | None  # None leaves the verbatim out

    @property
    def relabels(self) -> bool:
        return self.after is not None and set(self.after) != set(self.before)


def decide(
    workbook: str,
    entries: Iterable[tuple[DecidedRow, list[int]]],
    etalon: Verbatims,
    vocabulary: Vocabulary,
    settings: Settings,
) -> dict[int, Decision]:
    """Each verbatim's decision, from the entries and the verbatims that each may stand for.

    One error names all the rows at fault, so that they are put right at once.
    """
    reader = _Reader(etalon, vocabulary, settings)
    decisions: dict[int, Decision] = {}
    places: dict[int, str] = {}
    faults = []
    for entry, found in entries:
        try:
            verbatim = _only(found, etalon)
            decision = reader.decision(entry, verbatim)
            if decisions.setdefault(verbatim, decision) != decision:
                raise InputError(f"{places[verbatim]} decides otherwise on the same verbatim. Keep one.")
            places.setdefault(verbatim, entry.place)
        except InputError as fault:
            faults.append(f"{workbook}, {entry.place}: {fault.args[0]}")
    if faults:
        more = [f"And {len(faults) - _MOST_FAULTS:,} more."] if len(faults) > _MOST_FAULTS else []
        raise InputError("\n".join([*faults[:_MOST_FAULTS], *more, "Nothing was written."]))
    return decisions


def _only(found: list[int], etalon: Verbatims) -> int:
    """The one verbatim that was found. None or several is an error."""
    if not found:
        raise InputError(
            f"this verbatim is not in {etalon.table.name}. Give the etalon that the report was made from or, "
            "if the verbatim was edited or removed since, empty its decision."
        )
    if len(found) > 1:
        raise InputError(
            f"{len(found)} verbatims look like this in a workbook, which cuts long texts and drops control "
            "characters. Give the very file that the report was made from, or empty this decision."
        )
    return found[0]


@dataclass(frozen=True)
class _Reader:
    """Reads one entry's decision. `seen` is always the labels that the workbook showed to its reader."""

    etalon: Verbatims
    vocabulary: Vocabulary
    settings: Settings

    def decision(self, entry: DecidedRow, verbatim: int) -> Decision:
        before = self.vocabulary.labels_of(verbatim)
        seen = self._names(entry, "actual")
        shows_labels = "actual" in entry.cells and not any(map(is_stand_in, seen))
        is_stale = shows_labels and not self.vocabulary.are_same(seen, before)
        after = self._labels(entry, seen if is_stale else before)
        if is_stale and (after is None or not self.vocabulary.are_same(after, before)):
            raise InputError(
                f"its label in {self.etalon.table.name} is not the one under {ENGLISH.actual}, so it has changed "
                "since this report. Empty its decision, or decide again in a new report."
            )
        if after is not None and self.vocabulary.are_same(after, before):
            return Decision(before, before)
        return Decision(before, None if after is None else sorted(after))

    def _labels(self, entry: DecidedRow, seen: list[str]) -> list[str] | None:
        """The labels that the decision gives, or None to leave the verbatim out."""
        cell = entry.cells["decision"]
        # A category wins over a decision's word: one may be called "Exclure", French for "leave out".
        term = None if self.vocabulary.spelling(cell) else term_of(cell)
        match term:
            case "label_is_right":
                return seen
            case "leave_out":
                return None
            case "no_topic":
                return self._checked([])
            case "model_is_right":
                answers = self._answers(entry)
                said_no_topic = self.settings.multi_topic and entry.cells.get("predicted") == ""
                if not answers and not said_no_topic:
                    raise InputError("the model gave no category that could be right. Write the category.")
                return self._checked([self._spelt(name, entry, seen) for name in answers])
        names = self._names(entry, "decision") or [cell]
        return self._checked([self._spelt(name, entry, seen) for name in names])

    def _names(self, entry: DecidedRow, heading: str) -> list[str]:
        return split_labels(entry.cells.get(heading, ""), self.settings.separator)

    def _answers(self, entry: DecidedRow) -> list[str]:
        """The model's categories; none if one is a stand-in, such as "(missing prediction)"."""
        answers = self._names(entry, "predicted")
        return [] if any(map(is_stand_in, answers)) else answers

    def _spelt(self, name: str, entry: DecidedRow, seen: list[str]) -> str:
        """The category as the etalon writes it. A label that stays keeps its spelling."""
        vocabulary = self.vocabulary
        for label in seen:
            if vocabulary.are_same([label], [name]):
                return label
        if known := vocabulary.spelling(name):
            return known
        for answer in self._answers(entry):
            if fold(answer) == fold(name):
                return answer
        nearest = vocabulary.nearest(name, _DECISIONS)
        several = f", or several joined by {self.settings.separator}" if self.settings.multi_topic else ""
        advice = (
            f'Did you mean "{nearest}"?'
            if nearest
            else f"Write {', '.join(_DECISIONS)}, or a category{several}."
        )
        raise InputError(
            f"the decision is not understood. {advice} A new category needs {setting('extra_category')}."
        )

    def _checked(self, labels: list[str]) -> list[str]:
        """The labels without repeats. It is an error if the etalon cannot hold them."""
        labels, table = list(dict.fromkeys(labels)), self.etalon.table
        if not self.settings.multi_topic and len(labels) != 1:
            raise InputError("a single-topic verbatim has exactly one category. Write one.")
        if not labels and (self.settings.empty or table.empty) == "unlabelled":
            raise InputError(
                f"in {table.name} no topic means unlabelled. Write {ENGLISH.leave_out}, or a category."
            )
        ticked = set(map(fold, self.etalon.label_columns.ticked.values()))
        if ticked and not ticked.issuperset(map(fold, labels)):
            raise InputError(f"{table.name} has no column for this category. Add one first.")
        return labels
