"""Shapes of predictions, other tools' layouts, and the ways to match them."""

import json

import pytest

from etalon_reports.inputs.names import Names

ETALON = "ID,CATEGORY,TEXT\n1,Food,cold soup\n2,Room,noisy fan\n3,Room,thin walls\n"
# The third is wrong.
COUNTS = {"Food": [1, 1, 1, 0], "Room": [1, 1, 0, 1]}
TEXTS, SAID = ["cold soup", "noisy fan", "thin walls"], ["Food", "Room", "Food"]


def table(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def lines(records):
    return "\n".join(map(json.dumps, records))


def ranked(label="label", score="score"):
    return [
        [{label: name, score: 0.8 if name == said else 0.2} for name in ("Room", "Food")] for said in SAID
    ]


def azure(documents, errors=()):
    return json.dumps({"tasks": {"items": [{"results": {"documents": documents, "errors": list(errors)}}]}})


TRUTH, FOOD, ROOM = ["Food", "Room", "Room"], [0.9, 0.2, 0.6], [0.1, 0.8, 0.4]
AZURE = [{"id": str(at + 1), "class": row} for at, row in enumerate(ranked("category", "confidenceScore"))]
COMPREHEND = [
    {"File": "a.txt", "Line": str(at), "Classes": row} for at, row in enumerate(ranked("Name", "Score"))
]
BY_TEXT_OR_ID = {
    "usual other names": table("sentence,y_true,y_pred", TEXTS, TRUTH, SAID),
    "a label beside the truth": table("text,actual,label", TEXTS, TRUTH, SAID),
    "the etalon with a column added": table("CATEGORY,TEXT,prediction", TRUTH, TEXTS, SAID),
    "the etalon with scores added": table("CATEGORY,TEXT,Food,Room", TRUTH, TEXTS, FOOD, ROOM),
    "prefixed scores": table("TEXT,prob_Food,prob_Room,is_new", TEXTS, FOOD, ROOM, [1, 1, 1]),
    "index, ID and timing": table(
        ",id,TEXT,Food,Room,ms", [0, 1, 1], [1, 0, 1], TEXTS, FOOD, ROOM, [1, 9, 1]
    ),
    "a number under a category's name": table("TEXT,room,label", TEXTS, [101, 102, 103], SAID),
    "an empty column under a category's name": table("TEXT,room,label", TEXTS, ["", "", ""], SAID),
    "a flag beside scores": table("TEXT,Food,Room,verified", TEXTS, FOOD, ROOM, [1, 1, 0]),
    "tidymodels": table("TEXT,.pred_Food,.pred_Room", TEXTS, FOOD, ROOM),
    "numbered rows that end in a separator": table("no,TEXT,label", [1, 2, 3], TEXTS, SAID, ["", "", ""]),
    "R's row numbers": table("TEXT,label", [1, 2, 3], TEXTS, SAID),
    "a second model's records": lines(
        {"text": t, "prediction": r, "old": {"label": "Room", "score": 1}}
        for t, r in zip(TEXTS, ranked(), strict=True)
    ),
    "percent signs": table("TEXT,Food,Room", TEXTS, ["90%", "20 %", "60%"], ["10%", "80%", ""]),
    "logits": table("TEXT,Food,Room", TEXTS, [3, -2, -1], [-3, 2, -4]),
    "IDs as floats": table("id,label", [3.0, 2.0, 1.0], SAID[::-1]),
    "Hugging Face with text": lines(
        {"text": t, "label": s, "score": 0.7} for t, s in zip(TEXTS, SAID, strict=True)
    ),
    "zero-shot": lines(
        {"sequence": t, "labels": ["Room", "Food"], "scores": [r, f]}
        for t, r, f in zip(TEXTS, ROOM, FOOD, strict=True)
    ),
    "nested answers": lines(
        {"text": t, "label": "Room", "output": r} for t, r in zip(TEXTS, ranked(), strict=True)
    ),
    "scores by name": lines(
        {"text": t, "scores": {"Food": f, "Room": 1 - f}} for t, f in zip(TEXTS, FOOD, strict=True)
    ),
    "Azure": azure(AZURE[::-1]),
    "Azure, a response a line": azure(AZURE[2:]) + "\n" + azure(AZURE[:2]),
    "Azure, a list of responses": f"[{azure(AZURE[2:])}, {azure(AZURE[:2])}]",
    "Rasa": lines(
        {"text": t, "intent": {"name": s, "confidence": 0.8}, "intent_ranking": r, "entities": []}
        for t, s, r in zip(TEXTS, SAID, ranked("name", "confidence"), strict=True)
    ),
    "spaCy": lines({"text": t, "cats": {"Food": f, "Room": 1 - f}} for t, f in zip(TEXTS, FOOD, strict=True)),
    "a nested label, null elsewhere": lines(
        [{"text": "other", "prediction": None}]
        + [{"text": t, "label": "Room", "prediction": {"label": s}} for t, s in zip(TEXTS, SAID, strict=True)]
    ),
    "half an emoji in a key": lines(
        {"text": t, "label": s, "\ud83d": 1} for t, s in zip(TEXTS, SAID, strict=True)
    ),
    "a confidence in words": table("text,label,confidence", TEXTS, SAID, ["high", "", "0.5"]),
    "a runner-up": table("text,label,score,label_2,score_2", TEXTS, SAID, [0.9] * 3, ["Room"] * 3, [0.1] * 3),
    "a setting beside the scores": table("TEXT,Food,Room,temperature", TEXTS, FOOD, ROOM, [0.95] * 3),
    "a fraction beside scores that add up": table(
        "TEXT,Food,Room,quality", TEXTS, FOOD, ROOM, [0.95, 0.9, 0.3]
    ),
    "a timing beside logits": table(
        "TEXT,Food,Room,ms", TEXTS, [3.1, -2, 1], [-3, 2, -4], [31.5, 28.2, 30.1]
    ),
    "German": table("Kommentar,Kategorie,Vorhersage", TEXTS, TRUTH, SAID),
    "French": table("Commentaire,Catégorie,Catégorie prédite", TEXTS, TRUTH, SAID),
    "Italian": table("Testo,Etichetta,Previsione", TEXTS, TRUTH, SAID),
    "Spanish": table("Texto,Categoría,Predicción", TEXTS, TRUTH, SAID),
}
BY_ROW = {
    "one column": table("PREDICTED", SAID),
    "one label a line": "\n".join(SAID),
    "Azure jobs that each count from 1": azure(AZURE[:2]) + "\n" + azure([AZURE[2] | {"id": "1"}]),
    "beside the truth": table("y_true,y_pred", TRUTH, SAID),
    "scores alone": table("Food,Room", FOOD, ROOM),
    "a JSON list": json.dumps(SAID),
    "Hugging Face": json.dumps([{"label": said, "score": 0.7} for said in SAID]),
    "Hugging Face, all scores": json.dumps(ranked()),
    "Hugging Face, as lines": lines(ranked()),
    "Comprehend": lines([COMPREHEND[1], COMPREHEND[0], COMPREHEND[2]]),
    "fastText predict": "".join(f"__label__{said}\n" for said in SAID),
    "fastText predict-prob": "".join(f"__label__Other 1e-05 __label__{said} 1.00001\n" for said in SAID),
}


@pytest.mark.parametrize("layout", BY_TEXT_OR_ID)
def test_by_text_or_id(score, layout):
    assert score(ETALON, BY_TEXT_OR_ID[layout]).counts == COUNTS


@pytest.mark.parametrize("layout", BY_ROW)
def test_by_row_only_when_asked(score, layout):
    score(ETALON, BY_ROW[layout]).refused("--match row")
    assert score(ETALON, BY_ROW[layout], "--match row").counts == COUNTS


@pytest.mark.parametrize(
    ("predictions", "missing"),
    [
        ("__label__Food 0.9\n\n__label__Room 0.9\n", 0),
        ("Food\n\nRoom\n", 0),
        ("Food\n#N/A\nRoom\n", 1),
        ('PREDICTED\nFood\n""\nRoom\n', 0),
        (lines([COMPREHEND[0], COMPREHEND[1] | {"Line": "2"}]), 1),
        (azure([AZURE[0], AZURE[1] | {"id": "3"}], [{"id": "2", "error": {"code": "InvalidDocument"}}]), 1),
    ],
)
def test_a_gap_does_not_shift_the_rows(score, predictions, missing):
    outcome = score(ETALON, predictions, "--match row --min-coverage 0.5")
    assert outcome.counts == {"Food": [1, 2, 0, 0], "Room": [1, 1, 0, 1]}
    assert outcome.result["data"]["missing_predictions"] == missing


def test_wide_scores_in_the_etalons_own_file(score):
    assert score(table("CATEGORY,TEXT,Food,Room", TRUTH, TEXTS, FOOD, ROOM)).counts == COUNTS


@pytest.mark.parametrize("name", ["Pool", "Feedback", "Corrections"])
def test_a_wide_category_that_the_etalon_lacks_can_win(score, name):
    outcome = score(ETALON, table(f"TEXT,Food,Room,{name}", TEXTS, [0.9, 0, 0.1], [0.1, 0, 0.2], [0, 0, 0.7]))
    assert outcome.counts == {"Food": [1, 2, 0, 0], name: [0, 2, 1, 0], "Room": [0, 1, 0, 2]}


def test_wide_categories_may_be_called_like_columns(score):
    etalon = ETALON.replace("Food", "text").replace("Room", "label")
    assert score(etalon, table("TEXT,text,label", TEXTS, FOOD, ROOM)).counts["label"] == COUNTS["Room"]


def test_scores_are_never_taken_for_texts(score):
    both = table("CATEGORY,Question,Other", ["Question", "Other", "Other"], [0.9, 0.2, 0.9], [0.1, 0.8, 0.1])
    assert score(both).counts == {"Question": COUNTS["Food"], "Other": COUNTS["Room"]}


def test_a_name_may_be_renamed_again(score):
    rename = '[rename]\nL0 = "Meals"\nMeals = "Food"\n[etalons.etalon.rename]\nL1 = "Room"'
    predictions = table("TEXT,CATEGORY", TEXTS, ["L0", "L1", "L0"])
    assert score(ETALON.replace("Food", "Meals"), predictions, settings=rename).counts == COUNTS


def test_a_long_file_that_starts_with_one_short_text_is_not_swapped(score):
    names = [f"topic number {at}" for at in range(30)]
    etalon = table("CATEGORY,TEXT", names, ["hi", *(f"a rather longer text {at}" for at in range(29))])
    outcome = score(
        etalon, table("TEXT,CATEGORY,SCORE", ["hi"] * 30, names, range(30, 0, -1)), "--min-coverage 0"
    )
    assert outcome.counts[names[0]] == [1, 29, 0, 0]


def test_one_score_column(score):
    predictions = table("TEXT,Food", TEXTS, [0.9, 0, 0.6])
    score(ETALON + "4,Wifi,no signal\n", predictions, "--threshold 0.5").refused("--fallback")
    assert score(ETALON, predictions, "--threshold 0.5").counts == COUNTS
    assert score(ETALON, predictions, "--threshold 0.5 --fallback Room").counts == COUNTS


def test_a_column_option_is_tried_first_on_every_file(score):
    predictions = table("body,TEXT,mine", TEXTS, "xyz", SAID)
    assert score(ETALON, predictions, "--text-column body --predicted-column mine").counts == COUNTS


@pytest.mark.parametrize(
    ("said", "rename"),
    [
        (["LABEL_0", "LABEL_1", "LABEL_0"], 'LABEL_0 = "Food"\nlabel_1 = "Room"'),
        (["Room", "Food", "Room"], 'Room = "Food"\nFood = "Room"'),
    ],
)
def test_rename(score, said, rename):
    assert score(ETALON, table("TEXT,CATEGORY", TEXTS, said), settings=f"[rename]\n{rename}").counts == COUNTS


@pytest.mark.parametrize(
    "etalon",
    [
        "__label__Food __label__Room cold soup in bed\n\nno signal __label__Wifi\n",
        "id,text,label,Comments\n1,cold soup in bed,Food#Room,\n2,no signal,Wifi,\n3,later,,\n",
        '[{"text": "cold soup in bed", "topic": {"choices": ["Food", "Room"]}},'
        '{"text": "no signal", "topic": "Wifi"}]',
    ],
)
def test_etalons_from_other_tools(score, etalon):
    outcome = score(etalon, "TEXT,CATEGORY\ncold soup in bed,Food\nno signal,Wifi\n", "--multi-topic")
    assert outcome.counts == {"Food": [1, 1, 0, 0], "Room": [0, 1, 0, 1], "Wifi": [1, 1, 0, 0]}


def test_a_nested_field_is_named_by_its_path(score):
    replies = lines(
        {"id": f"batch_{at}", "custom_id": at, "response": {"choices": [{"message": {"content": said}}]}}
        for at, said in enumerate(SAID, 1)
    )
    score(ETALON, replies).refused("response.choices.0.message.content", "--predicted-column")
    path = "--predicted-column response.choices.0.message.content"
    score(ETALON, replies, path).refused("--id-column")
    assert score(ETALON, replies, f"{path} --id-column custom_id").counts == COUNTS


POOL_WINS = {"Food": [1, 2, 0, 0], "Pool": [0, 2, 1, 0], "Room": [1, 1, 0, 1]}


@pytest.mark.parametrize(
    "scores",
    [
        ([3.1, -2.2, 0.4], [-3.5, 2.5, -4.5], [-2.5, -1.5, 2.5]),
        ([0.9, 0.3, 0.6], [0.4, 0.9, 0.1], [0.2, 0.1, 0.8]),
    ],
    ids=["logits", "scores that do not add up"],
)
def test_an_unknown_column_that_would_change_an_answer(score, scores):
    food, room, pool = scores
    predictions = table("TEXT,Food,Room,Pool", TEXTS, food, room, pool)
    score(ETALON, predictions).refused("--extra-category Pool", "--ignore-column Pool")
    assert score(ETALON, predictions, "--extra-category Pool").counts == POOL_WINS
    assert score(ETALON, predictions, "--ignore-column Pool").counts == COUNTS
    # Its place among the scores, or their prefix, says what it is.
    assert score(ETALON, table("TEXT,Food,Pool,Room", TEXTS, food, pool, room)).counts == POOL_WINS
    assert score(ETALON, table("TEXT,out.Food,out.Room,out.Pool", TEXTS, *scores)).counts == POOL_WINS


def test_over_many_rows_a_category_shows_by_scoring_like_the_wrong_ones(score):
    texts = [f"text {at}" for at in range(40)]
    etalon = table("TEXT,CATEGORY", texts, ["Food", "Room"] * 20)
    known = texts, [0.6, 0.1] * 20, [0.1, 0.6] * 20
    low, high = [0.7] + [0.1] * 39, [0.5, 0.9] * 20
    assert score(etalon, table("TEXT,Food,Room,Pool", *known, low)).counts["Pool"] == [0, 39, 1, 0]
    score(etalon, table("TEXT,Food,Room,quality", *known, high)).refused("quality", "--ignore-column")


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("True", "False"), ("positive", "negative")])
@pytest.mark.parametrize("heading", ["probability", "y_pred"])
def test_one_probability_of_a_yes_or_no_model(score, yes, no, heading):
    both = table(f"text,label,{heading}", TEXTS, [yes, no, no], FOOD)
    score(both).refused("--threshold")
    assert score(both, options="--threshold 0.6").counts == {yes: COUNTS["Food"], no: COUNTS["Room"]}
    assert score(both, options="--threshold 0.7").counts == {yes: [1, 2, 0, 0], no: [2, 1, 0, 0]}


def test_true_labels_beside_one_probability_are_not_the_answers(score):
    etalon, both = table("text,label", TEXTS, "100"), table("text,label,probability", TEXTS, "100", FOOD)
    score(etalon, both, "--threshold 0.5").refused("probability", "--predicted-column")
    assert score(etalon, both, "--threshold 0.5 --predicted-column probability").counts["1"] == COUNTS["Food"]


def test_numbered_labels_have_their_own_scores(score):
    predictions = table(
        "text,label,score,label_2,score_2", TEXTS, SAID, [0.9] * 3, ["Room"] * 3, [0.1, 0.1, 0.6]
    )
    assert score(ETALON, predictions, "--multi-topic").counts == {"Food": [1, 1, 1, 0], "Room": [2, 1, 0, 0]}


def test_two_numbered_columns_may_be_two_models(score):
    score(ETALON, table("text,pred_1,pred_2", TEXTS, SAID, TRUTH)).refused("pred_1 and pred_2")


def test_shifted_numbers_are_pointed_out(score):
    texts, numbers = [f"text {at}" for at in range(20)], [at % 4 for at in range(20)]
    etalon = table("TEXT,CATEGORY", texts, [number + 1 for number in numbers])
    assert "may be shifted. With +1" in score(etalon, table("TEXT,CATEGORY", texts, numbers)).output
    assert "shifted" not in score(etalon, table("TEXT,CATEGORY", texts, [2] * 20)).output


def test_a_misspelt_name_under_rename(score):
    predictions = table("TEXT,CATEGORY", TEXTS, ["Food", "Bedrooms", "Food"])
    score(ETALON, predictions, settings='[rename]\nBedroms = "Room"').refused("Did you mean Bedrooms?")
    assert score(ETALON, predictions, settings='[rename]\nBedrooms = "Room"\nSpa = "Room"').counts == COUNTS


def test_only_the_lines_that_changed_a_name_count_as_renamed():
    names = Names({"L0": "Meals", "Meals": "Food", "Spa": "Room"})
    names.add("l0", "predictions.csv", 2, role="predictions")
    assert names.renamed() == {"L0": "Meals", "Meals": "Food"}


@pytest.mark.parametrize(
    ("predictions", "useless"),
    [
        (table("TEXT,label", ["COLD SOUP", "NOISY FAN"], SAID[:2]), "--match row"),
        (table("TEXT,label", "xyz", SAID), "lower --min-coverage"),
        (table("TEXT", TEXTS), "--predicted-column"),
        ("\n".join(SAID), "--text-column"),
    ],
)
def test_no_advice_that_cannot_help(score, predictions, useless):
    assert useless not in score(ETALON, predictions).refused()
