"""What is no answer, what is tried again, and what is kept."""

import json
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from etalon_reports import InputError, evaluate
from tests.calling.test_calling import COUNTS, ETALON, TEXTS, counts, labels, scores

pytestmark = pytest.mark.usefixtures("no_back_off")

SHAPES = {
    "label": labels,
    "record": lambda texts: [{"label": label, "score": 0.9} for label in labels(texts)],
    "records": lambda texts: [[{"label": label, "score": 0.9}] for label in labels(texts)],
    "scores": scores,
}


def with_odd(shape, odd):
    return lambda texts: [
        odd if t in TEXTS[:2] else a for t, a in zip(texts, SHAPES[shape](texts), strict=True)
    ]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "failure",
    [
        [{"error": "timeout"}],
        [{"detail": "upstream timeout"}],
        [{"label": None, "score": 0.0}],
        [None],
        {"error": True, "message": "timeout"},
        {"errors": ["timeout"], "label": "Room"},
        {"error": 503},
        {"detail": "upstream timeout", "code": 504},
        {"label": None, "score": 0.0},
        {"label": "Food", "score": float("nan")},
        TimeoutError(),
    ],
    ids=repr,
)
def test_a_failure_on_one_text_is_missing(shape, failure):
    report = evaluate(ETALON, predict=with_odd(shape, failure))
    assert (report.data.missing_predictions, report.data.abstained) == (2, 0)
    assert counts(report) == [("Food", 16, 3, 0), ("Room", 19, 0, 5)]


@pytest.mark.parametrize(
    ("shape", "odd"),
    [*((shape, odd) for shape in SHAPES for odd in ("", [])), ("record", {"label": "", "score": 0})],
)
def test_no_category_fits_every_shape(shape, odd):
    report = evaluate(ETALON, predict=with_odd(shape, odd))
    assert (report.data.missing_predictions, report.data.abstained) == (0, 2)
    assert counts(report) == [("Food", 16, 3, 0), ("Room", 19, 0, 5)]


def test_an_answer_may_say_that_there_was_no_error():
    def predict(texts):
        return [{"label": label, "error": False, "errors": []} for label in labels(texts)]

    assert counts(evaluate(ETALON, predict=predict)) == COUNTS


def begin(request):
    texts = json.loads(request.rfile.read(int(request.headers["Content-Length"])))["inputs"]
    return json.dumps(labels(texts)).encode()


@pytest.mark.parametrize("says_length", [True, False])
def test_a_reply_that_is_cut_short_is_asked_for_again(says_length, web):
    ends = [None, 10]

    def reply(request):
        content = begin(request)
        length = f"Content-Length: {len(content)}\r\n" * says_length
        request.wfile.write(f"HTTP/1.0 200 OK\r\n{length}\r\n".encode() + content[: ends.pop()])

    assert counts(evaluate(ETALON, predict=web(reply), batch_size=40)) == COUNTS


@pytest.mark.parametrize("start", [b"X-Padding: ", b"\r\n"], ids=["headers", "body"])
def test_a_reply_that_drips_is_given_up(start, web):
    def reply(request):
        content = begin(request)
        with suppress(ConnectionError):
            request.wfile.write(b"HTTP/1.0 200 OK\r\n" + start)
            for _ in range(20):
                request.wfile.write(b" ")
                time.sleep(0.05)
            request.wfile.write(b"\r\n\r\n" + content)

    with pytest.raises(InputError, match=r"the server took more than 0\.3 seconds"):
        evaluate(ETALON, predict=web(reply), batch_size=40, timeout=0.3)


def test_a_function_that_hangs_is_not_called_again():
    released, batches = threading.Event(), []

    def predict(texts):
        batches.append(texts)
        if len(batches) == 2:
            released.wait(10)
        return labels(texts)

    with pytest.raises(InputError, match=r"answered 10 of the 40 .* more than 0\.5 seconds"):
        evaluate(ETALON, predict=predict, batch_size=10, timeout=0.5)
    released.set()
    assert len(batches) == 2


@pytest.mark.parametrize(
    ("answer", "options", "remedy"),
    [
        ("label", ["--threshold", "0.5"], {}),
        ("{'out': label}", [], {"predicted_column": "out"}),
        ("label if 'soup' in text else None", [], {"min_coverage": 0.5}),
    ],
)
def test_answers_that_are_refused_are_kept(answer, options, remedy, command, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    ETALON.to_csv("etalon.csv", index=False)
    Path("paid.py").write_text(
        "def labels(texts): return ['Food' if 'soup' in text else 'Room' for text in texts]\n"
        f"def classify(texts): return [{answer} for text, label in zip(texts, labels(texts))]"
    )
    outcome = command("evaluate", "etalon.csv", "--predict", "paid:classify", *options)
    outcome.refused("answers are kept in report/predictions.csv")
    assert counts(evaluate(ETALON, "report/predictions.csv", **remedy))[0] == COUNTS[0]
