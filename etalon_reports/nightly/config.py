"""A model's settings: the store's settings.toml under the model's own."""

from collections.abc import Mapping
from typing import Any

from etalon_reports.errors import InputError
from etalon_reports.settings import Settings, SettingsFile, make_settings, overlay
from etalon_reports.storage import Store, fingerprint


class Config:
    def __init__(self, store: Store, model: str) -> None:
        self.model = model
        self.problems: list[str] = []
        self._files: list[SettingsFile] = []
        contents = []
        for path in ("settings.toml", f"models/{model}/settings.toml"):
            try:
                contents.append(store.read(path) or b"")
                self._files.append(SettingsFile(contents[-1], path))
            except InputError as error:
                self.problems.append(str(error))
            except (PermissionError, IsADirectoryError) as error:
                self.problems.append(f"{path} cannot be read: {error.strerror or error}.")
        self.fingerprint = fingerprint(contents)

    @property
    def named_etalons(self) -> list[str]:
        """Those with a table in the model's own file."""
        return [] if self.problems else list(self._files[-1].etalons)

    def settings(self, etalon: str | None, overrides: Mapping[str, Any] | None = None) -> Settings:
        values: dict[str, Any] = {}
        for file in self._files:
            values = overlay(values, file.for_etalon(etalon or ""))
        if len(self._files) == 2 and not {**values, **(overrides or {})}.get("multi_topic"):
            # The store's defaults for its multi-topic models are no slip in a single-topic one.
            for name in {"empty", "categories_count"} - self._files[1].for_etalon(etalon or "").keys():
                values.pop(name, None)
        return make_settings({**values, **(overrides or {}), "model": self.model})

    def recipients(self, etalon: str | None) -> tuple[str, ...]:
        """Each level adds to the one above it, where every other setting replaces."""
        tables = (
            table for file in self._files for table in (file.values, file.etalons.get(etalon or "", {}))
        )
        return tuple(address for table in tables for address in make_settings(table).recipients)
