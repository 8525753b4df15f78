"""A model in this process: a function, a scikit-learn estimator or a Hugging Face pipeline."""

import inspect
import logging
import pkgutil
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from etalon_reports.calling.deadline import LateError, within
from etalon_reports.calling.predictor import Ask, BatchError
from etalon_reports.calling.replies import name_scores, read_reply
from etalon_reports.errors import InputError, place_of
from etalon_reports.spelling import setting

log = logging.getLogger(__name__)


def open_in_process(model: Any, classes: Any, timeout: float | None) -> Ask:
    """The function that asks this model.

    Without a timeout the model stays in the caller's thread, on whose state it may rely, as torch.no_grad does.
    """
    method = _method(model, has_classes=classes is not None)
    logged: set[str] = set()

    def ask(texts: list[str]) -> list[Any]:
        try:
            reply = method(list(texts))  # a copy, which the model may change
            reply = list(reply) if isinstance(reply, Iterator) else reply
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            if (place := place_of(error)) not in logged:
                logged.add(place)
                log.warning("The model raised %s", place)
            raise BatchError(f"it raised {type(error).__name__}") from None
        return read_reply(reply, texts, classes)

    return ask if timeout is None else _with_timeout(ask, timeout)


def _with_timeout(ask: Ask, timeout: float) -> Ask:
    """`ask`, run in another thread. After one late call, every further call fails at once."""
    late: LateError | None = None

    def ask_in_time(texts: list[str]) -> list[Any]:
        nonlocal late
        if late:  # that call may still be running, and the model may not be safe for two at once
            raise late
        try:
            return within(timeout, partial(ask, texts))
        except LateError as error:
            late = error
            raise

    return ask_in_time


def _method(model: Any, *, has_classes: bool) -> Callable[[list[str]], Any]:
    """What to call with a list of texts. Scores are preferred to labels."""
    if isinstance(model, type) and hasattr(model, "predict"):
        raise InputError(f"{setting('predict')} is a class. Give a model that is made from it.")
    if inspect.iscoroutinefunction(getattr(model, "predict", model)):
        raise InputError(
            f"{setting('predict')} is async. Give a plain function that calls it with asyncio.run."
        )
    if hasattr(model, "predict_proba") and has_classes:
        return model.predict_proba
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        return lambda texts: name_scores(model.predict_proba(texts), model.classes_)
    if callable(model) and getattr(model, "task", None) in ("text-classification", "sentiment-analysis"):
        # By default a pipeline gives only the best score, and fails on a long text.
        return partial(model, top_k=None, truncation=True)
    if callable(method := getattr(model, "predict", model)):
        return method
    raise InputError(
        f"{setting('predict')} cannot be called. Give a URL, a function of a list of texts, or a fitted model."
    )


def import_model(name: str) -> Any:
    """The object that MODULE:NAME stands for."""
    if not re.fullmatch(r"[\w.]+:[^\W\d][\w.]*", name):
        raise InputError(
            f"{setting('predict')} takes MODULE:FUNCTION, as in my_model:classify, or a URL that starts with "
            "http:// or https://."
        )
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        is_absent = isinstance(error, ImportError | AttributeError)
        log.warning("Importing %s: %s", name, error if is_absent else place_of(error))
        advice = (
            "Check its spelling, and that Python finds the module."
            if is_absent
            else "Its own code raised that."
        )
        raise InputError(
            f"What {setting('predict')} names cannot be imported ({type(error).__name__}). {advice}"
        ) from None
