"""Run a 12-model night on Airflow with two Celery workers, PostgreSQL, Redis and S3, all on loopback."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import s3fs

from etalon_reports import history
from etalon_reports.demo import write_demo
from loopback import services
from loopback.processes import Failed, Processes

STORE = "s3://etalon/store"
NIGHTLY = "/api/v2/dags/etalon_nightly"


def fill_store(s3: s3fs.S3FileSystem, demo: Path) -> list[tuple[str, str]]:
    """Six copies of each demo model, with its last two predictions. Returns each model and file."""
    write_demo(str(demo))
    s3.mkdir("etalon")
    expected = []
    for model in demo.glob("models/*"):
        # The demo misses a target on purpose, and this night must succeed.
        settings = model / "settings.toml"
        settings.write_text(settings.read_text().replace("min_recall = 0.8", "min_recall = 0"))
        *older, previous, newest = sorted(model.glob("predictions/*"))
        for file in (*older, *model.glob("traffic/*")):
            file.unlink()
        for number in range(1, 7):
            s3.put(f"{model}/", f"{STORE}/models/{model.name}-{number}/", recursive=True)
            expected += [(f"{model.name}-{number}", file.name) for file in (previous, newest)]
    return sorted(expected)


def run_night(processes: Processes, api: httpx.Client, kill_worker: bool) -> None:
    def get(path: str) -> Any:
        return api.get(path).raise_for_status().json()

    processes.wait_until("the DAG is parsed", lambda: api.get(NIGHTLY).is_success)
    started = time.monotonic()
    api.post(f"{NIGHTLY}/dagRuns", json={"dag_run_id": "night", "logical_date": None}).raise_for_status()
    run = f"{NIGHTLY}/dagRuns/night"

    def tasks(state: str) -> list[dict[str, Any]]:
        return get(f"{run}/taskInstances?state={state}")["task_instances"]

    if kill_worker:
        # Each worker takes one task at a time, so two running tasks mean that both are busy.
        processes.wait_until(
            "both workers are busy", lambda: len(tasks("success")) > 3 and len(tasks("running")) == 2
        )
        processes.kill(services.WORKERS[0])
        print(f"Killed {services.WORKERS[0]}")
    processes.wait_until("the night ends", lambda: get(run)["state"] in ("success", "failed"), seconds=900)
    if get(run)["state"] == "failed":
        raise Failed(f"The night failed. See {processes.logs}")
    retried = [task["rendered_map_index"] for task in tasks("success") if task["try_number"] > 1]
    print(f"The night took {time.monotonic() - started:.0f} s. Retried: {', '.join(retried) or 'nothing'}")


def check_store(s3: s3fs.S3FileSystem, expected: list[tuple[str, str]]) -> None:
    records = history(STORE)
    if sorted(zip(records["model"], records["predictions"], strict=True)) != expected:
        raise Failed(f"Expected one record for each of {len(expected)} files, but found:\n{records}")
    if len(mails := s3.glob(f"{STORE}/outbox/*.eml")) != 1:
        raise Failed(f"Expected one mail, but found {len(mails)}.")
    print(f"{len(records)} records, one for each file, and one mail")
    if subprocess.call(["etalon-reports", "audit", STORE, "--rescore"]):
        raise Failed("The audit found damage.")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/cluster", description=__doc__)
    parser.add_argument("--kill-worker", action="store_true", help="kill one worker in the middle of a task")
    parser.add_argument("--stay", action="store_true", help="then keep Airflow's web page up until Ctrl-C")
    options = parser.parse_args()

    # The user's own store, mail server and cloud account must stay out of this.
    prefixes = ("AWS_", "FSSPEC_", "ETALON_REPORTS_", "AIRFLOW_CONN_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(ETALON_REPORTS_STORE=STORE, ETALON_REPORTS_SCHEDULE="manual")
    home = Path(os.environ["AIRFLOW_HOME"])
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(mode=0o700)
    (home / "logs").mkdir()

    with TemporaryDirectory() as postgresql, closing(Processes(home / "logs")) as processes:
        print("Starting PostgreSQL, Redis and S3")
        database = services.start_postgresql(processes, Path(postgresql))
        broker = services.start_redis(processes, home)
        services.start_s3(processes)
        s3 = s3fs.S3FileSystem(use_listings_cache=False)
        expected = fill_store(s3, home / "demo")
        print("Starting Airflow's API server, DAG processor, scheduler and two Celery workers")
        api, password = services.start_airflow(processes, home, database, broker)
        print("Running etalon_nightly on 12 models")
        run_night(processes, api, options.kill_worker)
        check_store(s3, expected)
        if options.stay:
            print(f"Airflow is at {api.base_url} (admin, {password}). Ctrl-C stops it.")
            signal.pause()


if __name__ == "__main__":
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        main()
    except Failed as failure:
        sys.exit(str(failure))
