"""The words that the workbook writes and `correct` reads, in each language."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from etalon_reports.inputs.disclosure import INVALID, masked
from etalon_reports.inputs.headings import plain


@dataclass(frozen=True)
class Words:
    mistakes: str
    near_copies: str
    row: str
    text: str
    actual: str
    predicted: str
    decision: str
    label_is_right: str
    model_is_right: str
    leave_out: str
    no_topic: str
    missing: str


_LANGUAGES = ("en", "de", "fr", "it")
_TABLE = {
    "mistakes": ("Mistakes", "Fehler", "Erreurs", "Errori"),
    "near_copies": ("Near-copies", "Beinahe-Kopien", "Quasi-copies", "Quasi copie"),
    "row": ("Row", "Zeile", "Ligne", "Riga"),
    "text": ("Text", "Text", "Texte", "Testo"),
    "actual": ("Actual", "Tatsächlich", "Réel", "Effettivo"),
    "predicted": ("Predicted", "Vorhergesagt", "Prédit", "Previsto"),
    "decision": ("Decision", "Entscheidung", "Décision", "Decisione"),
    "label_is_right": ("label is right", "Label stimmt", "l’étiquette est juste", "l’etichetta è giusta"),
    "model_is_right": ("model is right", "Modell hat recht", "le modèle a raison", "il modello ha ragione"),
    "leave_out": ("leave out", "weglassen", "exclure", "escludere"),
    "no_topic": ("no topic", "kein Thema", "aucun thème", "nessun tema"),
    "missing": ("(missing prediction)", "(Vorhersage fehlt)", "(prédiction absente)", "(previsione assente)"),
}
WORDS = {
    language: Words(**{term: words[at] for term, words in _TABLE.items()})
    for at, language in enumerate(_LANGUAGES)
}
ENGLISH = WORDS["en"]
_MASKED = re.compile(re.escape(masked(0)).replace("0", r"\d+") + r"( \d+)?")


def term_of(cell: str) -> str | None:
    """The field of Words that a cell says, in any language, case, accents and punctuation."""
    return _terms().get(_bare(cell))


def own_heading(heading: str) -> str:
    """The heading for one of the etalon's columns, which must not pass for one of the sheet's own."""
    return f"{heading} (etalon)".strip() if term_of(heading) or not heading else heading


def is_stand_in(name: str) -> bool:
    """Does this name only stand where a category would, as "(invalid answers)" does?"""
    return name == INVALID or name in _TABLE["missing"] or bool(_MASKED.fullmatch(name))


@cache
def _terms() -> dict[str, str]:
    return {_bare(word): term for term, words in _TABLE.items() for word in words}


def _bare(text: str) -> str:
    return plain(unicodedata.normalize("NFD", text))
