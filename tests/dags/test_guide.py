"""docs/airflow.md, followed word for word."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from etalon_reports import history
from tests.dags.conftest import ROOT, own_environment

BIN = Path(sys.executable).parent


def blocks(heading, language):
    section = (ROOT / "docs/airflow.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [textwrap.dedent(block) for block in re.findall(rf"```{language}\n(.*?) *```", section, re.DOTALL)]


def test_deploying_to_an_empty_home_lists_the_dags(tmp_path):
    # The two commands that install have been run already, by the tests' own set-up.
    script = "\n".join(["sudo() { :; }", "pip() { :; }", *blocks("Deploying on one machine", "sh")])
    environment = own_environment() | {
        "AIRFLOW_HOME": str(tmp_path / "new home"),
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    }
    done = subprocess.run(["bash", "-ec", script], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    listed = [line.split()[0] for line in done.stdout.splitlines()[-3:]]
    assert sorted(listed) == ["etalon_decide", "etalon_nightly", "etalon_verify"]


def test_the_dag_for_any_other_airflow_runs_a_night(airflow_settings, store, add_model, tmp_path):
    add_model("good")
    (dag,) = blocks("Any other Airflow", "py")
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/etalon_run.py").write_text(dag.replace("/opt/etalon/bin", str(tmp_path)))
    # This checkout's command stands in for the one in an environment of its own.
    (tmp_path / "etalon-reports").write_text(
        f'#!/bin/sh\ncd "{ROOT}"\n"{sys.executable}" -m etalon_reports "$@"'
    )
    (tmp_path / "etalon-reports").chmod(0o755)
    ours = {"AIRFLOW__CORE__DAGS_FOLDER": str(tmp_path / "dags"), "ETALON_REPORTS_STORE": str(store)}
    command = [BIN / "airflow", "dags", "test", "etalon_run"]
    subprocess.run(command, env=own_environment() | airflow_settings | ours, check=True)
    assert list(history(store)["model"]) == ["good"]
