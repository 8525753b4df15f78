from etalon_reports.report.names import shorten, shorten_apart, user_text


def test_a_name_that_fits_is_left_alone():
    assert shorten("card_arrival", 20) == "card_arrival"


def test_a_long_name_keeps_both_ends():
    short = shorten("start_" + "x" * 100 + "_end", 20)
    assert short.startswith("start_") and short.endswith("_end") and len(short) < 40


def test_shortened_names_show_where_they_differ():
    names = ["a" * 60 + word + "z" * 60 for word in ("credit", "debit")]
    credit, debit = shorten_apart(names, 20).values()
    assert "credit" in credit and "debit" in debit


def test_names_that_differ_only_in_what_cannot_be_printed_are_numbered():
    assert list(shorten_apart(["a\x01", "a\x02"], 20).values()) == ["a� (1)", "a� (2)"]


def test_markup_is_escaped_and_other_scripts_are_isolated():
    assert user_text("<b>&") == "&lt;b&gt;&amp;"
    assert user_text("سعر") == "<bdi>سعر</bdi>"
