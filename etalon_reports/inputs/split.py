"""One labelled file in; a training file and an etalon out, with no verbatim in both."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from etalon_reports.arrays import Flags, category_of, verbatim_of
from etalon_reports.errors import InputError
from etalon_reports.inputs.categories import Categories
from etalon_reports.inputs.columns import refuse_unused_options
from etalon_reports.inputs.etalon import check_etalon
from etalon_reports.inputs.forms import open_table
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.source import Source
from etalon_reports.inputs.verbatims import Verbatims, read_verbatims
from etalon_reports.inputs.writing import csv_writer, joined
from etalon_reports.settings import Settings


@dataclass(frozen=True)
class CategorySplit:
    category: str
    training: int
    etalon: int


@dataclass(frozen=True)
class Split:
    files: tuple[Path, Path]
    training: int
    etalon: int
    unusable: int  # rows with no text, and unlabelled or conflicting verbatims: they stay in training
    shares: tuple[CategorySplit, ...]


def split(source: Source, folder: Path, settings: Settings, share: float, seed: int) -> Split:
    files = folder / "training.csv", folder / "etalon.csv"
    if not 0 < share < 1:
        raise InputError("--etalon-share must be between 0 and 1: write 20% as 0.2.")
    for file in files:
        if file.exists():
            raise InputError(f"{file} already exists, and is never overwritten. Choose another --out folder.")
    names = Names({})
    with open_table(source, settings) as (table, _):
        refuse_unused_options([table], settings)
        verbatims = read_verbatims(table, names, settings, role="training")
        # Whatever an empty multi-topic cell means, both sides should get their share of them.
        usable = check_etalon(
            verbatims, settings.model_copy(update={"empty": table.empty or "no-topic"})
        ).labelled
        if settings.multi_topic:
            names.refuse_joined()
        tested = _choose(verbatims, usable, [name.shown for name in names.all], share, seed)
        if not tested.any():
            raise InputError(f"{table.name} is too small to split: no category has two verbatims.")
        _write(verbatims, tested, files, settings.separator)

    categories, sides = Categories(names, None, [verbatims], None), (usable & ~tested, tested)
    totals = (
        categories.totals(verbatims.pairs[side[verbatim_of(verbatims.pairs)]]).tolist() for side in sides
    )
    unusable = int((~usable).sum() + (verbatims.verbatim < 0).sum())
    return Split(
        files,
        int(sides[0].sum()),
        int(tested.sum()),
        unusable,
        tuple(map(CategorySplit, categories.shown, *totals)),
    )


def _choose(verbatims: Verbatims, usable: Flags, names: list[str], share: float, seed: int) -> Flags:
    """For each verbatim: does it go to the etalon?

    The rarest category picks first. Each later one makes up its share from the verbatims that are still free.
    """
    salt = np.uint64(xxh3_64_intdigest(str(seed).encode()))
    lot = (verbatims.keys ^ salt) * np.uint64(0x9E3779B97F4A7C15)  # by text, so the order of rows is nothing
    verbatim, category = verbatim_of(verbatims.pairs), category_of(verbatims.pairs)
    order = np.lexsort((lot[verbatim], category))
    order = order[usable[verbatim[order]]]
    groups = np.split(verbatim[order], np.cumsum(np.bincount(category[order], minlength=len(names))))
    no_topic = np.flatnonzero(usable & (verbatims.label_counts() == 0))
    groups[-1] = no_topic[np.argsort(lot[no_topic])]

    tested, free = np.zeros(verbatims.size, bool), usable.copy()
    for _, members in sorted(
        zip([*names, ""], groups, strict=True), key=lambda named: (named[1].size, named[0])
    ):
        wanted = min(max(math.floor(share * members.size + 0.5), 1), members.size - 1)
        tested[members[free[members]][: max(wanted - tested[members].sum(), 0)]] = True
        free[members] = False
    return tested


def _write(verbatims: Verbatims, tested: Flags, files: tuple[Path, Path], separator: str) -> None:
    table, created = verbatims.table, []
    in_etalon = (verbatims.verbatim >= 0) & tested[verbatims.verbatim]
    schema = pa.schema([(name, pa.string()) for name in table.columns])
    labels = verbatims.label_columns.named if table.has_lists else []
    try:
        files[0].parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            writers = []
            for file in files:
                output = stack.enter_context(file.open("xb"))
                created.append(file)
                writers.append(stack.enter_context(csv_writer(output, schema)))
            for batch in table:
                cells = [joined(batch.text(at), separator, at in labels) for at in range(len(schema))]
                here = in_etalon[np.searchsorted(verbatims.rows, batch.rows)]
                for writer, side in zip(writers, (~here, here), strict=True):
                    writer.write(pa.record_batch(cells, schema=schema).filter(side))
    except BaseException as error:
        for file in created:  # half a training file would pass for a whole one
            file.unlink()
        if isinstance(error, OSError):
            raise InputError(f"The files cannot be written to {files[0].parent}: {error.strerror}.") from None
        raise
