"""A model that is named as MODULE:NAME, as on the command line and in the night."""

import csv
import os
import time
from pathlib import Path

import pytest

from etalon_reports import InputError, evaluate, nightly
from etalon_reports.calling import own_process
from tests.calling.test_calling import COUNTS, ETALON, counts, labels

LABELS = "def labels(texts): return ['Food' if 'soup' in text else 'Room' for text in texts]\n"
# It backtracks for ever while it holds Python's lock, so no thread could give up on it.
HANG = "__import__('re').match('(a+)+b', 'a' * 99)"


@pytest.fixture
def named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def write(code):
        Path("mine.py").write_text(f"import os\nopen('pid', 'w').write(str(os.getpid()))\n{LABELS}{code}")
        return "mine:classify"

    return write


@pytest.mark.parametrize("code", [f"def classify(texts): {HANG}", HANG], ids=["call", "import"])
def test_by_default_a_model_that_hangs_fails_alone_and_the_mail_goes(code, named, tmp_path, monkeypatch):
    monkeypatch.setattr(own_process, "DEFAULT_TIMEOUT", 5)
    Path("predictors.toml").write_text(f'[hung]\npredict = "{named(code)}"')
    monkeypatch.setenv("ETALON_REPORTS_PREDICTORS", "predictors.toml")
    for file in ("hung/etalons/main.csv", "sound/etalons/main.csv", "sound/predictions/latest.csv"):
        (path := Path("store/models", file)).parent.mkdir(parents=True)
        (ETALON if "etalons" in file else ETALON.assign(CATEGORY=labels(ETALON.TEXT))).to_csv(
            path, index=False
        )
    Path("store/settings.toml").write_text("settle_seconds = 0")
    night = nightly.run(nightly.Store("store"))
    assert {each.model: each.status for each in night.standings} == {"hung": "failed", "sound": "OK"}
    assert "more than 5 seconds" in night.account()
    assert len(list(tmp_path.glob("store/outbox/*.eml"))) == 1
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_a_timeout_for_a_batch_leaves_time_to_load_the_weights(named):
    model = named("import time; time.sleep(2)\nclassify = labels")
    assert counts(evaluate(ETALON, predict=model, timeout=1)) == COUNTS


def test_a_model_may_print_rely_on_its_thread_and_answer_with_its_own_classes(named):
    model = named("""
import atexit, enum, signal, sqlite3, time
import numpy as np
Label = enum.Enum("Label", {"A": "Food", "B": "Room"}, type=str)
database, pauses = sqlite3.connect(":memory:"), [1]
atexit.register(lambda: open("tidied", "w").close())
def classify(texts):
    time.sleep(pauses.pop() if pauses else 0)
    print(database.execute("select 1").fetchone(), signal.signal(signal.SIGALRM, print), flush=True)
    return [{"label": Label(label), "score": np.float32(0.7)} for label in labels(texts)]
""")
    assert counts(evaluate(ETALON, predict=model, threshold=0.7)) == COUNTS
    assert Path("tidied").exists()


def test_a_crash_keeps_the_answers_so_far(named):
    model = named("def classify(texts): return labels(texts) if len(texts) == 32 else os._exit(9)")
    with pytest.raises(InputError, match=r"answered 32 of the 40 .* crashed") as raised:
        evaluate(ETALON, predict=model)
    assert raised.value.predictions_csv.count(b"private") == 32


def test_an_error_is_told_once_and_without_its_text(named, caplog, capfd):
    with pytest.raises(InputError, match="it raised KeyError"):
        evaluate(ETALON, predict=named("def classify(texts): raise KeyError(texts[0])"))
    assert caplog.text.count("mine.py, line 4") == 1
    assert "private" not in caplog.text + "".join(capfd.readouterr())


def test_answers_overwrite_no_other_predictions(tmp_path):
    (tmp_path / "predictions.csv").write_text("mine")
    report = evaluate(ETALON, predict=labels)
    for _ in range(2):
        report.save(tmp_path, [])
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        "predictions-earlier-1.csv": b"mine",
        "predictions.csv": report.predictions_csv,
    }


def test_what_a_hanging_model_started_ends_with_it(named):
    model = named("import subprocess\ndef classify(texts): subprocess.run('sleep 3; touch late', shell=True)")
    with pytest.raises(InputError, match="more than 1 second"):
        evaluate(ETALON, predict=model, timeout=1)
    time.sleep(3)
    assert not Path("late").exists()


def test_an_answer_may_be_an_array_of_no_dimension(named):
    model = named("import numpy\ndef classify(texts): return [numpy.array(each) for each in labels(texts)]")
    assert counts(evaluate(ETALON, predict=model)) == COUNTS


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("open('weights.bin')", "FileNotFoundError.. Its own code"),
        ("async def classify(texts): return labels(texts)", "is async"),
        ("class classify:\n    def predict(self, texts): return labels(texts)", "is a class"),
    ],
)
def test_a_model_that_cannot_be_asked_is_told_why(named, code, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(ETALON, predict=named(code))


def test_scores_are_saved_to_the_last_digit():
    scores = [0.0, 1.0, 1e-7, 0.1 + 0.2, 1 / 3] * 8
    by_text = dict(zip(ETALON.TEXT, scores, strict=True))
    report = evaluate(ETALON, predict=lambda texts: [{"Food": by_text[text], "Room": 0.5} for text in texts])
    rows = csv.DictReader(report.predictions_csv.decode().splitlines())
    assert [float(row["Food"]) for row in rows] == scores
