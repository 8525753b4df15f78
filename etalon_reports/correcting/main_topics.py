"""The main topics that go with a changed label, where the etalon has them in a column."""

from etalon_reports.correcting.vocabulary import Vocabulary
from etalon_reports.errors import InputError
from etalon_reports.inputs.headings import places
from etalon_reports.inputs.main_topics import from_column, in_name
from etalon_reports.inputs.names import Names
from etalon_reports.inputs.verbatims import Verbatims
from etalon_reports.settings import Settings, listed


class MainTopics:
    def __init__(self, etalon: Verbatims, vocabulary: Vocabulary, settings: Settings) -> None:
        self._vocabulary, self._file, self._names = vocabulary, etalon.table.name, Names(settings.rename)
        self._known = from_column(etalon, self._names, settings)
        self.column = places(etalon.table.columns, listed(settings.group_column))[0]

    def beside(self, labels: list[str]) -> list[str]:
        """The main topics to write beside these labels: one for each, or a single one that they all share."""
        topics = [self._of(label) for label in labels]
        for label, topic in zip(labels, topics, strict=True):
            # A category may have none, but then it would take the main topic of another in its cell.
            if not topic and (any(topics) or self._vocabulary.is_new(label)):
                raise InputError(
                    f'"{self._vocabulary.shown(label)}" has no main topic in {self._file}. Add a verbatim that '
                    "has this category and its main topic first. Nothing was written."
                )
        named = [topic for topic in topics if topic]
        return named[:1] if len(set(named)) == 1 else named

    def _of(self, label: str) -> str | None:
        if topic := self._known.get(self._names.key_of(label)):
            return topic
        return in_name(label) if self._vocabulary.is_new(label) else None
