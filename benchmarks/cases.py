"""The ways to use `evaluate` that the wide benchmark times."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks import model
from benchmarks.corpus import Corpus
from benchmarks.forms import FORMS


@dataclass(frozen=True)
class Case:
    # The keys are roles, and the values name a Corpus's tables.
    tables: dict[str, str] = field(default_factory=dict)
    settings: dict[str, object] = field(default_factory=dict)
    form: str = "csv"
    formats: str = "html,json"
    through: tuple[str, ...] = ("cli", "api", "dag")
    dataframes: bool = False
    predict: str | None = None  # a model to call, in place of the predictions file
    fills: str | None = None  # a field of result.json that must not be empty

    def files(self, corpus: Corpus) -> dict[str, Path]:
        """The input files, by role."""
        corpus = replace(corpus, multi_topic="multi_topic" in self.settings)
        tables = {"etalon": "etalon", "predictions": "predictions"} | self.tables
        if self.predict:
            del tables["predictions"]
        # fastText's form is for labelled files.
        forms = {"predictions": "csv"} if self.form == "fasttext.txt" else {}
        return {role: corpus.file(table, forms.get(role, self.form)) for role, table in tables.items()}

    def arguments(self, corpus: Corpus) -> dict[str, object]:
        """The arguments of `evaluate`, by name."""
        called = {"predict": self.predict} if self.predict else {}
        return {**self.files(corpus), **self.settings, **called}


_ALL_FILES = {"etalon": "sliced", "baseline": "baseline", "training": "training"}
_ALL_FORMATS = "html,pdf,xlsx,json"
_ALSO_BY_RUN = ("cli", "api", "run", "dag")

CASES = {
    # Every interface reads a file with the same code, so one of them times the other forms.
    **{form: Case(form=form, through=_ALSO_BY_RUN if form == "csv" else ("cli",)) for form in FORMS},
    "dataframes": Case(form="parquet", dataframes=True, through=("api",)),
    "long": Case({"predictions": "long"}),
    "wide": Case({"predictions": "wide"}),
    "side-by-side": Case({"etalon": "side_by_side", "predictions": "side_by_side"}),
    "multi-topic": Case(settings={"multi_topic": True}),
    "baseline": Case({"baseline": "baseline"}),
    "training": Case({"training": "training"}),
    "slices": Case({"etalon": "sliced"}, {"slice": "CHANNEL"}),
    "function": Case(predict=model.FUNCTION, through=_ALSO_BY_RUN),
    "endpoint": Case(through=_ALSO_BY_RUN),  # it gets its URL once the server is up
    "traffic": Case({"traffic": "traffic"}, through=_ALSO_BY_RUN, fills="traffic"),
    "hand-off": Case({"predictions": "wide"}, {"target_precision": 0.9}, fills="handoff"),
    "hand-off-multi-topic": Case(settings={"target_precision": 0.9, "multi_topic": True}, fills="handoff"),
    "main-topics": Case({"etalon": "grouped"}, {"group_column": "MAIN"}, fills="groups"),
    "alarms": Case({"baseline": "baseline", "predictions": "broken"}, through=_ALSO_BY_RUN, fills="alarms"),
    "german": Case(settings={"language": "de"}, formats=_ALL_FORMATS),
    # A night always writes every format.
    "workbook": Case(formats="xlsx,json", through=("cli", "api")),
    "pdf": Case(formats="pdf,json", through=("cli", "api")),
    "everything": Case(_ALL_FILES, {"slice": "CHANNEL"}, formats=_ALL_FORMATS),
    "everything-multi-topic": Case(
        _ALL_FILES, {"slice": "CHANNEL", "multi_topic": True}, formats=_ALL_FORMATS
    ),
}
