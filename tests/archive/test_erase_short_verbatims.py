import pytest

from etalon_reports.archive.verbatims.erase import Search
from etalon_reports.archive.verbatims.wanted import Wanted
from tests.archive.erasing import traces
from tests.nightly.scene import C, answers, table, verbatims


def test_a_short_verbatim_counts_only_as_a_whole_text(scene, wanted):
    scene.night(C)
    assert not Search(scene.store, wanted("ok", "OK", "Price", "shop", "1", "private remark")).find().files
    scene.write("models/app/etalons/main.csv", table([*verbatims(), ("ok", "Price")]))
    scene.night(table([*answers(C), ("ok", "Staff")]), model="app")
    found = Search(scene.store, wanted("ok")).erase()
    names = sorted(path.rpartition("/")[2] for path in found.files if "/app/" in path)
    assert (names, len(found.files), len(found.yours)) == (
        ["answers.npz", "report.html", "report.xlsx"],
        5,
        2,
    )


@pytest.mark.parametrize(
    ("saved_as", "asked"),
    [("Ann Lee: rude!", "ann lee rude"), ('Say "no"', "SAY NO."), ("?!", "?!"), ("👎", "👎")],
)
def test_a_short_verbatim_is_found_however_the_request_spells_it(scene, wanted, saved_as, asked):
    cell = '"{}"'.format(saved_as.replace('"', '""'))
    scene.write("models/shop/etalons/main.csv", table([*verbatims(), (cell, "Price")]))
    scene.night(table([*answers(C), (cell, "Staff")]))
    found = Search(scene.store, wanted(asked)).erase()
    assert {"report.html", "report.xlsx"} <= {path.rpartition("/")[2] for path in found.files}
    assert len(found.yours) == 2 and not scene.store.list("archive/inputs")
    assert traces(scene, saved_as) == []


@pytest.mark.parametrize(
    ("name", "is_leak"),
    [("ann lee rude", True), ("Topic of Ann Lee: rude", True), ("not ok", False), ("Ann", False)],
)
def test_a_rare_name_that_quotes_a_short_verbatim_is_a_leak(name, is_leak):
    assert Wanted(["Ann Lee: rude!", "ok"], {name: 1}, ()).is_leak(name) == is_leak


def test_a_number_is_not_found_as_another_number(scene, wanted):
    scene.write("models/shop/etalons/main.csv", table([*verbatims(), ("15", "Price")]))
    scene.night(table([*answers(C), ("15", "Staff")]))
    assert not Search(scene.store, wanted("1.5")).find().files
    assert Search(scene.store, wanted("15")).find().files


def test_it_is_found_under_a_heading_that_no_setting_names(scene, wanted):
    def numbered(heading, rows):
        return f"ID,{heading},CATEGORY\n" + "".join(
            f"r{at},{text},{name}\n" for at, (text, name) in enumerate(rows)
        )

    scene.write("models/shop/etalons/main.csv", numbered("TEXT", [*verbatims(), ("Zorbek Quill", "Price")]))
    scene.night(numbered("input_string", [*answers(C), ("Zorbek Quill", "Staff")]).encode())
    found = Search(scene.store, wanted("Zorbek Quill")).erase()
    assert (traces(scene, "Zorbek Quill"), len(found.yours)) == ([], 2)
