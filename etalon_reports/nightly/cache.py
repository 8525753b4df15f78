"""What state/ keeps between nights to save work. All of it can be worked out again."""

import datetime as dt
from contextlib import suppress
from typing import TypeVar

from pydantic import Field, ValidationError

from etalon_reports.archive.manifest import Frozen, Input
from etalon_reports.evaluation.assessment import Message
from etalon_reports.storage import Store


class SeenFile(Frozen):
    """A file in the users' folders. It is read again only when its `stamp` changes."""

    stamp: str
    file: Input


class Attempt(Frozen):
    """A job that made no record. It is not tried again until its key differs."""

    key: str
    message: Message | None  # None: its files are erased
    coverage: float | None = None  # set when the predictions are sound, but answer too little of this etalon
    own_coverage: float = 0  # of the verbatims that are in no etalon on which they did score
    unforeseen: bool = False  # tried again every night, as the fault may pass


class Call(Frozen):
    """The last time that the model was called."""

    day: dt.date
    etalons: tuple[str, ...] = ()  # their hashes
    answers: Input | None = None  # after a failure, those of the call before
    failure: Message | None = None
    fell_short: bool = False  # its answers were incomplete, or could not be scored


class ModelCache(Frozen):
    """What a model's last night found."""

    fingerprint: str = ""  # of the files and settings that the last night saw
    links: int = 0  # the length of the chain
    head: str | None = None  # the hash of its newest link
    began_at_link: int | None = None  # what the chain held before this cache is history, and not news
    damage: Message | None = None  # what stopped the last night
    call: Call | None = None
    is_named: bool = False  # in the operator's file of models to call, when the last night looked
    files: dict[str, SeenFile] = Field(default_factory=dict)  # by path
    tried: dict[str, Attempt] = Field(default_factory=dict)  # by job's slot
    # Each series' newest predictions, which may be a repeat that has been pruned since.
    latest: dict[str, Input] = Field(default_factory=dict)
    # By etalon, for when the settings cannot be read.
    recipients: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class LastNight(Frozen):
    """What the last night found in the store as a whole."""

    at: dt.datetime | None = None
    links: dict[str, int] = Field(default_factory=dict)  # the length of each model's chain
    failures: tuple[tuple[str, str], ...] = ()  # (model, id)
    crashes: dict[str, str] = Field(default_factory=dict)  # by model, the cause if it is known
    missing_models: tuple[str, ...] = ()  # models that were to be called, but are not in the store


State = TypeVar("State", ModelCache, LastNight)


def load_state(store: Store, kind: type[State], model: str | None = None) -> State:
    """The saved state of `model`, or of the store. One that is missing or unreadable comes back empty."""
    with suppress(ValidationError):
        return kind.model_validate_json(store.read(_path(model)) or b"")
    return kind()


def save_state(store: Store, state: ModelCache | LastNight, model: str | None = None) -> None:
    store.replace(_path(model), state.model_dump_json().encode())


def _path(model: str | None) -> str:
    return "state/night.json" if model is None else f"state/models/{model}.json"
