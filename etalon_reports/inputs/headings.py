"""What a column's heading says: its role, and the category that it is named after."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from etalon_reports.settings import Settings, listed

ColumnRole = Literal["text", "category", "predicted", "score", "id"]
ROLES: tuple[ColumnRole, ...] = ("text", "category", "predicted", "score", "id")

LABEL = "(label|labels|category|categories|class|classes|topic|topics|intent|sentiment|tag|tags)"
_TRUTH = f"ytrue|ytest|(actual|true|gold|expected|truth|groundtruth|correct){LABEL}?"
# German, French, Italian and Spanish, without their accents.
_OTHER_LABEL = (
    "(kategorien?|thema|themen|klassen?|categories?|themes?|etiquettes?|classe|categorias?|temas?|temi"
    "|argomento|etichett[ae]|etiquetas?|clases?)"
)
# For each role, its names by rank: those of one rank count only when none of an earlier one is there.
_USUAL: dict[ColumnRole, tuple[str, ...]] = {
    "text": (
        "texts?|verbatims?|sentences?",
        "(comment|feedback|review|message|tweet)(s|text)?|utterance|query|question|document|content|body"
        "|sequence|inputs?|texte",
        "testo|testi|textos?|textes|freitext|kommentare?|commentaires?|comment[oi]|comentarios?",
        "satz|nachricht|antwort|ruckmeldung|bemerkung|phrase|avis|reponse|frase|messaggio|recensione|risposta"
        "|mensaje|resena|respuesta",
    ),
    "category": (
        f"category|categories|labels?|topics?|{_TRUTH}",
        f"{LABEL}|target|y|categoryname",
        f"{_OTHER_LABEL}|accept",
    ),
    "predicted": (
        f"(predicted|predictions?|preds?){LABEL}?|ypred|yhat|{LABEL}pred(icted)?",
        f"vorhersage|prognose|vorhergesagt(e[sr]?)?({_OTHER_LABEL}|label)?|predizione|previsione|prediccion"
        f"|{_OTHER_LABEL}?(predite?|predett[ao]|previst[ao]|predich[ao])",
    ),
    "score": (
        "(predicted|prediction|pred)?(scores?|confidence(score)?|probability|probabilities|probs?|proba)|conf",
        "konfidenz|wahrscheinlichkeit|confiance|probabilite|confidenza|probabilita|confianza|probabilidad",
    ),
    "id": (
        "id",
        "(verbatim|text|doc|document|row|record|comment|review|message|ticket|u|uu)id",
        "kennung|identifiant|identificativo|identificador",
    ),
}
_NUMBERED = re.compile(r"(primary|first|1st|secondary|second|2nd|third|3rd|additional|other)?(\D+?)(\d{0,2})")
_SCORE_WORD = "(?:p|prob|proba|probability|score|conf|confidence|pred|predicted|prediction|logit)"
_AFFIXED = re.compile(rf"\.?{_SCORE_WORD}[ _.:(-]+(.+?)\)?|(.+?)[ _.:-]+{_SCORE_WORD}", re.IGNORECASE)
_INDEX = re.compile(r"|(?i:unnamed.*|index|idx|row|__index_level_\d+__|level_\d+|(.*[\W_])?id)|.*[a-z]I[dD]")


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


@lru_cache(maxsize=2**15)
def heading_rank(name: str, role: ColumnRole) -> int | None:
    """How usual this name is for the role, from 0 for the most usual; None if it is not."""
    word = plain(unicodedata.normalize("NFD", name))
    return next((at for at, pattern in enumerate(_USUAL[role]) if re.fullmatch(pattern, word)), None)


def is_usual(name: str, role: ColumnRole) -> bool:
    return heading_rank(name, role) is not None


def is_truth(name: str) -> bool:
    return bool(re.fullmatch(_TRUTH, plain(name)))


def is_index(name: str) -> bool:
    """Is this the heading of a row's number, or of an ID of any kind?"""
    return bool(_INDEX.fullmatch(name))


def numbered(name: str) -> tuple[str, str]:
    """The word and the number of a heading: topic and 2, of Topic 2. The number may be empty."""
    match = _NUMBERED.fullmatch(plain(name))
    return (match[2], match[3] or match[1] or "") if match else (plain(name), "")


def without_affix(name: str) -> str:
    """The heading without a word for a score: Price, of prob_Price or Price_score."""
    match = _AFFIXED.fullmatch(name)
    return match[1] or match[2] if match else name


def option(settings: Settings, role: ColumnRole) -> tuple[str, ...]:
    """The columns that the settings name for the role."""
    return listed(getattr(settings, f"{role}_column"))


def role_of(name: str, settings: Settings) -> ColumnRole | None:
    named = (role for role in ROLES if places([name], option(settings, role)))
    return next(named, None) or next((role for role in ROLES if is_usual(name, role)), None)


def count_roles(row: Sequence[str], settings: Settings) -> int:
    """How many roles the row's cells are names for. Each column that the settings name counts as one."""
    # Texts and scores are passed over unread: a wide file has thousands of scores in each row.
    cells = {plain(cell) for cell in row if len(cell) < 200 and not cell.startswith(("0.", "0,"))}
    named = cells & {plain(name) for role in ROLES for name in option(settings, role)}
    return len(named) + sum(any(is_usual(cell, role) for cell in cells - named) for role in ROLES)


def places(columns: Sequence[str], names: Iterable[str]) -> list[int]:
    """Where the columns of these names are. An exact match beats one in another case or spacing."""
    found: list[int] = []
    for name in names:
        exact = [at for at, column in enumerate(columns) if column == name]
        found += exact or [at for at, column in enumerate(columns) if plain(column) == plain(name) != ""]
    return list(dict.fromkeys(found))
