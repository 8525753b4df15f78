import hashlib
import io
import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from etalon_reports import nightly
from etalon_reports.archive.pack.audit import audit_pack
from etalon_reports.archive.pack.export import export
from etalon_reports.archive.verbatims.erase import Search
from etalon_reports.errors import InputError
from tests.nightly.scene import SECRET, A, C, answers, table, verbatims


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(path, files):
    """As one would who knows the format: the list of hashes is made to fit."""
    files = {name: content for name, content in files.items() if name != "SHA256SUMS"}
    sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**files, "SHA256SUMS": sums}.items():
            archive.writestr(name, content)
    return path


def tables(files):
    """Each record's answers, with its result."""
    for name in (name for name in files if name.endswith("answers.csv")):
        result = json.loads(files[name.replace("answers.csv", "result.json")])
        yield pd.read_csv(io.BytesIO(files[name]), dtype=str, keep_default_na=False), result


@pytest.fixture
def pack(scene, tmp_path):
    scene.night(C)
    scene.night(A)
    export(scene.store, tmp_path / "pack.zip")
    return tmp_path / "pack.zip"


def test_an_outsider_can_check_a_pack_with_sha256sum_and_scikit_learn(anywhere, command):
    anywhere.night(C)
    anywhere.night(A)
    nightly.accept(anywhere.store, "shop", by="=Ann", reason="Cheaper.")
    assert command("export", anywhere.location, "--out", "pack.zip").status == 0
    files = members("pack.zip")
    assert not [
        name for name, content in files.items() if SECRET.encode() in content or name.endswith(".npz")
    ]
    assert ",\"'=Ann, " in files["history.csv"].decode()
    with zipfile.ZipFile("pack.zip") as archive:
        archive.extractall("unpacked")
    assert subprocess.run(["sha256sum", "--quiet", "--check", "SHA256SUMS"], cwd="unpacked").returncode == 0
    (first, _), (second, result) = tables(files)
    weighted_f1 = f1_score(second.actual, second.predicted, average="weighted")
    assert weighted_f1 == pytest.approx(result["summary"]["weighted_f1"])
    assert first.actual.equals(second.actual) and list(first.verbatim) == list(map(str, range(1, 201)))
    head = re.search("[0-9a-f]{64}", files["README.txt"].decode())[0]
    checked = command("audit", "pack.zip", "--rescore", "--expect", head)
    assert checked.status == 0 and "=Ann" in checked.output and "2 counted again" in checked.output


@pytest.mark.parametrize("upgraded", ["disk", "s3"], indirect=True)
def test_records_of_format_1_get_their_answers_from_their_inputs(upgraded, tmp_path):
    export(upgraded.store, tmp_path / "pack.zip", "shop")
    files, found = members(tmp_path / "pack.zip"), audit_pack(tmp_path / "pack.zip")
    assert (found.damage, found.notes, found.recounted, list(found.heads)) == ([], [], 3, ["shop"])
    for rows, result in tables(files):
        weighted_f1 = f1_score(rows.actual, rows.predicted, average="weighted")
        assert weighted_f1 == pytest.approx(result["summary"]["weighted_f1"])


@pytest.mark.parametrize("erased", [False, True])
def test_what_the_first_release_leaked_stays_out(leaky, tmp_path, erased):
    if erased:
        (tmp_path / "wanted.csv").write_text("TEXT\nMy neighbour Jö Bloggs stole the parcel\n")
        Search(leaky.store, str(tmp_path / "wanted.csv")).erase()
    # A rare label of three words may be a true category. Only an erasure tells that app's is none.
    export(leaky.store, tmp_path / "pack.zip", None if erased else "shop")
    files, found = members(tmp_path / "pack.zip"), audit_pack(tmp_path / "pack.zip")
    assert not [name for name, content in files.items() if b"Bloggs" in content or name.endswith(".pdf")]
    assert (found.damage, found.recounted) == ([], 2 + erased)
    assert f"{'app/chain/000001' if erased else 'result'}.json has names blanked" in found.account()


def test_the_numbers_do_not_follow_the_order_of_the_texts_hashes(scene, pack):
    export(scene.store, again := pack.with_name("again.zip"))
    assert not next(tables(members(pack)))[0].equals(next(tables(members(again)))[0])


@pytest.mark.parametrize("multi_topic", [False, True])
def test_names_stay_text_and_several_topics_are_a_list(scene, tmp_path, multi_topic):
    def named(rows):
        rows = [(text, {"Price": "=1+1", "Staff": "'t Hooft"}.get(name, name)) for text, name in rows]
        return table(rows + [(text, "Quality") for text, _ in rows[:30] if multi_topic])

    scene.settings(f"multi_topic = {json.dumps(multi_topic)}")
    scene.write("models/shop/etalons/main.csv", named(verbatims()))
    scene.night(named(answers(A)))
    export(scene.store, tmp_path / "pack.zip")
    ((rows, result),) = tables(members(tmp_path / "pack.zip"))
    sides = [rows.actual, rows.predicted]
    assert not any(side.str.startswith("=").any() for side in sides)
    if multi_topic:
        sides = [MultiLabelBinarizer().fit_transform(side.map(json.loads)) for side in sides]
    assert f1_score(*sides, average="weighted") == pytest.approx(result["summary"]["weighted_f1"])
    assert audit_pack(tmp_path / "pack.zip").damage == []


def test_a_changed_byte_fails_the_audit_wherever_it_is(pack):
    content = pack.read_bytes()
    for at in [*range(0, len(content), 211), *range(len(content) - 100, len(content), 3)]:
        pack.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        try:
            assert audit_pack(pack).damage, at
        except InputError as error:
            assert "pack" in str(error)


def test_a_change_or_a_removal_fails_even_when_the_list_of_hashes_is_made_to_fit(pack):
    files = members(pack)
    assert audit_pack(repacked(pack, files)).damage == []
    for name in (name for name in files if name.startswith("archive/")):
        changed = files | {name: files[name].replace(b"Price", b"Staff", 1) + b" "}
        assert audit_pack(repacked(pack, changed)).damage, name
        assert audit_pack(repacked(pack, {n: c for n, c in files.items() if n != name})).damage, name
    for number in ("000001", "000002"):
        assert audit_pack(repacked(pack, {n: c for n, c in files.items() if number not in n})).damage


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("answers.csv", b"Price,Delivery", b"Price,Price"),
        ("answers.csv", b"\n2,", b"\n1,"),
        ("history.csv", b"worse", b"better"),
    ],
)
def test_an_edited_table_fails_though_no_link_has_its_hash(pack, command, name, old, new):
    files = members(pack)
    path = next(path for path in files if path.endswith(name))
    repacked(pack, files | {path: files[path].replace(old, new, 1)})
    assert command("audit", pack).status == 1


def test_what_is_no_pack_is_refused(command):
    Path("text.zip").write_text("no zip")
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("../escape", "x")
    for name in ("text.zip", "other.zip", "absent.zip"):
        command("audit", name).refused(name)
    assert command("audit", repacked("odd.zip", {"pack.json": b"[", "../escape": b"x"})).status == 1


def test_export_overwrites_nothing_and_packs_no_damage(scene, pack, command):
    command("export", scene.location, "--out", pack).refused("exists already")
    command("export", scene.location, "--out", "s3://bucket/pack.zip").refused("not a URL")
    command("export", scene.location, "--out", "new.zip", "--model", "app").refused("Known: shop")
    for below_a_file in (pack / "new.zip", pack / "more" / "new.zip"):
        command("export", scene.location, "--out", below_a_file).refused(f"{pack} is a file, not a folder")
    scene.path(f"{scene.history()[0]['folder']}/report.pdf").write_bytes(b"x")
    command("export", scene.location, "--out", "new.zip").refused("damaged")
    assert sorted(path.name for path in pack.parent.iterdir()) == ["pack.zip", "store"]


def test_an_unpacked_pack_is_not_taken_for_a_store(scene, tmp_path, command):
    scene.night(C)
    export(scene.store, tmp_path / "pack.zip")
    shutil.unpack_archive(tmp_path / "pack.zip", tmp_path / "open")
    command("audit", tmp_path / "open").refused("unpacked pack")
    command("erase", tmp_path / "open", "--before", "2027-01-01").refused("unpacked pack")


def test_a_verbatim_that_older_rules_took_for_a_name_stays_out(scene, tmp_path, monkeypatch):
    rows = [*verbatims(), ("Anna Meier rude", "Staff")]
    scene.write("models/shop/etalons/main.csv", table(rows))
    with monkeypatch.context() as older:
        older.setattr("etalon_reports.archive.records.RULES", 2)
        older.setattr("etalon_reports.inputs.disclosure._is_one_word", lambda text: True)
        scene.night(
            table((text, rows[-1][0] if at % 9 == 0 else name) for at, (text, name) in enumerate(rows))
        )
    assert "Anna Meier rude" in [each["name"] for each in scene.result()["categories"]]
    export(scene.store, pack := tmp_path / "older.zip")
    assert not [
        name for name, content in members(pack).items() if b"Anna" in content or name.endswith(".pdf")
    ]
    assert audit_pack(pack).damage == scene.audit(rescore=True).damage == []
