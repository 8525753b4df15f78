"""The translations of each language."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations

from etalon_reports.settings import LANGUAGES_FOLDER


@cache
def translations(language: str) -> NullTranslations:
    """Compiled on first use, so that a language is its .po file and nothing else."""
    if language == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (LANGUAGES_FOLDER / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))
