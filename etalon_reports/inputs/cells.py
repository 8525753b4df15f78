"""What one cell holds: categories, in any of the ways that people write several, or scores."""

import ast
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etalon_reports.arrays import Flags, Floats, Ints, spread
from etalon_reports.errors import InputError
from etalon_reports.inputs import wrappers
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.table import ITEM, NO_ANSWER, Table, flags
from etalon_reports.own_names import INVALID
from etalon_reports.settings import Settings

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = rf"(?:np\.str_\()?(?:{_QUOTED})\)?"
_QUOTED_LIST = re.compile(
    rf"""(\{{\s*["']choices["']\s*:\s*)?c?[\[({{](?P<items>\s*(?:{_ITEM}[\s,]*)+)[\])}}]*"""
)
_VECTOR = rf"^[01](\.0?)?({ITEM}[01](\.0?)?){{2,}}$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
# As a spreadsheet saves its errors in a CSV file, in the five languages of the headers.
_FAILURES = (
    *(NO_ANSWER, "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"),
    *("#NV", "#BEZUG!", "#WERT!", "#VALEUR!", "#NOM?", "#N/D", "#RIF!", "#VALORE!", "#¡REF!", "#¡VALOR!"),
)


@dataclass(frozen=True)
class Labels:
    """The items of a column's cells, in order. An empty item has the code NO_CATEGORY."""

    cell: Ints
    category: Ints


def read_labels(
    cells: pa.Array, rows: Ints, table: Table, names: Names, settings: Settings, role: str
) -> Labels:
    """The categories that each cell names. Python sees each different name once; the rows stay in Arrow."""
    encoded = cells.dictionary_encode()
    index = encoded.indices.to_numpy().astype(np.int64)
    first_row = _first(index, rows, len(encoded.dictionary))
    is_answer = role == "predictions"
    unwrapped = _unwrap(encoded, first_row, table, names) if is_answer else encoded.dictionary
    distinct = _unlist(unwrapped, first_row, table, settings.multi_topic)
    if table.separator:  # a tool's own mark joins nothing inside a list
        was_joined = pc.equal(distinct, encoded.dictionary)
        distinct = pc.if_else(was_joined, pc.replace_substring(distinct, table.separator, ITEM), distinct)
    distinct = pc.replace_substring(distinct, settings.separator, ITEM)
    if (vector := flags(pc.match_substring_regex(distinct, _VECTOR))).any():
        raise table.error(
            first_row[vector].min(),
            "the cell is a vector of 0s and 1s, which names no category. Write the categories' names, or "
            "give each category a column.",
        )
    lists = pc.split_pattern(distinct, ITEM)
    offsets = lists.offsets.to_numpy().astype(np.int64)
    lengths = np.diff(offsets)

    items = lists.values.dictionary_encode()
    item_index = items.indices.to_numpy().astype(np.int64)
    counts = np.bincount(item_index, np.repeat(np.bincount(index, minlength=lengths.size), lengths))
    first_cell = _first(item_index, np.repeat(np.arange(lengths.size), lengths), counts.size)
    written = items.dictionary.to_pylist()
    parts = (
        names.split_answers(written, multi_topic=settings.multi_topic)
        if is_answer
        else [[item] for item in written]
    )
    wholes = unwrapped.take(first_cell).to_pylist()
    codes = [
        names.add(name, table.name, row, role=role, count=int(count), within="" if name == whole else whole)
        for own, whole, row, count in zip(parts, wholes, first_row[first_cell].tolist(), counts, strict=True)
        for name in own
    ]
    cell, at = spread(offsets[index], lengths[index])
    at = item_index[at]
    if len(codes) > len(parts):
        sizes = np.array(list(map(len, parts)))
        item, at = spread((np.cumsum(sizes) - sizes)[at], sizes[at])
        cell = cell[item]
    return Labels(cell, np.array(codes, np.int64)[at])


def split_items(cell: str, table: Table, settings: Settings) -> list[str]:
    """The names in one cell."""
    cell = _unlist(pa.array([cell]), np.array([table.header_row]), table, settings.multi_topic)[0].as_py()
    return [item for item in cell.replace(settings.separator, ITEM).split(ITEM) if item.strip()]


def failed_cells(cells: pa.Array) -> Flags:
    """The cells whose value could not be had."""
    return flags(pc.is_in(cells, pa.array(_FAILURES)))


def is_one_of(cells: pa.Array, words: tuple[str, ...]) -> Flags:
    """For each cell: is it one of these words, whatever its letter case and the spaces around it?"""
    return flags(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(words)))


def _first(index: Ints, rows: Ints, size: int) -> Ints:
    """For each of `size` values that `index` points to: the lowest of its `rows`."""
    first = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(first, index, rows)
    return first


def _unwrap(encoded: pa.DictionaryArray, rows: Ints, table: Table, names: Names) -> pa.Array:
    """The different answers, with each record or code block replaced by the names in it, or marked as invalid."""
    cells = encoded.dictionary
    wrapped = flags(pc.match_substring_regex(cells, wrappers.WRAPPED))
    if not wrapped.any():
        return cells
    counts = np.bincount(encoded.indices.to_numpy())
    answers, ranked = [], []
    for at, cell in zip(np.flatnonzero(wrapped), cells.filter(wrapped).to_pylist(), strict=True):
        found = wrappers.names_in(cell)
        if found is None or re.match(_VECTOR, ITEM.join(found)):
            answers.append(INVALID)
            ranked += [at] if wrappers.has_several_scores(cell) else []
            continue
        meant = list(map(names.meant_by, found))
        names.restyled += int(counts[at]) if any(meant) else 0
        answers.append(ITEM.join(known or name for known, name in zip(meant, found, strict=True)))
    # Scores to choose by need columns of their own. Only the file's start shows that they are the rule.
    if counts[ranked].sum() > len(encoded) / 2 and rows[ranked[0]] <= table.sample.rows[-1]:
        raise _whole_record(table, rows[ranked[0]])
    return pc.replace_with_mask(cells, pa.array(wrapped), pa.array(answers, pa.string()))


def _whole_record(table: Table, row: int) -> InputError:
    return table.error(
        row,
        "the cell holds a whole record, not a category. Give the category a column of its own, or save "
        "the records as JSON and name the field by its path, as in label.0.name.",
    )


def _unlist(cells: pa.Array, rows: Ints, table: Table, multi_topic: bool) -> pa.Array:
    """Lists as Python, NumPy, JSON and Label Studio write them, rewritten as joined items."""
    bracketed = flags(pc.match_substring_regex(cells, r"^\s*([\[({]|(c|set|character)\()"))
    if not bracketed.any():
        return cells
    rewritten = []
    for cell, row in zip(cells.filter(bracketed).to_pylist(), rows[bracketed], strict=True):
        cell = re.sub(r"np\.int\d+\((\d+)\)", r"\1", cell.strip())
        if re.match(wrappers.RECORD, cell) and not _QUOTED_LIST.fullmatch(cell):
            raise _whole_record(table, row)
        if listed := _QUOTED_LIST.fullmatch(cell):
            cell = ITEM.join(map(_unquote, re.findall(_QUOTED, listed["items"])))
        elif cell in ("()", "set()", "character(0)"):
            cell = ""
        elif re.fullmatch(r"\[[\d\s,.-]*\]", cell):
            cell = ITEM.join(re.split(r"[\s,]+", cell[1:-1].strip()))
        elif multi_topic and re.fullmatch(r"\[[^\[\]]*\]", cell):
            cell = cell[1:-1].replace(",", ITEM)
        rewritten.append(cell)
    return pc.replace_with_mask(cells, pa.array(bracketed), pa.array(rewritten, pa.string()))


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        # JSON writes an emoji as two escapes, which UTF-16 joins.
        return ast.literal_eval(quoted.replace("\\/", "/")).encode("utf-16", "surrogatepass").decode("utf-16")
    except (SyntaxError, ValueError):
        return quoted[1:-1]


def split_scores(cells: pa.Array, separator: str) -> tuple[Ints, pa.Array]:
    """How many scores each cell holds, and all of them in order."""
    if pa.types.is_string(cells.type):
        bracketed = pc.starts_with(cells, "[")
        if pc.any(bracketed).as_py():
            items = pc.replace_substring_regex(pc.utf8_trim(cells, "[] "), r"[,\s]+", ITEM)
            cells = pc.if_else(bracketed, items, cells)
        if separator not in (",", "."):
            cells = pc.replace_substring(cells, separator, ITEM)
        lists = pc.split_pattern(cells, ITEM)
        return np.diff(lists.offsets.to_numpy()).astype(np.int64), lists.values
    return np.ones(len(cells), np.int64), cells


def in_unit_range(scores: Floats) -> bool:
    slack = 1e-3  # fastText's scores reach 1.00001
    return not ((scores < -slack) | (scores > 1 + slack)).any()


def sample_numbers(table: Table, column: int) -> Floats | None:
    """The numbers among a column's first filled cells, or None if most of those are not numbers."""
    cells = table.sample.cells[column]
    numbers = read_numbers(cells.filter(pc.not_equal(table.sample.text(column), ""))[:200])
    return None if np.isposinf(numbers).sum() > numbers.size / 2 else numbers[np.isfinite(numbers)]


def holds_fractions(table: Table, column: int) -> bool:
    values = sample_numbers(table, column)
    return values is not None and bool((values % 1 != 0).any())


def holds_scores(table: Table, column: int) -> bool:
    """Does the column hold fractions, or nothing but 0 and 1?"""
    values = sample_numbers(table, column)
    return (
        values is not None and values.size > 0 and (in_unit_range(values) or holds_fractions(table, column))
    )


def read_numbers(cells: pa.Array) -> Floats:
    """The cells as numbers: NaN for an empty cell, and +inf for one that is not a number."""
    try:
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        numbers = _as_typed(cells)
    # The logarithm of a zero probability: never chosen, so as good as no score.
    return np.where(np.isneginf(numbers), np.nan, numbers) if np.isneginf(numbers).any() else numbers


def _as_typed(cells: pa.Array) -> Floats:
    """The numbers in cells with decimal commas, percent signs, stray spaces, or a word for "no value"."""
    cells = pc.ascii_lower(pc.utf8_trim_whitespace(cells))
    percent = flags(pc.ends_with(cells, "%"))
    cells = pc.replace_substring(
        pc.replace_substring(pc.utf8_rtrim(cells, "% \xa0\u202f"), ",", "."), "−", "-"
    )
    for word, digit in (("true", "1"), ("false", "0")):
        cells = pc.if_else(pc.equal(cells, word), digit, cells)
    blank = pc.is_in(cells, pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "-inf"]))
    cells = pc.if_else(blank, "nan", pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "inf"))
    numbers = cells.cast(pa.float64()).to_numpy()
    # Rounded, so that 29% is the very number 0.29.
    return np.where(percent, np.round(numbers / 100, 14), numbers)
