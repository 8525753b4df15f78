import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from etalon_reports import history
from tests.dags.conftest import needs_the_exception
from tests.servers import free_port

BROKEN = "nothing,useful\n1,2\n"
RECIPIENT = 'recipients = ["team@example.org"]'


def test_parsing_loads_nothing_of_ours(airflow_settings):
    code = (
        "import runpy, sys; runpy.run_path(sys.argv[1]);"
        "assert not {'etalon_reports', 'pyarrow', 'pandas', 'weasyprint'} & set(sys.modules)"
    )
    file = Path(airflow_settings["AIRFLOW__CORE__DAGS_FOLDER"], "etalon_dags.py")
    assert subprocess.call([sys.executable, "-c", code, file], env=airflow_settings) == 0


@pytest.mark.parametrize(("asked", "schedule"), [("", "0 2 * * *"), ("@hourly", "@hourly"), ("manual", None)])
def test_schedule(airflow, asked, schedule):
    dags = airflow.describe(ETALON_REPORTS_SCHEDULE=asked)
    assert dags["etalon_nightly"] == (schedule, False, 1)
    assert dags["etalon_verify"][0] is None


def test_a_broken_model_fails_alone_and_is_not_retried(airflow, store, add_model):
    add_model("good")
    add_model("broken", BROKEN)
    night = airflow.run()
    assert night.state == "failed"
    assert night.tasks == {
        "discover": ("success", 1),
        "good": ("success", 1),
        "broken": ("failed", 1),
        "deliver": ("failed", 1),
    }
    assert "latest.csv" in night.xcom["deliver", "account"]
    assert list(history(store)["model"]) == ["good"]
    assert len(list(store.glob("outbox/*.eml"))) == 1

    again = airflow.run()
    assert again.state == "failed"
    assert len(list(store.glob("outbox/*.eml"))) == 1


def test_a_quiet_night_succeeds_and_adds_nothing(airflow, store, add_model):
    add_model("good")
    assert airflow.run().state == "success"
    quiet = airflow.run()
    assert (quiet.state, quiet.tasks["deliver"]) == ("success", ("success", 1))
    assert "good" not in quiet.tasks
    assert (len(history(store)), len(list(store.glob("outbox/*.eml")))) == (1, 1)


def test_passing_faults_are_retried_and_a_dead_task_is_never_ok(airflow, store, add_model):
    add_model("unlucky")
    add_model("dead")
    night = airflow.run(faults={"unlucky": 1, "dead": 3})
    assert (night.state, night.tasks["unlucky"], night.tasks["dead"]) == (
        "failed",
        ("success", 2),
        ("failed", 3),
    )
    lines = [line.split()[:2] for line in night.xcom["deliver", "account"].splitlines()]
    assert ["failed", "dead/main"] in lines
    assert ["OK", "unlucky/main"] in lines
    assert airflow.run().state == "success"


@pytest.mark.parametrize(
    ("name", "message"), [("", "Set ETALON_REPORTS_STORE"), ("mistyped", "does not exist")]
)
def test_a_missing_store_fails_the_run(airflow, name, message):
    night = airflow.run(ETALON_REPORTS_STORE=name)
    assert (night.state, night.tasks["discover"], night.tasks["deliver"]) == ("failed", *[("failed", 1)] * 2)
    assert message in night.log


@needs_the_exception
def test_a_failed_tasks_log_ends_with_the_reason(airflow):
    night = airflow.run("etalon_verify", {"model": "any"}, ETALON_REPORTS_STORE="mistyped")
    lines = night.log.rpartition("Traceback (most recent call last)")[2].splitlines()
    # The line before it ends the group in which Airflow would fold it away.
    assert any("::endgroup::" in before and "does not exist" in line for before, line in pairwise(lines))


def test_credentials_in_the_stores_url_are_refused_and_not_logged(airflow, s3):
    night = airflow.run(ETALON_REPORTS_STORE=s3.url.replace("://", "://KEY:s3cret@"))
    assert night.tasks["discover"] == ("failed", 1)
    assert "cannot hold credentials" in night.log and "s3cret" not in night.log


@pytest.mark.parametrize(
    ("scheme", "extra"),
    [("smtp", "disable_tls=false"), ("smtps", "disable_tls=true")],
)
def test_mail_goes_by_the_connection_and_its_password_nowhere(airflow, add_model, smtp, scheme, extra):
    add_model("good", settings=RECIPIENT)
    inbox = smtp(scheme, login=True)
    uri = f"smtp://{urlsplit(inbox.url).netloc}?{extra}&from_email=reports%40example.org"
    night = airflow.run(AIRFLOW_CONN_SMTP_DEFAULT=uri)
    assert night.state == "success"
    [mail] = inbox.to("team@example.org")
    assert "reports@example.org" in mail["From"]
    assert inbox.PASSWORD not in str(night)
    assert quote(inbox.PASSWORD, safe="") not in str(night)


def test_owed_mail_fails_the_run_and_the_next_sends_it(airflow, store, add_model, smtp):
    def relay(port):
        return f"smtp://127.0.0.1:{port}?disable_ssl=true&disable_tls=true"

    add_model("good", settings=RECIPIENT)
    night = airflow.run(AIRFLOW_CONN_SMTP_DEFAULT=relay(free_port()))
    assert (night.state, night.tasks["deliver"], len(history(store))) == ("failed", ("failed", 3), 1)
    inbox = smtp()
    assert airflow.run(AIRFLOW_CONN_SMTP_DEFAULT=relay(urlsplit(inbox.url).port)).state == "success"
    assert len(inbox.to("team@example.org")) == 1


@pytest.mark.parametrize("extra", ["auth_type=oauth2", "access_token=t0ken"])
def test_an_oauth_connection_is_refused(airflow, add_model, smtp, extra):
    add_model("good", settings=RECIPIENT)
    inbox = smtp("smtp", login=True)
    night = airflow.run(
        AIRFLOW_CONN_SMTP_DEFAULT=f"smtp://robot@127.0.0.1:{urlsplit(inbox.url).port}?{extra}"
    )
    assert night.tasks["deliver"] == ("failed", 1)
    assert "smtp_default logs in with OAuth" in night.log and "t0ken" not in night.log


def test_a_named_mail_connection_must_exist(airflow, store, add_model):
    add_model("good", settings=RECIPIENT)
    assert airflow.run(ETALON_REPORTS_SMTP_CONNECTION="mistyped").state == "failed"
    assert not (store / "outbox").exists()


@pytest.mark.parametrize(("connection", "prefix"), [("AWS_DEFAULT", ""), ("MINE", "mine@")])
def test_s3_by_a_connection(airflow, store, add_model, s3, connection, prefix):
    add_model("good")
    s3.fs.put(f"{store}/", f"{s3.url}/store/", recursive=True)
    extra = {"endpoint_url": s3.endpoint}
    if prefix:  # the endpoint for S3 comes before the one for every service
        extra = {"service_config": {"s3": extra}, "endpoint_url": f"http://127.0.0.1:{free_port()}"}
    aws = {
        "conn_type": "aws",
        "login": "key",
        "password": "very-s3cret",
        "extra": extra,
    }
    night = airflow.run(
        ETALON_REPORTS_STORE=f"{s3.url}/store".replace("://", f"://{prefix}"),
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",  # only the connection leads to the server
        **{f"AIRFLOW_CONN_{connection}": json.dumps(aws)},
    )
    assert night.state == "success"
    assert len(history(f"{s3.url}/store")) == 1
    assert "very-s3cret" not in str(night)
