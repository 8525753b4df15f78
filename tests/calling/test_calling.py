import itertools
import logging
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from etalon_reports import InputError, evaluate
from tests.servers import free_port

pytestmark = pytest.mark.usefixtures("no_back_off")

TEXTS = [f'private {"soup" if i % 2 else "fan"}, "no." {i}\nthanks' for i in range(40)]
# Four of the twenty about soup are labelled Room.
ETALON = pd.DataFrame({"TEXT": TEXTS, "CATEGORY": ["Food" if i % 2 and i > 8 else "Room" for i in range(40)]})
COUNTS = [("Food", 16, 4, 0), ("Room", 20, 0, 4)]


def labels(texts):
    return ["Food" if "soup" in text else "Room" for text in texts]


def scores(texts):
    return [{"Food": 0.7, "Room": 0.3} if "soup" in t else {"Food": 0.2, "Room": 0.8} for t in texts]


def answer(body):
    return labels(body["inputs"])


def counts(report):
    return [(c.name, c.tp, c.fp, c.fn) for c in report.categories]


class Pipeline:
    task = "text-classification"

    def __call__(self, texts, *, top_k, truncation):
        return [[{"label": k.upper(), "score": v} for k, v in row.items()] for row in scores(texts)]


@pytest.mark.parametrize(
    ("predict", "options"),
    [
        (labels, {}),
        (lambda texts: iter(labels(texts)), {}),
        (lambda texts: np.array(labels(texts)), {}),
        (lambda texts: pd.Series(labels(texts)), {}),
        (lambda texts: [[label] for label in labels(texts)], {"multi_topic": True}),
        (lambda texts: [f'{{"label": "{label}"}}' for label in labels(texts)], {}),
        (lambda texts: [[{"label": label}] for label in labels(texts)], {}),
        (lambda texts: [[{"Name": label, "Score": 0.9}] for label in labels(texts)], {}),
        (scores, {"threshold": 0.7}),
        (lambda texts: pd.DataFrame(scores(texts), dtype="float32"), {"threshold": 0.7}),
        (lambda texts: pd.DataFrame(scores(texts)).to_numpy(), {"classes": ["Food", "Room"]}),
        (lambda texts: [{"label": x, "score": 0.7, "text": "?"} for x in labels(texts)], {"threshold": 0.7}),
        (lambda texts: [{"labels": list(s), "scores": list(s.values())} for s in scores(texts)], {}),
        (lambda texts: [{"out": {"y": x}} for x in labels(texts)], {"predicted_column": "out.y"}),
        (Pipeline(), {"multi_topic": True, "separator": ","}),
    ],
)
def test_every_shape_of_answer_and_its_saved_file(predict, options, tmp_path):
    report = evaluate(ETALON, predict=predict, batch_size=7, **options)
    assert counts(report) == COUNTS
    (saved,) = report.save(tmp_path, [])
    assert counts(evaluate(ETALON, saved, **options | {"classes": None})) == COUNTS


@pytest.mark.parametrize("classifier", [LogisticRegression(), LinearSVC()])
def test_scikit_learn(classifier):
    model = make_pipeline(CountVectorizer(), classifier).fit(TEXTS[5:], ETALON.CATEGORY[5:])
    expected = f1_score(ETALON.CATEGORY, model.predict(TEXTS), average="weighted")
    assert evaluate(ETALON, predict=model).summary.weighted_f1 == pytest.approx(expected)


def test_a_matrix_of_scores():
    matrix = np.array([[0.1, 0.2, 0.7], [0.1, 0.6, 0.3]] * 20)
    assert counts(evaluate(ETALON, matrix, classes=["text", "Food", "Room"], match="row"))[:2] == COUNTS
    with pytest.raises(InputError, match="do not fit the 2 classes"):
        evaluate(ETALON, matrix, classes=["Food", "Room"], match="row")


def test_no_category_is_an_answer_and_a_failure_is_not():
    odd = {TEXTS[0]: [], TEXTS[2]: "", TEXTS[4]: None, TEXTS[6]: {"error": "busy"}}
    report = evaluate(ETALON, predict=lambda texts: [odd.get(text, "Room") for text in texts])
    assert (report.data.abstained, report.data.missing_predictions) == (2, 2)


def test_a_functions_error_is_told_without_its_text(caplog):
    def predict(texts):
        if TEXTS[0] in texts:
            raise KeyError(texts[0])
        return labels(texts)

    assert evaluate(ETALON, predict=predict, batch_size=2).data.missing_predictions == 2
    assert "KeyError in" in caplog.text
    assert "private" not in caplog.text


def test_an_endpoint_gets_each_text_once_with_its_token(json_server, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("TOKEN", "s3cret\n")
    together = threading.Barrier(4, timeout=10)
    server = json_server(lambda body: {"turn": together.wait(), "predictions": answer(body)})
    doubled = pd.concat([ETALON, ETALON.assign(TEXT=ETALON.TEXT + " ")])
    assert counts(evaluate(doubled, predict=server.url, token_variable="TOKEN", batch_size=10)) == COUNTS
    assert sorted(text for body in server.bodies for text in body.pop("inputs")) == sorted(TEXTS)
    assert server.bodies == [{}] * 4
    assert {headers["Authorization"] for headers in server.headers} == {"Bearer s3cret"}


def test_an_endpoint_behind_a_proxy(json_server, monkeypatch):
    monkeypatch.setenv("http_proxy", json_server(answer).url)
    assert counts(evaluate(ETALON, predict=f"http://127.0.0.1:{free_port()}")) == COUNTS


def test_a_throttling_endpoint_is_waited_for(json_server):
    times = []

    def throttle(body):
        times.append(time.monotonic())
        return (429, {"Retry-After": "1"}) if len(times) == 1 else answer(body)

    assert counts(evaluate(ETALON, predict=json_server(throttle).url, batch_size=40)) == COUNTS
    assert times[1] - times[0] >= 1


def test_a_batch_that_stalls_is_missing(json_server, caplog):
    server = json_server(lambda body: time.sleep(2) if TEXTS[0] in body["inputs"] else answer(body))
    report = evaluate(ETALON, predict=server.url, batch_size=4, timeout=0.3)
    assert (report.data.missing_predictions, report.incomplete) == (4, True)
    assert "more than 0.3 seconds" in caplog.text


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (lambda body: answer(body)[1:], "gave 1 answers to a batch of 2"),
        (
            lambda body: answer(body) if TEXTS[0] in body["inputs"] else None,
            "answered 2 of the 40 .* hung up",
        ),
        (lambda body: [{"text": text, "label": "Food"} for text in body["inputs"][::-1]], "another order"),
        (lambda body: (500, {}), "500 Internal Server Error"),
        (lambda body: (401, {}), "401 Unauthorized"),
        (lambda body: (307, {"Location": "/elsewhere"}), "307 Temporary Redirect"),
        (lambda body: {"error": body}, "neither a list"),
        (lambda body: [None, None], "gave null"),
    ],
)
def test_a_broken_endpoint_is_an_error_that_tells_no_secret(reply, words, json_server, caplog):
    caplog.set_level(logging.DEBUG)
    url = json_server(reply).url.replace("//", "//ann:s3cret@") + "/s3cret?key=s3cret"
    with pytest.raises(InputError, match=words) as raised:
        evaluate(ETALON, predict=url, batch_size=2)
    assert [word for word in ("s3cret", "private") if word in f"{raised.value} {caplog.text}"] == []


def test_a_model_that_is_down_is_given_up():
    calls = itertools.count()
    with pytest.raises(InputError, match="answered 0 of the 40"):
        evaluate(ETALON, predict=lambda texts: next(calls) / 0, batch_size=1)
    assert next(calls) == 8


def test_a_requests_own_id_changes_no_byte():
    ids = itertools.count()

    def predict(texts):
        return [{"label": label, "request": next(ids)} for label in labels(texts)]

    assert len({evaluate(ETALON, predict=predict).predictions_csv for _ in range(2)}) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("etalon.csv --predict os:getcwd", "not both"),
        ("--predict model.py", "MODULE:FUNCTION"),
        ("--predict absent_module:f", "No module named 'absent_module'"),
        ("--predict os:sep", "--predict cannot be called"),
        ("--predict os:getcwd --batch-size 0", "--batch-size should be greater"),
        ("--predict os:getcwd --format doc", "no format called doc"),
        ("--predict os:getcwd --baseline absent.csv", "does not exist"),
        ("--predict os:getcwd --baseline report/predictions.csv", "would overwrite"),
        ("--predict os:getcwd --match row", "matched by text"),
        ("--predict http://127.0.0.1:1 --token-variable ABSENT", "holds no token"),
        ("--predict os:getcwd --token-variable HOME", "does nothing unless the model is a URL"),
        ("etalon.csv --timeout 5", "does nothing without --predict"),
    ],
)
def test_slips_are_refused_before_any_call(arguments, words, command, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    ETALON.to_csv("etalon.csv", index=False)
    command("evaluate", "etalon.csv", *arguments.split()).refused(words)


def test_no_settings_file_can_name_a_model(command):
    ETALON.to_csv("etalon.csv", index=False)
    Path("settings.toml").write_text('predict = "os:getcwd"')
    command("evaluate", "etalon.csv", "--settings", "settings.toml").refused("no setting called predict")
