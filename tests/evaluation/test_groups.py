"""Main topics, and count bias."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, multilabel_confusion_matrix, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from etalon_reports import InputError, evaluate
from etalon_reports.report.page import print_page

MAIN = {
    "Coverage": "Network",
    "Speed": "Network",
    "Roaming": "Network",
    "Fees": "Billing",
    "Refund": "Billing",
    "Other": None,
}
NAMES = st.sampled_from(list(MAIN))


def table(rows, spell=str):
    cells = [["|".join(map(spell, sorted(side))) for side in row] for row in rows]
    return pd.DataFrame(cells, columns=["CATEGORY", "PREDICTED"]).assign(
        TEXT=[f"t {i}" for i in range(len(rows))]
    )


def two_levels(name):
    return f"{MAIN[name]} > {name}" if MAIN[name] else name


@pytest.mark.parametrize("most", [1, 3])
@pytest.mark.parametrize("way", ["names", "column", "rename"])
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_main_topics_agree_with_scikit_learn(most, way, data):
    drawn = data.draw(
        st.lists(
            st.tuples(st.sets(NAMES, min_size=1, max_size=most), st.sets(NAMES, max_size=most)), max_size=25
        )
    )
    rows = [({name}, {name}) for name in MAIN] + drawn
    frame, options = table(rows, two_levels if way == "names" else str), {}
    if way == "column":
        frame["Topic"] = ["|".join(MAIN[name] or name for name in sorted(actual)) for actual, _ in rows]
        options = {"group_column": "Topic"}
    elif way == "rename":
        options = {"rename": {name: two_levels(name) for name in MAIN}}
    groups = evaluate(frame, multi_topic=most > 1, **options).groups

    mains = [[{MAIN[name] or name for name in row[side]} for row in rows] for side in (0, 1)]
    binarizer = MultiLabelBinarizer().fit(mains[0])
    actual, said = map(binarizer.transform, mains)
    assert [(c.name, [[c.tn, c.fp], [c.fn, c.tp]]) for c in groups.categories] == list(
        zip(binarizer.classes_, multilabel_confusion_matrix(actual, said).tolist(), strict=True)
    )
    for average in ("weighted", "macro", "micro"):
        expected = precision_recall_fscore_support(actual, said, average=average, zero_division=0)[2]
        assert getattr(groups.summary, f"{average}_f1") == pytest.approx(expected)
    assert groups.summary.accuracy == pytest.approx(accuracy_score(actual, said))
    assert groups.right_group_wrong_category == sum(
        row[0] != row[1] and one == other for row, one, other in zip(rows, *mains, strict=True)
    )


def test_a_target_can_name_a_main_topic_and_the_table_has_subtotals():
    rows = [({"Coverage"}, {"Speed"})] * 6 + [({"Speed"}, {"Speed"})] * 2 + [({"Fees"}, {"Speed"})] * 2
    report = evaluate(
        table(rows, two_levels), categories={"network": {"min_recall": 1, "min_precision": 0.9}}
    )
    assert [(target.category, target.value, target.met) for target in report.targets] == [
        ("Network", 1, True),
        ("Network", 0.8, False),
    ]
    page = print_page(report, 1)
    assert (
        "6 of the 8 mistakes stay within the right main topic" in page
        and page.count('<tr class="main">') == 2
    )


def test_names_with_an_arrow_or_a_tag_have_no_main_topic():
    assert evaluate(table([({name}, {name}) for name in ("a -> b", "<b>c</b>", ">= 5")])).groups is None


def test_a_category_under_two_main_topics_is_refused():
    frame = table([({"Other"}, {"Other"})] * 2).assign(MAIN=["Network", "Billing"])
    with pytest.raises(InputError, match="row 3: its category has another main topic in row 2"):
        evaluate(frame, group_column="MAIN")


def test_a_text_in_the_column_of_main_topics_is_not_shown():
    frame = table([({"Fees"}, {"Fees"})] * 6 + [({"Speed"}, {"Fees"})])
    frame = frame.assign(
        MAIN=["Billing"] * 6 + ["ring Kim about the mast"],
        TEXT=[*frame.TEXT[:6], "Do ring Kim about the mast!"],
    )
    assert b"Kim" not in evaluate(frame, group_column="MAIN").to_json()


def test_a_clear_and_large_count_bias_is_said():
    """Fees is named 120 times for 150, Speed 880 times for 850, and Refund once for 2."""
    counts = {
        ("Fees", "Fees"): 120,
        ("Fees", "Speed"): 30,
        ("Speed", "Speed"): 850,
        ("Refund", "Refund"): 1,
        ("Refund", "Other"): 1,
    }
    report = evaluate(table([({a}, {p}) for (a, p), count in counts.items() for _ in range(count)]))
    assert {c.name: (c.count_bias, c.miscounted) for c in report.categories} == {
        "Fees": (pytest.approx(-0.2), True),
        "Speed": (pytest.approx(30 / 850), False),
        "Refund": (-0.5, False),
        "Other": (None, False),
    }
    assert "counted 20% too low" in print_page(report, 1, page_count=1).lower()


@pytest.mark.parametrize(
    ("main", "cause"), [("A|B", "3 categories and 2 main topics"), ("", "no main topic")]
)
def test_a_column_that_cannot_be_used_is_refused(main, cause):
    rows = table([({"Fees", "Speed", "Refund"}, {"Fees"})] * 3).assign(MAIN=main)
    with pytest.raises(InputError, match=cause):
        evaluate(rows, multi_topic=True, group_column="MAIN")
