"""Run etalon_nightly once with no server, and tell how the night went. scripts/nightly calls it.

Its one argument is the file that gets Airflow's log.
"""

import os
import sys
from typing import Any, TextIO

from etalon_reports.errors import EtalonError


def divert_output(log: str) -> tuple[TextIO, TextIO]:
    """Send all output to `log`, and return the true standard output and error."""
    out, err = (os.fdopen(os.dup(descriptor), "w", buffering=1, errors="replace") for descriptor in (1, 2))
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    return out, err


def run_night(out: TextIO, err: TextIO) -> int:
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag()
    if "etalon_nightly" not in bag.dags:
        print(*(error.strip().splitlines()[-1] for error in bag.import_errors.values()), sep="\n", file=err)
        return 2
    dag: Any = bag.dags["etalon_nightly"]
    # As with `etalon-reports run`, the next night sends the mail that this one could not.
    dag.get_task("deliver").retries = 0
    errors: list[BaseException] = []

    def announce(context: Any) -> None:
        print(f"Scoring {context['task'].op_kwargs['model']}", file=err)

    dag.get_task("score").on_execute_callback = [announce]
    for name in ("discover", "deliver"):
        dag.get_task(name).on_failure_callback = [lambda context: errors.append(context["exception"])]

    run = dag.test(logical_date=None)
    account = run.get_task_instance("deliver").xcom_pull(task_ids="deliver", key="account")
    if account is None:
        print(errors[0], file=err)
        return 2 if isinstance(errors[0].__cause__, EtalonError) else 1
    print(account, file=out)
    return 0 if run.state == "success" else 1


def main(log: str) -> int:
    out, err = divert_output(log)
    print("Running etalon_nightly in Airflow", file=err)
    try:
        return run_night(out, err)
    finally:
        print(f"Airflow's log: {log}", file=err)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
