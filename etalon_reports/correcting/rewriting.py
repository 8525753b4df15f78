"""The etalon's table with the decisions written into it, in the shape that it has."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from etalon_reports.arrays import marked
from etalon_reports.correcting.decisions import Decision
from etalon_reports.correcting.main_topics import MainTopics
from etalon_reports.inputs import labelling
from etalon_reports.inputs.names import Names, fold
from etalon_reports.inputs.table import ITEM, Batch, Table
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings

Cells = list[str]


class Rewriter:
    """Makes the corrected table. `whole` is the etalon's table, including the columns that the settings ignore."""

    def __init__(
        self, whole: Table, etalon: Verbatims, settings: Settings, topics: MainTopics | None
    ) -> None:
        self._whole, self._etalon, self._settings, self._topics = whole, etalon, settings, topics
        review = labelling.find_review(whole)
        self._review = len(whole.columns) if review is None else review
        self.columns = [*whole.columns, labelling.REVIEW_COLUMN] if review is None else list(whole.columns)
        # The place in `whole` of each column that was read.
        read = [at for at, name in enumerate(whole.columns) if name not in etalon.table.ignored]
        self.label_columns = [read[at] for at in etalon.label_columns.named]
        self.is_multi_topic = settings.multi_topic
        # Label Studio's one question is read through a copy called CATEGORY.
        questions = whole.questions or ()
        self._copies = [
            at
            for at, name in enumerate(whole.columns)
            if len(questions) == 1 and name in (*questions, "CATEGORY")
        ]
        self.text_column = None if etalon.text_column is None else read[etalon.text_column]
        self.topic_column = None if topics is None else read[topics.column]
        self._ticked = {read[at]: fold(name) for at, name in etalon.label_columns.ticked.items()}

    def batches(self, decisions: Mapping[int, Decision]) -> Iterator[list[pa.Array]]:
        """The columns of each batch of the new table."""
        replacements = self._replacements(decisions)
        replaced = np.array(list(replacements))
        for batch in self._whole:
            decided = np.isin(batch.rows, replaced)
            new = [(number, row) for number in batch.rows[decided].tolist() for row in replacements[number]]
            kept = batch.keep(~decided)
            order = np.argsort([*kept.rows.tolist(), *(number for number, _ in new)], kind="stable")
            yield [
                pa.concat_arrays([cells, pa.array([row[at] for _, row in new], pa.string())]).take(order)
                for at, cells in enumerate(self._cells(kept))
            ]

    def _cells(self, batch: Batch) -> list[pa.Array]:
        """The batch's columns, with an empty review column if the etalon has none yet."""
        cells = [batch.text(at) for at in range(len(self._whole.columns))]
        if len(cells) < len(self.columns):
            cells.append(pa.repeat("", batch.rows.size))
        return cells

    def _replacements(self, decisions: Mapping[int, Decision]) -> dict[int, list[Cells]]:
        """For each row of a decided verbatim, by its number: the rows that take its place."""
        etalon = self._etalon
        own = marked(np.array(list(decisions)), etalon.size)[etalon.verbatim] & (etalon.verbatim >= 0)
        verbatim_at = dict(zip(etalon.rows[own].tolist(), etalon.verbatim[own].tolist(), strict=True))
        verdicts = {
            at: words
            for at, words in labelling.find_verdicts(self._whole).items()
            if at not in self.label_columns and self.columns[at] not in etalon.table.ignored
        }
        rows: dict[int, dict[int, Cells]] = defaultdict(dict)
        for batch in self._whole:
            kept = batch.keep(np.isin(batch.rows, etalon.rows[own]))
            cells = zip(*(column.to_pylist() for column in self._cells(kept)), strict=True)
            rejected = labelling.rejected_rows(kept, verdicts)
            for number, row, is_rejected in zip(kept.rows.tolist(), cells, rejected, strict=True):
                # A rejected row's label does not count, so it stays as it is.
                if not is_rejected or decisions[verbatim_at[number]].after is None:
                    rows[verbatim_at[number]][number] = list(row)
        return {
            number: new
            for verbatim, old in rows.items()
            for number, new in zip(old, self._apply(decisions[verbatim], list(old.values())), strict=True)
        }

    def _apply(self, decision: Decision, rows: list[Cells]) -> list[list[Cells]]:
        """What takes the place of each of one verbatim's rows."""
        if decision.after is None:
            return [[] for _ in rows]
        review = self._review_cell(decision.before, decision.after, rows)
        for row in rows:
            row[self._review] = review
        if not decision.relabels:
            return [[row] for row in rows]
        if self._has_a_row_for_each_topic:
            return self._one_label_a_row(rows, decision.after)
        return [[self._labelled(row, decision.after)] for row in rows]

    def _review_cell(self, before: list[str], after: list[str], rows: list[Cells]) -> str:
        """The review column's cell: "confirmed", or the labels from before the very first correction."""
        separator = self._settings.separator
        earlier = (labelling.former_labels(row[self._review].strip(), separator) for row in rows)
        first = next((labels for labels in earlier if labels is not None), before)
        is_same = set(map(fold, first)) == set(map(fold, after))
        return labelling.CONFIRMED if is_same else labelling.changed_from(first, separator)

    @cached_property
    def _has_a_row_for_each_topic(self) -> bool:
        """Does the etalon give each topic of a verbatim its own row, and may rows be added and removed?

        They may not if each row is one labeller's opinion, or if predictions are matched by row.
        """
        etalon, settings = self._etalon, self._settings
        is_long = (
            len(self.label_columns) == 1 and etalon.piped_row is None and etalon.label_counts().max() > 1
        )
        is_fixed = settings.match == "row" or labelling.find_labeller(etalon.table) is not None
        return bool(settings.multi_topic and is_long and not is_fixed)

    def _one_label_a_row(self, rows: list[Cells], labels: list[str]) -> list[list[Cells]]:
        """What takes the place of each row, so that every label has a row. Rows that are right stay."""
        held = [fold(row[self.label_columns[0]]) for row in rows]
        wanted = set(map(fold, labels))
        lacking = [label for label in labels if fold(label) not in held]
        new = [[row] if label in wanted else [] for row, label in zip(rows, held, strict=True)]
        for row, in_its_place in zip(rows, new, strict=True):
            if not in_its_place:
                relabelled = self._labelled(row, [lacking.pop(0)] if lacking else labels[:1])
                # A spare row goes, unless it holds something of its own, such as an ID.
                if [relabelled] not in new:
                    in_its_place.append(relabelled)
        new[-1] += [self._labelled(rows[-1], [label]) for label in lacking]
        return new

    def _labelled(self, row: Cells, labels: list[str]) -> Cells:
        """A copy of the row, with these labels."""
        row, wanted = list(row), set(map(fold, labels))
        for at, name in self._ticked.items():
            yes, no = self._yes_and_no
            if not labels:
                no = no or "0"  # a row of empty cells would be unlabelled
            row[at] = yes if name in wanted else no
        for place, at in enumerate(self.label_columns):
            # Each column takes one label, and the last takes the rest.
            own = labels[place:] if at == self.label_columns[-1] else labels[place : place + 1]
            row[at] = self._label_cell(own, row[at])
            # Main topics are read beside the first column of categories only.
            if self._topics and self.topic_column is not None and place == 0:
                row[self.topic_column] = self._label_cell(self._topics.beside(own), row[self.topic_column])
        if set(self._copies) & set(self.label_columns):
            for at in self._copies:
                row[at] = row[self.label_columns[0]]
        return row

    def _label_cell(self, labels: list[str], old: str) -> str:
        """The labels as one cell, joined as the etalon joins them."""
        mark = self._whole.separator
        was_a_list = old.startswith(("['", '["', "[]"))
        if was_a_list or (mark and any(mark in label for label in labels)):
            return json.dumps(labels, ensure_ascii=False)
        return (mark or (ITEM if self._whole.has_lists else self._settings.separator)).join(labels)

    @cached_property
    def _yes_and_no(self) -> tuple[str, str]:
        """How the etalon's 0/1 columns write yes and no: as 1 and 0, or as x and an empty cell."""
        columns, sample = self._etalon.label_columns, self._etalon.table.sample
        for at, name in columns.ticked.items():
            one_column = replace(columns, ticked={at: name})
            labels = one_column.read(sample, np.ones(sample.rows.size, bool), Names({}), "training")
            ticked = marked(labels.cell, sample.rows.size)
            if ticked.any() and not ticked.all():
                cells = sample.text(at)
                return cells.filter(ticked)[0].as_py(), max(cells.filter(~ticked).to_pylist())
        return "1", "0"
