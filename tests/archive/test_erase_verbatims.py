import datetime as dt
import gzip
import io
import json
import shutil
import unicodedata
from email.message import EmailMessage

import pandas as pd
import pytest
import xlwt

from etalon_reports import nightly, report
from etalon_reports.archive.chain import Chain
from etalon_reports.archive.erase import erase
from etalon_reports.archive.verbatims.erase import Search
from etalon_reports.storage import Store
from tests.archive.erasing import GONE, traces
from tests.nightly.scene import SECRET, A, B, C, answers, body, status, statuses, table, verbatims

ODD = 'Frau Müller said "<never> again" & left;\nher café order was 4711'
on_disk_and_s3 = pytest.mark.parametrize("upgraded", ["disk", "s3"], indirect=True)


def without(rows):
    return table(row for row in rows if row[0] != GONE)


def test_no_trace_stays_and_the_counts_and_the_pairing_do(anywhere, wanted, command):
    anywhere.night(B)
    anywhere.night(C)
    before, arguments = traces(anywhere), ("erase", anywhere.location, "--verbatims", wanted(GONE))
    assert len(before) == 3 + 2 * 3
    done = command(*arguments, "--yes")
    assert (done.status, traces(anywhere), SECRET in done.output) == (0, [], False)
    assert "models/shop/etalons/main.csv" in done.output
    assert all(path.removeprefix(f"{anywhere.root}/") in done.output for path in before)
    assert "report.html" not in anywhere.read("archive/index.html").decode()
    found = anywhere.audit(rescore=True)
    assert (found.damage, found.recounted) == ([], 2) and "1 verbatim and 9 files" in found.account()
    assert "nothing to delete" in command(*arguments, "--yes").output

    anywhere.write("models/shop/etalons/main.csv", without(verbatims()))
    assert status(anywhere.night(without(answers(A)))) == "worse"
    assert (anywhere.result()["comparison"]["paired"], anywhere.result()["comparison"]["n"]) == (True, 199)
    assert (traces(anywhere), anywhere.audit(rescore=True).damage) == ([], [])


def test_nothing_is_deleted_without_a_yes(scene, wanted):
    scene.night(B)
    asked = scene.command("erase", "--verbatims", wanted(GONE))
    assert (asked.returncode, "report.xlsx" in asked.stdout, len(traces(scene))) == (1, True, 5)


def test_a_night_archives_no_text_while_the_users_etalon_holds_the_verbatim(scene, wanted):
    scene.night(C)
    Search(scene.store, wanted(GONE)).erase()
    assert status(scene.night(A)) == "worse"
    assert [path.rpartition("/")[2] for path in traces(scene)] == ["answers.npz"]
    scene.write("models/shop/etalons/main.csv", without(verbatims()))
    scene.run()
    assert status(scene.night(without(answers(C)))) == "OK" and "report.html" in scene.manifest()["outputs"]
    assert (len(traces(scene)), scene.audit(rescore=True).damage) == (1, [])


def test_a_file_that_was_not_in_the_archive_at_the_erasure_never_enters_it(scene, wanted):
    scene.night(C)
    erase(scene.store, dt.date(2026, 4, 1))
    Search(scene.store, wanted(GONE)).erase()
    assert status(scene.night(A)) == "worse"
    assert (scene.store.list("archive/inputs"), scene.audit(rescore=True).damage) == ([], [])


@on_disk_and_s3
def test_a_record_of_format_1_gets_its_sheet_before_its_inputs_go(upgraded, wanted):
    Search(upgraded.store, wanted(GONE)).erase()
    found = upgraded.audit(rescore=True)
    assert (traces(upgraded), found.damage, found.recounted) == ([], [], 6)
    upgraded.write("models/shop/etalons/main.csv", without(verbatims()))
    assert statuses(upgraded.night(without(answers(A))))["shop/main"] == "worse"
    assert upgraded.result()["comparison"]["paired"] and upgraded.audit(rescore=True).damage == []


def test_erasing_by_date_leaves_format_1_its_sheets_too_and_the_chain_vouches_for_them(upgraded):
    erase(upgraded.store, dt.date(2026, 4, 1))
    shutil.rmtree(upgraded.path("models/shop/predictions"))
    assert upgraded.audit(rescore=True).recounted == 6
    assert statuses(upgraded.night(A))["shop/main"] == "worse" and upgraded.result()["comparison"]["paired"]
    next(upgraded.path("archive/models/app/substitutes").iterdir()).write_bytes(b"x")
    assert len(upgraded.audit(rescore=True).damage) == 1


@on_disk_and_s3
@pytest.mark.parametrize(("step", "calls"), [((Chain, "append"), 1), ((Store, "delete"), 9)])
def test_a_killed_erasure_passes_the_audit_and_is_finished_by_the_next(upgraded, wanted, step, calls):
    real, left = getattr(*step), iter(range(calls, -1, -1))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(*step, lambda *arguments: 1 / next(left) and real(*arguments))
        Search(upgraded.store, wanted(GONE)).erase()
    assert traces(upgraded) and upgraded.audit(rescore=True).damage == []
    Search(upgraded.store, wanted(GONE)).erase()
    found = upgraded.audit(rescore=True)
    assert (traces(upgraded), found.damage, found.recounted) == ([], [], 6)


def test_an_erasure_and_a_night_may_overlap(scene, wanted, overlap):
    scene.night(C)
    overlap(lambda: Search(scene.store, wanted(GONE)).erase(), lambda: scene.night(A))
    found = scene.audit(rescore=True)
    assert (found.damage, found.records) == ([], 2)
    assert not [path for path in traces(scene) if not path.endswith(".npz")]


def test_a_called_models_answers_go_and_do_not_come_back(scene, wanted, tmp_path, monkeypatch):
    (tmp_path / "erased_model.py").write_text("def predict(texts): return ['Price'] * len(texts)")
    (tmp_path / "predictors.toml").write_text('[shop]\npredict = "erased_model:predict"')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ETALON_REPORTS_PREDICTORS", str(tmp_path / "predictors.toml"))
    assert len(scene.run().records) == 1
    Search(scene.store, wanted(GONE)).erase()
    # This model gives one answer to everything.
    assert (status(scene.run()), traces(scene), scene.audit(rescore=True).damage) == ("suspect", [], [])


def test_a_pinned_file_stays_the_baseline_when_it_is_erased(scene, wanted):
    scene.write("models/shop/approved.csv", table(answers(C)))
    scene.settings('baseline = "approved.csv"')
    assert status(scene.night(A)) == "worse"
    Search(scene.store, wanted(GONE)).erase()
    shutil.rmtree(scene.path("state"))
    scene.write("models/shop/etalons/main.csv", without(verbatims()))
    assert status(scene.night(without(answers(B)))) == "worse"
    assert scene.result()["comparison"]["baseline"]["name"] == "approved.csv"
    assert (traces(scene), scene.audit(rescore=True).damage) == ([], [])


def saved(write):
    write(content := io.BytesIO())
    return content.getvalue()


def forms(text):
    frame, old, mail = pd.DataFrame({"note": ["x", text]}), xlwt.Workbook(), EmailMessage()
    old.add_sheet("old").write(3, 3, text)
    csv = frame.to_csv()
    mail.add_attachment(gzip.compress(csv.encode()), "application", "gzip")
    return {
        **{page: csv.encode(page) for page in ("cp1252", "mac-roman", "utf-16", "utf-16-be")},
        **{
            kind: saved(lambda file, kind=kind: frame.to_csv(file, compression=kind))
            for kind in ("xz", "zip", "tar")
        },
        "nfd": unicodedata.normalize("NFD", csv.upper()).encode(),
        "json": json.dumps({"reply": json.dumps([text])}).encode(),
        "html": frame.to_html().replace("\\n", "<br>").encode(),
        "cut": f"<td>{text[:52]}…</td>".replace("<never>", "&lt;never&gt;").encode(),
        "parquet": saved(pd.DataFrame({"nested": [[{"text": text}]]}).to_parquet),
        "xlsx": saved(frame.to_excel),
        "ods": saved(lambda file: frame.to_excel(file, engine="odf")),
        "xls": saved(old.save),
        "mail.eml": mail.as_bytes(),
    }


def test_it_is_found_in_any_form_in_files_that_no_record_names(scene, wanted):
    scene.night(C)
    for name, content in forms(ODD).items():
        scene.write(f"archive/inputs/{name}", content)
        scene.write(f"archive/inputs/other-{name}", forms(ODD.replace("Müller", "Meier"))[name])
    scene.write("archive/inputs/longer", ODD + "0")
    scene.write("archive/inputs/broken", b"PK\x03\x04 and no more")
    found = Search(scene.store, wanted(ODD)).erase()
    assert found.files == {f"archive/inputs/{name}" for name in forms(ODD)}
    assert (found.unreadable, scene.audit().damage) == ({"archive/inputs/broken"}, [])


@pytest.mark.parametrize("text", ["meh", ODD])
def test_a_traffic_text_is_found_in_a_workbook_that_lists_it(scene, wanted, monkeypatch, text):
    listing = {"report.xlsx": saved(pd.DataFrame({"Text": [text]}).to_excel)}
    monkeypatch.setattr(report, "render", lambda *given, real=report.render: real(*given) | listing)
    scene.write("models/shop/traffic/2026-03-10.csv", table(verbatims(topic="street")))
    (folder,) = (record.folder for record in scene.night(C).records if record.traffic)
    assert f"{folder}/report.xlsx" in Search(scene.store, wanted(text)).erase().files


LEAK = (
    "My neighbour Jö Bloggs stole the parcel from the porch, "
    "and your driver watched him do it without a word of protest at all"
)


def test_a_leak_takes_the_pdf_the_result_and_the_mail_with_it_and_all_else_goes_on(leaky, wanted):
    rows = leaky.history(model="shop", categories=True)
    mail, pdf = EmailMessage(), leaky.read(f"{rows[0]['folder']}/report.pdf")
    mail.add_attachment(pdf, "application", "pdf", filename="shop.pdf")
    leaky.write("outbox/old.eml", mail.as_bytes())
    found = Search(leaky.store, wanted(LEAK)).erase()
    assert {f"{leaky.root}/{path}" for path in found.in_chain} <= {*traces(leaky, "Bloggs")}
    assert "archive/models/app/chain/000001.json" in found.in_chain and leaky.outbox() == []
    assert [entry.name for entry in leaky.store.list(rows[0]["folder"])] == ["manifest.json"]
    assert [row["fp"] for row in leaky.history(model="shop", categories=True)] == [row["fp"] for row in rows]
    shutil.rmtree(leaky.path("models/shop/predictions"))
    assert statuses(nightly.survey(leaky.store))["shop/main"] != "OK"
    assert statuses(leaky.run())["shop/main"] == "worse" and len(leaky.outbox()) == 1
    assert not [path for path in traces(leaky, "Bloggs") if "/shop" in path]
    assert leaky.audit(rescore=True).damage == []


def test_a_link_that_quotes_the_verbatim_is_named_and_stays(scene, wanted, command):
    scene.night(C)
    nightly.accept(scene.store, "shop", by="Ann", reason=f"As in: {LEAK}.")
    done = command("erase", scene.location, "--verbatims", wanted(LEAK), "--yes")
    assert (done.status, scene.audit().damage, LEAK in done.output) == (1, [], False)
    assert "breaking the chain" in done.output and "chain/000002.json" in done.output


@pytest.mark.parametrize("content", ["", "TEXT\n", f'"{LEAK}"\n{GONE}\n', "ID,CATEGORY\n1,Price\n"])
def test_a_file_with_no_verbatims_is_refused_without_quoting_it(scene, command, tmp_path, content):
    (tmp_path / "wanted.csv").write_text(content)
    assert "Bloggs" not in command("erase", scene.location, "--verbatims", "wanted.csv", "--yes").refused(
        "wanted.csv"
    )


@pytest.mark.parametrize("cleaned", [["svm.csv"], ["bert.csv", "svm.csv"], ["svm.csv", "bert.csv"]])
def test_older_predictions_that_are_cleaned_do_not_pass_for_the_newest(scene, wanted, cleaned):
    levels = {"svm.csv": C, "bert.csv": A}
    for name, wrong in levels.items():
        scene.night(wrong, name)
    Search(scene.store, wanted(GONE)).erase()
    scene.write("models/shop/etalons/main.csv", without(verbatims()))
    for name in cleaned:
        scene.predict(without(answers(levels[name])), name)
    assert status(scene.run()) in ("failed", "worse") and "delete the file" in body(scene.outbox()[-1])
    scene.path("models/shop/predictions/svm.csv").unlink()
    assert status(scene.run()) == "worse" and scene.history()[-1]["predictions"] == "bert.csv"


@pytest.mark.parametrize(
    "content", ["It came late\n", "It came late, again\nRude, too\n", "ID,WHAT\n1,Late\n"]
)
def test_a_request_with_no_text_heading_is_told_to_add_one(scene, command, tmp_path, content):
    (tmp_path / "request.csv").write_text(content)
    refused = command("erase", scene.location, "--verbatims", "request.csv", "--yes")
    assert "--text-column" not in refused.refused("under the heading TEXT")
