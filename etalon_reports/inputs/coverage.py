"""When predictions leave verbatims unanswered: the likely cause."""

import re
from collections.abc import Callable

import numpy as np

from etalon_reports.arrays import Flags, verbatim_of
from etalon_reports.errors import CoverageError, InputError
from etalon_reports.inputs.forms.text import ENCODINGS
from etalon_reports.inputs.headings import plain
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.predictions import Predictions
from etalon_reports.inputs.table import Table
from etalon_reports.inputs.texts import clean
from etalon_reports.inputs.verbatims import swapped
from etalon_reports.settings import Settings
from etalon_reports.spelling import setting

_SAMPLE = 50_000


def check_coverage(
    predictions: Predictions, scored: Flags, names: Names, settings: Settings, least: float
) -> None:
    """Refuse predictions that answer under `least` of the scored verbatims, and name the likely cause."""
    missing = scored & ~predictions.answered
    if not missing.any():
        return
    etalon, matcher = predictions.matcher.etalon, predictions.matcher
    total, answered = int(scored.sum()), int(scored.sum() - missing.sum())
    enough = answered > 0 and answered / total >= least
    guessed = [table for table in (etalon.table, predictions.table) if table.guessed_encoding()]
    if enough and not guessed:
        return
    theirs = [clean(text) for text in matcher.stranger_texts]
    ours = list(map(clean, etalon.texts_of(etalon.earliest(missing, _SAMPLE)))) if theirs else []
    # A wrongly guessed code page may garble too few texts to lower the coverage much.
    for table in guessed:
        read, others = (ours, theirs) if table is etalon.table else (theirs, ours)
        if _share(ours, theirs, _ascii_words) or _have_the_same_bytes(read, table, others):
            raise _garbled(table)
    if enough:
        return
    if theirs and sum(map(names.in_etalon, theirs)) > len(theirs) / 2:
        # One file's texts are the other's categories; the swapped one has the shorter "texts".
        shorter = np.mean([len(text) for text in theirs]) <= np.mean([len(text) for text in ours])
        raise swapped(predictions.table if shorter else etalon.table)
    asked = f", and {setting('min_coverage')} asks for {least:.0%}" if least else ""
    raise CoverageError(
        f"{predictions.table.name} answers {answered:,} of the {total:,} verbatims in {etalon.table.name} "
        f"({answered * 100 // total}%){asked}. Row {etalon.row_of(missing)} of "
        f"the etalon is the first with no answer. {_cause(predictions, ours, theirs, settings)}",
        answered / total,
    )


def refuse_garbled_names(guessed: Table, names: Names) -> None:
    """Refuse names that differ as Hygiène and Hygične do: that is a wrong guess at a code page."""
    letters = [
        (re.sub(r"[^ -~]+", "?", name.shown), bool(name.in_etalon))
        for name in names.all
        if not name.shown.isascii()
    ]
    ours, theirs = ({name for name, in_etalon in letters if in_etalon is side} for side in (True, False))
    if any(name.strip("? ") for name in ours & theirs):
        raise _garbled(guessed)


def _garbled(table: Table) -> InputError:
    return InputError(
        f"{table.name} is not UTF-8. Read as {table.guessed_encoding()}, some of it differs from the other file "
        f"in accented letters and signs alone. Save it as UTF-8, or name its encoding with {setting('encoding')}."
    )


def _cause(predictions: Predictions, ours: list[str], theirs: list[str], settings: Settings) -> str:
    """Why the texts do not match, and what to do. `ours` are unanswered texts, and `theirs` unmatched ones."""
    matcher = predictions.matcher
    by_id = (
        f" Both files have IDs: give {setting('match', 'id')}."
        if matcher.has_ids and matcher.method == "text"
        else ""
    )
    # Matching by row cannot help files of different lengths.
    same_length = predictions.table.ordered and matcher.rows_read == matcher.etalon.rows.size
    by_row = f", or give {setting('match', 'row')} if the order is the same" if same_length else ""
    advice = by_id or f" Save the original texts with the predictions{by_row}."
    differences: dict[str, Callable[[str], str]] = {
        "The texts differ in letter case, as if one file was lower-cased.": str.casefold,
        "The texts differ in punctuation or spacing.": plain,
        "The texts differ in accented letters and signs: one file has a garbled encoding.": _ascii_words,
    }
    for cause, simplify in differences.items():
        if _share(ours, theirs, simplify) > 0.3:
            return cause + advice
    whole = np.sort(np.array(ours, object))
    starts = [text.rstrip(".… ") for text in theirs if len(text) >= 4]
    following = [
        whole[at] if at < whole.size else "" for at in np.searchsorted(whole, np.array(starts, object))
    ]
    if sum(map(str.startswith, following, starts)) > 0.3 * min(len(ours), len(theirs)) > 0:
        return "The texts in the predictions were cut short (truncated)." + advice
    if by_id:
        return by_id.strip()
    with_topics = np.unique(verbatim_of(predictions.pairs)).size
    if settings.multi_topic and not theirs and with_topics == predictions.answered.sum() > 0:
        return (
            "The file seems to leave out the verbatims that got no topic: give each a row with an empty "
            "category."
        )
    if matcher.method == "id" and matcher.unmatched:
        return (
            "The IDs differ. Check that both files take them from the same place, or name them with "
            f"{setting('id_column')}."
        )
    lower = f", or lower {setting('min_coverage')}" if predictions.answered.any() else ""
    return f"Check that the predictions are whole and were made for this etalon{lower}."


def _share(ours: list[str], theirs: list[str], simplify: Callable[[str], str]) -> float:
    """How many of the unmatched texts match once simplified, as a share of those that could."""
    common = (set(map(simplify, ours)) & set(map(simplify, theirs))) - {""}
    return len(common) / min(len(ours), len(theirs)) if common else 0


def _have_the_same_bytes(read: list[str], guessed: Table, others: list[str]) -> bool:
    """Would one of the texts that were read from `guessed` be one of `others` in another code page?"""
    saved = {text.encode(str(guessed.guessed_encoding()), "replace") for text in read}
    return any(text.encode(page, "ignore") in saved for page in ENCODINGS for text in others)


def _ascii_words(text: str) -> str:
    return " ".join(word for word in text.split() if word.isascii() and "?" not in word)
