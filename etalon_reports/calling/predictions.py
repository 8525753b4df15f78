"""Call a model on etalons, and write its answers as an ordinary predictions file."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from etalon_reports.calling.answers import as_csv
from etalon_reports.calling.batches import ask_in_batches
from etalon_reports.calling.predictor import Predictor
from etalon_reports.errors import InputError
from etalon_reports.evaluation.loading import Loaded
from etalon_reports.inputs.texts import clean
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)


def call_model(predictor: Predictor, etalons: Sequence[Loaded], classes: Any = None) -> bytes:
    """Ask the model about all the etalons' texts, and return one CSV file. The same answers give the same bytes."""
    texts_by_etalon = [_texts(loaded) for loaded in etalons]
    texts: dict[str, str] = {}
    for own_texts in texts_by_etalon:
        for cleaned, written in own_texts.items():
            texts.setdefault(cleaned, written)  # a text that several etalons have is sent once
    answers, cause = ask_in_batches(predictor, list(texts.values()), classes)
    given = {cleaned: answers[written] for cleaned, written in texts.items() if written in answers}
    content, answered = as_csv(given, etalons[0])
    if len(answered) < len(given):
        cause = cause or 'it gave a record with no label or score for a text (for no category, give "" or [])'
    # Each etalon is checked alone: the night would take a file that lacks one for a file meant for the others.
    for loaded, verbatims in zip(etalons, texts_by_etalon, strict=True):
        count = len(verbatims.keys() & answered)
        if not count or count / len(verbatims) < loaded.settings.min_coverage:
            error = InputError(
                f"The model answered {count:,} of the {len(verbatims):,} texts in {loaded.files['etalon'].name}, "
                f"which is too few: {cause}."
            )
            error.predictions_csv = content if answered else None
            raise error
    if cause:
        log.warning("The model left %s texts unanswered: %s.", f"{len(texts) - len(answered):,}", cause)
    return content


def _texts(loaded: Loaded) -> dict[str, str]:
    """Each verbatim as it is first written, under its cleaned text, in the order of the file."""
    verbatims = loaded.etalon.verbatims
    if verbatims.known_by != "text":
        raise InputError(f"{verbatims.table.name} has no text to give to the model. Add a TEXT column.")
    if (match := loaded.settings.match) not in (None, "text"):
        raise InputError(f"The answers of a call are matched by text. Leave out {setting('match', match)}.")
    return {clean(text): text for text in verbatims.texts_of(np.argsort(verbatims.first))}
