"""Writing a record so that it is whole or absent, and reading it back.

The folder is written first, under a name of its own and with a mark in pending/. Creating the
next link of the chain is the one step that makes it a record.
"""

import secrets
from collections.abc import Mapping
from functools import lru_cache

from etalon_reports.archive.chain import Chain, DamageError, encode, link_path
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import MODELS, Figures, Input, Record
from etalon_reports.evaluation.result import RULES, FileRole, Result
from etalon_reports.settings import Settings
from etalon_reports.storage import Store, sha256


def write_record(
    chain: Chain,
    copies: LocalCopies,
    *,
    etalon: str,
    inputs: Mapping[FileRole, Input],
    settings: Settings,
    result: Result,
    outputs: Mapping[str, bytes],
    basis: str,
    beside: tuple[str, ...],
    traffic: Input | None = None,
    is_edit: bool = False,
) -> Record | None:
    """Archive an evaluation, and return its record.

    None if another run extended the chain first. Nothing of this attempt's folder then remains.
    """
    store, place = chain.store, chain.next_link()
    name = f"{place['number']:06}-{result.date}-{secrets.token_hex(4)}"
    baseline = result.comparison and result.comparison.baseline
    record = Record(
        **place,
        etalon=etalon,
        on_demand=bool(result.series and result.series.on_demand),
        folder=f"{MODELS}/{chain.model}/records/{name}",
        inputs=dict(inputs),
        outputs={output: sha256(content) for output, content in outputs.items()},
        settings=settings.model_dump(mode="json", exclude={"recipients", "archive_url"}, exclude_none=True),
        figures=Figures.of(result, is_edit=is_edit),
        rules=RULES,
        baseline=baseline.record if baseline else None,
        basis=basis,
        beside=beside,
        traffic=traffic,
    )
    for file in inputs.values():
        copies.archive(file)
    store.create(f"{MODELS}/{chain.model}/pending/{name}", b"")
    try:
        for output, content in {**outputs, "manifest.json": encode(record)}.items():
            store.create(f"{record.folder}/{output}", content)
        # People fill in the workbook, and saving it here would damage the archive.
        store.protect(f"{record.folder}/report.xlsx")
    except FileNotFoundError:
        # The run that won this number may have swept the folder away under us.
        if not store.exists(link_path(chain.model, record.number)):
            raise
    written = chain.append(record)
    if written:
        for file in inputs.values():
            copies.archive(file)  # again, in case `erase` took it before the link said that it is in use
    else:
        store.delete_folder(record.folder)
    sweep(chain)
    return record if written else None


def sweep(chain: Chain) -> None:
    """Delete the folders that killed or overtaken runs left.

    A pending folder is such a leftover once its number has gone to another link.
    """
    for mark in chain.store.list(f"{MODELS}/{chain.model}/pending"):
        number = mark.name.partition("-")[0]
        if number.isdecimal() and 0 < int(number) <= len(chain.links):
            link, folder = chain.links[int(number) - 1], f"{MODELS}/{chain.model}/records/{mark.name}"
            if link.kind != "record" or link.folder != folder:
                chain.store.delete_folder(folder)
            chain.store.delete(mark.path)


def read_output(store: Store, path: str, digest: str) -> bytes:
    """The content of an archived file. DamageError if it is missing or has another hash."""
    content = store.read(path)
    if content is None or sha256(content) != digest:
        raise DamageError(path)
    return content


def read_result(store: Store, record: Record) -> Result:
    """The record's own result.json. `substitutes.read_result` also reads one that an erasure replaced."""
    return _read_result(store, f"{record.folder}/result.json", record.outputs["result.json"])


@lru_cache(maxsize=8)
def _read_result(store: Store, path: str, digest: str) -> Result:
    return Result.from_json(read_output(store, path, digest))
