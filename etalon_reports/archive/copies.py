"""Private copies of inputs, so that a file is hashed, scored and archived from the same bytes."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from etalon_reports.archive.chain import DamageError
from etalon_reports.archive.manifest import Input
from etalon_reports.scratch import private_folder
from etalon_reports.storage import Store

# Copies beyond this many bytes are dropped between evaluations, and fetched again if needed.
_ROOM = 2 * 2**30


class ChangedError(OSError):
    """A file changed while it was being read; another try will see the new content."""


class LocalCopies(ExitStack):
    """A temporary folder with copies of a store's inputs, each named by its hash."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._sizes: dict[str, int] = {}  # by hash, the least recently used first
        self.originals: dict[str, str] = {}  # by hash, where the users' own file lies
        self.withheld: set[str] = set()  # the hashes that `archive` passes over

    def take(self, path: str) -> str:
        """Copy a file of the store, and return its hash."""
        part = self._local("part")
        with part.open("wb") as copy:
            digest = self.store.hash(path, copy)
        self._sizes[digest] = part.replace(self._local(digest)).stat().st_size
        return digest

    def has(self, file: Input) -> bool:
        """Whether the content can be fetched, from the archive or from the users' folders."""
        return file.sha256 in self.originals or self._is_archived(file)

    def fetch(self, file: Input) -> Path:
        """The path of a local copy of the content, which has been checked against its hash."""
        if file.sha256 not in self._sizes:
            if self._is_archived(file) or file.sha256 not in self.originals:
                if self.take(file.path) != file.sha256:
                    raise DamageError(file.path)
            else:
                original = self.originals[file.sha256]
                if self.take(original) != file.sha256:
                    raise ChangedError(f"{original} changed while it was being read.")
        self._sizes[file.sha256] = self._sizes.pop(file.sha256)  # now the most recently used
        return self._local(file.sha256)

    def archive(self, file: Input) -> None:
        """Put the content among the archive's inputs, unless it is there already or is withheld."""
        if file.sha256 not in self.withheld and not self._is_archived(file):
            self.store.create(file.path, self.fetch(file))

    def make_room(self) -> None:
        """Delete the least recently used copies until the rest fit."""
        while sum(self._sizes.values()) > _ROOM:
            oldest = next(iter(self._sizes))
            del self._sizes[oldest]
            self._local(oldest).unlink()

    def _is_archived(self, file: Input) -> bool:
        return self.store.exists(file.path)

    def _local(self, name: str) -> Path:
        return self._folder / name

    @cached_property
    def _folder(self) -> Path:
        return self.enter_context(private_folder())
