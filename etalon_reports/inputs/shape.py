"""Which columns of a predictions file hold the answers.

Predictions are often the etalon with columns added, so its category column is the last resort.
"""

import re
from dataclasses import dataclass

import pyarrow.compute as pc

from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import in_unit_range, sample_numbers
from etalon_reports.inputs.columns import ROLES, Columns, is_truth, is_usual, option, plain
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.table import ITEM, Table
from etalon_reports.settings import Settings

_WORDS = "(?:p|prob|proba|probability|score|conf|confidence|pred|predicted|prediction|logit)"
_AFFIXED = re.compile(rf"\.?{_WORDS}[ _.:(-]+(.+?)\)?|(.+?)[ _.:-]+{_WORDS}", re.IGNORECASE)
_INDEX = re.compile(r"|(?i:unnamed.*|index|idx|row|__index_level_\d+__|level_\d+|(.*[\W_])?id)|.*[a-z]I[dD]")
_ABOUT_SCORES = re.compile(r"(max|top|min|label|class)\d?(score|prob|proba|conf)|entropy|margin|threshold")


@dataclass(frozen=True)
class Shape:
    columns: Columns
    label: int | None  # None in a wide file
    score: int | None
    known: dict[int, str]  # the score columns of the etalon's categories, with their names
    others: dict[int, str]  # those that may be categories which the etalon lacks
    rival: str | None  # when `label` may be a copy of the etalon's: a column that could be the answers


def find_shape(table: Table, etalon: Table, names: Names, settings: Settings) -> Shape:
    known = _category_columns(table, names)
    columns = Columns(table, settings, reserved=known)
    one_file = table is etalon
    predicted = columns.find("predicted")
    if one_file and predicted is not None and columns.candidates("category") in ([], [predicted]):
        raise no_predictions(columns, one_file)
    if predicted is not None and not _needs_their_scores(columns, predicted, known):
        return Shape(columns, predicted, columns.score_of(predicted), {}, {}, None)

    labels = (
        [] if one_file else [at for at in columns.candidates("category") if not is_truth(table.columns[at])]
    )
    others = _other_scores(columns, known, etalon)
    if labels and not _are_convincing(table, known, names):
        label = columns.only(labels, "predicted") or labels[0]
        rival = _rival(columns, label, [*known, *others], names)
        return Shape(columns, label, columns.score_of(label), {}, {}, rival)
    if not known and (one_file or len(others) < 2):
        raise no_predictions(columns, one_file)
    return Shape(columns, None, None, known, others, None)


def no_predictions(columns: Columns, one_file: bool) -> InputError:
    if not one_file:
        return columns.missing("predicted")
    return InputError(
        f"{columns.table.name} holds the answers but no predictions. {columns.listing()} Give the "
        "predictions as a second file, or name their column with --predicted-column."
    )


def _category_columns(table: Table, names: Names) -> dict[int, str]:
    """Columns of numbers that are named after the etalon's categories, as in Price or prob_Price."""
    named = {
        at: name if names.in_etalon(name) else _without_affix(name) for at, name in enumerate(table.columns)
    }
    numbers = {at: sample_numbers(table, at) for at, name in named.items() if names.in_etalon(name)}
    found = {at: named[at] for at, values in numbers.items() if values is not None}
    return found if any(values is not None and values.size for values in numbers.values()) else {}


def _without_affix(column: str) -> str:
    match = _AFFIXED.fullmatch(column)
    return match[1] or match[2] if match else column


def _holds_fractions(table: Table, at: int) -> bool:
    values = sample_numbers(table, at)
    return values is not None and bool((values % 1 != 0).any())


def _needs_their_scores(columns: Columns, predicted: int, known: dict[int, str]) -> bool:
    """A threshold needs scores. Columns of 0 and 1 are not those: they may well be the true labels."""
    settings = columns.settings
    selects = settings.threshold is not None or (
        settings.multi_topic and settings.categories_count is not None
    )
    if not selects or option(settings, "predicted") or columns.score_of(predicted) is not None:
        return False
    return any(_holds_fractions(columns.table, at) for at in known)


def _are_convincing(table: Table, known: dict[int, str], names: Names) -> bool:
    """Are these scores, and not a price or a room number under the name of a category?"""
    if len(known) > max(1, sum(bool(name.in_etalon) for name in names.all) / 2):
        return any(_holds_fractions(table, at) for at in known) or _in_unit_range(table, known)
    return bool(known) and _in_unit_range(table, known)


def _in_unit_range(table: Table, columns: dict[int, str]) -> bool:
    return all((values := sample_numbers(table, at)) is not None and in_unit_range(values) for at in columns)


def _other_scores(columns: Columns, known: dict[int, str], etalon: Table) -> dict[int, str]:
    table = columns.table
    taken = {at for role in ROLES for at in columns.candidates(role)} | known.keys()
    copied = set() if table is etalon else set(map(plain, etalon.columns))
    # Beside prob_Price and prob_Staff, only another prob_ column is a category.
    affixed = bool(known) and all(table.columns[at] != name for at, name in known.items())
    return {
        at: _without_affix(name)
        for at, name in enumerate(table.columns)
        if at not in taken
        and not (_INDEX.fullmatch(name) or _ABOUT_SCORES.fullmatch(plain(name)) or is_truth(name))
        and not (plain(name) in copied or name == columns.settings.slice or is_usual(name, "score"))
        and (not affixed or _without_affix(name) != name)
        and sample_numbers(table, at) is not None
    }


def _rival(columns: Columns, label: int, numeric: list[int], names: Names) -> str | None:
    """An unused column that holds category names, or scores under other names."""
    table = columns.table
    used = {label, *(at for role in ("text", "id", "score") for at in columns.candidates(role))}
    for at, name in enumerate(table.columns[:200]):
        if at in used or is_truth(name) or _INDEX.fullmatch(name):
            continue
        cells = [count.as_py() for count in pc.value_counts(table.sample.text(at)[:1000])]
        filled = {cell["values"]: cell["counts"] for cell in cells if cell["values"]}
        named = sum(count for cell, count in filled.items() if _names_one(cell, names, columns.settings))
        if named > sum(filled.values()) / 2:
            return columns.shown(at)
    scores = [at for at in numeric if at in columns.reserved or _holds_fractions(table, at)]
    return columns.shown(scores[0]) if len(scores) > 1 else None


def _names_one(cell: str, names: Names, settings: Settings) -> bool:
    first = re.split(f"""['"{ITEM}]|{re.escape(settings.separator)}""", cell.lstrip("[('\" "))[0]
    return names.in_etalon(cell) or names.in_etalon(first) or bool(re.fullmatch(r"(?i)label_\d+", first))
