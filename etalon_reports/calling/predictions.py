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
    """One CSV file for all the etalons. The same answers give the same bytes."""
    own = list(map(_texts, etalons))
    texts: dict[str, str] = {}
    for each in own:
        texts = each | texts
    answers, cause = ask_in_batches(predictor, list(texts.values()), classes)
    given = {verbatim: answers[text] for verbatim, text in texts.items() if text in answers}
    content, answered = as_csv(given, etalons[0])
    if len(answered) < len(given):
        cause = cause or 'it gave a record with no label or score for a text (for no category, give "" or [])'
    # Each etalon alone: a file that lacks one of them would pass for a file that was meant for the others.
    for loaded, verbatims in zip(etalons, own, strict=True):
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
