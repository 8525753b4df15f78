"""Start servers, wait for them, and stop each with everything that it started."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


class Failed(Exception):
    """The cluster did not start, or did not do its job."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Processes:
    """The running servers, by name. Each writes to its own file in `logs`."""

    def __init__(self, logs: Path) -> None:
        self.logs = logs
        self.running: dict[str, psutil.Popen] = {}

    def start(self, name: str, *command: object, **options: Any) -> None:
        with open(self.logs / f"{name}.log", "w") as log:
            # In a session of its own, Ctrl-C reaches only us, and we stop the servers in order.
            self.running[name] = psutil.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    def run(self, name: str, *command: object, **options: Any) -> None:
        self.start(name, *command, **options)
        status = self.running[name].wait()
        del self.running[name]
        if status:
            raise Failed(f"{name} failed. See {self.logs / name}.log")

    def wait_until(self, what: str, ready: Callable[[], object], seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            for name, process in self.running.items():
                if process.poll() is not None:
                    raise Failed(f"{name} stopped. See {self.logs / name}.log")
            if time.monotonic() > deadline:
                raise Failed(f"Gave up waiting until {what}. See {self.logs}")
            time.sleep(0.5)

    def kill(self, name: str) -> None:
        """Kill a server and its children at once. Their data is not kept, so this is also how they are stopped."""
        server = self.running[name]
        family = [server, *server.children(recursive=True)] if server.poll() is None else []
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.running.pop(name).wait()

    def close(self) -> None:
        for name in reversed(list(self.running)):
            if name == "postgresql":
                # Killed outright, it would leave its shared memory behind.
                with suppress(psutil.Error):
                    self.running[name].send_signal(signal.SIGINT)
                    self.running[name].wait(15)
            self.kill(name)
