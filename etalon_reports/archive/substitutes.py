"""The text-free files that an erasure leaves in the place of a result or an answer sheet."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from etalon_reports.archive import records
from etalon_reports.archive.chain import Chain, DamageError
from etalon_reports.archive.manifest import MODELS, RESULT, SHEET, Manifest, Record
from etalon_reports.evaluation.result import Result
from etalon_reports.storage import Store, sha256


class KeptFile(NamedTuple):
    path: str
    sha256: str


def substitute_path(model: str, digest: str) -> str:
    return f"{MODELS}/{model}/substitutes/{digest}"


def pin_path(model: str, number: int) -> str:
    """The name under which an erasure leaves the answers of the file that this link pinned."""
    return f"{MODELS}/{model}/pins/{number:06}/{SHEET}"


def kept_files(links: Iterable[Manifest]) -> dict[str, KeptFile]:
    """By the path of each result and answer sheet, the file that holds it now."""
    kept: dict[str, KeptFile] = {}
    for link in links:
        if link.kind == "record":
            own = {f"{link.folder}/{name}": link.outputs.get(name) for name in (RESULT, SHEET)}
            kept |= {path: KeptFile(path, digest) for path, digest in own.items() if digest}
        elif link.kind == "erasure":
            kept |= {
                path: KeptFile(substitute_path(link.model, sha), sha)
                for path, sha in link.substitutes.items()
            }
    return kept


def write_substitute(chain: Chain, content: bytes) -> str:
    """Store a substitute, and return its hash. It counts only once an erasure's link names that hash."""
    digest = sha256(content)
    chain.store.create(substitute_path(chain.model, digest), content)
    return digest


def read_kept(store: Store, model: str, path: str, digest: str | None) -> bytes | None:
    """The content of the file with this hash, or else of its substitute. None if there never was either."""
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
    """The model's chain. It is cached, so that reading many records' substitutes reads it once."""
    return Chain(store, model)
