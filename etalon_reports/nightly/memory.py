"""What a model's last night left for the next. The archive holds the facts; this saves work."""

from contextlib import suppress

from pydantic import Field, ValidationError

from etalon_reports.archive.manifest import Frozen, Input
from etalon_reports.storage import Store


class Seen(Frozen):
    """A file in the users' folders."""

    stamp: str
    file: Input


class Attempt(Frozen):
    """Predictions that did not score on an etalon, and are not tried again until `key` differs."""

    key: str
    etalon: str
    predictions: Input
    message: str
    coverage: float | None = None  # set when they are sound, but answer too little of this etalon


class Failure(Frozen):
    etalon: str | None  # None: the whole model
    message: str
    current: bool = True  # False once a newer file has scored
    sha256: str | None = None  # of the predictions at fault


class Memory(Frozen):
    fingerprint: str = ""  # of the files and settings that the night saw
    links: int = 0
    head: str | None = None
    files: dict[str, Seen] = Field(default_factory=dict)  # by path
    attempts: tuple[Attempt, ...] = ()
    failures: tuple[Failure, ...] = ()
    etalons: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()
    # Each series' newest predictions, repeats included.
    latest: dict[str, Input] = Field(default_factory=dict)
    # By etalon, for when the settings cannot be read.
    recipients: dict[str, tuple[str, ...]] = Field(default_factory=dict)


def recall(store: Store, model: str) -> Memory:
    with suppress(ValidationError):
        return Memory.model_validate_json(store.read(_path(model)) or b"")
    return Memory()


def remember(store: Store, model: str, memory: Memory) -> None:
    store.replace(_path(model), memory.model_dump_json().encode())


def _path(model: str) -> str:
    return f"state/models/{model}.json"
