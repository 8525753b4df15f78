"""A record's result and answer sheet are never lost: an erasure leaves a text-free file in the place of each."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from etalon_reports.archive import records
from etalon_reports.archive.chain import Chain, DamageError
from etalon_reports.archive.manifest import MODELS, RESULT, SHEET, Manifest, Record
from etalon_reports.evaluation.result import Result
from etalon_reports.storage import Store, sha256


class Kept(NamedTuple):
    path: str
    sha256: str


def substitute_path(model: str, digest: str) -> str:
    return f"{MODELS}/{model}/substitutes/{digest}"


def pin_path(model: str, number: int) -> str:
    """The name under which an erasure leaves the answers of the file that this link pinned."""
    return f"{MODELS}/{model}/pins/{number:06}/{SHEET}"


def kept_files(links: Iterable[Manifest]) -> dict[str, Kept]:
    """By the path of each result and answer sheet, the file that holds it now."""
    kept: dict[str, Kept] = {}
    for link in links:
        if link.kind == "record":
            own = {f"{link.folder}/{name}": link.outputs.get(name) for name in (RESULT, SHEET)}
            kept |= {path: Kept(path, digest) for path, digest in own.items() if digest}
        elif link.kind == "erasure":
            kept |= {
                path: Kept(substitute_path(link.model, sha), sha) for path, sha in link.substitutes.items()
            }
    return kept


def write_substitute(chain: Chain, content: bytes) -> str:
    """Its hash. It counts for nothing until an erasure's link names that."""
    chain.store.create(substitute_path(chain.model, digest := sha256(content)), content)
    return digest


def read_kept(store: Store, model: str, path: str, digest: str | None) -> bytes | None:
    """The file with this hash, or else its substitute. None if there never was either."""
    if digest and (content := store.read(path)) is not None and sha256(content) == digest:
        return content
    chain = _chain(store, model)
    chain.catch_up()
    for link in reversed(chain.links):
        if link.kind == "erasure" and (substitute := link.substitutes.get(path)):
            return records.read_output(store, substitute_path(model, substitute), substitute)
    if digest:
        raise DamageError(path)
    return None


def read_result(store: Store, record: Record) -> Result:
    """A record's result. If that was erased, the same figures without the names that quoted a verbatim."""
    try:
        return records.read_result(store, record)
    except DamageError:
        content = read_kept(store, record.model, f"{record.folder}/{RESULT}", record.outputs[RESULT])
        return Result.from_json(content or b"")


@lru_cache(maxsize=1)
def _chain(store: Store, model: str) -> Chain:
    """Kept, so that reading many records' substitutes reads their chain once."""
    return Chain(store, model)
