"""Call a model on etalons, and write its answers as an ordinary predictions file."""

import csv
import io
import json
import logging
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from etalon_reports.calling.batches import ask_in_batches
from etalon_reports.calling.predictor import Predictor
from etalon_reports.errors import InputError
from etalon_reports.evaluation.loading import Loaded
from etalon_reports.inputs.forms import records
from etalon_reports.inputs.shape import find_shape
from etalon_reports.inputs.table import ITEM
from etalon_reports.inputs.texts import clean
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)


def call_model(predictor: Predictor, etalons: Sequence[Loaded], classes: Any = None) -> bytes:
    """One CSV file for all the etalons. The same answers give the same bytes."""
    own = list(map(_texts, etalons))
    texts: dict[str, str] = {}
    for each in own:
        texts = each | texts
    answers, cause = ask_in_batches(predictor, list(texts.values()), classes)
    answered = {verbatim: answers[text] for verbatim, text in texts.items() if text in answers}
    # Each etalon alone: a file that lacks one of them would pass for a file that was meant for the others.
    for loaded, verbatims in zip(etalons, own, strict=True):
        count = len(verbatims.keys() & answered.keys())
        if not count or count / len(verbatims) < loaded.settings.min_coverage:
            raise InputError(
                f"The model answered {count:,} of the {len(verbatims):,} texts in {loaded.files['etalon'].name}, "
                f"which is too few: {cause}."
            )
    if cause:
        log.warning("The model left %s texts unanswered: %s.", f"{len(texts) - len(answered):,}", cause)
    return _as_csv(answered, etalons[0])


def _texts(loaded: Loaded) -> dict[str, str]:
    """Each verbatim as it is first written, under its cleaned text, in the order of the file."""
    verbatims = loaded.etalon.verbatims
    if verbatims.known_by != "text":
        raise InputError(f"{verbatims.table.name} has no text to give to the model. Add a TEXT column.")
    if (match := loaded.settings.match) not in (None, "text"):
        raise InputError(f"The answers of a call are matched by text. Leave out {setting('match', match)}.")
    return {clean(text): text for text in verbatims.texts_of(np.argsort(verbatims.first))}


def _as_csv(answers: dict[str, Any], loaded: Loaded) -> bytes:
    """Only the columns that hold answers are kept: a request's ID or its timing would differ each day."""
    try:
        flat = records.flatten(list(answers.values()))
    except RecursionError:
        raise InputError("The model's reply is nested too deeply to be a list of answers.") from None
    rows = [row | {"TEXT": text} for text, row in zip(answers, flat, strict=True)]
    table = records.from_list("the model's reply", rows)
    shape = find_shape(table, loaded.etalon.verbatims, deepcopy(loaded.names), loaded.settings)
    scores = [at for at in shape.labels.values() if at is not None]
    kept = sorted(
        {*shape.labels, *scores, *shape.known, *shape.extra, *shape.unsure}, key=table.columns.__getitem__
    )
    content = io.StringIO()
    writer, texts = csv.writer(content, lineterminator="\n"), iter(answers)
    writer.writerow(["TEXT", *(table.columns[at] for at in kept)])
    for batch in table.read():
        columns = ([_cell(cell, at in scores) for cell in batch.text(at).to_pylist()] for at in kept)
        writer.writerows([next(texts), *row] for row in zip(*columns, strict=True))
    return content.getvalue().encode()


def _cell(cell: str, holds_scores: bool) -> str:
    """Several items are written as a list, which reads the same under any separator."""
    if ITEM not in cell:
        return cell.replace("\r", " ")
    items = cell.split(ITEM)
    return f"[{', '.join(items)}]" if holds_scores else json.dumps(items, ensure_ascii=False)
