"""Bring templates/languages/*.po up to date with the source: python scripts/languages.py [NEW_LANGUAGE]"""

import sys
from pathlib import Path

from babel.messages import Catalog, extract, pofile

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "templates/languages"
# A template's options must be those of report/templating.py, or its messages would differ in their spaces.
_JINJA = {
    "trim_blocks": "true",
    "lstrip_blocks": "true",
    "trimmed": "true",
    "silent": "false",
    "newstyle_gettext": "true",
}


def messages() -> Catalog:
    """Every message that the templates and the source mark for translation."""
    catalog = Catalog()
    sources = [
        (path, "jinja2.ext:babel_extract")
        for path in (ROOT / "templates").rglob("*")
        if path.suffix in (".html", ".txt", ".css")
    ]
    sources += [(path, "python") for path in (ROOT / "etalon_reports").rglob("*.py")]
    for path, method in sorted(sources):
        for _, message, comments, context in extract.extract_from_file(
            method, path, comment_tags=["NOTE:"], options=_JINJA, strip_comment_tags=True
        ):
            catalog.add(
                message, locations=[(str(path.relative_to(ROOT)), 0)], auto_comments=comments, context=context
            )
    return catalog


def update(language: str) -> None:
    path = FOLDER / f"{language}.po"
    catalog = Catalog(
        language,
        header_comment="# Machine-made. Corrections by native speakers are welcome.",
        project="etalon-reports",
        fuzzy=False,
    )
    if path.exists():
        with path.open("rb") as file:
            catalog = pofile.read_po(file)
    catalog.update(messages(), no_fuzzy_matching=True, update_creation_date=False)
    with path.open("wb") as file:
        pofile.write_po(file, catalog, width=0, ignore_obsolete=True, include_lineno=False)
    untranslated = [message for message in catalog if message.id and not all(_forms(message.string))]
    print(f"{path.name}: {len(untranslated)} to translate")


def _forms(string: object) -> tuple[object, ...]:
    """A translation's plural forms, or its only one."""
    return tuple(string) if isinstance(string, list | tuple) else (string,)


if __name__ == "__main__":
    for each in sorted({*(path.stem for path in FOLDER.glob("*.po")), *sys.argv[1:]}):
        update(each)
