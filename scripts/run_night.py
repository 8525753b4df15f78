"""Run etalon_nightly once with no server, and tell how the night went. scripts/nightly calls it.

Its first argument is the file that gets Airflow's log. --demo after it says that the store is the demo.
"""

import gc
import os
import sys
from typing import Any, TextIO

from etalon_reports.errors import EtalonError, StoreError

errors: list[Any] = []  # of the first and the last task


def divert_output(log: str) -> tuple[TextIO, TextIO]:
    """Send all output to `log`, and return the true standard output and error."""
    out, err = (os.fdopen(os.dup(number), "w", buffering=1, errors="replace") for number in (1, 2))
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    return out, err


def load_dag() -> Any:
    """etalon_nightly, adjusted for one run that someone is waiting for."""
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag()
    if "etalon_nightly" not in bag.dags:
        raise EtalonError("\n".join(error.strip().splitlines()[-1] for error in bag.import_errors.values()))
    dag: Any = bag.dags["etalon_nightly"]
    for name in ("discover", "deliver"):
        dag.get_task(name).on_failure_callback.append(lambda context: errors.append(context["exception"]))
    # Airflow's million objects would slow every collection while the reports are drawn.
    dag.get_task("score").on_execute_callback = [lambda _: gc.freeze()]
    # As with `etalon-reports run`, the next night sends the mail that this one could not.
    dag.get_task("deliver").retries = 0
    return dag


def run_night(out: TextIO, err: TextIO, *, demo: bool) -> int:
    """Run the DAG, print its account, and return the exit status."""
    run = load_dag().test(logical_date=None)
    account = run.get_task_instance("deliver").xcom_pull(task_ids="deliver", key="account")
    if account is None:
        error = errors[0]
        print(error, file=err)
        is_bad_store = isinstance(error, StoreError) or isinstance(error.__context__, EtalonError)
        return 2 if is_bad_store else 1
    print(account, file=out)
    if demo and only_gates_failed():
        print("The demo misses a target on purpose. In a store of your own, that fails the run.", file=out)
        return 0
    return 0 if run.state == "success" else 1


def only_gates_failed() -> bool:
    from etalon_reports import nightly

    standings = nightly.survey(nightly.Store(os.environ["ETALON_REPORTS_STORE"])).standings
    # The worst series comes first.
    return standings[0].status == "failed gate"


def main(log: str, *flags: str) -> int:
    out, err = divert_output(log)
    print(f"Running etalon_nightly. Airflow's log goes to {log}", file=err)
    try:
        return run_night(out, err, demo="--demo" in flags)
    except EtalonError as error:
        print(error, file=err)
        return 2
    except Exception as error:
        print(f"Airflow stopped with {type(error).__name__}. See its log.", file=err)
        raise


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
