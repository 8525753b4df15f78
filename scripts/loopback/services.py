"""PostgreSQL, Redis, S3 and Airflow's parts. Each listens only on 127.0.0.1, on a free port."""

import json
import os
import secrets
import shutil
from pathlib import Path

import httpx

from loopback.processes import Processes, free_port, listens

WORKERS = ("worker-1", "worker-2")


def start_postgresql(processes: Processes, folder: Path) -> str:
    """Returns what follows "postgresql://" in its URL."""
    port, password = free_port(), secrets.token_hex()
    (folder / "password").write_text(password)
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
        shutil.chown(folder / "password", user)
    login = ("--username=airflow", "--auth=scram-sha-256", "--pwfile=password")
    processes.run(
        "initdb",
        "initdb",
        *login,
        "--encoding=UTF8",
        "--no-locale",
        "--no-sync",
        "data",
        user=user,
        cwd=folder,
    )
    address = ("-h", "127.0.0.1", "-p", port, "-k", "")
    processes.start("postgresql", "postgres", "-D", "data", "-F", *address, user=user, cwd=folder)
    processes.wait_until("PostgreSQL listens", lambda: listens(port))
    return f"airflow:{password}@127.0.0.1:{port}/postgres"


def start_redis(processes: Processes, home: Path) -> str:
    port, password = free_port(), secrets.token_hex()
    (home / "redis.conf").write_text(f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n')
    processes.start("redis", "redis-server", "redis.conf", cwd=home)
    processes.wait_until("Redis listens", lambda: listens(port))
    return f"redis://:{password}@127.0.0.1:{port}/0"


def start_s3(processes: Processes) -> None:
    """Start moto, and point this process and its children at it, and at nothing else."""
    port = free_port()
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}",
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )
    processes.start("s3", "moto_server", "-H", "127.0.0.1", "-p", port)
    processes.wait_until("S3 listens", lambda: listens(port))


def start_airflow(processes: Processes, home: Path, database: str, broker: str) -> tuple[httpx.Client, str]:
    """Returns a client of the REST API, and the password of the user "admin"."""
    port, password = free_port(), secrets.token_urlsafe(12)
    url = f"http://127.0.0.1:{port}"
    (home / "passwords.json").write_text(json.dumps({"admin": password}))
    settings = {
        "CORE__EXECUTOR": "CeleryExecutor",
        "CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
        "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "passwords.json"),
        "CORE__HOSTNAME_CALLABLE": "socket.gethostname",  # the default asks DNS
        "API__BASE_URL": url,
        "API_AUTH__JWT_SECRET": secrets.token_hex(),
        "DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg://{database}",
        "CELERY__RESULT_BACKEND": f"db+postgresql+psycopg://{database}",
        "CELERY__BROKER_URL": broker,
        "WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
        # Notice a dead worker, and retry its task, in seconds and not minutes.
        "SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30",
        "CORE__DEFAULT_TASK_RETRY_DELAY": "1",
    }
    os.environ.update({f"AIRFLOW__{name}": value for name, value in settings.items()})
    processes.run("migrate", "airflow", "db", "migrate")
    processes.start("api-server", "airflow", "api-server", "--host", "127.0.0.1", "--port", port)
    processes.start("dag-processor", "airflow", "dag-processor")
    # Without --skip-serve-logs these would listen on every interface.
    processes.start("scheduler", "airflow", "scheduler", "--skip-serve-logs")
    for name in WORKERS:
        processes.start(
            name,
            *("airflow", "celery", "worker", "--skip-serve-logs", "--concurrency", 1),
            *("--celery-hostname", f"{name}@localhost", "--pid", home / f"{name}.pid"),
        )
    processes.wait_until("the API server listens", lambda: listens(port))
    api = httpx.Client(base_url=url, timeout=60, trust_env=False)
    token = api.post("/auth/token", json={"username": "admin", "password": password}).raise_for_status()
    api.headers["Authorization"] = f"Bearer {token.json()['access_token']}"
    return api, password
