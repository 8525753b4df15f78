"""A model's settings: the store's settings.toml under the model's own."""

from collections.abc import Mapping, Sequence
from typing import Any

from etalon_reports.archive.manifest import SAMPLES
from etalon_reports.errors import InputError
from etalon_reports.evaluation.assessment import Message
from etalon_reports.report.style import Style, logo_url
from etalon_reports.settings import Settings, SettingsFile, make_settings, overlay
from etalon_reports.storage import Store, fingerprint

STORE_FILE = "settings.toml"


class Config:
    """The settings files that apply to a model or, with no `model`, the store's alone."""

    def __init__(self, store: Store, model: str | None) -> None:
        self.model = model or ""
        self.problems: list[Message] = []
        self.files: dict[str, SettingsFile] = {}  # by path, the store's first
        self._logos: dict[str, str] = {}  # by name
        contents = []
        paths = [STORE_FILE, f"models/{model}/{STORE_FILE}"] if model else [STORE_FILE]
        for path in paths:
            try:
                contents.append(store.read(path) or b"")
                file = self.files[path] = SettingsFile(contents[-1], path)
                for name in {str(t["logo"]) for t in (file.values, *file.etalons.values()) if "logo" in t}:
                    self._logos[name] = logo_url(name, store.read(path.removesuffix(STORE_FILE) + name))
            except InputError as error:
                self.problems.append(Message.of("error", text=str(error)))
            except (PermissionError, IsADirectoryError) as error:
                self.problems.append(Message.of("unreadable", path=path, cause=error.strerror or str(error)))
        self.fingerprint = fingerprint(contents, sorted(self._logos))

    @property
    def pinned(self) -> list[str]:
        """Each file that a table names as its baseline."""
        tables = (table for file in self.files.values() for table in (file.values, *file.etalons.values()))
        return [str(table["baseline"]) for table in tables if "baseline" in table]

    @property
    def own_tables(self) -> list[str]:
        """The etalons that have a table in the model's own file."""
        return [] if self.problems else list(self.files[f"models/{self.model}/{STORE_FILE}"].etalons)

    def settings(self, stems: Sequence[str] = (), overrides: Mapping[str, Any] | None = None) -> Settings:
        """The settings of a series whose etalon has had these stems. A table outlasts a renaming of its etalon."""
        values: dict[str, Any] = {}
        own: dict[str, Any] = {}  # in the end, what the last file says: the model's own
        for file in self.files.values():
            own = {}
            for table in _tables(file, stems):
                own = overlay(own, table)
            values = overlay(values, own)
        overrides = overrides or {}
        values |= overrides
        if not values.get("multi_topic"):
            # A single-topic model drops the multi-topic settings that it only inherits from the store.
            meant = overrides if "multi_topic" in overrides else {**own, **overrides}
            for name in {"empty", "categories_count"} - meant.keys():
                values.pop(name, None)
        if SAMPLES in stems:
            values.pop("match", None)  # a sample holds both sides
        return make_settings({**values, "model": self.model or None})

    def style(self, settings: Settings) -> Style:
        return Style(settings.language, self._logos.get(settings.logo or ""))

    def recipients(self, stems: Sequence[str] = ()) -> tuple[str, ...]:
        """The recipients of the store, the model and the etalon together. They add up, unlike other settings."""
        tables = (table for file in self.files.values() for table in _tables(file, stems))
        return tuple(address for table in tables for address in make_settings(table).recipients)


def _tables(file: SettingsFile, stems: Sequence[str]) -> list[dict[str, Any]]:
    """The file's top level, then its table for each of these stems."""
    return [file.values, *(file.etalons[stem] for stem in stems if stem in file.etalons)]
