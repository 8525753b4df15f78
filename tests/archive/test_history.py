import csv
import io
import re
from urllib.parse import unquote

import pytest

from etalon_reports.archive import history
from etalon_reports.archive.erase import erase
from etalon_reports.errors import InputError
from tests.nightly.scene import A, B, C


def test_as_of_keeps_the_newest_predictions_and_their_rescoring(scene):
    scene.night(A, "2026-03-01.csv")
    scene.night(B, "2026-03-05.csv")
    scene.settings("beta = 2")
    scene.run()
    scene.night(C, "2026-03-09.csv")

    def on(day):
        return [(row["predictions"], row["superseded"]) for row in scene.history(as_of=day)]

    assert on("2026-02-28") == []
    assert on("2026-03-04") == [("2026-03-01.csv", False)]
    assert on("2026-03-05") == [("2026-03-05.csv", True), ("2026-03-05.csv", False)]


def test_the_table_comes_as_a_frame_and_as_text(scene):
    assert "weighted_f1" in history.history(scene.location).columns
    scene.night(C)
    scene.night(A)
    frame = history.history(scene.path(), model="shop")
    assert list(frame["date"].dt.day) == [10, 11] and list(frame["n"]) == [200, 200]
    assert history.as_lines(scene.history())[-1][-2] == "worse"
    with pytest.raises(InputError, match="Known: shop"):
        scene.history(model="shpo")


def test_a_name_is_no_formula_in_csv(scene):
    scene.night(C, '=SUM(1,"2").csv')
    scene.night(A)
    first, second = csv.DictReader(io.StringIO(history.as_csv(scene.history())))
    assert first["predictions"] == '\'=SUM(1,"2").csv' and float(second["change"]) < 0


def test_the_index_shows_status_and_trend_and_its_links_lead_somewhere(scene):
    model = "<b>a #1?"
    scene.etalon(model=model)
    scene.night(C, model=model)
    scene.settings("beta = 2", model=model)
    scene.night(A, "<i>.csv", model=model)
    page = scene.read("archive/index.html").decode()
    assert "1 worse, 1 waiting" in page and "stroke-dasharray" in page
    assert "<b>a" not in page and "<i>" not in page
    links = set(re.findall('href="(models/[^"#?]+)"', page))
    assert len(links) == 8 and all(scene.path(f"archive/{unquote(link)}").is_file() for link in links)


def test_a_long_index_shows_the_newest_and_says_so(scene, monkeypatch):
    monkeypatch.setattr("etalon_reports.archive.index._MOST_RECORDS", 1)
    scene.night(A, "older.csv")
    scene.night(C, "newer.csv")
    page = scene.read("archive/index.html").decode()
    assert "2 records" in page and "These are the newest 1." in page and "older.csv" not in page


def test_the_index_says_when_and_why_a_record_was_superseded_or_erased(scene):
    scene.night(C)
    scene.etalon(n=180)
    scene.run()
    erase(scene.store, scene.today)
    scene.run()
    page = scene.read("archive/index.html").decode()
    assert "Superseded on 11 March 2026, as the etalon changed." in page and "20 verbatims removed" in page
    assert "erased on 12 March 2026, with all from before 12 March 2026" in page and "10 Mar 2026" in page
