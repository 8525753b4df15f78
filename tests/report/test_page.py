import dataclasses
import datetime as dt
import html
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from markupsafe import Markup

import etalon_reports
from etalon_reports.errors import InputError
from etalon_reports.evaluation.result import SeriesFacts, TrendPoint
from etalon_reports.report import headline, notebook_html, render


def page(result):
    return render(result, result.examples, ["html"])["report.html"].decode()


def words(result):
    """What a reader sees without JavaScript."""
    return Markup(re.search("<main>(.*)</main>", page(result), re.S)[1].replace("<t", " <t")).striptags()


def compared(wrong_now, wrong_before, **options):
    etalon = pd.DataFrame({"TEXT": [f"verbatim-{i}" for i in range(200)], "CATEGORY": ["A", "B"] * 100})

    def predictions(wrong):
        return etalon.assign(CATEGORY=["BA"[i % 2] if i in wrong else "AB"[i % 2] for i in range(200)])

    return etalon_reports.evaluate(
        etalon, predictions(wrong_now), baseline=predictions(wrong_before), **options
    )


def test_only_the_formats_asked_for_are_made(shop):
    files = render(shop, shop.examples, ["json", "html"])
    assert set(files) == {"report.html", "result.json"}
    assert json.loads(files["result.json"])["n"] == 50
    with pytest.raises(InputError, match="docx"):
        render(shop, shop.examples, ["docx"])


def test_importing_the_package_loads_no_slow_library():
    code = (
        "import sys, etalon_reports.report; print({'weasyprint', 'xlsxwriter', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_page_is_whole_without_its_script(shop):
    text = words(shop)
    assert "Price 20 40.0% 16 24 6 4 72.7% 80.0% 76.2%" in text
    assert "Staff 6 0 14 20" in text
    assert "Wrongly takes 6; 6 belong to Staff." in text
    assert "50 (rows read) = 50 (verbatims scored)" in text
    for phrase in ("Weighted F1 Average", "not specified", "not compared", "ACTUAL × PREDICTED"):
        assert phrase in text
    for absent in ("Slices", "Etalon health", "Change from", "misleads", "no prediction"):
        assert absent not in text


def test_multi_topic_has_a_matrix_for_each_category(topics):
    assert "Price said yes said no is 12 3 is not 0 4" in words(topics)


def test_the_headline_tells_a_change():
    assert headline(compared(range(40), range(20))) == (
        "Worse. Weighted F1 fell from 90.0% to 80.0% against the baseline, baseline (DataFrame)."
    )
    assert headline(compared(range(20), range(40))).startswith("Overall, it is better")
    assert "chance could explain" in headline(compared(range(19), range(20)))
    assert "no clear change" in words(compared(range(19), range(20)))


def test_the_cause_leads_the_headline(fullest):
    assert headline(fullest).startswith("Failed gate. Weighted F1 fell from 100% to ")
    calm = dataclasses.replace(fullest, gates=(), alarms=())
    assert headline(calm).startswith("Incomplete. The predictions are incomplete: 6 of 104 verbatims")
    failed = compared(range(40), range(40), min_weighted_f1=0.85)
    assert headline(failed).startswith("Failed gate. Weighted F1 is 80.0%; the gate asks for 85%.")


def test_accuracy_misleads_when_a_rare_category_is_never_found(score):
    rows = [(f"verbatim-{i}", "brand" if i < 10 else "other", "other") for i in range(1000)]
    assert "Accuracy misleads here" in words(score(rows))


def test_a_perfect_score_is_a_warning(score, synthetic_rows):
    text = words(score(synthetic_rows(["A", "B"], right=1)))
    assert "A perfect score is rare" in text and "Where the mistakes" not in text


def test_a_small_category_is_never_called_handled_well(score, synthetic_rows):
    text = words(score([*synthetic_rows(["A", "B"], each=3, right=1), ("x", "A", "B")]))
    assert "too few examples to say" in text and "Handled well · 0 categories" in text


def test_the_trend_ends_with_this_evaluation(shop):
    series = SeriesFacts((TrendPoint(dt.date(2026, 12, 19), 0.825, (0.8, 0.85)),))
    result = dataclasses.replace(shop, series=series, date=dt.date(2027, 1, 2))
    assert "from 82.5% on 19 December 2026 to 79.8% on 2 January 2027" in words(result)


def test_long_texts_do_not_make_a_large_page(score):
    rows = [(f"{i} " + "語" * 600, "AB"[i % 2], "AB"[i % 3 % 2]) for i in range(3000)]
    assert len(page(score(rows)).encode()) < 2_000_000


def test_a_notebook_gets_one_frame_and_no_styles(shop):
    frame = notebook_html(shop, shop.examples)
    assert re.findall("<[^ >]+", frame) == ["<iframe", "</iframe"]
    assert "Weighted F1 Average" in html.unescape(frame)
