"""What to call, and how: the same for the command line, Python and the operator's file."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from etalon_reports.errors import InputError
from etalon_reports.spelling import setting

# An opened model. It takes a batch of texts, and returns an answer or None for each.
Ask = Callable[[list[str]], list[Any]]


class Predictor(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    predict: Any = Field(repr=False)
    batch_size: Annotated[int, Field(ge=1)] = 32
    token_variable: str | None = Field(None, repr=False)
    timeout: Annotated[float, Field(gt=0, le=86_400)] | None = None

    @property
    def is_url(self) -> bool:
        return isinstance(self.predict, str) and self.predict.lower().startswith(("http://", "https://"))


class BatchError(Exception):
    """One batch got no answers. The message says why, as a clause."""


def make_predictor(values: Mapping[str, Any]) -> Predictor:
    """Check `values`. An error quotes none of them, since they may hold a secret."""
    try:
        predictor = Predictor.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name, cause = setting(str(problem["loc"][0])), problem["msg"].removeprefix("Input ")
        causes = {
            "missing": "is missing",
            "extra_forbidden": f"is none of {', '.join(Predictor.model_fields)}",
        }
        raise InputError(f"{name} {causes.get(problem['type'], cause)}.") from None
    if predictor.token_variable is not None and not predictor.is_url:
        raise InputError(f"{setting('token_variable')} does nothing unless the model is a URL. Leave it out.")
    return predictor
