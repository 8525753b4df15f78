import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.dags import in_airflow

ROOT = Path(__file__).resolve().parents[2]

needs_the_exception = pytest.mark.skipif(
    version("apache-airflow").startswith("3.2."),
    reason="unlike its workers, Airflow 3.2's dag.test() does not give callbacks the exception",
)


def own_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "ETALON_"))}


@pytest.fixture(scope="session")
def airflow_settings(tmp_path_factory):
    settings = {
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow")),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
    }
    migrate = [sys.executable, "-m", "airflow", "db", "migrate"]
    subprocess.run(migrate, env=own_environment() | settings, check=True)
    return settings


@pytest.fixture(scope="session")
def airflow_process():
    """Airflow takes ten seconds to start, so the tests share one process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield process


@pytest.fixture
def airflow(airflow_settings, airflow_process, store):
    """Each call takes the test's environment, with `variables` added."""

    def environment(variables):
        return own_environment() | airflow_settings | {"ETALON_REPORTS_STORE": str(store)} | variables

    def call(variables, *request):
        return airflow_process.submit(in_airflow.call, environment(variables), *request).result()

    def describe(**variables):
        return call(variables, in_airflow.describe)

    def run(dag_id="etalon_nightly", conf=None, faults=None, **variables):
        done = call(variables, in_airflow.run, dag_id, conf, faults or {})
        print(done.log)
        return done

    def script(**variables):
        command = [sys.executable, ROOT / "scripts/run_night.py", store.parent / "airflow.log"]
        return subprocess.run(command, env=environment(variables), capture_output=True, text=True)

    return SimpleNamespace(describe=describe, run=run, script=script)


@pytest.fixture
def store(tmp_path):
    folder = tmp_path / "the store"
    (folder / "models").mkdir(parents=True)
    (folder / "settings.toml").write_text("settle_seconds = 0\n")
    return folder


@pytest.fixture
def add_model(store):
    def add(name, predictions="TEXT,praise,price\nlovely,0.9,0.4\ntoo dear,0.6,0.3\n", settings=""):
        files = {
            "etalons/main.csv": "CATEGORY,TEXT\npraise,lovely\nprice,too dear\n",
            "predictions/latest.csv": predictions,
            "settings.toml": settings,
        }
        for path, text in files.items():
            file = store / "models" / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    return add
