"""What the tests do inside Airflow's process, which is kept apart from pytest's."""

import faulthandler
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch


def call(environment, function, *arguments):
    # Airflow reads its home from the environment as it is imported.
    with patch.dict(os.environ, environment, clear=True):
        # dag.test() can wait for ever, and Airflow catches the gentler signals.
        faulthandler.dump_traceback_later(180, exit=True)
        try:
            return function(*arguments)
        finally:
            faulthandler.cancel_dump_traceback_later()


def describe():
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag()
    assert not bag.import_errors
    return {name: (dag.schedule, dag.catchup, dag.max_active_runs) for name, dag in bag.dags.items()}


def run(dag_id, conf, faults):
    """`faults` says, by model, how many times its scoring meets a passing fault."""
    from airflow.dag_processing.dagbag import DagBag
    from airflow.models.xcom import XComModel
    from airflow.utils.session import create_session
    from sqlalchemy import select

    from etalon_reports import nightly

    def faulty(store, model, score_model=nightly.score_model):
        faults[model] = faults.get(model, 0) - 1
        if faults[model] >= 0:
            raise ConnectionResetError("the connection was reset")
        return score_model(store, model)

    with (
        patch.object(nightly, "score_model", faulty),
        tempfile.NamedTemporaryFile() as log,
    ):
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        done = DagBag().dags[dag_id].test(logical_date=None, run_conf=conf)
        sys.stdout.flush()
        with create_session() as session:
            rows = session.scalars(select(XComModel).where(XComModel.run_id == done.run_id))
            xcom = {(row.task_id, row.key): row.value for row in rows}
        tasks = {
            ti.rendered_map_index or ti.task_id: (str(ti.state), ti.try_number)
            for ti in done.get_task_instances()
        }
        return SimpleNamespace(state=str(done.state), tasks=tasks, xcom=xcom, log=Path(log.name).read_text())
