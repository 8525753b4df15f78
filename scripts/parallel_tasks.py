"""Let dag.test() use every core. On its own it runs one task at a time, and executors need an API server.

Helper processes take the waiting tasks from Airflow's database and run them just as dag.test() does.
That leans on Airflow's private `_run_task`, so it holds only for the version in requirements.txt.
"""

import multiprocessing
import os
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any
from unittest.mock import patch

from airflow.models import TaskInstance
from airflow.sdk.definitions.dag import _run_task
from airflow.sdk.execution_time.supervisor import in_process_api_server
from airflow.utils.session import create_session
from airflow.utils.state import TaskInstanceState as State
from sqlalchemy import select, update


def run_on_all_cores(load_dag: Callable[[], Any]) -> Any:
    """Run the DAG once, and return its DagRun. Each helper calls `load_dag` too."""
    dag = load_dag()

    def run_all_scheduled(*, ti: TaskInstance, **_: object) -> None:
        count = min(os.cpu_count() or 1, len(_tasks(ti.run_id, State.SCHEDULED))) - 1
        spawn = multiprocessing.get_context("spawn")
        helpers = [spawn.Process(target=_help, args=(load_dag, ti.run_id), daemon=True) for _ in range(count)]
        for helper in helpers:
            helper.start()
        _work(dag, ti.run_id)
        while any(helper.is_alive() for helper in helpers) and _tasks(ti.run_id, State.QUEUED, State.RUNNING):
            time.sleep(0.1)
        # On a short night the helpers are still starting. A task left running has lost its helper.
        for helper in helpers:
            helper.kill()
            helper.join()
        for lost in _tasks(ti.run_id, State.QUEUED, State.RUNNING):
            lost.set_state(State.FAILED)

    with patch.object(import_module(_run_task.__module__), "_run_task", run_all_scheduled):
        return dag.test(logical_date=None)


def _help(load_dag: Callable[[], Any], run_id: str) -> None:
    dag = load_dag()
    in_process_api_server().transport  # noqa: B018 (slow to start, so better before a task is taken)
    _work(dag, run_id)


def _work(dag: Any, run_id: str) -> None:
    for ti in _tasks(run_id, State.SCHEDULED):
        with create_session() as session:
            free = update(TaskInstance).filter_by(id=ti.id, state=State.SCHEDULED)
            taken = session.connection().execute(free.values(state=State.QUEUED)).rowcount
        if taken:
            _run_task(ti=ti, task=dag.task_dict[ti.task_id])


def _tasks(run_id: str, *states: State) -> list[TaskInstance]:
    with create_session() as session:
        query = select(TaskInstance).where(TaskInstance.run_id == run_id, TaskInstance.state.in_(states))
        return sorted(session.scalars(query).unique(), key=lambda ti: ti.map_index)
