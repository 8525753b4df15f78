"""Reading: an etalon once, then any number of predictions files against it."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace

from etalon_reports.errors import InputError
from etalon_reports.evaluation.answers import selectable
from etalon_reports.evaluation.result import File, FileRole
from etalon_reports.evaluation.source_cells import keep_readable
from etalon_reports.inputs import main_topics
from etalon_reports.inputs.coverage import refuse_garbled_names
from etalon_reports.inputs.etalon import Etalon, check_etalon
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import Predictions, read_predictions
from etalon_reports.inputs.source import Source, sha256_of
from etalon_reports.inputs.table import Table
from etalon_reports.inputs.verbatims import Verbatims, read_verbatims
from etalon_reports.settings import Settings, listed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    """The files read so far. Each step returns a new one, so that an earlier one can be used again."""

    settings: Settings
    files: dict[FileRole, File]
    tables: dict[FileRole, Table]
    names: Names  # the category names met in all of them
    etalon: Etalon
    main_topics: dict[str, str]  # from a column of their own, by each category's folded name
    training: Verbatims | None = None


@dataclass(frozen=True)
class Inputs(Loaded):
    """All that one evaluation reads."""

    predictions: Predictions = field(kw_only=True)
    fallback: int | None = field(kw_only=True)


@contextmanager
def load_etalon(source: Source, settings: Settings, *, side_by_side: bool = False) -> Iterator[Loaded]:
    """Read the etalon, and keep its file open. `side_by_side` says that it holds the predictions too."""
    names = Names(
        settings.rename, [*settings.categories, *listed(settings.fallback), *listed(settings.extra_category)]
    )
    with open_and_hash(source, "etalon", settings) as (table, describe):
        verbatims = read_verbatims(table, names, settings, by_row=side_by_side or settings.match == "row")
        etalon = check_etalon(verbatims, settings)
        topics = main_topics.from_column(verbatims, names, settings) if settings.group_column else {}
        yield Loaded(settings, {"etalon": describe()}, {"etalon": table}, names, etalon, topics)


def load_training(loaded: Loaded, source: Source) -> Loaded:
    if loaded.etalon.verbatims.known_by != "text":
        raise InputError(
            f"{loaded.files['etalon'].name} has no text to look for in a training file. Leave that out."
        )
    names = deepcopy(loaded.names)
    with open_and_hash(source, "training", loaded.settings) as (table, describe):
        training = read_verbatims(table, names, loaded.settings, role="training")
        files, tables = {**loaded.files, "training": describe()}, {**loaded.tables, "training": table}
    return replace(loaded, files=files, tables=tables, names=names, training=training)


def load_predictions(loaded: Loaded, source: Source | None) -> Inputs:
    """Read the predictions against the etalon. With no `source`, they are in the etalon's own file."""
    settings, verbatims = loaded.settings, loaded.etalon.verbatims
    names, files, tables = deepcopy(loaded.names), dict(loaded.files), dict(loaded.tables)
    if source is None:
        predictions = read_predictions(verbatims.table, verbatims, names, settings, selectable(settings))
    else:
        with open_and_hash(source, "predictions", settings) as (table, describe):
            predictions = read_predictions(table, verbatims, names, settings, selectable(settings))
            files["predictions"], tables["predictions"] = describe(), table
    if settings.multi_topic:
        names.refuse_joined()
    if guessed := next((table for table in tables.values() if table.guessed_encoding()), None):
        refuse_garbled_names(guessed, names)
    fallback = names.add_fallback(settings.fallback)
    return Inputs(
        settings,
        files,
        tables,
        names,
        loaded.etalon,
        loaded.main_topics,
        loaded.training,
        predictions=predictions,
        fallback=fallback,
    )


@contextmanager
def open_and_hash(
    source: Source, role: FileRole, settings: Settings
) -> Iterator[tuple[Table, Callable[[], File]]]:
    """The table, and a function that waits for its hash, which is worked out beside the reading."""
    log.info("Reading %s", source.name)
    with open_table(source, settings) as (table, path), ThreadPoolExecutor(1) as hashing:
        digest = hashing.submit(lambda: source.sha256 or (sha256_of(path) if path else None))
        yield table, lambda: File(role, table.name, digest.result())
    keep_readable(table, source, settings)
