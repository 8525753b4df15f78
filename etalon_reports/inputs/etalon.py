"""Which of an etalon's verbatims can be scored: the rules on empty and conflicting categories."""

from dataclasses import dataclass

import numpy as np

from etalon_reports.arrays import Flags
from etalon_reports.errors import InputError
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class Etalon:
    verbatims: Verbatims
    unlabelled: Flags
    conflicting: Flags

    @property
    def labelled(self) -> Flags:
        return ~(self.unlabelled | self.conflicting)


def looks_multi_topic(with_several: int, verbatims: int) -> bool:
    return with_several > 1 and with_several > 0.05 * verbatims


def check_etalon(verbatims: Verbatims, settings: Settings) -> Etalon:
    table, counts = verbatims.table, verbatims.label_counts()
    empty, several = counts == 0, counts > 1
    nothing = np.zeros(verbatims.size, bool)
    if empty.all():
        raise InputError(f"{table.name} has no row with both a text and a category. Check its columns.")
    if settings.multi_topic:
        meaning = settings.empty or table.empty
        if meaning is None and empty.any():
            raise table.error(
                verbatims.row_of(empty),
                f"the category is empty ({empty.sum():,} in all). Say what that means: --empty no-topic "
                "scores such verbatims as having no topic, and --empty unlabelled leaves them out.",
            )
        return Etalon(verbatims, empty if meaning == "unlabelled" else nothing, nothing)
    if verbatims.piped_row is not None:
        raise table.error(
            verbatims.piped_row,
            "the cell holds several categories. If a verbatim can have several, give --multi-topic "
            "(multi_topic = true). If the mark is part of one name, choose another --separator.",
        )
    if looks_multi_topic(int(several.sum()), verbatims.size) or not (counts == 1).any():
        raise table.error(
            verbatims.row_of(several),
            f"this verbatim has different categories on different rows ({several.sum():,} of "
            f"{verbatims.size:,} do). If a verbatim can have several, give --multi-topic (multi_topic = true).",
        )
    return Etalon(verbatims, empty, several)
