"""Tables of the settings whose heading names nothing. A gate under such a heading would never be applied."""

import difflib
from collections.abc import Collection, Iterator

from etalon_reports.evaluation.assessment import Message
from etalon_reports.evaluation.gates import GATE_SETTINGS, nearest, unknown_categories
from etalon_reports.settings import SettingsFile


def misspelt(
    path: str, file: SettingsFile, etalons: Collection[str], categories: Collection[str]
) -> Iterator[Message]:
    """`etalons` and `categories` are all that the models under this file have ever had."""
    without_table = [name for name in etalons if name not in file.etalons]
    for name, table in file.etalons.items():
        if etalons and name not in etalons:
            close = difflib.get_close_matches(name, without_table, n=1)
            if close or table.keys() & GATE_SETTINGS:
                meant = close[0] if close else nearest(name, etalons)
                yield Message.of("misspelt_etalon", path=path, name=name, meant=meant)
    for name, meant in unknown_categories(named_categories(file), categories) if categories else ():
        yield Message.of("misspelt_category", path=path, name=name, meant=meant)


def named_categories(file: SettingsFile) -> list[str]:
    tables = (file.values, *file.etalons.values())
    return list(dict.fromkeys(name for table in tables for name in table.get("categories", ())))
