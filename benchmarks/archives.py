"""A store with thousands of records, made in seconds."""

import datetime as dt
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks import stores
from benchmarks.corpus import Corpus
from benchmarks.measure import Failed, measure
from benchmarks.places import OURS, cached
from etalon_reports.archive.chain import Chain
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import Input
from etalon_reports.archive.records import read_result, write_record
from etalon_reports.settings import make_settings
from etalon_reports.storage import Store


def archived(records: int) -> Path:
    """A store whose every file is scored. A quiet night costs by the record, so the etalons are small."""
    return cached(f"stores/{records}-records", lambda store: _write(store, records))


def _write(store: Path, records: int) -> None:
    stores.fill(store, Corpus(200, 10), stores.MODELS)
    measure(OURS, "run", store)
    for number, model in enumerate(sorted(store.glob("models/*"))):
        _repeat(Store(store), model, len(range(number, records, stores.MODELS)) - 1)
    measure(OURS, "run", store)
    if len(list(store.glob("archive/models/*/records/*"))) != records:
        raise Failed(f"The night found work in {store}, though every file has its record.")


def _repeat(store: Store, model: Path, count: int) -> None:
    """Follow a model's one record with more. Their rows are shuffled: new content, but the same reports."""
    chain = Chain(store, model.name)
    [first] = chain.records
    result, settings = read_result(store, first), make_settings(first.settings)
    outputs = {name: Path(store.where(first.folder), name).read_bytes() for name in first.outputs}
    header, *rows = (model / "predictions" / first.predictions.name).read_bytes().splitlines(keepends=True)
    with LocalCopies(store) as copies:
        for day in range(1, count + 1):
            date = first.predictions.date + dt.timedelta(day)
            file = model / f"predictions/{date}.csv"
            file.write_bytes(b"".join([header, *Random(day).sample(rows, len(rows))]))
            predictions = Input(
                name=file.name,
                sha256=copies.take(f"models/{model.name}/predictions/{file.name}"),
                date=date,
                modified=dt.datetime.fromtimestamp(file.stat().st_mtime, dt.UTC),
            )
            write_record(
                chain,
                copies,
                etalon=first.etalon,
                inputs=first.inputs | {"predictions": predictions},
                settings=settings,
                result=replace(result, date=date),
                outputs=outputs,
                basis="",
                beside=first.beside,
            )
    chain.save_summary()
