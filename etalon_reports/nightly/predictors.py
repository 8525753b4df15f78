"""The models that the operator has named to be called. No file in a store can name one."""

import os
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

from etalon_reports.calling.predictor import Predictor, make_predictor
from etalon_reports.errors import InputError
from etalon_reports.storage import Store

VARIABLE = "ETALON_REPORTS_PREDICTORS"


def predictor_for(store: Store, model: str) -> Predictor | None:
    """How to call the model, or None if it is not to be called. No error quotes a value, which may be a secret."""
    if (table := read_tables(store).get(model)) is None:
        return None
    try:
        predictor = make_predictor(table)
    except InputError as error:
        raise InputError(f"In the model's table in {VARIABLE}, {error.args[0]}") from None
    if (folder := str(_path().parent)) not in sys.path:
        sys.path.append(folder)  # a module may lie beside the file
    return predictor


def read_tables(store: Store) -> dict[str, dict[str, Any]]:
    """The tables of the operator's file, by model. There are none if no file is named."""
    if not os.environ.get(VARIABLE):
        return {}
    about = f"The file that {VARIABLE} names"
    places = _path().parent.resolve(), _path().resolve()
    if store.is_local and any(place.is_relative_to(Path(store.where()).resolve()) for place in places):
        raise InputError(f"{about} is in the store, whose writers could then run code. Move it out.")
    try:
        tables = tomllib.loads(_path().read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{about} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        place = re.search(r" \(at [^()]*\)$", str(error))  # the rest of the message may quote a secret
        raise InputError(f"{about} is not valid TOML in UTF-8{place[0] if place else ''}.") from None
    if not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"{about} needs a table for each model, as in [sentiment].")
    return tables


def _path() -> Path:
    return Path(os.environ[VARIABLE]).expanduser().absolute()
