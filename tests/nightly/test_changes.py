import io

import openpyxl


def test_a_record_lists_the_verbatims_that_broke_since_its_baseline(scene):
    scene.write("models/shop/etalons/main.csv", "TEXT,CATEGORY\none,A\ntwo,B\nthree,B\nfour,A\n")
    scene.night(b"TEXT,CATEGORY\none,A\ntwo,B\nthree,A\nfour,A\n")
    scene.night(b"TEXT,CATEGORY\none,B\ntwo,B\nthree,B\nfour,A\n")
    book = openpyxl.load_workbook(io.BytesIO(scene.read(scene.history()[-1]["folder"] + "/report.xlsx")))
    assert list(book["Broken"].values)[1:] == [(2, "one", "A", "A", "B")]
    assert list(book["Fixed"].values)[1:] == [(4, "three", "B", "A", "B")]
