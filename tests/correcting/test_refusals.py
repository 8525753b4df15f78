from pathlib import Path

import pandas as pd


def test_every_unreadable_decision_is_named_by_its_row_and_never_quoted(hotel):
    hotel.fill({"stale bread": "Rooom", "noisy fan": "ask Anna about it", "thin walls": "Food | Room"})
    output = hotel.correct().refused(
        "row 2: the decision", 'Did you mean "Room"?', "row 3", "row 4: a single"
    )
    assert not any(text in output for text in ("Anna", "bread", "Rooom")) and not Path("new.csv").exists()


def test_a_new_category_must_be_declared(hotel):
    hotel.fill({"thin walls": "noise"})
    hotel.correct().refused("--extra-category")
    assert "New to the etalon" in hotel.corrected(
        "etalon.csv filled.xlsx --out new.csv --extra-category Noise"
    )
    assert hotel.lines()[4] == "04,Noise,thin walls,fr,was: Staff"


def test_what_is_no_category_never_becomes_a_label_or_is_quoted(desk):
    stray = "the waiter spilt wine on my jacket"
    desk.write(
        etalon_csv=f"TEXT,CATEGORY\nsoup,Food\nfan,Room\nbed,Room\nwine,{stray}\ntea,Food\n",
        predictions_csv="TEXT,PREDICTED\nsoup,I cannot tell what this is about\nbed,\nwine,Food\ntea,Food\n",
    )
    desk.evaluate("etalon.csv predictions.csv --min-coverage 0.5")
    rows = {row["Text"]: row for row in desk.rows()}
    assert (rows["soup"]["Predicted"], rows["soup"]["Model said"]) == (
        "(invalid answers)",
        "I cannot tell what this is about",
    )
    desk.fill(dict.fromkeys(["soup", "fan", "bed"], "model is right"))
    assert desk.correct().refused().count("the model gave no category") == 3
    desk.fill({"soup": "unrecognised (row 5)", "fan": stray[:-1], "bed": "(invalid answers)"})
    output = desk.correct().refused()
    assert output.count("not understood") == 3 and "waiter" not in output
    desk.fill({"wine": "model is right"})
    assert "waiter" not in desk.corrected() and desk.lines()[4] == f"wine,Food,was: {stray}"
    assert "waiter" not in str(desk.evaluate("new.csv predictions.csv --min-coverage 0.5").result)


def test_a_stale_workbook(hotel):
    hotel.fill({"stale bread": "label is right", "noisy fan": "Food", "thin walls": "Room"})
    hotel.write(etalon_csv="CATEGORY,TEXT\nFood,stale bread\nRoom,thin walls\n")
    output = hotel.correct().refused("row 2: its label in etalon.csv", "row 3: this verbatim is not in")
    assert "row 4" not in output


def test_two_decisions_on_one_verbatim_must_agree(hotel):
    again = [3, "stale bread", "Room", "Food", None, None, "leave out"]
    hotel.fill({"stale bread": "Food"}, edit=lambda book: book["Mistakes"].append(again))
    hotel.correct().refused("row 5: sheet Mistakes, row 2 decides otherwise")


def test_wrong_files(hotel):
    hotel.correct("etalon.csv report/report.xlsx --out new.csv").refused("nothing under Decision")
    hotel.fill({"stale bread": "Food"})
    before = Path("etalon.csv").read_bytes()
    hotel.correct("etalon.csv filled.xlsx --out etalon.csv").refused("never overwritten")
    assert Path("etalon.csv").read_bytes() == before
    hotel.correct("filled.xlsx etalon.csv --out new.csv").refused("Give the etalon first")
    hotel.correct("etalon.csv filled.xlsx --out new.doc").refused(".csv")
    hotel.correct("etalon.csv filled.xlsx --out etalon.csv/new.csv").refused("cannot be written")
    hotel.fill({"stale bread": "=D2"})
    hotel.correct().refused("row 2")


def test_leaving_out_every_verbatim(desk):
    desk.write(etalon_csv="TEXT,CATEGORY,PREDICTED\nsoup,Food,Room\nfan,Room,Food\n")
    desk.evaluate("etalon.csv")
    desk.fill({"soup": "leave out", "fan": "leave out"})
    desk.correct().refused("no verbatim")


def test_a_sheet_alone_needs_the_options_again(desk):
    desk.write(etalon_csv="TEXT,CATEGORY,PREDICTED\nsoup,Food|Room,Food\nfan,Room,Room\n")
    desk.evaluate("etalon.csv --multi-topic")
    sheet = pd.read_excel("report/report.xlsx", sheet_name="Mistakes", engine="openpyxl").assign(
        Decision="model is right"
    )
    sheet.to_excel("filled.xlsx", sheet_name="Mistakes")
    desk.correct().refused("--multi-topic")
    desk.corrected("etalon.csv filled.xlsx --out new.csv --multi-topic")
    assert desk.lines()[1] == "soup,Food,Food,was: Food | Room"


def test_no_column_is_lost_to_a_form_that_cannot_hold_it(desk):
    desk.write(etalon_csv="TEXT,CATEGORY,PREDICTED,note,note\nsoup,Food,Room,a,b\nfan,Room,Room,c,d\n")
    desk.evaluate("etalon.csv")
    desk.fill({"soup": "Room"})
    desk.correct("etalon.csv filled.xlsx --out new.json").refused("columns of the same name")
    desk.corrected()
    assert desk.lines()[1] == "soup,Room,Room,a,b,was: Food"
