"""Check a pack without its store. It comes from outside, so nothing in it is unpacked to disk or trusted."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from etalon_reports.archive import history
from etalon_reports.archive.chain import erased_files, link_path
from etalon_reports.archive.findings import Audit, expected_hashes
from etalon_reports.archive.manifest import MODELS, PDF, RESULT, Record
from etalon_reports.archive.pack import layout
from etalon_reports.archive.rescore import inconsistencies, miscounts
from etalon_reports.archive.substitutes import kept_files
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import RULES, Result
from etalon_reports.inputs import limits
from etalon_reports.storage import sha256

_LARGEST_MEMBER = 500 * limits.MB
# A pack may unpack to this many times its size, or to a fixed size if that is more.
_MOST_GROWTH = 200
_ALWAYS_ALLOWED = 100 * limits.MB
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def refuse_unpacked(location: str) -> None:
    """Raise InputError if the location is an unpacked pack, which would otherwise pass for a store."""
    if all(Path(location, name).expanduser().is_file() for name in ("pack.json", "SHA256SUMS")):
        raise InputError(f"{location} is an unpacked pack, and no store. `audit` checks its zip.")


def is_pack(location: str) -> bool:
    path = Path(location).expanduser()
    return "://" not in location and (path.is_file() or (path.suffix.lower() == ".zip" and not path.is_dir()))


def audit_pack(path: Path, *, expect: Sequence[str] = ()) -> Audit:
    """Check a pack's hashes and chains. No link has the hash of its tables, so those are worked out again."""
    expected, found = expected_hashes(expect), Audit("pack")
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path.")
    changed = f"{path.name} was changed after it was written."
    try:
        archive = zipfile.ZipFile(path)
    except _ZIP_ERRORS:
        if layout.is_seal_broken(path):
            return Audit("pack", damage=[changed])
        raise InputError(f"{path.name} is no zip, or is cut short. Ask for the pack again.") from None
    with archive:
        sizes = [member.file_size for member in archive.infolist()]
        is_ours = {layout.SUMS, layout.CONTENTS}.intersection(archive.namelist())
        most_in_all = max(_ALWAYS_ALLOWED, _MOST_GROWTH * path.stat().st_size)
        is_huge = max(sizes, default=0) > _LARGEST_MEMBER or sum(sizes) > most_in_all
        if is_ours and layout.is_seal_broken(path, archive.comment):
            found.damage.append(changed)
        elif is_huge or not is_ours:
            raise InputError(f"{path.name} is not a pack that `etalon-reports export` wrote.")
        if not is_huge:
            _Auditor(archive, found).check()
    found.check_expected(expected)
    return found


class _Auditor:
    def __init__(self, archive: zipfile.ZipFile, found: Audit) -> None:
        self._archive, self._found = archive, found
        self._entries: list[history.HistoryEntry] = []
        self._names = Counter(name for name in archive.namelist() if not name.endswith("/"))
        self._hashes = {
            name: sha256(content) for name in self._names if (content := self._read(name)) is not None
        }
        self._accounted = {layout.SUMS}

    def check(self) -> None:
        damage = self._found.damage
        damage += [f"{name} is in the pack twice." for name, count in self._names.items() if count > 1]
        self._check_sums()
        for name in (layout.README, layout.HISTORY, layout.CONTENTS):
            self._require(name)
        try:
            contents = layout.Contents.model_validate_json(self._read(layout.CONTENTS) or b"")
        except ValidationError:
            damage.append(f"{layout.CONTENTS} cannot be read.")
            return
        for model in contents.heads:
            self._check_model(model, contents)
        self._check_history()
        self._found.notes += [
            f"{path} has names blanked that may quote a verbatim, so no hash proves it or what it vouches for."
            for path in contents.redacted
        ]
        damage += [f"{name} belongs to no chain." for name in sorted(self._names.keys() - self._accounted)]

    def _check_sums(self) -> None:
        lines = (self._read(layout.SUMS) or b"").decode(errors="replace").removesuffix("\n").split("\n")
        rows = [re.fullmatch("([0-9a-f]{64})  (.+)", line) for line in lines]
        if not all(rows):
            self._found.damage.append(f"{layout.SUMS} cannot be read.")
            return
        sums = {row[2]: row[1] for row in rows if row}
        for name, digest in sums.items():
            self._compare(name, digest)
        unlisted = sorted(self._names.keys() - {*sums, layout.SUMS})
        self._found.damage += [f"{name} is not in {layout.SUMS}." for name in unlisted]

    def _check_model(self, model: str, contents: layout.Contents) -> None:
        count = sum(name.startswith(f"{MODELS}/{model}/chain/") for name in self._names)
        paths = [link_path(model, number) for number in range(1, count + 1)]
        self._accounted.update(paths)
        links = [
            link for link, _ in self._found.check_chain(model, map(self._read, paths), contents.redacted)
        ]
        if self._found.heads.get(model) != contents.heads[model]:
            self._found.damage.append(f"the chain of {model} does not end where {layout.CONTENTS} says.")
        # Only older rules showed texts, so only a record that they made, or an erasure, leaves any to blank.
        has_older_rules = any(link.kind == "record" and link.rules < RULES for link in links)
        may_be_blanked = has_older_rules or any(link.kind == "erasure" and link.verbatims for link in links)
        if not may_be_blanked and any(path.startswith(f"{MODELS}/{model}/") for path in contents.redacted):
            self._found.damage.append(f"{layout.CONTENTS} calls files of {model} blanked that cannot be.")
        kept = kept_files(links)
        erased = erased_files(links)
        for record in (link for link in links if link.kind == "record"):
            result, pdf, answers = (f"{record.folder}/{name}" for name in (RESULT, PDF, layout.ANSWERS))
            vouched = kept[result].sha256 if result in kept else ""
            is_redacted = contents.redacted.get(result) == vouched
            self._require(result, None if is_redacted else vouched)
            if not (is_redacted or pdf in erased):
                self._require(pdf, record.outputs.get(PDF, ""))
            if has_answers := record.format > 1 or record.folder not in contents.without_answers:
                self._require(answers)
            self._recount(record, has_answers)
        with suppress(KeyError):  # a link is missing, which is reported above
            self._entries += history.entries(links)

    def _check_history(self) -> None:
        """Compare history.csv with the chains, in the columns that it has. A later release may know more."""

        def rows(content: bytes) -> list[dict[str, str]]:
            return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig", "replace"), newline="")))

        expected = rows(layout.history_table(self._entries))
        with suppress(csv.Error):
            given = rows(self._read(layout.HISTORY) or b"")
            if len(given) == len(expected) and all(
                row.items() <= whole.items() for row, whole in zip(given, expected, strict=True)
            ):
                return
        self._found.damage.append(f"{layout.HISTORY} does not agree with the chains.")

    def _recount(self, record: Record, has_answers: bool) -> None:
        """Check the record's figures against its own counts, and against its answers.csv."""
        from etalon_reports.archive.pack.answers import read_answers

        found, folder = self._found, record.folder
        try:
            result = Result.from_json(self._read(f"{folder}/{RESULT}") or b"")
            if names := inconsistencies(record, result):
                found.damage.append(f"{folder}: its counts do not give the recorded {names}.")
            elif not has_answers:
                found.notes.append(f"{folder} is not counted again: the pack has no answers for it.")
            else:
                table = self._read(f"{folder}/{layout.ANSWERS}") or b""
                if names := miscounts(result, *read_answers(table, multi_topic=result.settings.multi_topic)):
                    found.add_miscount(record, names)
                found.recounted += 1
        except (ValueError, TypeError, IndexError, OverflowError, RecursionError, csv.Error):
            found.damage.append(
                f"{folder} cannot be counted again: its result or its answers cannot be read."
            )

    def _require(self, name: str, digest: str | None = None) -> None:
        """Check that the pack has this file, with this hash if one is given, and mark it as belonging there."""
        self._accounted.add(name)
        self._compare(name, digest)

    def _compare(self, name: str, digest: str | None) -> None:
        if name not in self._names:
            self._found.damage.append(f"{name} is missing.")
        elif name not in self._hashes or digest not in (None, self._hashes[name]):
            self._found.damage.append(f"{name} was changed.")

    def _read(self, name: str) -> bytes | None:
        try:
            with self._archive.open(name) as member:
                # With no size given, the library would inflate all there is, whatever the header says.
                return member.read(self._archive.getinfo(name).file_size + 1)
        except (KeyError, *_ZIP_ERRORS):
            return None
