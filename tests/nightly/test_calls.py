import logging
import shutil
import sys

import pytest

from etalon_reports import InputError, history, nightly
from etalon_reports.archive.erase import erase
from etalon_reports.nightly.execute import Executor
from tests.nightly.scene import BROKEN, SECRET, A, B, C, answers, body, status, statuses, table, verbatims

pytestmark = pytest.mark.usefixtures("no_back_off")


def model(wrong, fails=lambda text: False):
    known = dict(answers(wrong) + answers(wrong, topic="app"))
    return lambda body: (503, {}) if any(map(fails, body["inputs"])) else list(map(known.get, body["inputs"]))


def sent(server):
    return sorted(text for request in server.bodies for text in request["inputs"])


def stored(scene):
    return {path: path.read_bytes() for path in scene.path().rglob("*") if path.is_file()}


@pytest.fixture
def predictors(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("ETALON_REPORTS_PREDICTORS", str(tmp_path / "predictors.toml"))
    return tmp_path / "predictors.toml"


@pytest.fixture
def server(scene, json_server, predictors, monkeypatch):
    server = json_server(model(B))
    monkeypatch.setenv("TOKEN", "s3cret")
    predictors.write_text(
        f'[shop]\npredict = "{server.url}/?key=s3cret"\ntoken_variable = "TOKEN"\nbatch_size = 10'
    )
    return server


def test_once_a_day_and_the_same_answers_keep_the_series_fresh(scene, server):
    nightly.run(scene.store)
    assert status(scene.run()) == "OK"
    assert sent(server) == sorted(dict(verbatims()))
    scene.wait(20)
    assert status(scene.run()) == "OK"
    assert (len(sent(server)), len(scene.history()), len(scene.outbox())) == (400, 1, 1)
    assert scene.result()["summary"]["accuracy"] == 0.75
    server.answer = model(A)
    assert status(scene.run()) == "worse"
    assert not scene.audit(rescore=True).damage


def test_a_model_that_is_down_is_failed_until_it_answers(scene, server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    scene.run()
    server.answer = lambda _: None
    night = nightly.run(scene.store)
    assert (status(night), night.failed) == ("failed", True)
    assert "answered 0 of the 200 texts in main.csv" in body(scene.outbox()[-1])
    with monkeypatch.context() as by_hand:
        by_hand.delenv("ETALON_REPORTS_PREDICTORS")
        scene.settings("title = 'Shop'")
        assert status(nightly.run(scene.store)) == "failed"
    server.answer = model(B)
    assert status(scene.run()) == "OK"
    everything = b"".join(stored(scene).values())
    assert (b"s3cret" in everything, b"127.0.0.1" in everything, "s3cret" in caplog.text) == (False,) * 3


def test_a_model_that_is_half_down_is_never_ok(scene, server):
    scene.etalon("app.csv", topic="app")
    assert statuses(scene.run()) == {"shop/app": "OK", "shop/main": "OK"}
    server.answer = model(B, fails=lambda text: "app" in text)
    assert statuses(scene.run())["shop/app"] == "failed"
    server.answer = model(B, fails=lambda text: text.endswith(" 15 on the app"))
    for _ in range(2):
        assert statuses(scene.run()) == {"shop/app": "incomplete", "shop/main": "OK"}


def test_each_text_is_sent_once_and_no_sample_is(scene, server):
    scene.etalon("part.csv", n=100)
    scene.write("models/shop/etalons/broken.csv", BROKEN)
    scene.write("models/shop/samples/week.csv", "TEXT,CATEGORY,PREDICTED\none,Price,Price\ntwo,Staff,Price\n")
    expected = {"shop/broken": "failed", "shop/main": "OK", "shop/part": "OK", "shop/samples": "OK"}
    assert statuses(scene.run()) == expected
    assert sent(server) == sorted(dict(verbatims()))
    server.answer = lambda _: (500, {})
    assert statuses(scene.run()) == dict.fromkeys(expected, "failed") | {"shop/samples": "OK"}


def test_a_changed_etalon_is_asked_about_on_the_same_day(scene, server):
    scene.etalon(n=100)
    nightly.run(scene.store)
    scene.etalon(n=200)
    assert status(nightly.run(scene.store)) == "OK"
    assert sorted(row["n"] for row in scene.history()) == [100, 200]


def test_a_killed_run_does_not_call_again(scene, server, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(Executor, "carry_out", lambda *_: 1 / 0)
        assert status(nightly.run(scene.store)) == "failed"
    assert (status(scene.run()), len(sent(server)), len(scene.history())) == ("OK", 200, 1)


def test_erase_finds_every_verbatim_that_a_call_left(scene, server):
    scene.run()
    server.answer = lambda body: ["Unheard of"] * len(body["inputs"])
    assert status(scene.run()) == "failed"
    erase(scene.store, scene.today.replace(year=2100))
    assert [path.name for path, content in stored(scene).items() if SECRET.encode() in content] == [
        "main.csv"
    ]
    server.answer = model(B)
    assert status(scene.run()) == "OK"
    assert not scene.audit().damage


def test_verify_calls_the_model_now(scene, server):
    scene.etalon("app.csv", topic="app")
    scene.run()
    server.answer, server.bodies = model(C), []
    nightly.verify(scene.store, "shop", "app")
    assert (scene.history()[-1]["on_demand"], scene.result()["summary"]["accuracy"]) == (True, 0.95)
    assert sent(server) == sorted(dict(verbatims(topic="app")))
    server.answer = lambda _: (401, {})
    with pytest.raises(InputError, match="401 Unauthorized"):
        nightly.verify(scene.store, "shop", "app")


def test_a_function_beside_the_file_and_each_categorys_history(scene, predictors, command):
    predictors.with_name("always_price.py").write_text("def classify(texts): return ['Price'] * len(texts)")
    predictors.write_text('[shop]\npredict = "always_price:classify"')
    command("run", scene.location)
    rows = history(scene.location, categories=True)[["category", "total", "recall"]].to_numpy().tolist()
    assert rows == [["Delivery", 60, 0], ["Price", 60, 1], ["Quality", 40, 0], ["Staff", 40, 0]]
    assert "30.0%" in command("history", scene.location, "--categories").output
    assert ",Price,60,60,140,0,0.3," in command("history", scene.location, "--categories", "--csv").output


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot be read"),
        ("[shop]\npredict = s3cret", "not valid TOML in UTF-8 (at line 2"),
        ('predict = "s3cret"', "a table for each model"),
        ("[shop]\nbatch_size = 1", "predict is missing"),
        ('[shop]\npredict = "a:b"\ntoken = "s3cret"', "token is none of"),
        ('[shop]\npredict = "s3cret"', "MODULE:FUNCTION"),
    ],
)
def test_a_broken_file_fails_the_model_and_files_are_still_scored(text, words, scene, predictors):
    if text:
        predictors.write_text(text)
    night = scene.night(B)
    assert (status(night), len(night.records)) == ("failed", 1)
    assert (words in night.account(), "s3cret" in night.account()) == (True, False)


def test_newer_predictions_clear_a_model_that_is_no_longer_called(scene, server, predictors):
    server.answer = lambda _: (500, {})
    scene.run()
    predictors.write_text("")
    assert status(scene.run()) == "failed"
    assert status(scene.night(table(answers(B)))) == "OK"


@pytest.mark.parametrize("loses_state", [False, True])
def test_a_model_that_is_no_longer_called_is_not_ok(loses_state, scene, server, predictors):
    scene.etalon("app.csv", topic="app")
    scene.run()
    predictors.write_text("")
    if loses_state:
        shutil.rmtree(scene.path("state/models"))
    for _ in range(2):
        assert statuses(scene.run()) == {"shop/app": "failed", "shop/main": "failed"}
    assert "no longer called" in body(scene.outbox()[-1])
    assert statuses(scene.night(B)) == {"shop/app": "failed", "shop/main": "OK"}
    predictors.write_text(f'[shop]\npredict = "{server.url}"')
    assert statuses(scene.run()) == {"shop/app": "OK", "shop/main": "OK"}


def test_todays_answers_serve_a_run_that_lacks_the_file(scene, server, monkeypatch):
    nightly.run(scene.store)
    monkeypatch.delenv("ETALON_REPORTS_PREDICTORS")
    assert [status(scene.run()) for _ in range(2)] == ["OK", "failed"]


@pytest.mark.parametrize(("name", "shown"), [("shopp", "shopp"), ("../shop", "_._shop")])
def test_a_model_that_the_store_lacks_is_failed(name, shown, scene, server, predictors, monkeypatch, command):
    right = predictors.read_text()
    predictors.write_text(f'{right}\n["{name}"]\npredict = "x:y"')
    assert statuses(scene.run()) == {shown: "failed", "shop/main": "OK"}
    assert f"names the model {shown}" in body(scene.outbox()[-1])
    with monkeypatch.context() as by_hand:
        by_hand.delenv("ETALON_REPORTS_PREDICTORS")
        assert f"names the model {shown}" in command("status", scene.location).output
    predictors.write_text(right)
    assert status(scene.run()) == "OK"


@pytest.mark.parametrize(
    ("answer", "first"),
    [
        (model(B, fails=lambda text: " 15 " in text), "incomplete"),
        (lambda body: [""] * len(body["inputs"]), "incomplete"),
        (lambda body: [{text: 0.9} for text in body["inputs"]], "incomplete"),
        (lambda body: ["Unheard of"] * len(body["inputs"]), "failed"),
    ],
)
def test_a_call_that_fell_short_is_made_again_on_the_same_day(answer, first, scene, server):
    server.answer = answer
    assert status(nightly.run(scene.store)) == first
    server.answer, server.bodies = model(B), []
    assert [status(nightly.run(scene.store)) for _ in range(2)] == ["OK", "OK"]
    assert len(sent(server)) == 200
    assert not any(SECRET in body(mail) for mail in scene.outbox())


@pytest.mark.parametrize("settings", ["", "multi_topic = true", "fallback = 'price'"])
def test_a_file_that_gives_no_category_is_incomplete(settings, scene):
    scene.settings(settings)
    night = scene.night(table((text, "") for text, _ in verbatims()))
    assert (status(night), "gives no verbatim a category" in night.account()) == ("incomplete", True)


def test_the_file_may_not_lie_in_the_store(scene, server, predictors, monkeypatch):
    monkeypatch.setenv("ETALON_REPORTS_PREDICTORS", str(predictors.rename(scene.path("predictors.toml"))))
    assert "Move it out" in scene.run().account()
    assert not server.bodies
