import pytest

from etalon_reports.settings import make_settings

ETALON = "CATEGORY,TEXT\na,one\nb,two\n"
SCORED = "TEXT,CATEGORY,SCORE\none,a,0.4\ntwo,b,0.8\n"


def test_options_beat_the_etalons_table_which_beats_the_file(score):
    file = 'threshold = 0.1\nbeta = 2\nrecipients = ["a@example.org"]\n'
    file += '[etalons.etalon]\nthreshold = 0.5\ntitle = "Main"\n'
    result = score(ETALON, SCORED, settings="\ufeff" + file).result
    assert (result["etalon_title"], result["settings"]["threshold"], result["settings"]["beta"]) == (
        "Main",
        0.5,
        2,
    )
    assert "example.org" not in str(result)
    assert score(ETALON, SCORED, "--threshold 0.9", settings=file).result["settings"]["threshold"] == 0.9


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("treshold = 0.5", "Did you mean threshold?"),
        ("multi-topic = true", "Did you mean multi_topic?"),
        ("[etalons.other]\ntitel = 'x'", "[etalons.other]"),
        ("threshold = nan", "finite"),
        ("title = Main", "line 1"),
        ("recipients = ['a@example.org, b@example.org']", "one plain address"),
        ("[rename]\nx = 'a'\nmin_weighted_f1 = 0.9", "Move it above"),
        ("encoding = 'klingon'", "encoding"),
    ],
)
def test_bad_settings(score, file, words):
    score(ETALON, SCORED, settings=file).refused("settings.toml", words)


@pytest.mark.parametrize(("given", "kept"), [("a", "a"), (["a"], "a"), ([], None), (("a", "b"), ["a", "b"])])
def test_one_column_stays_a_plain_name_as_in_the_archive(given, kept):
    assert make_settings({"category_column": given}).scoring()["category_column"] == kept


def test_a_repeatable_option_that_is_not_given_leaves_the_files_value(score):
    assert (
        score(ETALON.replace("CATEGORY", "mine"), SCORED, settings='category_column = "mine"').result["n"]
        == 2
    )


def test_a_renamed_etalon_does_not_slip_past_its_gate(score):
    file = "[etalons.main]\nmin_weighted_f1 = 0.99\n"
    score(ETALON, SCORED, settings=file).refused("main", 'Add [etalons."etalon"]')
    assert score(ETALON, SCORED, settings=file + '[etalons."etalon"]').status == 0
