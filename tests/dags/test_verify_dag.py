import json
from pathlib import Path

import pytest

from etalon_reports import history


def verified(airflow, **form):
    done = airflow.run("etalon_verify", form)
    assert done.state == "success"
    report = Path(done.xcom["verify", "return_value"])
    assert report.read_bytes().startswith(b"%PDF")
    settings = json.loads(report.with_name("result.json").read_bytes())["settings"]
    return settings["multi_topic"], settings["threshold"], settings["categories_count"]


def test_the_form_overrides_the_settings(airflow, store, add_model):
    add_model("good")
    form = {"etalon": "main", "predictions": "latest.csv", "threshold": 0, "categories_count": 2}
    assert verified(airflow, model="good", multi_topic=True, **form) == (True, 0, 2)
    assert list(history(store)["on_demand"]) == [True]


def test_an_empty_form_keeps_the_models_settings(airflow, add_model):
    add_model("good", settings="multi_topic = true\nthreshold = 0.35")
    assert verified(airflow, model="good") == (True, 0.35, None)


@pytest.mark.parametrize(
    ("form", "known"),
    [
        ({"model": "../good"}, "Known: good"),
        ({"model": "good", "predictions": "old.csv"}, "Known: latest.csv"),
    ],
)
def test_an_unknown_name_gets_the_known_ones_and_no_retry(airflow, add_model, form, known):
    add_model("good")
    done = airflow.run("etalon_verify", form)
    assert (done.state, done.tasks["verify"]) == ("failed", ("failed", 1))
    assert known in done.log


def test_the_form_turns_each_value_off_and_the_log_and_the_index_tell_the_outcome(airflow, store, add_model):
    add_model("good", settings="multi_topic = true\nthreshold = 0.35\ncategories_count = 2")
    assert verified(airflow, model="good", multi_topic=False, threshold="none") == (False, None, 1)
    assert "multi_topic = false, threshold = none" in (store / "archive/index.html").read_text()
    log = airflow.run("etalon_verify", {"model": "good", "multi_topic": False}).log
    assert "Weighted F1 is 33.3%, with n = 2." in log and f"The report is at {store.as_uri()}/archive/" in log


def test_an_error_names_the_forms_field(airflow, add_model):
    add_model("good", predictions="TEXT,CATEGORY\nlovely,praise\ntoo dear,praise\n")
    log = airflow.run("etalon_verify", {"model": "good", "threshold": "0.4"}).log
    assert "so the form's Threshold has nothing to work on" in log and "--threshold" not in log
