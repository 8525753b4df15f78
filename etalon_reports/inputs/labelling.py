"""What is recorded beside a label: who gave it, whether it was rejected, and whether it was reviewed."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import Flags, Ints, category_of, marked, pair, sorted_unique, verbatim_of
from etalon_reports.inputs.cells import is_one_of
from etalon_reports.inputs.headings import plain
from etalon_reports.inputs.table import Batch, Table

_LABELLER = re.compile(
    r"(annotator|labell?er|rater|coder|worker)(id|name|email)?|(labell?ed|annotated|completed)by"
)
# Columns that judge a row's label: their names, their words for a label that stands, and for one that does not.
_VERDICTS = (
    ("answer", ("accept",), ("reject", "ignore")),
    ("wascancell?ed", ("false", "0"), ("true", "1")),
    (
        "(label|annotation)status",
        ("accepted", "approved", "submitted", "completed", "validated", "pending", "draft"),
        ("rejected", "discarded", "skipped"),
    ),
)

# The column that `correct` adds. A cell never starts with a category, so no reader takes it for answers.
REVIEW_COLUMN = "ETALON_REVIEW"
CONFIRMED = "confirmed"
_WAS = "was:"


def find_review(table: Table) -> int | None:
    return next((at for at, name in enumerate(table.columns) if plain(name) == plain(REVIEW_COLUMN)), None)


def changed_from(labels: Iterable[str], separator: str) -> str:
    """The review cell of a verbatim that had these labels before it was corrected."""
    return f"{_WAS} {f' {separator} '.join(labels)}".rstrip()


def former_labels(review: str, separator: str) -> list[str] | None:
    """The labels that a review cell remembers, or None if they were not changed."""
    return split_labels(review.removeprefix(_WAS), separator) if review.startswith(_WAS) else None


def split_labels(cell: str, separator: str) -> list[str]:
    return [name.strip() for name in cell.split(separator) if name.strip()]


def find_labeller(table: Table) -> int | None:
    return next((at for at, name in enumerate(table.columns) if _LABELLER.fullmatch(plain(name))), None)


def find_verdicts(table: Table) -> dict[int, tuple[str, ...]]:
    """The columns that judge labels, each with its words for a rejection."""
    return {
        at: rejections
        for at, name in enumerate(table.columns)
        for pattern, approvals, rejections in _VERDICTS
        if re.fullmatch(pattern, plain(name))
        and is_one_of(table.sample.text(at), ("", *approvals, *rejections)).mean() > 0.5
    }


def rejected_rows(batch: Batch, verdicts: dict[int, tuple[str, ...]]) -> Flags:
    rejected = np.zeros(batch.rows.size, bool)
    for at, words in verdicts.items():
        rejected |= is_one_of(batch.text(at), words)
    return rejected


def find_disputes(
    labellers: pa.ChunkedArray, verbatim: Ints, counted: Flags, row: Ints, category: Ints
) -> Ints:
    """The verbatims that one labeller gave a category and another did not.

    The first three have an element for each row of the file, and the last two for each label.
    """
    who = labellers.combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)
    # An opinion is what one labeller said of one verbatim, on however many rows.
    opinions, opinion = np.unique(verbatim * (who.max() + 1) + who, return_inverse=True)
    subject = opinions // (who.max() + 1)
    voices = np.bincount(subject[marked(opinion[counted], opinions.size)])
    said = sorted_unique(pair(opinion[row], category))
    labels, votes = np.unique(pair(subject[verbatim_of(said)], category_of(said)), return_counts=True)
    return sorted_unique(verbatim_of(labels[votes < voices[verbatim_of(labels)]]))
