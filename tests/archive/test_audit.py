import datetime as dt
import hashlib
import json
import re
import shutil

import pytest

from etalon_reports.archive.erase import erase
from etalon_reports.errors import InputError
from etalon_reports.storage import Store
from tests.nightly.scene import SECRET, A, B, C, body, status

CHAIN = "archive/models/shop/chain"


@pytest.fixture
def kept(scene):
    """Three nights, on 10, 11 and 12 March."""
    for wrong in (A, B, C):
        scene.night(wrong)
    return scene


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archived_files(scene):
    return [path for path in scene.path("archive").rglob("*") if path.is_file() and path.name != "index.html"]


def mailed_hash(scene):
    return re.search("[0-9a-f]{64}", body(scene.outbox()[-1])).group()


def rewrite_newest(scene, change):
    """As one would who knows the format: every hash is made to fit."""
    folder, manifest = scene.path(scene.history()[-1]["folder"]), scene.manifest()
    result = scene.result()
    change(result, manifest)
    (folder / "result.json").write_text(json.dumps(result))
    manifest["outputs"]["result.json"] = sha256((folder / "result.json").read_bytes())
    for path in (folder / "manifest.json", scene.path(f"{CHAIN}/000003.json")):
        path.write_text(json.dumps(manifest))
    shutil.rmtree(scene.path("state"))


def test_a_manifest_vouches_for_inputs_outputs_and_the_manifest_before(kept):
    manifest, (_, before, newest) = kept.manifest(), kept.history()
    assert manifest["previous"] == sha256(kept.read(f"{before['folder']}/manifest.json"))
    assert manifest["outputs"]["report.pdf"] == sha256(kept.read(f"{newest['folder']}/report.pdf"))
    assert manifest["inputs"]["etalon"]["sha256"] == sha256(kept.read("models/shop/etalons/main.csv"))
    assert mailed_hash(kept) == sha256(kept.read(f"{newest['folder']}/manifest.json"))
    assert len(list(kept.path("archive/inputs").iterdir())) == 4


def test_the_archive_alone_is_enough_to_score_again(anywhere):
    anywhere.night(C)
    anywhere.night(A)
    for folder in ("models", "state"):
        anywhere.fs.rm(f"{anywhere.root}/{folder}", recursive=True)
    found = anywhere.audit(rescore=True, expect=[mailed_hash(anywhere)])
    assert found.account().endswith("The archive is intact: 2 records of 1 model checked, 2 scored again.")


def test_a_changed_byte_or_a_missing_file_is_found_in_every_file(kept):
    files = archived_files(kept)
    assert len(files) == 4 + 3 * 7
    for path in files:
        content = path.read_bytes()
        middle = len(content) // 2
        path.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
        assert kept.audit().damage, path
        path.unlink()
        assert kept.audit().damage, path
        path.write_bytes(content)
    assert kept.audit().damage == []


@pytest.mark.parametrize("index", [0, 1])
def test_a_removed_record_is_found_and_no_night_writes_into_the_gap(kept, index):
    shutil.rmtree(kept.path(kept.history()[index]["folder"]))
    kept.path(f"{CHAIN}/00000{index + 1}.json").unlink()
    shutil.rmtree(kept.path("state"))
    assert f"{CHAIN}/00000{index + 1}.json is missing." in kept.audit().damage
    night = kept.night(A)
    assert status(night) == "failed" and "The archive is damaged" in night.account()
    assert len(list(kept.path(CHAIN).iterdir())) == 2


def test_reordered_records_are_found(kept):
    one, two = (kept.path(f"{CHAIN}/00000{number}.json") for number in (1, 2))
    first, second = one.read_bytes(), two.read_bytes()
    one.write_bytes(second)
    two.write_bytes(first)
    assert "is out of place" in kept.audit().account()


def test_a_shortened_chain_needs_a_hash_from_a_mail(kept):
    shutil.rmtree(kept.path(kept.history()[-1]["folder"]))
    kept.path(f"{CHAIN}/000003.json").unlink()
    assert kept.audit().damage
    shutil.rmtree(kept.path("state"))
    assert not kept.audit().damage
    assert "rewritten or cut short" in kept.audit(expect=[mailed_hash(kept)]).account()


def test_rewritten_figures_are_found_by_expect_and_by_rescore(kept):
    def flatter(result, manifest):
        result["summary"]["weighted_f1"] = manifest["figures"]["weighted_f1"] = 0.99

    rewrite_newest(kept, flatter)
    assert not kept.audit().damage
    assert kept.audit(expect=[mailed_hash(kept)]).damage
    assert "do not give the recorded weighted_f1" in kept.audit(rescore=True).account()


def test_an_edited_summary_is_found_and_a_broken_one_is_rebuilt(kept):
    path, rows = kept.path("state/summaries/shop.json"), kept.history()
    path.write_text(path.read_text().replace('"n":200', '"n":2000', 1))
    assert kept.audit().damage
    path.write_text("{")
    assert (kept.history(), kept.audit().damage) == (rows, [])


def test_a_damaged_baseline_is_not_compared_with(kept):
    kept.path(f"{kept.history()[-1]['folder']}/answers.npz").write_bytes(b"x")
    assert (status(kept.night(B)), len(kept.history())) == ("failed", 3)


def test_expect_takes_only_a_hash(kept):
    with pytest.raises(InputError, match="give a manifest's hash"):
        kept.audit(expect=[""])


def test_erasing_keeps_figures_pdfs_and_what_newer_records_use(anywhere):
    for wrong in (A, B, C):
        anywhere.night(wrong)
    rows = anywhere.history()
    plan = erase(anywhere.store, dt.date(2026, 3, 12))
    assert plan.account().startswith("2 inputs and 4 reports")
    assert "main.csv, which shop's record of 2026-03-12 was scored from" in plan.account()
    left = [[entry.name for entry in anywhere.store.list(row["folder"])] for row in rows]
    assert (
        left[:2] == [["answers.npz", "manifest.json", "report.pdf", "result.json"]] * 2 and len(left[2]) == 6
    )
    found = anywhere.audit(rescore=True, expect=[mailed_hash(anywhere)])
    assert (found.damage, found.rescored, found.recounted, anywhere.history()) == ([], 1, 2, rows)
    assert "2 inputs and 4 reports of records dated before 2026-03-12 were erased" in found.account()
    assert not erase(anywhere.store, dt.date(2026, 3, 12)).files
    assert not anywhere.run().records and len(anywhere.outbox()) == 3


def test_erasing_all_leaves_no_verbatim_and_excuses_nothing_else(kept):
    kept.write("archive/models/shop/records/000004-killed/report.html", SECRET)
    kept.write("archive/inputs/.killed.part", SECRET)
    erase(kept.store, dt.date(2026, 4, 1))
    assert not [path for path in archived_files(kept) if SECRET.encode() in path.read_bytes()]
    assert kept.audit().damage == []
    kept.run()
    assert "report.html" not in kept.read("archive/index.html").decode()
    assert status(kept.night(A)) == "worse"
    kept.path(f"archive/inputs/{kept.manifest()['inputs']['etalon']['sha256']}").unlink()
    assert len(kept.audit().damage) == 1


def test_a_clear_fall_is_worse_even_when_the_baseline_is_erased(kept):
    erase(kept.store, dt.date(2026, 4, 1))
    shutil.rmtree(kept.path("models/shop/predictions"))
    assert status(kept.night(A)) == "worse"
    assert (kept.result()["comparison"]["paired"], kept.result()["comparison"]["broken"]) == (True, 90)
    assert kept.audit(rescore=True).damage == []


def test_erasing_spares_another_models_input_and_the_approved_baseline(kept):
    kept.settings('baseline = "2026-03-11.csv"')
    kept.etalon(model="app")
    kept.night(A, model="app")
    erase(kept.store, dt.date(2026, 3, 13))
    names = ("etalons/main.csv", "predictions/2026-03-10.csv", "predictions/2026-03-11.csv")
    expected = {sha256(kept.read(f"models/shop/{name}")) for name in names}
    assert {path.name for path in kept.path("archive/inputs").iterdir()} == expected
    assert kept.audit().damage == []


def test_an_interrupted_erasure_passes_the_audit_and_is_finished_by_the_next(kept, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Store, "delete", lambda *_: 1 / 0)
        erase(kept.store, dt.date(2026, 3, 12))
    assert kept.audit().damage == []
    assert len(erase(kept.store, dt.date(2026, 3, 12)).files) == 6
    assert not kept.path("archive/inputs/erasing").exists()
    assert len(list(kept.path(CHAIN).iterdir())) == 4


def test_an_erasure_and_a_night_may_overlap(anywhere, overlap):
    """The new record needs the etalon, which the erasure has found no other use for."""
    anywhere.etalon(model="app")
    anywhere.night(A, model="app")
    anywhere.etalon()
    overlap(lambda: erase(anywhere.store, dt.date(2026, 3, 11)), lambda: anywhere.night(B))
    found = anywhere.audit(rescore=True)
    assert (found.damage, found.records, found.rescored) == ([], 2, 1)
