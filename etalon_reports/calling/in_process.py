"""A model in this process: a function, a scikit-learn estimator or a Hugging Face pipeline."""

import logging
import pkgutil
import re
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from etalon_reports.calling.deadline import LateError, within
from etalon_reports.calling.predictor import BatchError
from etalon_reports.calling.replies import name_scores
from etalon_reports.errors import InputError
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)

Ask = Callable[[list[str]], Any]


def open_in_process(model: Any, classes: Any, timeout: float | None) -> Ask:
    method = _method(_imported(model) if isinstance(model, str) else model, named=classes is not None)
    places: set[str] = set()

    def ask(texts: list[str]) -> Any:
        try:
            reply = method(list(texts))  # a copy, which the model may change
            return list(reply) if isinstance(reply, Iterator) else reply
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            if (place := _place(error)) not in places:
                places.add(place)
                log.warning("The model raised %s", place)
            raise BatchError(f"it raised {type(error).__name__}") from None

    return ask if timeout is None else _bounded(ask, timeout)


def _bounded(ask: Ask, timeout: float) -> Ask:
    """Only on request: it moves the model to another thread, which not every model bears."""
    late: LateError | None = None

    def bounded(texts: list[str]) -> Any:
        nonlocal late
        if late:  # that call may still be running, and the model may not bear two
            raise late
        try:
            return within(timeout, partial(ask, texts))
        except LateError as error:
            late = error
            raise

    return bounded


def _method(model: Any, *, named: bool) -> Ask:
    if hasattr(model, "predict_proba") and named:
        return model.predict_proba
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        return lambda texts: name_scores(model.predict_proba(texts), model.classes_)
    if callable(model) and getattr(model, "task", None) in ("text-classification", "sentiment-analysis"):
        # Left alone, it gives only the best score, and fails on a long text.
        return partial(model, top_k=None, truncation=True)
    if callable(method := getattr(model, "predict", model)):
        return method
    raise InputError(
        f"{setting('predict')} cannot be called. Give a URL, a function of a list of texts, or a fitted model."
    )


def _imported(name: str) -> Any:
    if not re.fullmatch(r"[\w.]+:[^\W\d][\w.]*", name):
        raise InputError(
            f"{setting('predict')} takes MODULE:FUNCTION, as in my_model:classify, or a URL that starts with "
            "http:// or https://."
        )
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        is_absent = isinstance(error, ImportError | AttributeError)
        log.warning("Importing %s: %s", name, error if is_absent else _place(error))
        raise InputError(
            f"What {setting('predict')} names cannot be imported ({type(error).__name__}). Check its spelling, "
            "and that Python finds the module."
        ) from None


def _place(error: BaseException) -> str:
    """The error's own message might quote a text."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.filename}, line {frame.lineno}."
