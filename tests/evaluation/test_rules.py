"""The scoring rules, on cases counted on paper. Counts are [TP, TN, FP, FN]."""

import json

import pytest

ETALON = "CATEGORY,TEXT\nFood,cold soup\nFood,stale bread\nRoom,noisy fan\nWifi,no signal\n"
RIGHT = "TEXT,CATEGORY\ncold soup,Food\nstale bread,Food\nnoisy fan,Room\nno signal,Wifi\n"
MULTI = "CATEGORY,TEXT\nFood|Room,cold soup in bed\nWifi,no signal\n"


def side_by_side(*groups):
    return "CATEGORY,PREDICTED\n" + "".join(f"{actual},{said}\n" * count for actual, said, count in groups)


def category(outcome, name):
    return next(row for row in outcome.result["categories"] if row["name"] == name)


def test_everything_called_spam(score):
    spam = category(score(side_by_side(("spam", "spam", 5), ("not spam", "spam", 95))), "spam")
    assert [spam[key] for key in ("precision", "recall", "f1")] == pytest.approx([0.05, 1, 0.095], abs=5e-4)
    assert spam["quadrant"] == "high_recall_low_precision"


def test_no_shoe_brand_found(score):
    outcome = score(side_by_side(("brand", "other", 10), ("other", "other", 99_990)))
    assert outcome.result["summary"]["accuracy"] == 0.9999
    assert outcome.result["findings"]["accuracy_misleads"]
    brand = category(outcome, "brand")
    assert (brand["recall"], brand["precision"], brand["quadrant"]) == (0, None, "low_recall_low_precision")


@pytest.mark.parametrize(("beta", "f_beta"), [(2, 0.5), (0.5, 0.235)])
def test_eight_shoe_brands_found(score, beta, f_beta):
    rows = ("brand", "brand", 8), ("brand", "other", 2), ("other", "brand", 32), ("other", "other", 99_958)
    brand = category(score(side_by_side(*rows), options=f"--beta {beta}"), "brand")
    figures = [brand[key] for key in ("precision", "recall", "f1", "f_beta")]
    assert figures == pytest.approx([0.2, 0.8, 0.32, f_beta], abs=5e-4)


def test_high_includes_its_limit(score):
    outcome = score(side_by_side(("a", "a", 7), ("a", "b", 3), ("b", "a", 3), ("b", "b", 1)))
    assert category(outcome, "a")["quadrant"] == "high_recall_high_precision"


def test_categories_on_one_side_only_keep_their_rows(score):
    outcome = score(ETALON, RIGHT.replace("Wifi", "Pool"))
    assert outcome.counts == {
        "Food": [2, 2, 0, 0],
        "Pool": [0, 3, 1, 0],
        "Room": [1, 3, 0, 0],
        "Wifi": [0, 3, 0, 1],
    }
    assert (outcome.result["summary"]["weighted_f1"], outcome.result["summary"]["macro_f1"]) == (0.75, 0.5)
    assert (category(outcome, "Pool")["recall"], category(outcome, "Pool")["quadrant"]) == (None, None)


def test_a_single_category_and_a_useless_model(score):
    assert score(side_by_side(("a", "a", 3))).counts == {"a": [3, 0, 0, 0]}
    assert set(score(side_by_side(("a", "b", 3), ("b", "a", 1))).result["summary"].values()) == {0}


def test_rows_are_reconciled(score):
    extra = 'Food," cold\u00a0\n soup "\nRoom,\n,not read yet\nFood,hm\nRoom,hm\nRoom,thin walls\n'
    outcome = score(
        ETALON + extra, RIGHT + "other,Food\nother,Room\n", training="CATEGORY,TEXT\nRoom,thin  walls\n"
    )
    assert outcome.result["n"] == 4
    expected = {"etalon_rows": 10, "no_text": 1, "merged_rows": 2, "unlabelled": 1, "conflicting": 1}
    assert (
        outcome.result["data"].items()
        >= (expected | {"seen_in_training": 1, "unmatched_predictions": 1}).items()
    )


def test_texts_match_in_any_unicode_form_but_not_in_any_case(score):
    outcome = score("CATEGORY,TEXT\na,café\nb,Café\n", "TEXT,CATEGORY\ncafe\u0301,a\nCafe\u0301\u3000,b\n")
    assert outcome.counts == {"a": [1, 1, 0, 0], "b": [1, 1, 0, 0]}


def test_a_missing_prediction_is_a_miss_and_gets_no_fallback(score):
    outcome = score(ETALON, RIGHT.replace("no signal,Wifi\n", ""), "--min-coverage 0.75 --fallback Wifi")
    assert outcome.counts["Wifi"] == [0, 3, 0, 1]
    assert {"actual": "Wifi", "predicted": None, "count": 1} in outcome.result["confusion"]
    assert "ncomplete" in outcome.output


def test_an_empty_prediction_gets_the_fallback(score):
    assert score(ETALON, RIGHT.replace("Wifi", "")).result["data"]["abstained"] == 1
    assert score(ETALON, RIGHT.replace("Wifi", ""), "--fallback wifi").counts["Wifi"] == [1, 3, 0, 0]


@pytest.mark.parametrize(
    "name", ["None", "NA", "null", "nan", "007", "2.50", "accuracy", "text", "[unk]", "=A1"]
)
def test_any_name_is_a_category(score, name):
    assert score(ETALON.replace("Wifi", name), RIGHT.replace("Wifi", name)).counts[name] == [1, 3, 0, 0]


def test_spellings_merge_under_the_etalons_commonest(score):
    etalon = "CATEGORY,TEXT\nroom_ size,a\nRoom_Size,b\nRoom_Size,c\n3,d\n"
    outcome = score(etalon, "TEXT,CATEGORY\na,ROOM_SIZE\nb,ROOM_SIZE\nc,ROOM_SIZE\nd,3.0\n")
    assert outcome.counts == {"3": [1, 3, 0, 0], "Room_Size": [3, 1, 0, 0]}
    assert outcome.result["data"]["merged_names"] == [
        {"name": "Room_Size", "spellings": ["ROOM_SIZE", "Room_Size", "room_ size"]}
    ]


def test_ties_go_to_more_rows_then_to_the_first_name(score):
    rows = "a,Y,0.5\na,X,0.5\nb,X,0.5\nb,Y,0.5\nb,Y,0.1\n"
    outcome = score("CATEGORY,TEXT\nX,a\nY,b\n", "TEXT,CATEGORY,SCORE\n" + rows)
    assert outcome.counts == {"X": [1, 1, 0, 0], "Y": [1, 1, 0, 0]}


@pytest.mark.parametrize(
    "cell",
    [
        "Room | Food |",
        "\"['Food', 'Room']\"",
        '"[""Food"",""Room""]"',
        "['Food' 'Room']",
        '"c(""Food"", ""Room"")"',
        '"[Food, Room]"',
        "\"('Food', 'Room')\"",
        "\"[np.str_('Food'), np.str_('Room')]\"",
        '"{""choices"": [""Food"", ""Room""]}"',
        "Food,cold soup in bed\nRoom",
    ],
)
def test_ways_to_write_several_topics(score, cell):
    outcome = score(MULTI.replace("Food|Room", cell), MULTI, "--multi-topic")
    assert outcome.counts == {"Food": [1, 1, 0, 0], "Room": [1, 1, 0, 0], "Wifi": [1, 1, 0, 0]}


@pytest.mark.parametrize(("meaning", "wifi"), [("no-topic", [1, 1, 1, 0]), ("unlabelled", [1, 1, 0, 0])])
def test_an_empty_multi_topic_cell_needs_its_meaning(score, meaning, wifi):
    files = MULTI + ",hello\n", MULTI + "Wifi,hello\n"
    score(*files, "--multi-topic").refused("etalon.csv, row 4", "--empty")
    assert score(*files, f"--multi-topic --empty {meaning}").counts["Wifi"] == wifi


def test_multi_topic_mixups(score):
    result = score(
        MULTI, "TEXT,CATEGORY\ncold soup in bed,Food|Wifi\nno signal,Wifi\n", "--multi-topic"
    ).result
    assert result["mixups"] == [{"actual": "Room", "predicted": "Wifi", "count": 1}]
    assert (result["confusion"], result["summary"]["accuracy"]) == (None, 0.5)


@pytest.mark.parametrize(
    ("etalon", "predictions"),
    [
        (ETALON, RIGHT.replace("Wifi", "Guest 4471 has no signal")),
        (ETALON, RIGHT.replace("Wifi", "客人4471说房间里没有信号也没有热水")),
        (ETALON + "Wifi,ask 4471\n", RIGHT + "ask 4471,ask 4471\n"),
        (ETALON + "Food,thin tea\nask 4471,Food\n", RIGHT + "thin tea,Food\nFood,ask 4471\n"),
        (ETALON + "ask 4471,Room\n", RIGHT + "Room,Wifi\n"),
        (ETALON, RIGHT.replace("Wifi", "ask 4471") + "ask 4471,Food\n"),
    ],
)
def test_text_that_strays_into_a_category_is_not_shown(score, etalon, predictions):
    outcome = score(etalon, predictions, baseline=predictions)
    assert (
        "4471"
        not in json.dumps(outcome.figures["categories"] + outcome.figures["confusion"]) + outcome.output
    )
    assert any(name.startswith(("unrecognised (row ", "(invalid answers)")) for name in outcome.counts)


def test_a_real_category_keeps_its_name_when_a_customer_writes_just_that(score):
    both = ETALON + "Food,Food\n"
    assert score(both, both).counts["Food"] == [3, 2, 0, 0]
