"""Every message is translated, and nothing that a reader sees goes untranslated."""

import datetime as dt
import html
import io
import re
import runpy
from pathlib import Path

import openpyxl
import pypdfium2
import pytest
from babel.messages import pofile
from PIL import Image

from etalon_reports import InputError, evaluate, nightly
from etalon_reports.archive.leaks import names_in
from etalon_reports.archive.records import read_result
from etalon_reports.demo import write_demo
from etalon_reports.report import render
from etalon_reports.report.style import Style, styled
from etalon_reports.review import Period, review
from etalon_reports.settings import LANGUAGES_FOLDER, Settings
from tests.nightly.scene import Scene, body, cheap_pdf  # noqa: F401
from tests.report.conftest import changed, fullest, shop, topics  # noqa: F401

PLACEHOLDER = re.compile(r"%\(\w+\)s|%%|</?\w+>")
# Commands, formats and fields of settings.toml are the same in every language.
UNTRANSLATED = {
    "dataframe",
    "excel",
    "html",
    "json",
    "true",
    "false",
    "none",
    *"_".join(Settings.model_fields).split("_"),
}


def catalogue(language):
    with (LANGUAGES_FOLDER / f"{language}.po").open("rb") as file:
        return pofile.read_po(file)


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def words(text):
    return {word.lower() for word in re.findall(r"[^\W\d_]{3,}", text)}


def seen(page):
    """The page's text, its tooltips, and what it says to a screen reader."""
    page = re.sub(r"(?s)<(script|style|pre|code)\b.*?</\1>", " ", page)
    attributes = re.findall(r'\s(?:title|alt|aria-label|placeholder)="([^"]*)"', page)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", " ", page.replace("<wbr>", "")), *attributes]))


def texts_of(files):
    yield seen(files["report.html"].decode())
    for sheet in openpyxl.load_workbook(io.BytesIO(files["report.xlsx"])):
        if sheet.sheet_state == "visible":
            yield " ".join(
                [sheet.title, *(cell for row in sheet.values for cell in row if isinstance(cell, str))]
            )


def english_in(text, own):
    """The words that are neither in the German catalogue nor among the user's `own`."""
    translations = " ".join(form for each in catalogue("de") for form in forms(each.string) if each.id)
    german = words(PLACEHOLDER.sub(" ", translations))
    months = words("Januar Februar März April Mai Juni Juli August September Oktober November Dezember")
    left = words(re.sub(r"\b[0-9a-f]{8,}\b|\S*…\S*", "", text)) - german - words(own) - UNTRANSLATED
    return {word for word in left if not any(month.startswith(word) for month in months)}


@pytest.fixture(scope="module")
def messages():
    return runpy.run_path(str(Path(__file__).parents[1] / "scripts/languages.py"))["messages"]()


@pytest.mark.parametrize("language", sorted(path.stem for path in LANGUAGES_FOLDER.glob("*.po")))
def test_every_message_has_a_translation_with_the_same_placeholders(messages, language):
    translated = catalogue(language)
    assert len(translated) == len(messages), "Run scripts/languages.py"
    for message in filter(lambda each: each.id, messages):
        own = translated.get(message.id, message.context)
        assert own and all(forms(own.string)) and not own.fuzzy, message.id
        wanted = [set(PLACEHOLDER.findall(form)) for form in forms(message.id)]
        assert all(set(PLACEHOLDER.findall(form)) in wanted for form in forms(own.string)), message.id


@pytest.mark.parametrize("name", ["shop", "topics", "fullest", "changed"])
def test_no_english_is_left_in_a_german_report(name, request):
    result = request.getfixturevalue(name)
    examples = result.examples
    with styled(Style("de")):
        files = render(result, examples, ["html", "xlsx"])
    verbatims = examples.scored.inputs.etalon.verbatims.texts.to_pylist()
    names = [*result.named, *(each.name or "" for each in (*result.files, *(result.slices or ())))]
    # The last is a marker that `correct` reads back from the workbook.
    names += [
        result.settings.slice or "",
        *(result.health.not_tested if result.health else ()),
        "(invalid answers)",
    ]
    own = " ".join([*verbatims, *names, result.model, result.etalon_title]).replace("not specified", "")
    assert english_in(" ".join(texts_of(files)), own) == set()


def test_no_english_is_left_in_a_german_night(tmp_path, cheap_pdf):  # noqa: F811
    write_demo(str(tmp_path))
    scene, today = Scene(tmp_path), dt.datetime.now(dt.UTC).date()
    scene.settings('language = "de"\n' + (tmp_path / "settings.toml").read_text(), model=None)
    own = [str(path.relative_to(tmp_path)) for path in tmp_path.glob("models/**/*.*")]
    own.append("audit STORE --expect HASH")
    night = nightly.run(scene.store)
    (mail,) = scene.outbox()
    pages = [review(scene.store, Period(today - dt.timedelta(60), today))["review.html"].decode()]
    pages += [scene.read("archive/index.html").decode(), body(mail, "html")]
    shown = [mail["Subject"], body(mail), *map(seen, pages)]
    for record in night.records:
        shown.append(seen(scene.read(f"{record.folder}/report.html").decode()))
        result = read_result(scene.store, record)
        own += [*names_in(result), result.etalon_title, result.settings.slice or ""]
    assert "80,1\xa0%" in shown[3] and english_in(" ".join(shown), " ".join(own)) == set()


def test_a_constant_in_a_template_has_each_languages_decimal_mark(fullest):  # noqa: F811
    for language, written in {"de": "p &lt; 0,001", "en": "p &lt; 0.001"}.items():
        with styled(Style(language)):
            assert written in render(fullest, fullest.examples, ["html"])["report.html"].decode()


def test_the_check_would_notice_english():
    assert english_in("Die Kategorie is often missed", own="") == {"often", "missed"}


SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><path d="M0 0h90v30H0z" fill="#f0f"/></svg>'


@pytest.mark.parametrize("name", ["logo.png", "logo.jpg", "logo.svg"])
def test_the_logo_is_drawn_on_page_1(tmp_path, name):
    logo, table = tmp_path / name, tmp_path / "both.csv"
    logo.write_bytes(SVG) if name.endswith("svg") else Image.new("RGB", (90, 30), "#f0f").save(logo)
    table.write_text("TEXT,CATEGORY,PREDICTED\nsoup,Food,Food\nfan,Room,Food\n")
    (pdf,) = evaluate(table, logo=str(logo)).save(tmp_path, ["pdf"])
    pixels = pypdfium2.PdfDocument(pdf)[0].render(rev_byteorder=True).to_numpy().astype(int)
    assert ((pixels[..., 0] + pixels[..., 2] - 2 * pixels[..., 1]) > 480).sum() > 500


@pytest.mark.parametrize(
    ("content", "cause"), [(b"GIF89a", "no PNG"), (SVG * 20_000, "over 1 MB")], ids=["gif", "large"]
)
def test_another_logo_is_refused(tmp_path, content, cause):
    (tmp_path / "logo.png").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        evaluate("etalon.csv", logo=str(tmp_path / "logo.png"))
