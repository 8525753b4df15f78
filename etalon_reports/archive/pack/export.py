"""Write a pack. It is whole or absent, and a damaged archive gives none."""

import logging
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from etalon_reports.archive import chain, clock, history
from etalon_reports.archive.copies import LocalCopies
from etalon_reports.archive.findings import Audit
from etalon_reports.archive.leaks import ERASED, blanked, names_in
from etalon_reports.archive.manifest import PDF, RESULT, Record
from etalon_reports.archive.pack import layout
from etalon_reports.archive.pack.answers import VerbatimNumbers, write_answers
from etalon_reports.archive.records import read_output
from etalon_reports.archive.scorer import Scorer
from etalon_reports.archive.series import own_inputs
from etalon_reports.archive.substitutes import kept_files
from etalon_reports.errors import EtalonError, InputError, refuse_url
from etalon_reports.evaluation.result import RULES, Result
from etalon_reports.inputs.disclosure import ESTABLISHED, is_wordy, may_be_a_name
from etalon_reports.inputs.names import fold
from etalon_reports.report.numbers import plural
from etalon_reports.report.templating import render_template
from etalon_reports.storage import Store, sha256

log = logging.getLogger(__name__)


def export(store: Store, out: str | Path, model: str | None = None) -> str:
    """Write the pack, and say what it holds."""
    refuse_url(out)
    target, models = Path(out).expanduser(), chain.archived_models(store)
    if model is not None and model not in models:
        raise InputError(f"The archive has no model called {model}. Known: {', '.join(models) or 'none'}.")
    if os.path.lexists(target):
        raise InputError(f"{target} exists already. Name another file.")
    for parent in target.parents:
        if parent.is_file():
            raise InputError(f"{target} cannot be written: {parent} is a file, not a folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=target.parent) as folder:
        with zipfile.ZipFile(part := Path(folder, "part"), "w", zipfile.ZIP_DEFLATED) as archive:
            packer = _Packer(store, archive)
            for name in [model] if model else models:
                packer.add_model(name)
            packer.finish()
        layout.seal(part)
        target.touch(exist_ok=False)  # not every disk has hard links, and a rename would overwrite
        part.replace(target)
    return packer.account(target)


class _Packer:
    def __init__(self, store: Store, archive: zipfile.ZipFile) -> None:
        self._store, self._archive, self._chains = store, archive, Audit()
        self._sums: dict[str, str] = {}
        self._redacted: dict[str, str] = {}
        self._without_answers: list[str] = []
        self._entries: list[history.HistoryEntry] = []

    def add_model(self, model: str) -> None:
        chain.Chain(self._store, model)  # refuses a chain that is shorter than its summary
        contents = chain.read_links(self._store, model)
        links = [link for link, _ in self._chains.check_chain(model, contents)]
        if self._chains.damage:
            raise EtalonError(f"The archive is damaged: {self._chains.damage[0]} Run `etalon-reports audit`.")
        kept, numbers, blanks = kept_files(links), VerbatimNumbers(), dict[str, str]()
        erased = chain.erased_files(links)
        with LocalCopies(self._store) as copies, Scorer(copies) as scorer:
            for link, content in zip(links, contents, strict=True):
                if link.kind == "record":
                    copies.make_room()
                    figures = read_output(self._store, *kept[f"{link.folder}/{RESULT}"])
                    self._add_record(link, figures, scorer, numbers, blanks)
                    pdf = f"{link.folder}/{PDF}"
                    if pdf not in erased and f"{link.folder}/{RESULT}" not in self._redacted:
                        self._add(pdf, read_output(self._store, pdf, link.outputs[PDF]))
                self._add_blanked(chain.link_path(model, link.number), content or b"", blanks)
        self._entries += history.entries(links)

    def finish(self) -> None:
        if not self._entries:
            raise InputError("The archive has no record to export. `etalon-reports run` makes them.")
        contents = layout.Contents(
            heads=self._chains.heads, redacted=self._redacted, without_answers=tuple(self._without_answers)
        )
        self._add(layout.HISTORY, layout.history_table(self._entries))
        self._add(layout.CONTENTS, contents.model_dump_json(indent=1).encode() + b"\n")
        page = render_template("archive/pack.txt", contents=contents, today=clock.today())
        self._add(layout.README, page.encode())
        self._add(layout.SUMS, "".join(f"{sha}  {path}\n" for path, sha in self._sums.items()).encode())
        self._archive.comment = layout.UNSEALED

    def account(self, target: Path) -> str:
        held = f"{plural(len(self._entries), 'record')} of {plural(len(self._chains.heads), 'model')}"
        lines = [f"{model}: newest manifest {head}" for model, head in self._chains.heads.items()]
        lines += [f"{path} may quote a verbatim, so some names in it are blanked." for path in self._redacted]
        lines += [f"{folder} has no answers: its inputs are gone." for folder in self._without_answers]
        return "\n".join([*lines, f"Wrote {target}, with {held}."])

    def _add_record(
        self,
        record: Record,
        figures: bytes,
        scorer: Scorer,
        numbers: VerbatimNumbers,
        blanks: dict[str, str],
    ) -> None:
        """Add a record's result and answers. `blanks` gains its doubtful names, for later records."""
        log.info("Packing %s", record.folder)
        result, sheet = Result.from_json(figures), scorer.sheet(record)
        for name, size in names_in(result).items():
            if size >= ESTABLISHED:
                blanks.pop(name, None)
        for name in _doubtful(record, result, scorer):
            blanks.setdefault(name, f"(withheld {record.number}.{len(blanks) + 1})")
        self._add_blanked(f"{record.folder}/{RESULT}", figures, blanks)
        if sheet:
            names = [blanks.get(name, name) for name in sheet.names]
            table = write_answers(
                sheet.pairs, names, numbers.of(sheet), multi_topic=result.settings.multi_topic
            )
            self._add(f"{record.folder}/{layout.ANSWERS}", table)
        else:
            self._without_answers.append(record.folder)

    def _add_blanked(self, path: str, content: bytes, blanks: dict[str, str]) -> None:
        """Add a JSON file with the names in `blanks` replaced. If that changes it, its original hash is noted."""
        if (shown := blanked(content, blanks)) != content:
            self._redacted[path] = sha256(content)
        self._add(path, shown)

    def _add(self, path: str, content: bytes) -> None:
        self._archive.writestr(path, content)
        self._sums[path] = sha256(content)


def _doubtful(record: Record, result: Result, scorer: Scorer) -> Iterator[str]:
    """The names that may quote a verbatim: those that older rules showed, and today's would not."""
    names = names_in(result)
    # The link still has a name that an erasure took out of the result.
    in_link = [record.figures.look_at, *(name for gate in record.figures.gates for name in gate.categories)]
    if any(name.startswith(ERASED) for name in names):
        yield from (name for name in in_link if name and name not in names)
    if record.format > 1:
        answers_only = [each.name for each in result.categories if not each.total and " " in each.name]
        if answers_only and record.rules < RULES:
            today = scorer.sheet_from(own_inputs(record.inputs), record)
            yield from (name for name in answers_only if today and name not in today.names)
        return
    sheet = scorer.sheet(record)
    scored = {*result.named, *(each.name for each in result.slices or ())}
    shown = {fold(name) for name in (*sheet.names, *sheet.slices) if name} if sheet else set()
    for name, size in names.items():
        # A model may have repeated one verbatim many times, which scoring its inputs again shows.
        is_established = size >= ESTABLISHED and not (sheet and name in scored and " " in name)
        is_safe = is_established or fold(name) in shown or name.startswith((ERASED, "unrecognised (row"))
        if not is_safe and ((sheet and name in scored) or is_wordy(name) or not may_be_a_name(name)):
            yield name
