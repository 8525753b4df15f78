"""The ways to use `evaluate` that the wide benchmark times."""

from dataclasses import dataclass, field, replace
from pathlib import Path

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

    def files(self, corpus: Corpus) -> dict[str, Path]:
        corpus = replace(corpus, multi_topic="multi_topic" in self.settings)
        tables = {"etalon": "etalon", "predictions": "predictions"} | self.tables
        # fastText's form is for labelled files.
        forms = {"predictions": "csv"} if self.form == "fasttext.txt" else {}
        return {role: corpus.file(table, forms.get(role, self.form)) for role, table in tables.items()}


_ALL_FILES = {"etalon": "sliced", "baseline": "baseline", "training": "training"}
_ALL_FORMATS = "html,pdf,xlsx,json"

CASES = {
    **{form: Case(form=form) for form in FORMS},
    "dataframes": Case(form="parquet", dataframes=True, through=("api",)),
    "long": Case({"predictions": "long"}),
    "wide": Case({"predictions": "wide"}),
    "side-by-side": Case({"etalon": "side_by_side", "predictions": "side_by_side"}),
    "multi-topic": Case(settings={"multi_topic": True}),
    "baseline": Case({"baseline": "baseline"}),
    "training": Case({"training": "training"}),
    "slices": Case({"etalon": "sliced"}, {"slice": "CHANNEL"}),
    # A night always writes every format.
    "workbook": Case(formats="xlsx,json", through=("cli", "api")),
    "pdf": Case(formats="pdf,json", through=("cli", "api")),
    "everything": Case(_ALL_FILES, {"slice": "CHANNEL"}, formats=_ALL_FORMATS),
    "everything-multi-topic": Case(
        _ALL_FILES, {"slice": "CHANNEL", "multi_topic": True}, formats=_ALL_FORMATS
    ),
}
