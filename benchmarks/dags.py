"""Run a DAG with no server, and time its tasks by Airflow's own clock, which leaves out Airflow's start."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.measure import Cost, measure
from benchmarks.places import ROOT, cached

_AIRFLOW = sys.executable, "-m", "airflow"


def night(store: Path, predictors: Path) -> dict[str, Cost]:
    """Run etalon_nightly, and return the cost of each model's task."""
    script = sys.executable, ROOT / "scripts/run_night.py", _home() / "night.log"
    _run(_home(), f"ETALON_REPORTS_STORE={store}", f"ETALON_REPORTS_PREDICTORS={predictors}", *script)
    return {model: Cost(seconds) for model, seconds in _durations("score")}


def decide(store: Path, form: str) -> Cost:
    """Run etalon_decide with this form, which is JSON, and return the cost of its task."""
    _run(_home(), f"ETALON_REPORTS_STORE={store}", *_AIRFLOW, "dags", "test", "etalon_decide", "--conf", form)
    _, seconds = _durations("decide")[-1]
    return Cost(seconds)


def _home() -> Path:
    def migrate(home: Path) -> None:
        _run(home, *_AIRFLOW, "db", "migrate")
        (home / "airflow.cfg").unlink(missing_ok=True)  # it names this folder, which is about to move

    return cached("airflow", migrate)


def _run(home: Path, *command: object) -> None:
    settings = f"AIRFLOW__CORE__DAGS_FOLDER={ROOT / 'dags'}", "AIRFLOW__CORE__LOAD_EXAMPLES=False"
    measure("env", f"AIRFLOW_HOME={home}", *settings, "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY=1", *command)


def _durations(task: str) -> list[tuple[str, float]]:
    """The label and the seconds of each run of this task, the newest last."""
    query = "select rendered_map_index, duration from task_instance where task_id = ? order by end_date"
    with closing(sqlite3.connect(_home() / "airflow.db")) as database:
        return database.execute(query, [task]).fetchall()
