"""Which of an etalon's verbatims can be scored: the rules on empty and conflicting categories."""

import logging
from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags
from etalon_reports.errors import InputError
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)
_LISTED = 10


@dataclass(frozen=True)
class Etalon:
    verbatims: Verbatims
    unlabelled: Flags
    conflicting: Flags

    @property
    def labelled(self) -> Flags:
        return ~(self.unlabelled | self.conflicting)

    def disputed_rows(self, limit: int) -> list[int]:
        """The first row of each verbatim whose labellers disagree, in the order of the file."""
        verbatims = self.verbatims
        return verbatims.rows[verbatims.first[verbatims.earliest(verbatims.disputed, limit)]].tolist()


def looks_multi_topic(with_several: int, verbatims: int) -> bool:
    return with_several > 1 and with_several > 0.05 * verbatims


def check_etalon(verbatims: Verbatims, settings: Settings) -> Etalon:
    """The etalon, with the verbatims that cannot be scored marked. Raises where the labels are ambiguous."""
    if not verbatims.pairs.size:
        raise InputError(
            f"{verbatims.table.name} has no row with both a text and a category. Check its columns."
        )
    etalon = _multi_topic(verbatims, settings) if settings.multi_topic else _single_topic(verbatims)
    if verbatims.disputed.any():
        outcome = "Their categories are united" if settings.multi_topic else "They are left out"
        log.warning("%s %s.", _disagreement(etalon), outcome)
    return etalon


def _multi_topic(verbatims: Verbatims, settings: Settings) -> Etalon:
    empty = (verbatims.label_counts() == 0) & ~verbatims.rejected
    meaning = settings.empty or verbatims.table.empty
    if meaning is None and (unexplained := empty & ~verbatims.no_topic).any():
        raise verbatims.table.error(
            verbatims.row_of(unexplained),
            f"the category is empty ({unexplained.sum():,} in all). Say what that means: "
            f"{setting('empty', 'no-topic')} "
            f"scores such verbatims as having no topic, and {setting('empty', 'unlabelled')} leaves them out.",
        )
    unlabelled = verbatims.rejected | (empty & (meaning == "unlabelled"))
    return Etalon(verbatims, unlabelled, np.zeros(verbatims.size, bool))


def _single_topic(verbatims: Verbatims) -> Etalon:
    table, counts = verbatims.table, verbatims.label_counts()
    etalon = Etalon(verbatims, counts == 0, counts > 1)
    advice = f"If a verbatim can have several, give {setting('multi_topic', True)}."
    if verbatims.piped_row is not None:
        raise table.error(
            verbatims.piped_row, f"it has several categories. {advice}{_other_reading(verbatims)}"
        )
    several, disputed = int(etalon.conflicting.sum()), int(verbatims.disputed.sum())
    if looks_multi_topic(several, verbatims.size) or not (counts == 1).any():
        if disputed > several / 2:
            raise InputError(
                f"{_disagreement(etalon)} That is too many to leave out. Settle them, and keep one label for each."
            )
        raise table.error(
            verbatims.row_of(etalon.conflicting),
            f"this verbatim has different categories on different rows ({several:,} of {verbatims.size:,} do). "
            f"{advice}",
        )
    return etalon


def _other_reading(verbatims: Verbatims) -> str:
    """Advice for the case that a row's several categories are really one."""
    labels = verbatims.label_columns
    if labels.ticked:
        return f" If a column of 0s and 1s is no category, name it with {setting('ignore_column')}."
    if len(labels.named) > 1:
        names = " and ".join(map(labels.columns.shown, labels.named))
        return f" If only one of {names} counts, name it with {setting('category_column')}."
    return (
        ""
        if verbatims.table.has_lists
        else f" If the mark is part of one name, choose another {setting('separator')}."
    )


def _disagreement(etalon: Etalon) -> str:
    verbatims, count = etalon.verbatims, int(etalon.verbatims.disputed.sum())
    table = verbatims.table
    rows = [table.place(row).removeprefix(f"{table.name}, ") for row in etalon.disputed_rows(_LISTED)]
    more = f" and {count - _LISTED:,} more" if count > _LISTED else ""
    return f"{table.name}: labellers disagree on {count:,} of {verbatims.size:,} verbatims: {', '.join(rows)}{more}."
