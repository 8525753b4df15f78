"""The steps that the DAGs call."""

import json

import pytest

from etalon_reports import nightly
from etalon_reports.errors import InputError
from tests.nightly.scene import BROKEN, SECRET, A, B, C, attachments, body, status, statuses


def test_discover_leaves_out_models_with_nothing_new(scene):
    scene.etalon(model="app")
    scene.night(C)
    assert nightly.discover(scene.store) == []
    scene.predict(C, model="app")
    assert nightly.discover(scene.store) == ["app"]


def test_bad_input_is_listed_and_not_raised(scene):
    scene.predict(C, "2026-03-01.csv")
    scene.predict(BROKEN)
    outcome = json.loads(json.dumps(nightly.score_model(scene.store, "shop"), allow_nan=False))
    assert outcome["records"] == [scene.history()[0]["folder"]]
    assert len(outcome["failures"]) == 1 and "2026-03-10.csv" in outcome["failures"][0]


def test_a_crashed_or_unscored_model_is_never_ok(scene):
    scene.predict(C)
    assert status(nightly.deliver(scene.store)) == "failed"
    scene.run()
    night = nightly.deliver(scene.store, crashed=["shop"])
    assert (status(night), night.failed) == ("failed", True)
    assert status(scene.run()) == "OK"


@pytest.mark.parametrize(
    ("error", "shown"), [(OSError("disk full"), "disk full"), (KeyError(SECRET), "KeyError")]
)
def test_a_passing_fault_raises_spares_other_models_and_is_not_remembered(scene, monkeypatch, error, shown):
    scene.etalon(model="app")
    scene.predict(C, model="app")
    scene.predict(C)
    create = nightly.Store.create

    def faulty(self, path, content):
        if "/shop/records/" in path:
            raise error
        return create(self, path, content)

    with monkeypatch.context() as patch:
        patch.setattr(nightly.Store, "create", faulty)
        with pytest.raises(type(error)):
            nightly.score_model(scene.store, "shop")
        night = scene.run()
    assert statuses(night) == {"shop/main": "failed", "app/main": "OK"}
    assert shown in night.account() and SECRET not in night.account()
    assert statuses(scene.run()) == {"shop/main": "OK", "app/main": "OK"}


def test_a_record_on_demand_stays_out_of_the_series(scene):
    scene.night(C)
    scene.predict(A, "trial.csv")
    report = nightly.verify(scene.store, "shop", None, None, {"beta": 2})
    scene.path("models/shop/predictions/trial.csv").unlink()
    assert report == str(scene.path(scene.history()[-1]["folder"]) / "report.pdf")
    assert (scene.history()[-1]["on_demand"], scene.result()["settings"]["beta"]) == (True, 2)
    assert (status(scene.run()), len(scene.outbox())) == ("OK", 1)
    assert status(scene.night(B)) == "worse"
    assert len(scene.result()["series"]["trend"]) == 1
    assert not scene.audit(rescore=True).damage


@pytest.mark.parametrize(
    ("names", "known"),
    [
        (("../shop", None, None), "Known: shop."),
        (("shop", "../../../settings.toml", None), "Known: main."),
        (("shop", "main.csv", "../etalons/main.csv"), "Known: 2026-03-10.csv."),
    ],
)
def test_an_unknown_name_gets_the_known_ones(scene, names, known):
    scene.predict(C)
    with pytest.raises(InputError, match=known):
        nightly.verify(scene.store, *names, {})


def test_the_real_pdf_is_archived_and_mailed_and_only_two_reports_quote_verbatims(stage, tmp_path):
    scene = stage(tmp_path / "store")
    scene.predict(C, "2026-03-01.csv")
    scene.predict(B, "2026-03-02.csv")
    night = scene.night(f"{SECRET} 1 on the shop,Price\n{SECRET} 2 on the shop,Price\n".encode())
    folder = scene.path(scene.history()[-1]["folder"])
    files = ["answers.npz", "manifest.json", "report.html", "report.pdf", "report.xlsx", "result.json"]
    assert sorted(path.name for path in folder.iterdir()) == files
    (mail,) = scene.outbox()
    assert attachments(mail) == {"shop_main_2026-03-02.pdf": (folder / "report.pdf").read_bytes()}
    assert b"%%EOF" in (folder / "report.pdf").read_bytes()
    ours = (path for path in scene.path().rglob("*") if path.is_file() and path.parts[-3] != "shop")
    quoting = {
        p.parent.name if p.parent.name == "inputs" else p.name
        for p in ours
        if SECRET.encode() in p.read_bytes()
    }
    assert quoting == {"inputs", "report.html"}
    assert SECRET not in night.account() + body(mail) + body(mail, "html")


def test_s3_downloads_no_unchanged_file_and_a_quiet_night_reads_no_record(stage, s3, cheap_pdf):
    scene = stage(f"{s3.url}/store")
    for day in range(1, 5):
        scene.predict(day, f"2026-03-0{day}.csv")
    scene.run()

    def downloads(action):
        s3.requests.clear()
        action()
        return [
            path.partition("/store/")[2]
            for method, path in s3.requests
            if method == "GET" and "/store/" in path
        ]

    scene.predict(1, "2026-03-01.csv")
    quiet = downloads(scene.run) + downloads(scene.history)
    assert not [path for path in quiet if path.endswith(".csv") or "/records/" in path or "/inputs/" in path]
    assert {path.rpartition("/")[2] for path in quiet if "/chain/" in path} == {"000004.json", "000005.json"}
    busy = downloads(lambda: scene.night(A, "2026-03-09.csv"))
    assert [path for path in busy if path.endswith(".csv")] == ["models/shop/predictions/2026-03-09.csv"]


def test_files_that_wait_while_the_nights_have_stopped_are_not_ok(scene):
    scene.night(C)
    scene.predict(BROKEN)
    assert status(nightly.survey(scene.store)) == "OK"
    scene.wait(1)
    found = nightly.survey(scene.store)
    assert status(found) == "waiting" and "No night ran" in found.account()
