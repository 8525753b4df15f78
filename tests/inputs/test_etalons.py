"""Etalons as people and labelling tools lay them out."""

import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

TEXTS = ["cold soup", "noisy fan", "no signal in bed"]
TOPICS = [["Food"], ["Room"], ["Room", "Wifi"]]
PREDICTIONS = "TEXT,PREDICTED\ncold soup,Food\nnoisy fan,Food\nno signal in bed,Room\n"
COUNTS = {"Food": [1, 1, 1, 0], "Room": [1, 1, 0, 1], "Wifi": [0, 2, 0, 1]}
# With only the first topic of each.
FIRST_COUNTS = {"Food": [1, 1, 1, 0], "Room": [1, 1, 0, 1]}
FIRST = "Food,cold soup\nRoom,noisy fan\nRoom,no signal in bed\n"
COLUMNS = "cold soup,Food,\nnoisy fan,Room,\nno signal in bed,Room,Wifi\n"
TICKS = "cold soup,1,0,0\nnoisy fan,0,1,0\nno signal in bed,0,1,1\n"


def lines(records):
    return "\n".join(map(json.dumps, records))


def task(text, *annotations):
    return {"id": len(text), "data": {"text": text}, "annotations": list(annotations)}


def annotation(choices, by=1, cancelled=False):
    result = [{"from_name": "q1", "value": {"choices": choices}}]
    return {"completed_by": by, "was_cancelled": cancelled, "result": result}


LAYOUTS = {
    "numbered columns": "Verbatim,Topic,Topic 2\n" + COLUMNS,
    "all numbered": "Verbatim,label_1,label_2\n" + COLUMNS,
    "ordinals": "Verbatim,Primary category,Secondary category\n" + COLUMNS,
    "numbered in German": "Freitext,Thema 1,Thema 2\n" + COLUMNS,
    "0 and 1": "text,Food,Room,Wifi\n" + TICKS,
    "numbers as NumPy writes them": "text,Food,Room,Wifi\n" + TICKS.replace("1", "1.00e+00"),
    "crosses": "text,Food,Room,Wifi\n" + TICKS.replace("0", "").replace("1", "X"),
    "get_dummies": "text,label_Food,label_Room,label_Wifi\n"
    + TICKS.replace("0", "False").replace("1", "True"),
    "spaCy": lines(
        {"text": text, "checked": True, "cats": {name: float(name in topics) for name in COUNTS}}
        for text, topics in zip(TEXTS, TOPICS, strict=True)
    ),
    "Prodigy": lines(
        [{"text": t, "label": n, "answer": "accept"} for t, ns in zip(TEXTS, TOPICS, strict=True) for n in ns]
        + [{"text": t, "label": "Wifi", "answer": a} for t, a in [("cold soup", "reject"), ("hm", "ignore")]]
    ),
    "Label Studio": json.dumps(
        [task("not read yet"), task("cold soup", annotation(["Wifi"], 2, cancelled=True))]
        + [task(text, annotation(topics)) for text, topics in zip(TEXTS, TOPICS, strict=True)]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_label_counts(score, layout):
    outcome = score(LAYOUTS[layout], PREDICTIONS, "--multi-topic")
    assert outcome.counts == COUNTS
    assert "disagree" not in outcome.output


def test_the_option_names_all_the_columns_that_count(score):
    both = "--multi-topic --category-column Main --category-column Also"
    assert score("text,Main,Also\n" + COLUMNS, PREDICTIONS, both).counts == COUNTS
    score(LAYOUTS["numbered columns"], PREDICTIONS).refused("Topic and Topic 2", "--category-column")
    assert score(LAYOUTS["numbered columns"], PREDICTIONS, "--category-column Topic").counts == FIRST_COUNTS


def test_a_row_of_zeros_has_no_topic_but_an_empty_row_is_ambiguous(score):
    predictions = PREDICTIONS + "hello,\n"
    assert score(LAYOUTS["0 and 1"] + "hello,0,0,0\n", predictions, "--multi-topic").result["n"] == 4
    score(LAYOUTS["0 and 1"] + "hello,,,\n", predictions, "--multi-topic").refused("row 5", "--empty")


def test_a_slip_among_the_ticks_does_not_drop_its_category(score):
    score(LAYOUTS["0 and 1"] + "hello,0,0,11\n", PREDICTIONS, "--multi-topic").refused("row 5", "Wifi")


def test_ticks_are_never_scored_against_themselves(score):
    frame = pd.read_csv(io.StringIO(LAYOUTS["0 and 1"]))
    score(frame.to_csv(), options="--multi-topic").refused("no predictions")
    scored = frame.assign(prob_Food=[0.9, 0.8, 0.1], prob_Room=[0.1, 0.2, 0.7], prob_Wifi=0.1).to_csv()
    assert score(scored, options="--multi-topic").counts == COUNTS
    assert score(frame.to_csv(), scored, "--multi-topic").counts == COUNTS
    score(frame.to_csv(), frame.assign(v2="Food").to_csv(), "--multi-topic").refused("v2")


def test_a_renamed_score_column_does_not_displace_the_others(score):
    scores = "text,Food,Room,L2\n" + "cold soup,1,0,0\nnoisy fan,1,0,0\nno signal in bed,0,1,0\n"
    assert (
        score(LAYOUTS["0 and 1"], scores, "--multi-topic", settings='[rename]\nL2 = "Wifi"').counts == COUNTS
    )


def test_a_status_that_is_not_about_the_label_rejects_nothing(score):
    etalon = "label,text,status,answer\n" + FIRST.replace("\n", ",rejected,We are sorry\n")
    assert score(etalon, PREDICTIONS).counts == FIRST_COUNTS


def test_a_mark_inside_a_list_joins_nothing_even_after_a_split(score, command):
    records = [
        {"id": at, "text": f"text {at}", "label": ["C#", "FOOD#PRICE"], "Comments": []} for at in range(5)
    ]
    predictions = "TEXT,PREDICTED\n" + "".join(f"text {at},C#\n" for at in range(5))
    expected = {"C#": [5, 0, 0, 0], "FOOD#PRICE": [0, 0, 0, 5]}
    assert score(lines(records), predictions, "--multi-topic").counts == expected
    command("split", "etalon.csv", "--out", "parts", "--multi-topic")
    assert score(Path("parts/etalon.csv"), predictions, "--multi-topic").counts.keys() == expected.keys()


def test_labellers_who_disagree(score):
    agreed = "label,text,annotator\n" + FIRST.replace("\n", ",ann\n") + FIRST.replace("\n", ",bob\n")
    assert "disagree" not in score(agreed, PREDICTIONS).output
    disputed = agreed + "Wifi,noisy fan,eve\nWifi,no signal in bed,eve\n"
    words = "labellers disagree on 2 of 3 verbatims: row 3, row 4"
    assert "--multi-topic" not in score(disputed, PREDICTIONS).refused(words)
    assert words in score(disputed, PREDICTIONS, "--multi-topic").output
    score(disputed.replace("eve", "ann").replace("bob", "ann"), PREDICTIONS).refused("--multi-topic")


@pytest.mark.parametrize(
    "header",
    [
        "CATEGORY,TEXT\nKategorie,Kommentar\n",
        "label,text\nTopic given by the coder,Text\n",
        'topic,text\nCode,What did you think?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n',
    ],
)
def test_a_second_header_row_is_no_verbatim(score, header):
    outcome = score(header + FIRST, PREDICTIONS)
    assert (outcome.counts, outcome.result["data"]["etalon_rows"]) == (FIRST_COUNTS, 3)


def test_a_row_that_may_be_a_second_header_is_refused(score):
    score("label,text\nTopic,Remarks\n" + FIRST, PREDICTIONS).refused("row 2", "second header")


@pytest.mark.parametrize(
    "etalon",
    [
        'CATEGORY,TEXT\nFood,cold soup\nRoom,"nice\nFood,stale bread\nRoom,a TV of 32"\n',
        'TEXT,CATEGORY\ncold soup,Food\n"nice,Room\na TV of 32",Room\n',
        'ID;TEXT;CATEGORY\n1;cold soup;Food\n2;"nice;Wifi\n3;a TV of 32";Room\n',
    ],
)
def test_two_stray_quotation_marks_swallow_no_rows(score, etalon):
    score(etalon, PREDICTIONS).refused("row 3", "quotation mark")


def test_a_letter_with_a_comma_on_each_line_is_one_text(score):
    etalon = 'CATEGORY,TEXT\nFood,cold soup\nRoom,"Dear team\nFood, fine\nRoom, not\nRegards,Kim"\n'
    assert score(etalon, etalon).result["n"] == 2


def test_tabs_with_no_quoting_and_two_marks_in_a_row(score):
    etalon = 'label\ttext\na\t"Great" view\nb\tit said "a "view""\n'
    predictions = pd.DataFrame({"text": ['"Great" view', 'it said "a "view""'], "label": "a"})
    assert score(etalon, predictions.to_csv()).counts == {"a": [1, 0, 1, 0], "b": [0, 1, 0, 1]}


def test_tabs_with_no_quoting_and_two_marks_that_pair_up(score):
    texts = ['"Great stay', "noisy fan", 'a TV of 32"']
    etalon = "text\tlabel\n" + "".join(f"{text}\tRoom\n" for text in texts)
    assert score(etalon, pd.DataFrame({"text": texts, "label": "Room"}).to_csv()).counts == {
        "Room": [3, 0, 0, 0]
    }


@pytest.mark.parametrize("name", ["Credit score", "Lost ID", "Confidence", "Prediction"])
def test_a_column_of_ticks_is_a_category_whatever_its_name(score, name):
    counts = score(f"text,Food,Room,{name}\n" + TICKS, PREDICTIONS, "--multi-topic").counts
    assert counts == {"Food": COUNTS["Food"], "Room": COUNTS["Room"], name: COUNTS["Wifi"]}


def test_ticks_that_may_be_a_category_or_a_models_answers_are_refused(score):
    score("text,Food,Room,Room score\n" + TICKS, PREDICTIONS, "--multi-topic").refused(
        "Room score", "--ignore"
    )


def test_label_studios_imported_fields_are_never_the_truth_unasked(score):
    tasks = [task(text, annotation(topics[:1])) for text, topics in zip(TEXTS, TOPICS, strict=True)]
    for each in tasks:
        each["data"] |= {"label": "Wifi", "category_2": "Pool"}
    assert score(json.dumps(tasks), PREDICTIONS).counts == FIRST_COUNTS
    tasks[0]["annotations"][0]["result"].append({"from_name": "flag", "value": {"choices": ["unsure"]}})
    score(json.dumps(tasks), PREDICTIONS).refused("flag and q1", "--category-column")
    assert score(json.dumps(tasks), PREDICTIONS, "--category-column q1").counts == FIRST_COUNTS
    for each in tasks:
        each["annotations"][0]["result"] = []
    score(json.dumps(tasks), PREDICTIONS).refused("no annotation", "--category-column")


@pytest.mark.parametrize(
    "first", ["Food,Why is it cold?,unknown,unknown", "Travel class,How can I change my seat?,3,2026-01-01"]
)
def test_a_first_verbatim_is_no_second_header(score, first):
    etalon = f"label,text,rating,date\n{first}\n" + FIRST.replace("\n", ",4,2026-01-02\n")
    assert score(etalon, etalon).result["n"] == 4


def test_a_surveys_request_is_not_scored(score):
    etalon = "label,text\nAssigned code,Please tell us about your stay.\n" + FIRST
    score(etalon, PREDICTIONS).refused("row 2", "second header")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows.splitlines():
            sheet.append(row.split(","))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("cell", ["#N/A", "=A2"])
def test_a_spreadsheets_error_or_bare_formula_is_not_an_empty_label(score, cell):
    book = workbook(Data=f"CATEGORY,TEXT\n{FIRST}{cell},stale bread")
    score(book, PREDICTIONS).refused("row 5", "formula")
    outcome = score(f"CATEGORY,TEXT\n{FIRST}Food,stale bread", book, "--min-coverage 0.5")
    assert outcome.result["data"]["missing_predictions"] == 1


def test_a_formula_counts_only_with_its_value(score):
    def saved(value):
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(f"CATEGORY,TEXT\n{FIRST}".splitlines()):
                sheet.write_row(at, 0, row.split(","))
            sheet.write_formula("A4", "=A3", None, value)
        return buffer.getvalue()

    assert score(saved("Room"), PREDICTIONS).counts == FIRST_COUNTS
    score(saved(0), PREDICTIONS).refused("row 4", "formula")


def test_a_sheet_for_each_language(score):
    german, french = (
        "Kategorie,Text\nFood,cold soup",
        "Texte,Catégorie\nnoisy fan,Room\nno signal in bed,Room",
    )
    book, both = workbook(DE=german, FR=french), "--sheet DE --sheet fr"
    score(book, PREDICTIONS).refused("DE and FR", "--sheet")
    assert score(book, PREDICTIONS, "--sheet FR").result["n"] == 2
    outcome = score(book, PREDICTIONS, f"{both} --slice sheet")
    assert outcome.counts == FIRST_COUNTS
    assert '"FR"' in json.dumps(outcome.result["slices"])
    score(workbook(DE=german, FR=french + "\nhello,#N/A"), PREDICTIONS, both).refused("sheet FR, row 4")
    score(workbook(DE=german, FR=french.replace("Catégorie", "Code")), PREDICTIONS, both).refused(
        "category column"
    )


def test_a_folder_of_parquet_parts(score):
    frame = pd.read_csv(io.StringIO("CATEGORY,TEXT\n" + FIRST))
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for number, part in {2: frame[:1], 5: frame[:0], 10: frame[1:]}.items():
        part.to_parquet(f"parts/part-{number}.parquet", index=False)
    assert score(Path("parts"), "Food\nFood\nRoom\n", "--match row").counts == FIRST_COUNTS
    frame.to_parquet("by-category", partition_cols=["CATEGORY"], index=False)
    assert score(Path("by-category"), PREDICTIONS).counts == FIRST_COUNTS
    score(Path("by-category"), "Food\nFood\nRoom\n", "--match row").refused("by-category", "order")
