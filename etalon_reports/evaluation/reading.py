"""Reads all the files of one evaluation, under one set of category names."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from etalon_reports.errors import BaselineError, InputError
from etalon_reports.evaluation.answers import reach
from etalon_reports.evaluation.result import File, Role
from etalon_reports.inputs.columns import refuse_unused_options
from etalon_reports.inputs.coverage import refuse_garbled_names
from etalon_reports.inputs.etalon import Etalon, check_etalon
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import Predictions, read_predictions
from etalon_reports.inputs.source import Source, sha256_of
from etalon_reports.inputs.table import Table
from etalon_reports.inputs.verbatims import Verbatims, read_verbatims
from etalon_reports.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files:
    etalon: Source
    predictions: Source | None = None  # None when the etalon's file holds them too
    training: Source | None = None
    baseline: Source | None = None
    baseline_training: Source | None = None  # what the baseline's model learned from


@dataclass(frozen=True)
class Inputs:
    files: tuple[File, ...]
    names: Names
    fallback: int | None
    etalon: Etalon
    predictions: Predictions
    training: Verbatims | None
    baseline: Predictions | None
    baseline_training: Verbatims | None


@contextmanager
def blamed_on_baseline() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BaselineError(f"The baseline cannot be used. {error}") from None


def read_inputs(files: Files, settings: Settings) -> Inputs:
    names = Names(settings.rename)
    # The hashing thread is left first, while the temporary copies that it reads still exist.
    with ExitStack() as stack, ThreadPoolExecutor(1) as hashing:
        tables: dict[Role, Table] = {}
        hashes: dict[Role, Future[str] | str | None] = {}

        def opened(role: Role) -> Table:
            source: Source = getattr(files, role)
            log.info("Reading %s", source.name)
            tables[role], path = stack.enter_context(open_table(source, settings))
            hashes[role] = source.sha256 or (hashing.submit(sha256_of, path) if path else None)
            return tables[role]

        def learned(role: Role) -> Verbatims | None:
            if getattr(files, role) is None:
                return None
            if verbatims.known_by != "text":
                raise InputError(
                    f"{files.etalon.name} has no text to look for in a training file. Leave that out."
                )
            return read_verbatims(opened(role), names, settings, role="training")

        one_file = files.predictions is None or files.predictions.is_same(files.etalon)
        verbatims = read_verbatims(
            opened("etalon"), names, settings, by_row=one_file or settings.match == "row"
        )
        etalon = check_etalon(verbatims, settings)
        answers = verbatims.table if one_file else opened("predictions")
        predictions = read_predictions(answers, verbatims, names, settings, reach(settings))
        training = learned("training")
        if settings.multi_topic:
            names.refuse_joined()
        with blamed_on_baseline():
            baseline = None
            if files.baseline:
                baseline = read_predictions(opened("baseline"), verbatims, names, settings, reach(settings))
            same_training = files.baseline_training and files.baseline_training.is_same(files.training)
            baseline_training = None if same_training else learned("baseline_training")
            if settings.multi_topic:
                names.refuse_joined()
        refuse_unused_options(list(tables.values()), settings)
    if guessed := next((table for table in tables.values() if table.guessed_encoding()), None):
        refuse_garbled_names(guessed, names)
    fallback = names.add_fallback(settings.fallback)
    return Inputs(
        files=tuple(
            File(role, tables[role].name, digest.result() if isinstance(digest, Future) else digest)
            for role, digest in hashes.items()
        ),
        names=names,
        fallback=fallback,
        etalon=etalon,
        predictions=predictions,
        training=training,
        baseline=baseline,
        baseline_training=baseline_training,
    )
