"""Which main topic each category belongs to: by its name, as in "Network > Coverage", or by a column."""

import re

import pyarrow as pa

from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import split_items
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.headings import places
from etalon_reports.inputs.names import Names, fold, tidy
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

# Not "a -> b", "<b>" or ">= 5".
_TWO_LEVELS = re.compile(r"([^<>]*[^<>\s=-])\s*>\s*[^<>=\s][^<]*")


def in_name(category: str) -> str | None:
    match = _TWO_LEVELS.fullmatch(category)
    return match[1] if match else None


def from_column(etalon: Verbatims, names: Names, settings: Settings) -> dict[str, str]:
    """Each category's main topic, by the category's folded name."""
    table, labels = etalon.table, etalon.label_columns.named
    assert settings.group_column
    if not (found := places(table.columns, [settings.group_column])):
        raise Columns(table, settings).unknown(settings.group_column, setting("group_column"))
    if not labels:
        raise table.error(
            table.header_row, f"{setting('group_column')} needs the categories in a column of names."
        )
    topics: dict[str, tuple[str, int]] = {}
    for batch in table:
        both = pa.table({"label": batch.text(labels[0]), "topic": batch.text(found[0]), "row": batch.rows})
        different = both.group_by(["label", "topic"], use_threads=False).aggregate([("row", "min")])
        for label, topic, row in zip(
            *(different[at].to_pylist() for at in ("label", "topic", "row_min")), strict=True
        ):
            own, mains = (split_items(cell, table, settings) for cell in (label, topic))
            if len(mains) == 1:  # it stands for all the categories beside it
                mains *= len(own)
            if own and mains and len(mains) != len(own):
                raise table.error(
                    row,
                    f"it has {len(own)} categories and {len(mains)} main topics. Give one for all, or one for each.",
                )
            for name, main in zip(own, mains, strict=False):
                key = names.key_of(name)
                known, first = topics.setdefault(key, (tidy(main), row))
                if fold(known) != fold(main):
                    raise table.error(
                        row,
                        f"its category has another main topic in row {first}. Correct that or, if several main "
                        'topics have a category of this name, write both in one cell, as in "Network > Other".',
                    )
    if not topics:
        raise InputError(
            f"{table.name} has no main topic under {table.columns[found[0]]}. Fill the column in."
        )
    return {key: topic for key, (topic, _) in topics.items()}
