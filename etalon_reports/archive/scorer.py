"""Scores a store's files, and gives earlier records in the form that a comparison needs.

The heavy libraries load on first use, so that a quiet night starts none.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.manifest import SHEET, Input, Record
from etalon_reports.archive.series import own_inputs
from etalon_reports.archive.substitutes import pin_path, read_kept, read_result
from etalon_reports.errors import InputError
from etalon_reports.evaluation.references import Reference
from etalon_reports.evaluation.result import Earlier, FileRole, SettingChange
from etalon_reports.settings import Settings, make_settings
from etalon_reports.storage import fingerprint

if TYPE_CHECKING:
    from etalon_reports.evaluation.loading import Inputs, Loaded
    from etalon_reports.evaluation.sheet import AnswerSheet
    from etalon_reports.inputs.source import Source

# Etalons, each with a training file or without, that stay in memory for the next predictions.
_MOST_IN_MEMORY = 4


class Scorer(ExitStack):
    """Reads a store's files for scoring, and keeps the last few etalons and answer sheets in memory."""

    def __init__(self, copies: LocalCopies) -> None:
        super().__init__()
        self.copies = copies
        self._etalons: dict[str, tuple[Loaded, ExitStack]] = {}  # the least recently used first
        self._sheets: dict[str, AnswerSheet | None] = {}
        self.callback(self._close_etalons, 0)

    def load(self, inputs: Mapping[FileRole, Input], settings: Settings) -> "Inputs":
        """Read the etalon, the predictions and any training file."""
        from etalon_reports.evaluation.loading import load_predictions

        side_by_side = inputs["etalon"].sha256 == inputs["predictions"].sha256
        loaded = self._load_etalon(inputs["etalon"], inputs.get("training"), settings, side_by_side)
        return load_predictions(loaded, None if side_by_side else self.source(inputs["predictions"]))

    def sheet(self, record: Record) -> "AnswerSheet | None":
        """The answers that a record gave then. Format 1 needs its inputs, or the sheet that an erasure left."""
        if record.folder not in self._sheets:
            self._sheets = dict(list(self._sheets.items())[-_MOST_IN_MEMORY:])
            kept = self._archived_sheet(record.model, f"{record.folder}/{SHEET}", record.outputs.get(SHEET))
            self._sheets[record.folder] = kept or self.sheet_from(own_inputs(record.inputs), record)
        return self._sheets[record.folder]

    def pinned_sheet(self, model: str, pin: int) -> "AnswerSheet | None":
        """The answers of the file that this link pinned, if an erasure left them."""
        return self._archived_sheet(model, pin_path(model, pin), None)

    def sheet_from(self, inputs: Mapping[FileRole, Input], record: Record) -> "AnswerSheet | None":
        """The answers in these files under a record's settings, unless they are erased or cannot be scored."""
        return next(self._read_again(inputs, make_settings(record.settings)), None)

    def sheet_under(self, record: Record, settings: Settings) -> "AnswerSheet | None":
        """The answers that a record's files give under other settings, unless they are erased or cannot take them."""
        return next(self._read_again(own_inputs(record.inputs), settings), None)

    def _archived_sheet(self, model: str, path: str, digest: str | None) -> "AnswerSheet | None":
        from etalon_reports.evaluation.sheet import AnswerSheet

        content = read_kept(self.copies.store, model, path, digest)
        return AnswerSheet.from_bytes(content) if content else None

    def as_it_was(self, record: Record, settings: Settings) -> Reference:
        """A record with the answers that it gave then, under its own settings."""
        file = record.predictions
        return Reference(
            Earlier(file.name, file.date, record.number, setting_changes(record, settings)),
            lambda: filter(None, [self.sheet(record)]),
            lambda: read_result(self.copies.store, record),
        )

    def baseline(
        self, inputs: Mapping[FileRole, Input], settings: Settings, record: Record | None
    ) -> Reference:
        """The baseline of `inputs`, under today's settings where its file can take them.

        With no `record` it is a pinned file, and InputError says why that cannot be used.
        """
        own: dict[FileRole, Input] = {"etalon": inputs["etalon"]}
        if "baseline" in inputs:
            own["predictions"] = inputs["baseline"]
        if "baseline_training" in inputs:
            own["training"] = inputs["baseline_training"]
        if record is None:
            from etalon_reports.evaluation.pipeline import score

            file, sheet = inputs["baseline"], score(self.load(own, settings), 0).sheet
            return Reference(Earlier(file.name, file.date), lambda: [sheet])
        then = self.as_it_was(record, settings)
        if record.predictions.arrival == inputs["predictions"].arrival and not then.earlier.settings:
            return replace(then, result=None)  # the same answers can differ only in their verbatims
        # Rescored predictions are held to their former answers, and a sample has no answers but its own.
        is_same_file = record.predictions.sha256 == inputs["predictions"].sha256
        is_side_by_side = record.predictions.sha256 == record.inputs["etalon"].sha256
        if "baseline" not in inputs or is_same_file or is_side_by_side:
            return then
        same_etalon = record.inputs["etalon"].sha256 == inputs["etalon"].sha256
        if not then.earlier.settings:
            # Its file may answer more of a changed etalon than its record does.
            again = () if same_etalon else self._read_again(own, settings, by_text=True)
            return replace(then, sheets=lambda: chain(then.sheets(), again))
        if sheets := list(self._read_again(own, settings, by_text=not same_etalon)):
            return Reference(replace(then.earlier, settings=()), lambda: sheets, then.result)
        return then

    def _read_again(
        self, inputs: Mapping[FileRole, Input], settings: Settings, *, by_text: bool = False
    ) -> "Iterator[AnswerSheet]":
        """The sheet of these files, unless they are erased or cannot be scored.

        `by_text` is for predictions that were made for another etalon, in which IDs and rows meant other texts.
        """
        from etalon_reports.evaluation.pipeline import score

        if all(map(self.copies.has, inputs.values())):
            with suppress(InputError):
                loaded = self.load(inputs, settings)
                if not by_text or loaded.predictions.matcher.method == "text":
                    yield score(loaded, 0).sheet

    def _load_etalon(
        self, etalon: Input, training: Input | None, settings: Settings, side_by_side: bool
    ) -> "Loaded":
        from etalon_reports.evaluation.loading import load_etalon, load_training

        key = fingerprint(
            [file and (file.name, file.sha256) for file in (etalon, training)], settings, side_by_side
        )
        if key not in self._etalons:
            self._close_etalons(_MOST_IN_MEMORY - 1)
            with ExitStack() as stack:
                loaded = stack.enter_context(
                    load_etalon(self.source(etalon), settings, side_by_side=side_by_side)
                )
                loaded = load_training(loaded, self.source(training)) if training else loaded
                self._etalons[key] = loaded, stack.pop_all()
        self._etalons[key] = self._etalons.pop(key)  # now the most recently used
        # Its file may be read again, and the copy may have been dropped to make room.
        self.copies.fetch(etalon)
        return self._etalons[key][0]

    def _close_etalons(self, keep: int) -> None:
        """Close the least recently used etalons until only `keep` are left."""
        while len(self._etalons) > keep:
            _, stack = self._etalons.pop(next(iter(self._etalons)))
            stack.close()

    def source(self, file: Input) -> "Source":
        from etalon_reports.inputs.source import Source

        return Source(self.copies.fetch(file), file.name, file.sha256)


def setting_changes(record: Record, settings: Settings) -> tuple[SettingChange, ...]:
    """Each setting that moves figures, and differs from the one that the record was made with."""
    before, now = record.scoring(), settings.scoring()
    return tuple(SettingChange(name, before[name], now[name]) for name in before if before[name] != now[name])
