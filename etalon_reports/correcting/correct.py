"""An etalon and a filled-in workbook in; a corrected etalon out, with an account of what changed."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from etalon_reports.arrays import category_of, marked, pair, sorted_unique, verbatim_of
from etalon_reports.correcting.decisions import Decision, decide
from etalon_reports.correcting.filled_in import read_filled_in
from etalon_reports.correcting.finding import find_verbatims
from etalon_reports.correcting.main_topics import MainTopics
from etalon_reports.correcting.notes import Notes
from etalon_reports.correcting.rewriting import Rewriter
from etalon_reports.correcting.saving import ENDINGS, save
from etalon_reports.correcting.vocabulary import Vocabulary
from etalon_reports.errors import InputError
from etalon_reports.inputs.etalon import check_etalon
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.headings import places
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.source import Source, sha256_of
from etalon_reports.inputs.table import Table
from etalon_reports.inputs.verbatims import Verbatims, read_verbatims
from etalon_reports.scratch import private_folder
from etalon_reports.settings import Settings, listed, make_settings, overlay

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Relabelling:
    row: int  # in the former etalon
    before: tuple[str, ...]
    after: tuple[str, ...] | None  # None: it was left out


@dataclass(frozen=True)
class Corrected:
    """What `correct` did. It holds no verbatim's text."""

    file: Path
    verbatims: int
    confirmed: int
    changes: tuple[Relabelling, ...]
    new_categories: tuple[str, ...]


def correct(source: Source, workbook: Source, out: Path, options: Mapping[str, Any]) -> Corrected:
    """Write the etalon to `out`, with the workbook's decisions applied.

    The etalon is read as the workbook's evaluation read it, except where `options` say otherwise.
    """
    if out.suffix.lower() not in ENDINGS:
        raise InputError(f"{out.name} must end in one of {', '.join(ENDINGS)}, which chooses its form.")
    if out.exists():
        raise InputError(f"{out} already exists, and is never overwritten. Choose another name.")
    entries, notes = read_filled_in(workbook)
    settings = make_settings(overlay(notes.settings, options))
    names = Names({}, [*settings.rename, *settings.rename.values()])
    log.info("Reading %s", source.name)
    with _opened(source, names, settings, notes.by_row) as (whole, etalon, path), private_folder() as folder:
        is_same_file = path is not None and sha256_of(path) == notes.etalon_sha256
        if etalon.known_by == "row" and notes.etalon_sha256 and not is_same_file:
            raise InputError(
                f"{source.name} has no texts, so its verbatims are known by their rows, and it is not the file "
                "that the report was made from. Give that file."
            )
        if notes == Notes() and not settings.multi_topic:  # with no notes, the mode is only a guess
            check_etalon(etalon, settings)
        vocabulary = Vocabulary(etalon, names, settings)
        found = find_verbatims(entries, etalon, is_same_file=is_same_file)
        decisions = decide(workbook.name, zip(entries, found, strict=True), etalon, vocabulary, settings)
        if sum(decision.after is None for decision in decisions.values()) == etalon.size:
            raise InputError(f"{workbook.name} would leave no verbatim in the etalon. Keep at least one.")
        topics = MainTopics(etalon, vocabulary, settings) if settings.group_column else None
        rewriter, draft = Rewriter(whole, etalon, settings, topics), folder / out.name
        log.info("Writing %s", out.name)
        try:
            save(rewriter.batches(decisions), rewriter, whole, settings.separator, draft)
            with _opened(Source(draft), names, settings, notes.by_row) as (_, written, _):
                _check_reads_back(written, etalon, decisions, names)
            _create(draft, out)
        except OSError as error:
            raise InputError(f"{out} cannot be written: {error.strerror}.") from None
    if source.name.lower().endswith((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")):
        log.warning(
            "%s has only the table's values. Keep %s for its formulas, formatting and other sheets.",
            out.name,
            source.name,
        )
    _warn_of_next_run(etalon, written, decisions, settings)
    return _account(out, etalon, written.size, decisions, vocabulary)


@contextmanager
def _opened(
    source: Source, names: Names, settings: Settings, by_row: bool
) -> Iterator[tuple[Table, Verbatims, Path | None]]:
    """The table with the columns that the settings ignore, its verbatims, and its local file."""
    with open_table(source, settings.model_copy(update={"ignore_column": None})) as (whole, path):
        table = whole.without(places(whole.columns, listed(settings.ignore_column)))
        yield whole, read_verbatims(table, names, settings, by_row=by_row), path


def _check_reads_back(
    written: Verbatims, etalon: Verbatims, decisions: Mapping[int, Decision], names: Names
) -> None:
    """Raise InputError unless the new file reads back as the old etalon with the decisions applied."""
    gone = [verbatim for verbatim, decision in decisions.items() if decision.after is None]
    kept = ~marked(np.array(gone, np.int64), etalon.size)
    decided = [
        (verbatim, names.add(label, "", 0, role="settings", count=0))
        for verbatim, decision in decisions.items()
        for label in decision.after or ()
    ]
    verbatims, categories = np.array(decided, np.int64).reshape(-1, 2).T
    untouched = etalon.pairs[~np.isin(verbatim_of(etalon.pairs), list(decisions))]
    pairs = np.concatenate([untouched, pair(verbatims, categories)])
    new_number = np.cumsum(kept) - 1  # of each verbatim, once those before it are left out
    expected = sorted_unique(pair(new_number[verbatim_of(pairs)], category_of(pairs)))
    same_verbatims = etalon.known_by == "row" or np.array_equal(written.keys, etalon.keys[kept])
    if not (same_verbatims and np.array_equal(written.pairs, expected)):
        raise InputError(
            f"{written.table.name} would not read back with the same texts and labels, so it was not written. "
            "Choose another ending, at best the etalon's own."
        )


def _create(draft: Path, out: Path) -> None:
    """Copy the draft to `out`, which must not exist."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("rb") as content:
        file = out.open("xb")
        try:
            with file:
                shutil.copyfileobj(content, file)
        except BaseException:
            out.unlink()  # half an etalon would pass for a whole one
            raise


def _warn_of_next_run(
    etalon: Verbatims, written: Verbatims, decisions: Mapping[int, Decision], settings: Settings
) -> None:
    """Warn where the new etalon cannot be scored in the same way as the old one."""
    name = written.table.name
    if settings.match == "row" and written.rows.size != etalon.rows.size:
        log.warning("%s has fewer rows, so predictions that match by row must be made again.", name)
    if etalon.table.sheets and not written.table.sheets:
        log.warning("%s is one table, so leave out the sheet setting when you score it.", name)
    if np.unique(category_of(etalon.pairs)).size > np.unique(category_of(written.pairs)).size:
        log.warning("%s has fewer categories. No alarm or target can watch one that is gone.", name)
    empty_has_meaning = settings.empty or etalon.label_columns.ticked
    if not empty_has_meaning and any(decision.after == [] for decision in decisions.values()):
        log.warning('%s has verbatims with no topic, so score it with the setting empty = "no-topic".', name)


def _account(
    out: Path, etalon: Verbatims, size: int, decisions: Mapping[int, Decision], vocabulary: Vocabulary
) -> Corrected:
    changes = [
        Relabelling(
            int(etalon.rows[etalon.first[verbatim]]),
            tuple(map(vocabulary.shown, decision.before)),
            None if decision.after is None else tuple(map(vocabulary.shown, decision.after)),
        )
        for verbatim, decision in decisions.items()
        if decision.after is None or decision.relabels
    ]
    new = {label for each in decisions.values() for label in each.after or () if vocabulary.is_new(label)}
    changes.sort(key=lambda change: change.row)
    return Corrected(out, size, len(decisions) - len(changes), tuple(changes), tuple(sorted(new)))
