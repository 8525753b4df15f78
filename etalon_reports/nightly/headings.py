"""Tables of the settings whose heading names nothing, so that what they hold would never be applied."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence

from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.gates import GATE_SETTINGS, nearest, unknown_categories
from etalon_reports.nightly.config import STORE_FILE
from etalon_reports.settings import SettingsFile


def misspelt_etalons(path: str, file: SettingsFile, known: Collection[str]) -> Iterator[Message]:
    """A message for each [etalons.…] heading that is none of the `known` stems, and should fail its models.

    A model's own table may wait for its etalon, since that shows as a waiting series. The store's shows nowhere.
    """
    if not known:
        return
    without_table = [name for name in known if name not in file.etalons]
    for name, table in file.etalons.items():
        if name in known:
            continue
        close = difflib.get_close_matches(name, without_table, n=1)
        unapplied = table.keys() - {"title"} if path == STORE_FILE else table.keys() & GATE_SETTINGS
        if close or unapplied:
            meant = close[0] if close else nearest(name, known)
            yield Message.of("misspelt_etalon", path=path, name=name, meant=meant)


def misspelt_categories(
    path: str, file: SettingsFile, models: Sequence[Mapping[str, set[str]]]
) -> Iterator[Message]:
    """A message for each [categories.…] heading that no etalon to which it applies has ever had.

    `models` has the categories of each model under this file, by etalon.
    """
    for etalon, table in [(None, file.values), *file.etalons.items()]:
        known: set[str] = set()
        for model in models:
            known.update(*(names for stem, names in model.items() if etalon in (None, stem)))
        if known:
            for name, meant in unknown_categories(table.get("categories", ()), known):
                yield Message.of("misspelt_category", path=path, name=name, meant=meant)


def names_a_category(file: SettingsFile) -> bool:
    return any(table.get("categories") for table in (file.values, *file.etalons.values()))
