import json
import logging
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest

from etalon_reports.report import render, typesetting
from etalon_reports.report.pdf import draw_pdf


def pages(pdf):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(pdf)]


def draw_elsewhere(result, prelude="", **environment):
    """Draw the PDF in a new process, from result.json alone."""
    code = f"""
import sys
{prelude}
from etalon_reports.errors import SetupError
from etalon_reports.evaluation.result import Result
from etalon_reports.report.pdf import draw_pdf
try:
    sys.stdout.buffer.write(draw_pdf(Result.from_json(sys.stdin.buffer.read())))
except SetupError as error:
    print(error)
"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, input=result.to_json(), capture_output=True, env=os.environ | environment)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.fixture(scope="module")
def shop_pdf(shop):
    return draw_pdf(shop)


@pytest.fixture(scope="module")
def fullest_pdf(fullest):
    return draw_pdf(fullest)


@pytest.fixture(scope="module")
def awkward_pdf(awkward):
    return draw_pdf(awkward)


def test_page_1_answers_the_readers_questions(shop_pdf):
    text = pages(shop_pdf)
    assert len(text) <= 4
    for phrase in (
        "79.8%",
        "not compared",
        "Where the mistakes are",
        "Can this test be trusted?",
        f"1 / {len(text)}",
    ):
        assert phrase in text[0]


def test_page_1_is_one_page_in_the_fullest_case(fullest_pdf):
    first, second, *_ = pages(fullest_pdf)
    assert "Next step." in first and "trained on was left out" in first
    assert second.startswith("Alarms")


def test_every_section_has_a_bookmark(fullest_pdf):
    titles = [mark.get_title() for mark in pypdfium2.PdfDocument(fullest_pdf).get_toc() if mark.level == 0]
    assert [title.split()[0] for title in titles] == [
        *("Summary", "Alarms", "Change", "Categories", "Interpretation"),
        *("Slices", "Confusion", "Etalon", "Method"),
    ]


def test_no_verbatim_is_in_the_pdf_or_its_figures(fullest, fullest_pdf):
    files = render(fullest, fullest.examples, ["html", "json"])
    attachment = pypdfium2.PdfDocument(fullest_pdf).get_attachment(0)
    assert (attachment.get_name(), bytes(attachment.get_data())) == ("result.json", files["result.json"])
    assert json.loads(files["result.json"])["n"] == 104
    assert b"verbatim-" in files["report.html"]
    assert b"verbatim-" not in files["result.json"].lower()
    assert "verbatim-" not in " ".join(pages(fullest_pdf)).lower()


def test_users_text_stays_text(awkward_pdf):
    text = " ".join(pages(awkward_pdf))
    for name in ("=SUM(A1)", "<b>Staff</b>", "{{7*7}}", '<img src="x">', "</style><i>title"):
        assert name in text


def test_the_same_result_gives_the_same_bytes(shop, shop_pdf):
    assert draw_elsewhere(shop, TZ="Asia/Tokyo", PYTHONHASHSEED="7") == shop_pdf


def test_pdfs_drawn_in_several_threads_at_once_are_the_same(shop, shop_pdf):
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(draw_pdf, [shop] * 3)) == {shop_pdf}


def test_our_short_defaults_draw_what_weasyprints_own_do(fullest, awkward, topics, monkeypatch):
    ours = list(map(draw_pdf, (fullest, awkward, topics)))
    monkeypatch.setattr(typesetting, "render_template", lambda _: typesetting.load_weasyprint().html.UA)
    assert list(map(draw_pdf, (fullest, awkward, topics))) == ours


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not on the PATH")
def test_verapdf_passes_it_as_pdf_a_3a(tmp_path, fullest_pdf, awkward_pdf, topics):
    paths = [tmp_path / f"{i}.pdf" for i in range(3)]
    for path, pdf in zip(paths, (fullest_pdf, awkward_pdf, draw_pdf(topics)), strict=True):
        path.write_bytes(pdf)
    checked = subprocess.run(["verapdf", "--flavour", "3a", "--format", "text", *paths], capture_output=True)
    assert [line.split()[0] for line in checked.stdout.splitlines()] == [b"PASS"] * 3


def test_missing_pango_gives_one_plain_message(shop):
    no_libraries = "import cffi\ndef fail(*_): raise OSError('not found')\ncffi.FFI.dlopen = fail"
    [message] = draw_elsewhere(shop, no_libraries).decode().splitlines()
    assert all(
        part in message for part in ("Pango", "apt install", "brew install", "--format html,xlsx,json")
    )


def test_no_font_gives_one_plain_message(shop, tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>")
    [message] = draw_elsewhere(shop, FONTCONFIG_FILE=str(tmp_path / "fonts.conf")).decode().splitlines()
    assert "needs a font" in message


def test_missing_glyphs_give_one_warning_that_names_a_font(score, caplog):
    # Ideographs of CJK Extension G, which the usual fonts lack.
    with caplog.at_level(logging.WARNING):
        draw_pdf(score([("a", "\U00030001", "\U00030002"), ("b", "\U00030002", "\U00030002")]))
    [warning] = caplog.records
    assert warning.name.startswith("etalon_reports") and "Noto Sans CJK" in warning.message


def test_a_map_in_bands_has_every_row_once(score, synthetic_rows):
    text = " ".join(pages(draw_pdf(score(synthetic_rows([f"topic{i:02}" for i in range(77)])))))
    numbers = re.findall(r"topic\d\d\W+(\d+)", text.partition("right answers 1")[2])
    assert numbers == [str(number) for number in range(1, 78)]
