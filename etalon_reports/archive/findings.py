"""What an audit finds, and the checks that a store and a pack share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from etalon_reports.archive import chain
from etalon_reports.archive.manifest import INPUTS, SHEET, Erasure, Manifest, Record
from etalon_reports.archive.standing import decided, pinned
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import RULES
from etalon_reports.report.names import printable
from etalon_reports.report.numbers import plural
from etalon_reports.report.templating import word
from etalon_reports.storage import sha256


@dataclass
class Audit:
    """What an audit has found so far."""

    subject: str = "archive"
    damage: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    heads: dict[str, str] = field(default_factory=dict)
    link_hashes: set[str] = field(default_factory=set)
    records: int = 0
    rescored: int | None = None  # from their inputs
    recounted: int = 0  # from their answers alone

    def account(self) -> str:
        lines = [f"{model}: newest manifest {head}" for model, head in self.heads.items()]
        lines += self.notes
        lines += [f"Damage: {finding}" for finding in dict.fromkeys(self.damage)]
        checked = f"{plural(self.records, 'record')} of {plural(len(self.heads), 'model')} checked"
        checked += "" if self.rescored is None else f", {self.rescored:,} scored again"
        checked += f", {self.recounted:,} counted again from the answers" if self.recounted else ""
        lines.append(f"The {self.subject} is {'damaged' if self.damage else 'intact'}: {checked}.")
        return "\n".join(map(printable, lines))

    def check_chain(
        self, model: str, contents: Iterable[bytes | None], redacted: Mapping[str, str] | None = None
    ) -> list[tuple[Manifest, str]]:
        """Check that each link follows from the one before. Return the readable ones with their hashes."""
        links, previous = [], None
        for number, content in enumerate(contents, start=1):
            path, link = chain.link_path(model, number), chain.decode(content)
            digest = (redacted or {}).get(path) or (sha256(content) if content else None)
            if link is None or digest is None:
                self.damage.append(f"{path} {'is missing' if content is None else 'cannot be read'}.")
            else:
                if (link.model, link.number) != (model, number):
                    self.damage.append(f"{path} is out of place: it is {link.model}'s {link.number}.")
                elif link.previous != previous:
                    self.damage.append(f"{path} does not follow from the link before it.")
                self.link_hashes.add(digest)
                self.heads[model] = digest
                links.append((link, digest))
            previous = digest
        self._add_notes(model, [link for link, _ in links])
        return links

    def check_expected(self, hashes: Iterable[str]) -> None:
        """Report each of these hashes, or beginnings of one, that no link has."""
        for digest in hashes:
            if not any(known.startswith(digest) for known in self.link_hashes):
                self.damage.append(f"no manifest has the hash {digest}: a chain was rewritten or cut short.")

    def add_difference(self, record: Record, finding: str) -> None:
        """Report a figure that came out differently: as damage, or as a note if the rules have changed since."""
        if record.rules == RULES:
            self.damage.append(finding)
        else:
            self.notes.append(f"{finding} The scoring rules have changed since it was made.")

    def add_miscount(self, record: Record, names: str) -> None:
        """Report figures that a record's answers do not give.

        That is damage if the answer sheet is its own. A sheet that was made for it later follows later rules.
        """
        finding = f"{record.folder}: its answers do not give the recorded {names}."
        if SHEET in record.outputs:
            self.damage.append(finding)
        else:
            self.add_difference(record, finding)

    def _add_notes(self, model: str, links: list[Manifest]) -> None:
        """Count the records, check the order of their rules, and list the erasures, decisions and pins."""
        records = {link.folder: link for link in links if link.kind == "record"}
        self.records += len(records)
        rules = [record.rules for record in records.values()]
        if rules != sorted(rules):
            self.damage.append(f"a record of {model} claims older rules than one before it.")
        for link in links:
            if link.kind == "erasure":
                self.notes.append(f"{model}: {_erased(link)} were erased on {link.recorded_at.date()}.")
            elif (link.kind == "acceptance" or link.kind == "void") and link.folder in records:
                self.notes.append(f"{link.folder}: {word(decided(link, records[link.folder]))}")
            elif link.kind == "approval" and link.baseline:
                self.notes.append(f"{model}/{link.etalon}: {word(pinned(link))}")


def expected_hashes(given: Sequence[str]) -> list[str]:
    """The hashes given to --expect, in lower case. InputError if one is no hash."""
    hashes = [digest.strip().lower() for digest in given]
    for digest in hashes:
        if not re.fullmatch("[0-9a-f]{12,64}", digest):
            raise InputError(f"--expect {digest}: give a manifest's hash, as at the foot of a mail.")
    return hashes


def count_files(paths: Sequence[str]) -> str:
    """The number of these files in words, such as "2 inputs and 1 report"."""
    inputs = sum(path.startswith(f"{INPUTS}/") for path in paths)
    return f"{plural(inputs, 'input')} and {plural(len(paths) - inputs, 'report')}"


def _erased(link: Erasure) -> str:
    if link.before:
        return f"{count_files(link.files)} of records dated before {link.before}"
    return f"{plural(link.verbatims, 'verbatim')} and {plural(len(link.files), 'file')}"
