"""Which row is the header, and which column plays which role."""

import difflib
import re
from collections.abc import Collection, Sequence
from typing import Literal

from etalon_reports.errors import InputError
from etalon_reports.inputs.cells import sample_numbers
from etalon_reports.inputs.table import OWN_SCORE, Table
from etalon_reports.settings import Settings

Role = Literal["text", "category", "predicted", "score", "id"]
ROLES: tuple[Role, ...] = ("text", "category", "predicted", "score", "id")
# The header is looked for in this many rows.
HEAD_ROWS = 100


def _names(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern) for pattern in patterns)


_LABEL = "(label|labels|category|categories|class|classes|topic|topics|intent|sentiment|tag|tags)"
_TRUTH = f"ytrue|ytest|(actual|true|gold|expected|truth|groundtruth|correct){_LABEL}?"
# For each role: its usual names, then names that count only when no usual one is there.
_USUAL: dict[Role, tuple[re.Pattern[str], ...]] = {
    "text": _names(
        "texts?|verbatims?|sentences?",
        "(comment|feedback|review|message|tweet)(s|text)?|utterance|query|question|document|content|body"
        "|sequence|inputs?|texte",
    ),
    "category": _names(f"category|categories|labels?|topics?|{_TRUTH}", f"{_LABEL}|target|y|categoryname"),
    "predicted": _names(f"(predicted|predictions?|preds?){_LABEL}?|ypred|yhat|{_LABEL}pred(icted)?"),
    "score": _names(
        "(predicted|prediction|pred)?(scores?|confidence(score)?|probability|probabilities|probs?|proba)|conf"
    ),
    "id": _names("id", "(verbatim|text|doc|document|row|record|comment|review|message|ticket|u|uu)id"),
}


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def is_usual(name: str, role: Role) -> bool:
    return any(pattern.fullmatch(plain(name)) for pattern in _USUAL[role])


def is_truth(name: str) -> bool:
    return bool(re.fullmatch(_TRUTH, plain(name)))


def option(settings: Settings, role: Role) -> str | None:
    return getattr(settings, f"{role}_column")


def _roles_in(row: Sequence[str], settings: Settings) -> int:
    # Texts and scores are passed over unread: a wide file has thousands of scores in each row.
    cells = {plain(cell) for cell in row if len(cell) < 200 and not cell.startswith(("0.", "0,"))}
    named = cells & {plain(name) for role in ROLES if (name := option(settings, role))}
    patterns = ((role, pattern) for role in ROLES for pattern in _USUAL[role])
    return len(named) + len(
        {role for role, pattern in patterns if any(map(pattern.fullmatch, cells - named))}
    )


def _heads_scores(rows: Sequence[Sequence[str]]) -> bool:
    """Names of categories, with nothing but fractions below them."""
    fraction = re.compile(r"-?\d*[.,]\d+(e-?\d+)?")
    if len(rows) < 2 or len(rows[0]) < 2 or any(map(fraction.fullmatch, rows[0])):
        return False
    below = [cell for row in rows[1:4] for cell in row]
    return any(map(fraction.fullmatch, below)) and all(re.fullmatch(r"[-\d.,e]*", cell) for cell in below)


def find_header(rows: Sequence[Sequence[str]], settings: Settings) -> tuple[int, int]:
    """How much the best row looks like a header (0 is not at all), and its index."""
    if rows and (_heads_scores(rows) or any(option(settings, role) in rows[0] for role in ROLES)):
        return 2 + (_roles_in(rows[0], settings) > 1), 0
    best = (0, 0, 0)
    for index, row in enumerate(rows):
        roles = _roles_in(row, settings)
        if roles > 1:
            return 3, index
        filled = [at for at, cell in enumerate(row) if cell]
        # A lone known word further down is more likely a category called "text" than a header.
        if roles and (len(filled) > sum(map(bool, rows[0])) or index == 0 or len(row) > 2):
            best = max(best, (1 + (len(filled) > 1), filled[-1], -index))
    return best[0], -best[2]


def read_header(name: str, rows: Sequence[Sequence[str]], settings: Settings) -> tuple[int, list[str]]:
    """The header's index and names. Only titles may stand above it."""
    likeness, index = find_header(rows, settings)
    header = [cell.strip().lstrip("\ufeff") for cell in rows[index]] if likeness else []
    filled = sum(map(bool, header))
    above = [row for row in rows[:index] if sum(map(bool, row)) >= filled > 1]
    below = {cell for row in rows[index + 1 :] for cell in enumerate(row) if cell[1]}
    has_data_above = len(above) > 5 or any(below.intersection(enumerate(row)) for row in above)
    if not likeness or (has_data_above and likeness < 3):
        raise InputError(
            f"{name}: the header row is missing. The first row should name the columns, as in CATEGORY,TEXT. "
            "If it does, in other words, name them with --text-column and --category-column."
        )
    if has_data_above:
        raise InputError(f"{name}: the header is in row {index + 1}, with data above it. Move it to the top.")
    return index, header


class Columns:
    """Finds a table's columns by role. `reserved` ones are named after categories."""

    def __init__(self, table: Table, settings: Settings, reserved: Collection[int] = ()) -> None:
        self.table, self.settings, self.reserved = table, settings, reserved
        self._places = {name: at for at, name in enumerate(table.columns)}

    def named(self, name: str | None) -> list[int]:
        columns = list(enumerate(self.table.columns))
        exact = [at for at, column in columns if column == name]
        return exact or [at for at, column in columns if name and plain(column) == plain(name) != ""]

    def candidates(self, role: Role) -> list[int]:
        if chosen := self.named(option(self.settings, role)):
            return chosen
        taken = {at for other in ROLES if other != role for at in self.named(option(self.settings, other))}
        columns = dict(enumerate(self.table.columns))
        free = {at: name for at, name in columns.items() if at not in taken}
        # A column of scores may be named after a category such as Feedback, or even Text.
        usual, *others = _USUAL[role]
        rest = {at: name for at, name in free.items() if at not in self.reserved}
        ours = [at for at, name in (free if role == "text" else rest).items() if name == role.upper()]
        if found := ours or [at for at, name in rest.items() if usual.fullmatch(plain(name))]:
            return found
        if role == "predicted":
            return [at for at in rest if self._own_score(at) is not None]
        found = [at for at, name in rest.items() if any(pattern.fullmatch(plain(name)) for pattern in others)]
        return [at for at in found if role != "text" or sample_numbers(self.table, at) is None]

    def score_of(self, label: int) -> int | None:
        own = None if option(self.settings, "score") else self._own_score(label)
        return self.find("score") if own is None else own

    def _own_score(self, at: int) -> int | None:
        return self._places.get(self.table.columns[at] + OWN_SCORE)

    def find(self, role: Role) -> int | None:
        return self.only(self.candidates(role), role)

    def only(self, found: Sequence[int], role: Role) -> int | None:
        if len(found) > 1:
            names = " and ".join(self.shown(at) for at in found)
            same = len({self.table.columns[at] for at in found}) == 1
            advice = "Rename one of them." if same else f"Choose with --{role}-column."
            raise InputError(f"{self.table.name}: {names} could each be the {role} column. {advice}")
        return found[0] if found else None

    def require(self, role: Role) -> int:
        if (found := self.find(role)) is None:
            raise self.missing(role)
        return found

    def missing(self, role: Role) -> InputError:
        if name := option(self.settings, role):
            return self.unknown(name, f"--{role}-column")
        return InputError(
            f"{self.table.name} has no {role} column. {self.listing()} "
            f"Name the right one with --{role}-column, or head it {role.upper()}."
        )

    def unknown(self, name: str, flag: str) -> InputError:
        shown = [self.shown(at) for at in range(len(self.table.columns))]
        close = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, shown, n=1))
        return InputError(
            f"{self.table.name} has no column {name}, which {flag} names. {self.listing()}{close}"
        )

    def listing(self) -> str:
        count = len(self.table.columns)
        more = f" and {count - 20:,} more" if count > 20 else ""
        return f"Its columns are: {', '.join(self.shown(at) for at in range(min(count, 20)))}{more}."

    def shown(self, at: int) -> str:
        """A column's name, unless it might be a verbatim that strayed into the header."""
        name = self.table.columns[at]
        sure = _roles_in(self.table.columns[:50], self.settings) > 1
        pattern = r"[\w.:/()-]{1,40}( [\w.:/()-]{1,20}){0,2}" if sure else r"[\w.:/()-]{1,40}"
        pattern = r"[\w.:/()-]{1,40}( [\w.:/()-]{1,20}){0,2}" if sure else r"[\w.:/()-]{1,40}"
        safe = re.fullmatch(pattern, name) and (name.isascii() or len(name) <= 12)
        texts = (self.table.sample.text(column) for column in self.candidates("text")[:1])
        return name if safe and not any(name in cells.to_pylist() for cells in texts) else f"column {at + 1}"


def refuse_unused_options(tables: Sequence[Table], settings: Settings) -> None:
    """A column option may fit only some of the files, but one that fits none is a slip."""
    for role in ROLES:
        name = option(settings, role)
        if name and not any(Columns(table, settings).named(name) for table in tables):
            likeliest = tables[:2][-1] if role in ("predicted", "score") else tables[0]
            raise Columns(likeliest, settings).unknown(name, f"--{role}-column")
