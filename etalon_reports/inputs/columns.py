"""Which column of a table plays which role, and how a message may name it."""

import difflib
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import holds_scores, sample_numbers
from etalon_reports.inputs.disclosure import is_wordy
from etalon_reports.inputs.headings import (
    ROLES,
    ColumnRole,
    count_roles,
    heading_rank,
    is_usual,
    numbered,
    option,
    places,
)
from etalon_reports.inputs.table import OWN_SCORE, Table, header_missing
from etalon_reports.settings import Settings, listed
from etalon_reports.spelling import setting


class Columns:
    """Finds a table's columns by role. `reserved` ones are named after categories."""

    def __init__(self, table: Table, settings: Settings, reserved: Collection[int] = ()) -> None:
        self.table, self.settings, self.reserved = table, settings, reserved
        self._places = {name: at for at, name in enumerate(table.columns)}

    def chosen(self, role: ColumnRole) -> list[int]:
        """The columns that the settings name for the role."""
        return places(self.table.columns, option(self.settings, role))

    def candidates(self, role: ColumnRole) -> list[int]:
        """The columns that could play the role: those in the settings, or else those with the most usual name."""
        if chosen := self.chosen(role):
            return chosen
        free = self._free(role)
        # A column of scores may be named after a category such as Feedback, or even Text.
        rest = {at: name for at, name in free.items() if at not in self.reserved}
        if ours := [at for at, name in (free if role == "text" else rest).items() if name == role.upper()]:
            return ours
        ranks = {at: found for at, name in rest.items() if (found := heading_rank(name, role)) is not None}
        if role == "text":
            ranks = {at: found for at, found in ranks.items() if not found or not self._is_numeric(at)}
        if role == "predicted" and 0 not in ranks.values():
            ranks |= {at: 0 for at in rest if self._own_score(at) is not None}
        best = min(ranks.values(), default=None)
        return [at for at in ranks if ranks[at] == best] or self._nested(rest, role)

    def labels(self, role: ColumnRole, besides: Collection[int] = ()) -> list[int]:
        """All the columns that hold the role's labels: those chosen, or Topic with Topic 2 and Topic 3."""
        found = self.candidates(role)
        found = [at for at in found if at not in besides] or found
        if self.chosen(role) and len(found) <= len(option(self.settings, role)):
            return found
        first = self.only(found, role)
        words = {
            at: numbered(name)
            for at, name in self._free(role).items()
            if at not in self.reserved and at not in besides
        }
        further = [
            at
            for at, (word, number) in words.items()
            if number and at != first and is_usual(word, role) and not holds_scores(self.table, at)
            if first is None or word.rstrip("s") == numbered(self.table.columns[first])[0].rstrip("s")
        ]
        if first is not None:
            return [first, *further]
        if len({words[at][0] for at in further}) > 1:
            self.only(further, role)
        return further

    def score_of(self, label: int) -> int | None:
        """The column of this label's scores: its own, as intent.confidence or score_2, or the general one."""
        if self.chosen("score"):
            return self.find("score")
        if (own := self._own_score(label)) is not None:
            return own
        parent, _, leaf = self.table.columns[label].rpartition(".")
        for at, name in enumerate(self.table.columns):
            path, _, field = name.rpartition(".")
            word, number = numbered(field)
            if (
                (parent or number)
                and (path, number) == (parent, numbered(leaf)[1])
                and is_usual(word, "score")
            ):
                return at
        return self.find("score")

    def _free(self, role: ColumnRole) -> dict[int, str]:
        taken = {at for other in ROLES if other != role for at in self.chosen(other)}
        taken.update(places(self.table.columns, listed(self.settings.group_column)))
        return {at: name for at, name in enumerate(self.table.columns) if at not in taken}

    def _nested(self, columns: dict[int, str], role: ColumnRole) -> list[int]:
        """A label in a record that is named for the role, as intent.name or prediction.label."""
        paths = {
            at: name.rpartition(".") for at, name in columns.items() if role in ("category", "predicted")
        }
        return [
            at
            for at, (parent, _, field) in paths.items()
            if is_usual(parent, role) and (field == "name" or is_usual(field, "category"))
        ]

    def _own_score(self, at: int) -> int | None:
        return self._places.get(self.table.columns[at] + OWN_SCORE)

    def _is_numeric(self, at: int) -> bool:
        return sample_numbers(self.table, at) is not None

    def find(self, role: ColumnRole) -> int | None:
        return self.only(self.candidates(role), role)

    def only(self, found: Sequence[int], role: ColumnRole) -> int | None:
        """The one column of `found`, or None. Several are refused."""
        if len(found) > 1:
            names = " and ".join(self.shown(at) for at in found[:20])
            same = len({self.table.columns[at] for at in found}) == 1
            advice = "Rename one of them." if same else f"Choose with {setting(role + '_column')}."
            raise InputError(f"{self.table.name}: {names} could each be the {role} column. {advice}")
        return found[0] if found else None

    def require(self, role: ColumnRole) -> int:
        if (found := self.find(role)) is None:
            raise self.missing(role)
        return found

    def has_spare(self) -> bool:
        """Is there a column, apart from the text and the ID, that an option could name?"""
        return len(self.table.columns) > bool(self.candidates("text")) + bool(self.candidates("id"))

    def missing(self, role: ColumnRole) -> InputError:
        if self.table.headerless:
            return header_missing(self.table.name)
        if names := option(self.settings, role):
            return self.unknown(names[0], setting(f"{role}_column"))
        advice = (
            f"Name the right one with {setting(role + '_column')}, or head it {role.upper()}."
            if len(self.table.columns) > 1 and self.has_spare()
            else f"Add one, headed {role.upper()}."
        )
        return InputError(f"{self.table.name} has no {role} column. {self.listing()} {advice}")

    def unknown(self, name: str, flag: str) -> InputError:
        shown = [self.shown(at) for at in range(len(self.table.columns))]
        close = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, shown, n=1))
        return InputError(
            f"{self.table.name} has no column {name}, which {flag} names. {self.listing()}{close}"
        )

    def listing(self) -> str:
        if self.table.headerless:
            return f"{self.table.name} has one value a line, and no header."
        count = len(self.table.columns)
        more = f" and {count - 20:,} more" if count > 20 else ""
        return f"Its columns are: {', '.join(self.shown(at) for at in range(min(count, 20)))}{more}."

    def shown(self, at: int) -> str:
        """A column's name, unless it might be a verbatim: the first row of a file with no header."""
        name = self.table.columns[at]
        fits = re.fullmatch(r"[\w.:/()&%#'+ -]{1,80}", name) and not is_wordy(name)
        is_heading = fits and name not in self._texts and (self._has_sure_header or self._is_unlike_cells(at))
        return name if is_heading else f"column {at + 1}"

    @cached_property
    def _texts(self) -> set[str]:
        return {text for at in self.candidates("text")[:1] for text in self.table.sample.text(at).to_pylist()}

    @cached_property
    def _roles_named(self) -> int:
        return count_roles(self.table.columns[:50], self.settings)

    @property
    def _has_sure_header(self) -> bool:
        return self._roles_named > 1

    def _is_unlike_cells(self, at: int) -> bool:
        """Is the heading unlike the cells under it? A verbatim in the header would look like them."""
        name = self.table.columns[at]
        if count_roles([name, numbered(name)[0]], self.settings) or re.fullmatch(r"[a-z]+(_[a-z\d]+)+", name):
            return True
        one_word = " " not in name and name.isascii()
        if not self._roles_named:  # the keys of a JSON object may be texts, each over its own label
            return all(" " not in other and other.isascii() for other in self.table.columns)
        if self.table.has_lists and one_word:  # a field of a record
            return True
        cells = self._first_cells(at)
        if self._is_numeric(at) or len(set(cells)) <= len(cells) / 2:
            return True
        if any(
            sum(map(len, self._first_cells(text))) > sum(map(len, cells)) for text in self.candidates("text")
        ):
            return True
        return one_word and sum(" " in cell for cell in cells) > 0.9 * len(cells)

    def _first_cells(self, at: int) -> list[str]:
        return [cell for cell in self.table.sample.text(at)[:200].to_pylist() if cell]


def refuse_unused_options(tables: Sequence[Table], settings: Settings) -> None:
    """Refuse an option that names a column or a sheet which none of the tables has."""
    # The etalon comes first, and the predictions, if they have a file of their own, usually second.
    etalon, predictions = tables[0], tables[1 if len(tables) > 1 else 0]
    for role in ROLES:
        for name in option(settings, role):
            if not any(places(table.columns, [name]) for table in tables):
                likeliest = predictions if role in ("predicted", "score") else etalon
                raise Columns(likeliest, settings).unknown(name, setting(f"{role}_column"))
    for name in listed(settings.ignore_column):
        if not any(places(table.ignored, [name]) for table in tables):
            raise Columns(predictions, settings).unknown(name, setting("ignore_column"))
    read = {sheet.casefold() for table in tables for sheet in table.sheets}
    for name in listed(settings.sheet):
        if name.casefold() not in read:
            raise InputError(
                f"No file has a sheet called {name}, which {setting('sheet')} names. Check its spelling."
            )
