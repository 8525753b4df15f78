"""Text that strays into another column is shown nowhere but on the page and in the workbook."""

import csv
import io
import itertools
import json
import random
import re
import unicodedata

import pandas as pd
import pypdfium2
import pytest

from etalon_reports import InputError, evaluate
from etalon_reports.report import render
from etalon_reports.report.page import print_page
from tests.nightly.scene import body, stage, table, verbatims  # noqa: F401

INVALID = "(invalid answers)"
NAMES = ("Food", "Room", "free_wifi", "Staff at the front desk")
ETALON = pd.DataFrame({"TEXT": [f"remark {i}" for i in range(24)], "CATEGORY": NAMES * 6})


def answered(*answers, etalon=ETALON, **options):
    """The first verbatims get these answers, and the rest their labels."""
    said = [*answers, *etalon.CATEGORY[len(answers) :]]
    return evaluate(etalon, pd.DataFrame({"TEXT": etalon.TEXT, "PREDICTED": said}), **options)


@pytest.mark.parametrize(
    "style",
    [
        "{}.",
        '"{}"',
        "“{}”.",
        "**{}**",
        "`{}`",
        "Category: {}",
        '{{"topic": "{}"}}',
        '```json\n{{"label": "{}", "why": "so"}}\n```',
        "[{{'label': '{}', 'score': 0.9}}]",
    ],
)
def test_a_category_in_another_style_is_that_category(style):
    report = answered(*(style.format(name.replace("_", " ")) for name in NAMES))
    assert (report.summary.accuracy, report.data.restyled_predictions, report.data.invalid_predictions) == (
        1,
        4,
        0,
    )
    assert [c.name for c in report.categories] == sorted(NAMES) and not report.data.merged_names


def test_a_wrapper_may_hold_several_topics_or_none():
    report = answered('{"topics": ["Food", "Room"]}', '{"topics": []}', multi_topic=True)
    assert {c.name: (c.fp, c.fn) for c in report.categories if c.fp or c.fn} == {"Room": (1, 1)}


def test_a_name_that_differs_from_another_only_in_style_stays_itself():
    etalon = ETALON.assign(CATEGORY=["etc", "etc.", "a_b", "a b"] * 6)
    assert answered(etalon=etalon).summary.accuracy == 1


def test_a_short_unknown_name_is_shown_unless_its_verbatims_gave_it():
    report = answered("Parking", "Remark", "Parking", "I cannot tell from this", '{"error": "busy"}')
    assert {c.name: c.fp for c in report.categories if not c.total} == {"Parking": 2, "(invalid answers)": 3}
    assert "12.5% of the answers are invalid" in print_page(report, 1)


@pytest.mark.parametrize("answer", ["This one seems to be about matter {}", "matter-{}x"])
def test_thousands_of_free_answers_are_one_row(answer):
    etalon = pd.DataFrame({"TEXT": [f"remark {i}" for i in range(6400)], "CATEGORY": NAMES * 1600})
    report = answered(*map(answer.format, range(6000)), etalon=etalon)
    assert (len(report.categories), report.data.invalid_predictions, report.summary.accuracy) == (
        5,
        6000,
        400 / 6400,
    )
    assert len(pypdfium2.PdfDocument(render(report, report.examples, ["pdf"])["report.pdf"])) <= 4


def test_labellers_who_disagree_and_shifted_numbers_are_on_page_1():
    twice = pd.concat([ETALON.assign(annotator="a"), ETALON[:2].assign(annotator="b", CATEGORY="Room")])
    page = print_page(evaluate(twice, ETALON.rename(columns={"CATEGORY": "PREDICTED"}), multi_topic=True), 1)
    assert (
        "Labellers disagree on 1 verbatim.</strong> See row 2." in page and "Every verbatim has" not in page
    )
    numbered = ETALON.assign(CATEGORY=[1, 2, 3, 4] * 6)
    assert "numbers may be shifted" in print_page(answered(*[0, 1, 2, 3] * 6, etalon=numbered), 1)


def mistakes(report):
    return {c.name: c.fp for c in report.categories if c.fp}


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ('{"category": "Parking", "considered": ["Food"]}', {"Parking": 1}),
        ('{"category": "Food", "reason": "Room", "confidence": 0.9}', {}),
        ('{"predicted category": {"name": "Food"}}', {}),
        ('{"topics": ["Food", "Parking"], "rejected": ["Room"]}', {"Parking": 1}),
        ('{"Food": true, "Room": false}', {}),
        ('```json\n["Food", "Room"]\n```', {"Room": 1}),
        ('{"good": ["Food"], "bad": ["Room"]}', {INVALID: 1}),
        ('{"scores": {"Food": 0.9, "Room": 0.1}}', {INVALID: 1}),
        ('[{"label": "Food", "score": 0.9}, {"label": "Room", "score": 0.1}]', {INVALID: 1}),
        ('{"labels": [0, 1, 0]}', {INVALID: 1}),
        ('{"category": "Food', {INVALID: 1}),
        pytest.param('{"label":' * 2000, {INVALID: 1}, id="deep"),
        ("Food, Room.", {"Room": 1}),
        ("Topics: Food; free wifi", {"free_wifi": 1}),
        ("- Food\n- Room", {"Room": 1}),
        ("Predicted category: free\\_wifi", {"free_wifi": 1}),
    ],
)
def test_what_an_answer_about_food_gets_wrong(answer, wrong):
    assert mistakes(answered(answer, multi_topic=True)) == wrong


def test_a_model_that_joins_with_commas_may_invent_a_topic():
    report = answered("Food, Room", "Room, Parking", "Parking", multi_topic=True)
    assert mistakes(report) == {"Room": 1, "Parking": 2}


def test_another_separator_does_not_make_a_category_of_joined_ones():
    etalon = ETALON.assign(CATEGORY=["Food", "Room", "Food|Room"] * 8)
    with pytest.raises(InputError, match=r"separator='\|'"):
        answered(etalon=etalon, multi_topic=True, separator=",")


def test_punctuation_does_not_count_but_signs_and_numbers_do():
    etalon = ETALON.assign(CATEGORY=["refunded?", "C", "C", "1", "15", "A"] * 4)
    report = answered("refunded", "C#", "C++", "-1", "1.5", "A-", etalon=etalon)
    assert report.summary.accuracy == 19 / 24


def test_hundreds_of_long_rare_names():
    words = ["qualité", "délai", "problème", "sécurité"]
    names = [" ".join(each) for each in itertools.product(words, repeat=5)][:600]
    etalon = pd.DataFrame({"TEXT": [f"remark {i}" for i in range(1200)], "CATEGORY": names * 2})
    assert {c.name for c in answered(etalon=etalon).categories} == set(names)


@pytest.mark.parametrize(
    ("answer", "times", "shown"),
    [
        ("Remark", 5, "Remark"),
        ("Odd remark", 1, "Odd remark"),
        ("Check in and check out", 5, "Check in and check out"),
        ("Check in and check out", 4, INVALID),
        ("I cannot classify this text.", 12, INVALID),
    ],
)
def test_a_category_that_the_etalon_lacks(answer, times, shown):
    assert mistakes(answered(*[answer] * times)) == {shown: times}


SECRET = "Hello, Maria Gonzalez here, ring 0171-555123 about my bill"
PRIVATE = ETALON.assign(TEXT=[SECRET, *ETALON.TEXT[1:]], SITE="web")


def planted(column, *values):
    return PRIVATE.assign(**{column: [*values, *PRIVATE[column][len(values) :]]})


def by_id(answer):
    said = planted("CATEGORY", answer).rename(columns={"CATEGORY": "PREDICTED"})
    return evaluate(PRIVATE[["CATEGORY"]].assign(ID=range(24)), said.assign(ID=range(24)))


def against(etalon, **options):
    return evaluate(etalon, PRIVATE.rename(columns={"CATEGORY": "PREDICTED"}), **options)


STRAYS = {
    "filled down a slice": lambda: against(planted("SITE", *[SECRET] * 6), slice="SITE"),
    "filled down the labels": lambda: answered(SECRET, *NAMES * 2, etalon=planted("CATEGORY", *[SECRET] * 6)),
    "filled down the training labels": lambda: against(
        PRIVATE, training=pd.DataFrame({"TEXT": list("abcdef"), "CATEGORY": SECRET})
    ),
    "split by the separator": lambda: against(planted("CATEGORY", SECRET), multi_topic=True, separator=","),
    "a number in a slice": lambda: against(planted("SITE", "ring 0171-555123"), slice="SITE"),
    "an echo given twice": lambda: answered("Maria Gonzalez", "Maria Gonzalez", etalon=PRIVATE),
    "a number given often": lambda: answered(*["ring 0171-555123"] * 6, etalon=PRIVATE),
    "an echo with underscores": lambda: by_id("hello_maria_gonzalez_here"),
    "an echo of one word": lambda: by_id("Gonzalez"),
    "a short verbatim given often": lambda: answered(
        *["Maria Gonzalez stole"] * 6, etalon=planted("TEXT", "maria gonzalez stole!")
    ),
    "the same with hyphens": lambda: answered(
        *["maria-gonzalez"] * 6, etalon=planted("TEXT", "Maria Gonzalez")
    ),
    "the same for every verbatim": lambda: answered(
        *["Maria Gonzalez stole"] * 24, etalon=planted("TEXT", "Maria Gonzalez stole")
    ),
    "a label that holds a verbatim": lambda: answered(etalon=planted("CATEGORY", f"Re: {SECRET} again")),
}


@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_verbatim_is_not_shown(stray):
    report = STRAYS[stray]()
    assert not re.search("(?i)gonzalez|0171-555", report.to_json().decode() + print_page(report, 1))


def test_a_long_category_keeps_its_name_when_customers_write_it():
    etalon = planted("TEXT", "staff at the front desk", "my lost or stolen card")
    etalon.loc[1, "CATEGORY"] = "lost-or-stolen-card"
    assert {c.name for c in answered(etalon=etalon).categories} == {*NAMES, "lost-or-stolen-card"}


@pytest.mark.parametrize("names", [("Feedback", "Room"), ("Food, drink", "Room, bath")])
def test_one_label_a_line_whatever_the_names(score, names):
    etalon = ETALON.assign(CATEGORY=names * 12)
    outcome = score(etalon.to_csv(), "\n".join(etalon.CATEGORY), "--match row")
    assert outcome.counts == {name: [12, 12, 0, 0] for name in names}
    score(etalon.to_csv(), ETALON.to_csv(header=False), "--match row").refused("header row is missing")


def planted_files(chance):
    """Files in which verbatims, and pieces of four words or more, stand in for other cells."""

    def text():
        # Every word can be told from the product's own.
        words = (
            f"zq{''.join(chance.choices('abcdeé', k=4))}" for _ in range(chance.choice([1, 2, 3, 5, 8, 12]))
        )
        return " ".join(words) + chance.choice(["", ".", "!"])

    texts, learned = [text() for _ in range(60)], [text() for _ in range(30)]
    labels = [chance.choice(NAMES) for _ in texts]
    shape = chance.choice(["labels", "scored", "wide"])
    files = {
        "etalon": [["ID", "TEXT", "CATEGORY", "SITE"]],
        "training": [["TEXT", "CATEGORY"], *([each, chance.choice(NAMES)] for each in learned)],
    }
    files["etalon"] += ([i, each, labels[i], chance.choice(["web", "app"])] for i, each in enumerate(texts))
    for role in ("predictions", "baseline"):
        header = {"labels": ["PREDICTED"], "scored": ["PREDICTED", "SCORE"], "wide": list(NAMES)}[shape]
        files[role] = [["ID", "TEXT", *header]]
        for i, each in enumerate(texts):
            said = labels[i] if chance.random() < 0.8 else chance.choice(NAMES)
            cells = [0.9 if name == said else 0.03 for name in NAMES] if shape == "wide" else [said, 0.9]
            files[role].append([i, each, *cells[: len(header)]])
    for _ in range(chance.randint(1, 4)):
        rows = chance.choice(list(files.values()))
        words = chance.choice(texts + learned).split()
        start = chance.randint(0, max(len(words) - 4, 0))
        stray = " ".join(chance.choice([words, words[start : start + chance.randint(4, 8)]]))
        stray = chance.choice([str, str.upper, str.title, lambda s: unicodedata.normalize("NFD", s)])(stray)
        column = chance.choice([at for at, name in enumerate(rows[0]) if name != "TEXT"])
        for row in chance.sample(rows[1:], chance.choice([1, 1, 2, 3])):
            row[column] = stray
    return {role: as_csv(rows) for role, rows in files.items()}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def leaks(text):
    return re.findall(r"(?i)zq\w+", text)


@pytest.mark.parametrize("seed", range(6))
def test_no_planted_text_reaches_the_figures_the_print_page_or_an_error(tmp_path, seed):
    chance, scored = random.Random(seed), 0
    for _ in range(40):
        paths = {}
        for role, content in planted_files(chance).items():
            paths[role] = tmp_path / f"{role}.csv"
            paths[role].write_text(content, encoding="utf-8")
        try:
            report = evaluate(
                **paths, slice="SITE", multi_topic=chance.random() < 0.3, match=chance.choice([None, "id"])
            )
        except InputError as error:
            assert not leaks(str(error))
        else:
            scored += 1
            assert not leaks(
                json.dumps(json.loads(report.to_json()), ensure_ascii=False) + print_page(report, 1)
            )
    assert scored > 15


def test_nor_the_pdf_the_mail_or_the_index(stage, tmp_path):  # noqa: F811
    store, chance = stage(tmp_path / "store"), random.Random(9)
    store.settings('slice = "SITE"\nmin_category_f1 = 0.99', model=None)
    for model in ("shop", "two", "three"):
        files = planted_files(chance)
        for role, folder in (
            ("etalon", "etalons"),
            ("training", "training"),
            ("baseline", "predictions"),
            ("predictions", "predictions"),
        ):
            store.write(f"models/{model}/{folder}/{'main' if role == 'etalon' else role}.csv", files[role])
    night = store.run()
    assert len(night.records) > 2
    shown = [
        night.account(),
        store.read("archive/index.html").decode(),
        *(body(store.outbox()[0], kind) for kind in ("plain", "html")),
    ]
    for folder in (store.path(record.folder) for record in night.records):
        shown += [
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(folder / "report.pdf")
        ]
        shown += [(folder / name).read_text() for name in ("result.json", "manifest.json")]
        assert not re.search(rb"(?i)zq[a-e]{4}", (folder / "answers.npz").read_bytes())
    assert not leaks(" ".join(shown))


def test_a_first_record_of_nothing_but_free_answers_is_not_ok(stage, tmp_path):  # noqa: F811
    store = stage(tmp_path / "store")
    (standing,) = store.night(table((text, "I am not able to say") for text, _ in verbatims())).standings
    assert standing.status == "incomplete"


@pytest.mark.parametrize("option", ["slice", "group_column"])
def test_a_text_that_only_the_predictions_have_names_no_slice_or_main_topic(option):
    texts = ["Mrs Okafor shouted", *(f"remark {number}" for number in range(39))]
    etalon = pd.DataFrame({"ID": range(40), "CATEGORY": ["Staff", *["Food"] * 39]})
    predictions = pd.DataFrame({"ID": range(40), "TEXT": texts, "PREDICTED": "Food"})
    report = evaluate(etalon.assign(SITE=[texts[0], *["Bern"] * 39]), predictions, **{option: "SITE"})
    named = [each.name for each in (report.slices or report.groups.categories)]
    assert "Bern" in named and not any("Okafor" in name for name in named)
