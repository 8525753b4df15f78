"""Which columns of a predictions file hold the answers.

Predictions are often the etalon with columns added, so its category column is the last resort.
"""

import re
from dataclasses import dataclass, field

import pyarrow.compute as pc

from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import holds_fractions, in_unit_range, sample_numbers
from etalon_reports.inputs.columns import Columns
from etalon_reports.inputs.headings import (
    ROLES,
    is_index,
    is_truth,
    is_usual,
    numbered,
    option,
    places,
    plain,
    without_affix,
)
from etalon_reports.inputs.labels import yes_and_no
from etalon_reports.inputs.names import Names, fold
from etalon_reports.inputs.table import ITEM, Table, header_missing
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings, listed
from etalon_reports.spelling import setting

_ABOUT_SCORES = re.compile(r"(max|top|min|label|class)\d?(score|prob|proba|conf)|entropy|margin|threshold")


@dataclass(frozen=True)
class Shape:
    columns: Columns
    labels: dict[int, int | None] = field(default_factory=dict)  # each with its scores; none in a wide file
    known: dict[int, str] = field(default_factory=dict)  # the score columns of the etalon's categories
    extra: dict[int, str] = field(default_factory=dict)  # those of categories that the etalon lacks
    undecided: dict[int, str] = field(default_factory=dict)  # numeric columns that may be either, or neither
    # When the answers may be a copy of the etalon's: a column that could be the real ones.
    rival: str | None = None


def find_shape(table: Table, etalon: Verbatims, names: Names, settings: Settings) -> Shape:
    """Find the answers: a column named for predictions, else score columns, else the category column."""
    if table.headerless:
        _refuse_rows_as_labels(table, names, settings)
    one_file, truth = table is etalon.table, etalon.label_columns
    copies = places(table.columns, [etalon.table.columns[at] for at in truth.ticked])
    known = _category_columns(table, names, copies, one_file)
    columns = Columns(table, settings, reserved={*known, *(at for at in copies if one_file)})
    predicted = columns.labels("predicted", besides=truth.named if one_file else ())
    if one_file and not set(predicted).isdisjoint(truth.named):
        raise no_predictions(columns, one_file)
    if len(predicted) == 1 and (shape := _yes_or_no(columns, predicted[0], names)):
        return shape
    if predicted and not _needs_their_scores(columns, predicted[0], known):
        return Shape(columns, _with_scores(columns, predicted))

    extra, undecided = _other_scores(columns, known, etalon, names)
    numeric = [*known, *extra, *undecided]
    if not one_file and not _are_convincing(table, known, names) and (labels := _own_labels(columns)):
        rival = _rival(columns, labels, numeric, names) or _probability_beside(columns, labels[0], names)
        # A nested field that the etalon lacks, such as Rasa's intent.name, was not copied from it.
        if "." in (name := table.columns[labels[0]]) and name not in etalon.table.columns:
            rival = None
        return Shape(columns, _with_scores(columns, labels), rival=rival)
    if not known and (one_file or len(numeric) < 2):
        scores = columns.candidates("score")
        if len(scores) == 1 and (shape := _yes_or_no(columns, scores[0], names)):
            return shape
        raise no_predictions(columns, one_file)
    is_copy = bool(known) and all(at in copies and not holds_fractions(table, at) for at in known)
    rival = _rival(columns, list(known), [], names) if is_copy else None
    return Shape(columns, {}, known, extra, undecided, rival)


def no_predictions(columns: Columns, one_file: bool) -> InputError:
    scores = columns.candidates("score")
    if len(scores) == 1 and not option(columns.settings, "predicted"):
        return InputError(
            f"{columns.table.name} has scores under {columns.shown(scores[0])}, but no predictions. "
            f"{columns.listing()} Name their column with {setting('predicted_column')} or, if these are the scores of "
            "one category, head the column with its name, as in prob_Spam."
        )
    if not one_file:
        return columns.missing("predicted")
    has_spare = len(columns.table.columns) > 2
    name_one = f", or name their column with {setting('predicted_column')}" if has_spare else ""
    return InputError(
        f"{columns.table.name} holds the answers but no predictions. {columns.listing()} Give the "
        f"predictions as a second file{name_one}."
    )


def _refuse_rows_as_labels(table: Table, names: Names, settings: Settings) -> None:
    """Refuse lines that mostly name no category. They are a table that lost its header, or only texts."""
    lines = table.sample.text(0)[:1000].to_pylist()
    has_text_heading = is_usual(lines[0], "text")
    rows = [line for line in lines if has_text_heading or re.match(r"[^\[({]*[,;\t]", line)]
    firsts = [parts[0].split(settings.separator)[0] for parts in names.split_answers(rows, multi_topic=False)]
    if sum(not names.meant_by(first) for first in firsts) <= len(lines) / 2:
        return
    if has_text_heading:
        raise InputError(f"{table.name} has texts but no predictions. Add a column, headed PREDICTED.")
    raise header_missing(table.name)


def _own_labels(columns: Columns) -> list[int]:
    """The category columns, unless their names say that they hold the truth."""
    found = columns.candidates("category")
    truth = [at for at in found if is_truth(columns.table.columns[at])]
    return [] if truth and truth == found else columns.labels("category", besides=truth)


def _with_scores(columns: Columns, labels: list[int]) -> dict[int, int | None]:
    """Each of these columns of answers, with the column of its scores."""
    if not columns.settings.multi_topic and len(labels) > 1:
        # label_2 is the runner-up of label. But pred_1 and pred_2 may be two models.
        if numbered(columns.table.columns[labels[0]])[1] or columns.chosen("predicted"):
            columns.only(labels, "predicted")
        labels = labels[:1]
    return {label: columns.score_of(label) for label in labels}


def _yes_or_no(columns: Columns, at: int, names: Names) -> Shape | None:
    """The shape in which this column is the score of yes, if it has fractions and the etalon is yes or no."""
    categories = yes_and_no(names)
    if categories and holds_fractions(columns.table, at):
        return Shape(columns, known={at: categories[0]})
    return None


def _probability_beside(columns: Columns, label: int, names: Names) -> str | None:
    """The name of the score column, if it must be the score of yes.

    Of two categories, the one that the model chose scores 0.5 or more. So a lower score is not the label's own.
    """
    score = columns.score_of(label)
    if score is None or not _yes_or_no(columns, score, names) or columns.settings.multi_topic:
        return None
    values, texts = sample_numbers(columns.table, score), columns.candidates("text")
    is_long = bool(texts) and len((cells := columns.table.sample.text(texts[0])).unique()) < 0.6 * len(cells)
    return columns.shown(score) if values is not None and values.min() < 0.5 and not is_long else None


def _category_columns(table: Table, names: Names, copies: list[int], one_file: bool) -> dict[int, str]:
    """Columns of numbers that are named after the etalon's categories, as in Price, prob_Price or cats.Price.

    `copies` have the names of the etalon's own 0/1 columns, and give way to the model's own.
    """
    named = {
        at: next(filter(names.in_etalon, _readings(name)), None) for at, name in enumerate(table.columns)
    }
    numbers = {at: sample_numbers(table, at) for at, name in named.items() if name}
    found = {at: name for at, name in named.items() if name and numbers[at] is not None}
    others = {at: name for at, name in found.items() if at not in copies}
    are_scores = any(holds_fractions(table, at) for at in others) if copies else False
    for at in found.keys() & set(copies):
        if one_file or found[at] in others.values() or (are_scores and not holds_fractions(table, at)):
            del found[at]
    return found if any((values := numbers[at]) is not None and values.size for at in found) else {}


def _readings(column: str) -> list[str]:
    """The names that a column may be named after: itself, less an affix, or the end of its path."""
    ends = [column[at + 1 :] for at, mark in enumerate(column[:200]) if mark == "."]
    return [column, without_affix(column), *ends]


def _needs_their_scores(columns: Columns, predicted: int, known: dict[int, str]) -> bool:
    """Must the score columns be read in place of the predicted column, because a threshold needs them?

    Columns of 0 and 1 are no such scores: they may well be the true labels.
    """
    settings = columns.settings
    selects = settings.threshold is not None or (
        settings.multi_topic and settings.categories_count is not None
    )
    if not selects or option(settings, "predicted") or columns.score_of(predicted) is not None:
        return False
    return any(holds_fractions(columns.table, at) for at in known)


def _are_convincing(table: Table, known: dict[int, str], names: Names) -> bool:
    """Are these scores, and not a price or a room number under the name of a category?"""
    if len(known) > max(1, sum(bool(name.in_etalon) for name in names.all) / 2):
        return any(holds_fractions(table, at) for at in known) or _in_unit_range(table, known)
    return bool(known) and _in_unit_range(table, known)


def _in_unit_range(table: Table, columns: dict[int, str]) -> bool:
    return all((values := sample_numbers(table, at)) is not None and in_unit_range(values) for at in columns)


def _other_scores(
    columns: Columns, known: dict[int, str], etalon: Verbatims, names: Names
) -> tuple[dict[int, str], dict[int, str]]:
    """The other numeric columns: those that their names or places show to be categories, and the rest."""
    table, settings = columns.table, columns.settings
    taken = {*columns.reserved, *(at for role in ROLES for at in columns.candidates(role))}
    taken.update(places(table.columns, listed(settings.slice)))
    copied = set() if table is etalon.table else set(map(plain, etalon.table.columns))
    declared = set(
        map(fold, [*listed(settings.extra_category), *listed(settings.fallback), *settings.categories])
    )
    # Beside prob_Price and prob_Staff, only another prob_ column is a category.
    affixed = bool(known) and all(table.columns[at] != name for at, name in known.items())
    prefixes = {table.columns[at].removesuffix(name) for at, name in known.items()} if affixed else set()
    extra, undecided = {}, {}
    for at, column in enumerate(table.columns):
        prefix = max((prefix for prefix in prefixes if column.startswith(prefix)), key=len, default="")
        name = column.removeprefix(prefix) or column if prefix else without_affix(column)
        is_other = is_index(column) or _ABOUT_SCORES.fullmatch(plain(column)) or is_truth(column)
        is_other = (
            is_other or plain(column) in copied or is_usual(column, "score") or (affixed and name == column)
        )
        is_declared = fold(name) in declared
        if names.in_etalon(name) or at in known or ((at in taken or is_other) and not is_declared):
            continue
        if sample_numbers(table, at) is None:
            continue
        is_between = min(known, default=at) < at < max(known, default=at) and _is_like_scores(
            table, at, known
        )
        if is_declared or is_between or (name != column and (affixed or not known)) or names.is_known(name):
            extra[at] = name
        else:
            undecided[at] = name
    return extra, undecided


def _is_like_scores(table: Table, at: int, known: dict[int, str]) -> bool:
    """Does the column hold fractions that vary, on the scale of the known scores?"""
    values = sample_numbers(table, at)
    if values is None or not holds_fractions(table, at) or values.min() == values.max():
        return False
    return in_unit_range(values) or not _in_unit_range(table, known)


def _rival(columns: Columns, labels: list[int], numeric: list[int], names: Names) -> str | None:
    """The name of an unused column that may hold the real answers: category names, or scores under other names."""
    table = columns.table
    used = {*labels, *(at for role in ("text", "id", "score") for at in columns.candidates(role))}
    for at, name in enumerate(table.columns[:200]):
        if at in used or is_truth(name) or is_index(name):
            continue
        cells = [count.as_py() for count in pc.value_counts(table.sample.text(at)[:1000])]
        filled = {cell["values"]: cell["counts"] for cell in cells if cell["values"]}
        named = sum(count for cell, count in filled.items() if _names_one(cell, names, columns.settings))
        if named > sum(filled.values()) / 2:
            return columns.shown(at)
    scores = [at for at in numeric if at in columns.reserved or holds_fractions(table, at)]
    return columns.shown(scores[0]) if len(scores) > 1 else None


def _names_one(cell: str, names: Names, settings: Settings) -> bool:
    first = re.split(f"""['"{ITEM}]|{re.escape(settings.separator)}""", cell.lstrip("[('\" "))[0]
    return names.in_etalon(cell) or names.in_etalon(first) or bool(re.fullmatch(r"(?i)label_\d+", first))
