import os
import zipfile


def test_an_archived_workbook_resists_being_saved_in_place(scene):
    scene.night(3)
    workbook = scene.path(scene.history()[-1]["folder"]) / "report.xlsx"
    assert not os.stat(workbook).st_mode & 0o222
    with zipfile.ZipFile(workbook) as parts:
        assert b'readOnlyRecommended="1"' in parts.read("xl/workbook.xml")
