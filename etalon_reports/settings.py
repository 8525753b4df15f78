"""One settings model for the CLI, the Python API, settings.toml and the DAG's form."""

import codecs
import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from etalon_reports.errors import InputError

# In multi-topic, when neither a threshold nor a count is set.
DEFAULT_THRESHOLD = 0.5
LANGUAGES_FOLDER = Path(__file__).parent / "templates/languages"


def _encoding(value: str) -> str:
    try:
        "".encode(value)
        codecs.getincrementaldecoder(value)
    except LookupError:
        raise ValueError("no such encoding is known; usual ones are utf-8, utf-16 and cp1252") from None
    return value


def known_languages() -> list[str]:
    return ["en", *sorted(path.stem for path in LANGUAGES_FOLDER.glob("*.po"))]


def _language(value: str) -> str:
    if value not in (known := known_languages()):
        raise ValueError(f"choose from {', '.join(known)}")
    return value


def _address(value: str) -> str:
    if not re.fullmatch(r"[\w.!#$%&'*+/=^`{|}~-]+@[\w.-]+", value):
        raise ValueError('write one plain address for each recipient, as in ["a@example.org"]')
    return value


def _unwrap_short_list(value: Any) -> Any:
    """None for an empty list, and the item itself for a list of one."""
    if isinstance(value, list | tuple) and len(value) <= 1:
        return value[0] if value else None
    return value


# TOML has no null, and a model must be able to unset what the store sets.
Unsettable = BeforeValidator(lambda value: None if str(value).lower() == "none" else value)
Ratio = Annotated[float, Field(ge=0, le=1)]
Limit = Annotated[Ratio | None, Unsettable]
NonEmpty = Annotated[str, Field(min_length=1)]
# One name stays a plain string, which is how the archive's records hold it.
OneOrMore = Annotated[
    NonEmpty | tuple[NonEmpty, ...] | None,
    BeforeValidator(_unwrap_short_list),
]
Addresses = Annotated[
    tuple[Annotated[str, AfterValidator(_address)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


def listed(names: str | tuple[str, ...] | None) -> tuple[str, ...]:
    """The names in a setting that takes one or more."""
    return (names,) if isinstance(names, str) else names or ()


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


class CategorySettings(_Strict):
    """A table under [categories]. Each limit is a target."""

    threshold: Annotated[float | None, Unsettable] = None
    min_recall: Limit = None
    min_precision: Limit = None
    min_f1: Limit = None


class Scoring(_Strict):
    """The settings that move figures: when one changes, the night scores again."""

    multi_topic: bool = False
    threshold: Annotated[float | None, Unsettable] = None
    categories_count: Annotated[Annotated[int, Field(ge=1, le=5000)] | None, Unsettable] = None
    fallback: NonEmpty | None = None
    separator: NonEmpty = "|"
    empty: Literal["no-topic", "unlabelled"] | None = None
    beta: Annotated[float, Field(gt=0, le=100)] = 1.0
    high: Ratio = 0.7
    target_precision: Annotated[Annotated[float, Field(gt=0, lt=1)] | None, Unsettable] = None
    slice: NonEmpty | None = None
    group_column: NonEmpty | None = None
    match: Literal["text", "id", "row"] | None = None
    text_column: NonEmpty | None = None
    category_column: OneOrMore = None
    predicted_column: OneOrMore = None
    score_column: NonEmpty | None = None
    id_column: NonEmpty | None = None
    ignore_column: OneOrMore = None
    extra_category: OneOrMore = None
    sheet: OneOrMore = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    rename: dict[str, NonEmpty] = {}


class Settings(Scoring):
    """Everything that can be set. docs/settings.md describes each field."""

    model: NonEmpty | None = None
    title: str | None = None
    language: Annotated[str, AfterValidator(_language)] = "en"
    logo: NonEmpty | None = None
    min_coverage: Ratio = 0.9

    min_weighted_f1: Limit = None
    min_category_f1: Limit = None
    categories: dict[NonEmpty, CategorySettings] = {}
    fail_if_worse: bool = False
    alarm_drop: Ratio = 0.2

    baseline: NonEmpty | None = None
    recipients: Addresses = ()
    archive_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    monthly_review: bool = False
    max_mail_mb: Annotated[float, Field(ge=0)] = 10
    stale_after_days: Annotated[int, Field(ge=1)] = 14
    settle_seconds: Annotated[float, Field(ge=0)] = 5

    def scoring(self) -> dict[str, Any]:
        """The settings that move figures, as JSON values."""
        return scoring_of(self.model_dump(mode="json", include={*Scoring.model_fields, "categories"}))

    @property
    def threshold_in_force(self) -> float | None:
        """The threshold for answers with scores. With no limit at all, multi-topic would give every category."""
        has_no_limit = self.multi_topic and self.threshold is None and self.categories_count is None
        return DEFAULT_THRESHOLD if has_no_limit else self.threshold

    @property
    def own_thresholds(self) -> dict[str, float]:
        return {name: own.threshold for name, own in self.categories.items() if own.threshold is not None}


def scoring_of(values: Mapping[str, Any]) -> dict[str, Any]:
    """Of these settings, those that move figures. One that is not there has its default."""
    thresholds = {name: own.get("threshold") for name, own in values.get("categories", {}).items()}
    own = {name: threshold for name, threshold in thresholds.items() if threshold is not None}
    general = {name: values.get(name, default) for name, default in _SCORING_DEFAULTS}
    return general | {"categories.threshold": own}


_SCORING_DEFAULTS = [(name, field.default) for name, field in Scoring.model_fields.items()]


def make_settings(values: Mapping[str, Any], origin: str = "Settings") -> Settings:
    """Check `values`; `origin` says where they came from in an error."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = " ".join(_explain(problem) for problem in error.errors())
        raise InputError(f"{origin}: {problems}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as a sentence."""
    name, *inner = map(str, problem["loc"])
    if name == "categories":
        if len(inner) < 2 or problem["type"] == "extra_forbidden":
            stray = (
                f" {inner[1]} is none of these; a general setting goes above the tables." if inner[1:] else ""
            )
            known = ", ".join(CategorySettings.model_fields)
            return f'give each category a table of its own, as in [categories."Price"], with {known}.{stray}'
        name = f'[categories."{inner[0]}"] {inner[1]}'
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name.lower(), [*Settings.model_fields, "etalons"], n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(Settings.model_fields)}."
        return f"there is no setting called {name}. {advice}"
    cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    bounds = problem.get("ctx", {})
    is_ratio = bounds.get("le") == 1 or bounds.get("lt") == 1
    return f"{name}: {cause}" + (" (write 80% as 0.8)." if is_ratio else ".")


def overlay(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Each setting of `over` replaces the one under it, except that tables such as [rename] add up."""
    values = {**under, **over}
    for name in under.keys() & over.keys():
        if isinstance(under[name], Mapping) and isinstance(over[name], Mapping):
            values[name] = overlay(under[name], over[name])
    return values


class SettingsFile:
    """A checked settings.toml: its own values, and those under each [etalons.<stem>]."""

    def __init__(self, content: bytes, name: str) -> None:
        try:
            self.values = tomllib.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"{name} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}. Text needs quotation marks.") from None
        self.etalons: dict[str, dict[str, Any]] = self.values.pop("etalons", {})
        if not isinstance(self.etalons, dict) or not all(isinstance(t, dict) for t in self.etalons.values()):
            raise InputError(f"{name}: give each etalon a table of its own, as in [etalons.main].")
        make_settings(self.values, name)
        for stem, table in self.etalons.items():
            make_settings(table, f"{name}, [etalons.{stem}]")
        for table in (self.values, *self.etalons.values()):
            if re.search(r"[/\\:]|^\.\.", str(table.get("logo", ""))):
                raise InputError(f"{name}: the logo must lie beside this file. Give only its name.")
            # TOML puts every line after a table's heading into that table, where a gate would do nothing.
            if strays := table.get("rename", {}).keys() & (Settings.model_fields.keys() - _COMMON_WORDS):
                raise InputError(f"{name}: {min(strays)} stands under [rename]. Move it above that line.")

    def for_etalon(self, stem: str) -> dict[str, Any]:
        return overlay(self.values, self.etalons.get(stem, {}))


# Names of settings that could also be categories, and so may stand under [rename].
_COMMON_WORDS = {
    "high",
    "empty",
    "fallback",
    "match",
    "model",
    "title",
    "language",
    "logo",
    "slice",
    "categories",
    "sheet",
}


# A pattern for the end of a file's name: the ending of a compressed file, if any.
COMPRESSED = r"(\.(gz|bz2|xz|zst|zip))?$"


def stem(file_name: str) -> str:
    """The file's name without its endings, by which an etalon is known: main.csv.gz gives main."""
    return re.sub(r"(?i)(?<=.)\.\w+?" + COMPRESSED, "", file_name, count=1)
