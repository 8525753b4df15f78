"""A model's chain: numbered links, each created only once and holding the hash of the one before."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from etalon_reports.archive import clock
from etalon_reports.archive.manifest import INPUTS, MANIFEST, MODELS, Approval, Frozen, Manifest, Record
from etalon_reports.errors import EtalonError
from etalon_reports.storage import Store, sha256
from etalon_reports.version import __version__

SUMMARIES = "state/summaries"


class DamageError(EtalonError):
    def __init__(self, path: str, advice: str = "") -> None:
        super().__init__(
            f"The archive is damaged at {path}. Run `etalon-reports audit`, and restore what it names.{advice}"
        )


class ChainSummary(Frozen):
    """The whole chain in one file, so that reading it costs three requests. It can always be rebuilt."""

    head: str | None
    links: list[Manifest]


class Chain:
    """A model's links, read and checked. DamageError if one is missing or does not follow from the one before."""

    def __init__(self, store: Store, model: str) -> None:
        self.store, self.model = store, model
        self.links: list[Manifest] = []
        self.head: str | None = None  # the hash of the newest link
        summary = read_summary(store, model)
        if summary and has_link(store, model, len(summary.links), summary.head):
            self.links, self.head = summary.links, summary.head
        elif summary and store.exists(link_path(model, 1)):
            # The summary is the only trace of what the chain held, so it must not be written over.
            raise DamageError(
                link_path(model, len(summary.links)),
                f" To go on with the chain as it is, delete {SUMMARIES}/{model}.json.",
            )
        self._summarised = len(self.links)
        if not self.links:
            for content in read_links(store, model):
                self._add(content)
        self.catch_up()

    @property
    def records(self) -> list[Record]:
        return [link for link in self.links if link.kind == "record"]

    @property
    def approvals(self) -> dict[str, Approval]:
        """By etalon, the last link that pinned or unpinned a baseline."""
        return {link.etalon: link for link in self.links if link.kind == "approval"}

    @property
    def barred(self) -> set[str]:
        return barred_inputs(self.links)

    def next_link(self) -> dict[str, Any]:
        """The fields that place a link at the end of the chain."""
        return {
            "model": self.model,
            "number": len(self.links) + 1,
            "previous": self.head,
            "recorded_at": clock.now().replace(microsecond=0),
            "version": __version__,
        }

    def append(self, link: Manifest) -> bool:
        """Add the link, or return False if another run took its number. Either way the chain is up to date."""
        self.store.create(link_path(self.model, link.number), encode(link))
        # Only reading tells: S3 refuses the retry of a request that did get through.
        self.catch_up()
        return len(self.links) >= link.number and self.links[link.number - 1] == link

    def catch_up(self) -> None:
        """Read the links that have been added since the chain was read."""
        while (content := self.store.read(link_path(self.model, len(self.links) + 1))) is not None:
            self._add(content)

    def save_summary(self) -> None:
        if len(self.links) != self._summarised:
            summary = ChainSummary.model_construct(head=self.head, links=self.links)
            self.store.replace(f"{SUMMARIES}/{self.model}.json", summary.model_dump_json().encode())
            self._summarised = len(self.links)

    def _add(self, content: bytes | None) -> None:
        number = len(self.links) + 1
        link = decode(content)
        if content is None or link is None or (link.number, link.previous) != (number, self.head):
            raise DamageError(link_path(self.model, number))
        self.links.append(link)
        self.head = sha256(content)


def erased_files(links: Iterable[Manifest]) -> set[str]:
    """The paths that any erasure deleted."""
    return {path for link in links if link.kind == "erasure" for path in link.files}


def erased_for_verbatims(links: Iterable[Manifest]) -> set[str]:
    """The paths that were deleted for holding certain verbatims, and not for their age."""
    return {path for link in links if link.kind == "erasure" and link.verbatims for path in link.files}


def barred_inputs(links: Sequence[Manifest]) -> set[str]:
    """The paths that no night may write, as their content holds an erased verbatim or answers a file that does."""
    barred = erased_for_verbatims(links)
    for link in links:
        if link.kind == "erasure":
            barred.update(f"{INPUTS}/{digest}" for digest in link.unarchived)
        elif link.kind == "record" and not link.keeps_texts:
            barred.add(link.predictions.path)
    return barred


def archived_models(store: Store) -> list[str]:
    return [entry.name for entry in store.list(MODELS) if entry.is_folder]


def link_path(model: str, number: int) -> str:
    return f"{MODELS}/{model}/chain/{number:06}.json"


def has_link(store: Store, model: str, number: int, digest: str | None) -> bool:
    """Whether the link of this number has this hash. Number 0 stands for an empty chain, whose hash is None."""
    content = store.read(link_path(model, number)) if number else None
    return (sha256(content) if content else None) == digest


def ends_at(store: Store, model: str, number: int, digest: str | None) -> bool:
    """Whether the link of this number has this hash, and is the newest."""
    return has_link(store, model, number, digest) and store.read(link_path(model, number + 1)) is None


def read_links(store: Store, model: str) -> list[bytes | None]:
    """Every link up to the highest number, with None for one that is missing."""
    stems = (entry.name.removesuffix(".json") for entry in store.list(f"{MODELS}/{model}/chain"))
    last = max((int(stem) for stem in stems if stem.isdecimal() and len(stem) == 6), default=0)
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(store.read, (link_path(model, number) for number in range(1, last + 1))))


def read_summary(store: Store, model: str) -> ChainSummary | None:
    with suppress(ValidationError):
        return ChainSummary.model_validate_json(store.read(f"{SUMMARIES}/{model}.json") or b"")
    return None


def encode(link: Manifest) -> bytes:
    return link.model_dump_json(indent=1).encode() + b"\n"


def decode(content: bytes | None) -> Manifest | None:
    """The link that these bytes hold, or None if they hold none."""
    with suppress(ValidationError):
        return MANIFEST.validate_json(content or b"")
    return None
